import { ABSENT, likeness, type Version } from "../basis/version.ts";
import { saveVersion } from "../store/versions.ts";
import type { FileState } from "../tree/workspace.ts";
import type { Head } from "../workspace/git-queries.ts";
import { CLOCK_LAG_MS } from "../workspace/stamps.ts";
import { type Cause, LONG_LIVED_MS, type RunningWriter, suspicion, writerOf } from "./author.ts";
import { type Ledger, versionBy } from "./ledger.ts";
import { noteOwnWrite } from "./own-write.ts";
import {
  addChange,
  advanceRevision,
  type FirstSeenFile,
  findWatch,
  lastChangeTo,
  saveWatch,
  type Watch,
  watchesOf,
} from "./records/files.ts";

/**
 * Finds what has changed since the session's last event, in the files that it watches and in HEAD. As every event
 * does this, the calls that are running now are the only ones of the session that can have made a change.
 */
export function sweep(ledger: Ledger): void {
  const { database, workspace, session } = ledger;
  for (const watch of watchesOf(database, session.id)) {
    if (workspace.stamp(watch.file) !== watch.stamp) look(ledger, watch.file);
  }

  for (const [root, visit] of Object.entries(session.worktrees)) {
    if (workspace.rootOf(root) !== root) continue;

    const head = workspace.git(root).head();
    const before = describeHead(visit.head);
    const after = describeHead(head);
    visit.head = head;
    advanceRevision(database, root, root, after);
    if (before !== after)
      addChange(database, session.id, { file: root, before, after, original: false, cause: unforeseen(ledger, root) });
  }
}

function describeHead({ branch = "detached", commit = "no commit" }: Head): string {
  return `${branch} (${commit.slice(0, 9)})`;
}

/** Reads a file, watches it from now on, and records a change if it has one. Undefined if it cannot be read. */
export function look(ledger: Ledger, file: string, uncommitted = false): FileState | undefined {
  const { database, workspace, session, fileStates } = ledger;
  if (fileStates.has(file)) return fileStates.get(file);

  const watch = findWatch(database, session.id, file);
  const untouched = watch?.stamp === workspace.stamp(file);
  const fileState = workspace.read(file, untouched ? versionBy(ledger, watch.hash) : undefined);
  fileStates.set(file, fileState);
  if (!fileState) return undefined;

  const { version, stamp } = fileState;
  ledger.versions.set(version.hash, version);
  if (watch?.hash === version.hash && watch.stamp === stamp) return fileState;

  const origin = watch ? undefined : originOf(ledger, file, fileState, uncommitted);
  saveWatch(database, session.id, { file, stamp, hash: version.hash }, origin);
  if (watch?.hash === version.hash) return fileState;

  if (!workspace.recall) saveVersion(database, version);
  advanceRevision(database, workspace.rootOf(file) ?? ledger.context.root, file, version.hash);
  if (watch) recordChange(ledger, watch, fileState);
  return fileState;
}

/** A file's present version, without reading again what the sweep has just vouched for. */
export function presentOf(ledger: Ledger, file: string): Version | undefined {
  const watch = ledger.fileStates.has(file) ? undefined : findWatch(ledger.database, ledger.session.id, file);
  return watch ? versionBy(ledger, watch.hash) : look(ledger, file)?.version;
}

/** Undefined when the file is known to be as the session's first look at the tree left it: committed, or ignored. */
function originOf(
  ledger: Ledger,
  file: string,
  { version, changedAt }: FileState,
  uncommitted: boolean,
): FirstSeenFile | undefined {
  const { workspace, session } = ledger;
  const root = workspace.rootOf(file) ?? ledger.context.root;
  const visit = session.worktrees[root];
  const untouched = visit?.surveyed && changedAt < session.startedAt - CLOCK_LAG_MS;
  if (!uncommitted && (untouched || version.hash === ABSENT.hash || workspace.isIgnored(file))) return undefined;

  return { hash: version.hash, changedAt, commit: (visit?.head ?? workspace.git(root).head()).commit };
}

function recordChange(ledger: Ledger, { file, hash: before }: Watch, { version, text }: FileState): void {
  const { database, session } = ledger;
  const after = version.hash;
  const writer = writerOf(file, () => likeness(after === ABSENT.hash ? undefined : (text ?? after)), running(ledger));

  const elsewhere = lastChangeTo(database, file);
  const byOtherSession = elsewhere?.before === before && elsewhere.after === after && elsewhere.cause.by !== undefined;
  const cause = writer
    ? { by: writer.context, label: writer.plan.label }
    : byOtherSession
      ? {}
      : unforeseen(ledger, file);

  const id = addChange(database, session.id, { file, before, after, original: false, cause });
  if (writer) noteOwnWrite(ledger, writer, { id, file, before: versionBy(ledger, before), after: version });
}

function unforeseen(ledger: Ledger, file: string): Cause {
  const cause = suspicion(file, running(ledger));
  return ledger.gap ? { ...cause, remote: [...(cause.remote ?? []), ledger.context.id] } : cause;
}

function running({ unfinished, ending, context, now }: Ledger): RunningWriter[] {
  return unfinished
    .filter(({ phase }) => phase === "running")
    .map((call) => {
      const end = ending.get(call.id);
      // A context that goes on without a call's result has left that call in the background.
      const left = call.background || (call.context === context.id && !end);
      // Tests take much of an agent's time, and seldom rewrite the files that it is working on.
      const unlikely = call.plan.kind === "test" || (left && now - call.startedAt > LONG_LIVED_MS);
      return { call, unlikely, ran: end && !end.failed };
    });
}
