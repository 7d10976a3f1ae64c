import { dirname } from "node:path";
import { ABSENT } from "../basis/version.ts";
import { saveVersion } from "../store/versions.ts";
import { lagOf } from "../workspace/stamps.ts";
import { type Cause, isProtected, LONG_LIVED_MS, suspicion } from "./author.ts";
import type { Ledger } from "./ledger.ts";
import { writersDuring } from "./records/calls.ts";
import { addChange, findWatch, takeOrigin } from "./records/files.ts";
import { look } from "./sweep.ts";

/** How many uncommitted files one event starts to watch. The rest are looked at when a call names them. */
const MAX_NEW_WATCHES = 200;
const MAX_LISTED = 50;

/** Notes what is uncommitted when a session first comes to a worktree. */
export function noteUncommitted(ledger: Ledger): void {
  const { workspace, session, context } = ledger;
  if (session.worktrees[context.root]) return;

  const git = workspace.git(context.root);
  const head = git.head();
  session.worktrees[context.root] = { head, surveyed: false, uncommitted: [], stashes: [] };

  const found = git.survey();
  if (!found) return;

  const files = found.uncommitted.toSorted((a, b) => Number(a.untracked) - Number(b.untracked)).map(({ file }) => file);
  accountFor(ledger, files.slice(0, MAX_NEW_WATCHES));
  session.worktrees[context.root] = {
    head,
    surveyed: files.length <= MAX_NEW_WATCHES,
    uncommitted: files.slice(0, MAX_LISTED),
    stashes: found.stashes,
  };
}

/** Watches files that git calls uncommitted, and records how they came to be so. Returns those that are watched. */
export function accountFor(ledger: Ledger, files: readonly string[]): string[] {
  const { database, workspace, session, context } = ledger;
  const real = files.filter((file) => workspace.typeOf(file) !== "link");
  const watched = new Set(real.filter((file) => findWatch(database, session.id, file)));
  let fresh = real.filter((file) => !watched.has(file));

  // A generator's thousand files must not crowd out the one that a person changed.
  if (fresh.length > MAX_NEW_WATCHES) {
    const foreign = (file: string) => isProtected(causeAt(ledger, file, workspace.changedAt(file)), context);
    fresh = firstOf(fresh, foreign, MAX_NEW_WATCHES);
  }

  const readable = [...watched, ...fresh].filter((file) => look(ledger, file, true));
  recordOrigins(ledger, readable);
  return readable;
}

function firstOf<T>(items: readonly T[], test: (item: T) => boolean, limit: number): T[] {
  const found: T[] = [];
  for (const item of items) if (found.length < limit && test(item)) found.push(item);
  return found;
}

/** Records, for each file, how it differed from the commit when the session first looked at it. */
export function recordOrigins(ledger: Ledger, files: readonly string[]): void {
  const { database, workspace, session } = ledger;
  const pending = files.flatMap((file) => {
    const origin = takeOrigin(database, session.id, file);
    return origin ? [{ ...origin, file, root: workspace.ownerOf(dirname(file)) }] : [];
  });

  for (const root of new Set(pending.flatMap((origin) => origin.root ?? []))) {
    const origins = pending.filter((origin) => origin.root === root);
    const committed = workspace.git(root).contents(origins.map(({ commit = "none", file }) => ({ commit, file })));

    origins.forEach(({ file, hash, changedAt }, index) => {
      const before = workspace.versionAt(file, committed[index]);
      if (before.hash === hash) return;

      // A deleted file leaves only its folder's time, which may be later than the deletion. So does one that came
      // with its folder: it is older than the session, whose first look at the tree did not find it.
      const carried = before === ABSENT && session.worktrees[root]?.surveyed && changedAt < session.startedAt;
      const latest = carried ? latestFolderChange(ledger, file, root) : changedAt;
      const cause = causeAt(ledger, file, latest, carried || hash === ABSENT.hash ? session.startedAt : changedAt);
      saveVersion(database, before);
      addChange(database, session.id, { file, before: before.hash, after: hash, original: true, cause });
    });
  }
}

function latestFolderChange(ledger: Ledger, path: string, root: string): number {
  const folder = dirname(path);
  return folder.length > root.length
    ? Math.max(ledger.workspace.changedAt(folder), latestFolderChange(ledger, folder, root))
    : 0;
}

/** The cause of a change to a file that was not watched, from the calls that were running when it was made. */
function causeAt({ database, session }: Ledger, file: string, time: number, earliest = time): Cause {
  const calls = writersDuring(database, session.id, earliest, time + lagOf(time));
  const named = calls.findLast(({ plan }) => plan.folders.some((folder) => file.startsWith(`${folder}/`)));
  if (named) return { by: named.context, label: named.plan.label };

  const running = calls.map((call) => {
    const left = call.background || call.endedAt === undefined;
    return { call, unlikely: left && earliest - call.startedAt > LONG_LIVED_MS, ran: true };
  });
  return suspicion(file, running);
}
