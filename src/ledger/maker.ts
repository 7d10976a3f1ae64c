import { lagOf } from "../workspace/stamps.ts";
import { authorOf } from "./author.ts";
import type { Ledger } from "./ledger.ts";
import type { CallRecord } from "./records/calls.ts";
import { type Change, changesUpTo, findWatch } from "./records/files.ts";
import { latestClaim, saveCause, writersLabelled } from "./records/others.ts";

/** As in `holdstrue log`. */
const SHORT_ID = 8;
const MAX_STEPS = 20;

/** The versions through which one other session brought a file to its present content. */
interface Trail {
  readonly maker: string;
  /** The oldest first. */
  readonly hashes: readonly string[];
}

/** The agent of another session that made every one of these changes to one file, by host and id. In doubt, none. */
export function makerOf(ledger: Ledger, changes: readonly Change[]): string | undefined {
  if (changes.some(({ cause }) => authorOf(cause, ledger.context) !== "other")) return undefined;

  const unnamed = changes.find(({ cause }) => cause.maker === undefined);
  const trail = unnamed && trailOf(ledger, unnamed.file);
  const makers = new Set(changes.map((change) => change.cause.maker ?? (trail && nameOn(ledger, trail, change))));
  return makers.size === 1 ? [...makers][0] : undefined;
}

/** The name is stored, as the next write to the file ends the trail. */
function nameOn({ database }: Ledger, { maker, hashes }: Trail, { id, before, after, cause }: Change) {
  const start = hashes.indexOf(before);
  if (start < 0 || hashes.lastIndexOf(after) <= start) return undefined;

  saveCause(database, id, { ...cause, maker });
  return maker;
}

function trailOf(ledger: Ledger, file: string): Trail | undefined {
  const { database, session } = ledger;
  const present = findWatch(database, session.id, file)?.hash;
  const claim = present === undefined ? undefined : latestClaim(database, session.id, file, present);
  if (present === undefined || !claim) return undefined;

  const hashes = [present];
  const changes = changesUpTo(database, claim.session, file, claim.id, MAX_STEPS);
  for (const change of changes.reverse()) {
    const calls = change.after === hashes[0] ? foreseeing(ledger, change) : [];
    // A person can give a file the content that an agent once gave it, but not at the time of that call.
    const isSure = change.id === claim.id ? calls.some((call) => ranAtLastWrite(ledger, file, call)) : calls.length > 0;
    if (!isSure) break;

    hashes.unshift(change.before);
  }
  return { maker: `${claim.host} ${claim.name.slice(0, SHORT_ID)}`, hashes };
}

/** The calls that may have made a change, if each knew what it would leave. Any other write can hide a person's. */
function foreseeing({ database }: Ledger, { file, cause: { by, label } }: Change): CallRecord[] {
  if (by === undefined || label === undefined) return [];

  const writesOf = ({ plan }: CallRecord) => plan.writes.filter((write) => write.file === file && !write.fails);
  const calls = writersLabelled(database, by, label).filter((call) => writesOf(call).length > 0);
  return calls.flatMap(writesOf).every(({ likeness }) => likeness !== undefined) ? calls : [];
}

/** A deleted file leaves only its folder's time, which a later change in that folder moves out of the call's. */
function ranAtLastWrite({ workspace, now }: Ledger, file: string, { startedAt, endedAt = now }: CallRecord) {
  const time = workspace.changedAt(file);
  return startedAt <= time + lagOf(time) && Math.floor(time) <= endedAt;
}
