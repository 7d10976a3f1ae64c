/** The one way out for a log and its work, from `sync` or a worker. */
import type { Database } from "../../store/database.ts";
import { noteShared } from "../../tasks/signed.ts";
import { counted } from "../../text/numbers.ts";
import { listOf, quote } from "../../text/plain.ts";
import { redact } from "../../text/secrets.ts";
import { presentAmong } from "../git.ts";
import { Withheld } from "./allowed.ts";
import type { Clone } from "./exchange.ts";
import { inspectPush } from "./inspect.ts";
import { type OutgoingLog, updatedRefs, withoutWork } from "./log-commit.ts";
import { newObjects, unpublished } from "./new-objects.ts";
import { passPrePush } from "./pre-push.ts";
import { type Refs, TASKS } from "./remote.ts";

/** A log that may leave, with the refs that it moves and the content that it has in Git LFS. */
export interface ClearedLog extends OutgoingLog {
  readonly updated: Refs;
  readonly inLfs: readonly string[];
}

/** Throws `Withheld` unless all of it may leave. Work that was given up never keeps its log back. */
export async function clearToSend(clone: Clone, refs: Refs, outgoing: OutgoingLog): Promise<ClearedLog> {
  if (!outgoing.objects.isGivenUp) return clear(clone, refs, outgoing);

  const unasked = { ...clone, mayPublish: undefined };
  return clear(unasked, refs, outgoing).catch((error) => {
    if (!(error instanceof Withheld)) throw error;
    return clear(unasked, refs, { ...outgoing, objects: withoutWork(outgoing.objects) });
  });
}

async function clear(clone: Clone, refs: Refs, outgoing: OutgoingLog): Promise<ClearedLog> {
  const { remote } = clone;
  const { log, objects } = outgoing;
  const published = await publishedFor(clone, objects.bases);

  const updated = updatedRefs(remote.root, outgoing, refs);
  const logRef = `${TASKS}${log.id}`;
  const sent = Number.parseInt(refs.get(logRef)?.subject ?? "", 10) || 0;
  const added = newObjects(remote.root, updated.get(logRef)?.commit ?? "", published);
  const inLfs = inspectPush(clone, log, sent, added);

  const ref = `refs/heads/${objects.branch}`;
  const commit = updated.get(ref)?.commit;
  if (commit) await passPrePush(clone, { ref, commit, before: refs.get(ref)?.commit, base: objects.bases[0] });
  return { ...outgoing, updated, inLfs };
}

/** The commits that the remote has. Throws if the work rests on others, unless the person lets those go too. */
async function publishedFor({ remote, mayPublish }: Clone, bases: readonly string[]): Promise<string[]> {
  const here = bases.filter(presentAmong(remote.root, bases));
  const tracked = remote.trackedCommits();
  if (unpublished(remote.root, here, tracked).length === 0) return tracked;

  const published = [...tracked, ...(await remote.listedCommits())];
  const own = unpublished(remote.root, here, published).map(redact);
  if (own.length === 0 || (await mayPublish?.(own))) return published;

  throw new Withheld(
    `It is held back, as it rests on ${describeCommits(own, remote.name)}. Push your branch first, or run \`holdstrue sync --publish\`.`,
  );
}

export function describeCommits(commits: readonly string[], remote: string): string {
  const shown = listOf(
    commits.map((commit) => quote(commit)),
    5,
  );
  return `${counted(commits.length, "commit")} of yours that ${redact(remote)} lacks: ${shown}`;
}

/** Pushes logs with their branches, all or none, on top of `refs`. Returns the refs as they then are. */
export async function pushCleared({ remote }: Clone, refs: Refs, logs: readonly ClearedLog[]): Promise<Refs> {
  // First, so that no commit on the remote ever points at content that is not there.
  await remote.pushLfs([...new Set(logs.flatMap(({ inLfs }) => inLfs))]);

  const updated = logs.flatMap((log) => [...log.updated]);
  await remote.push(updated.map(([ref, { commit }]) => [commit, ref]));
  return new Map([...refs, ...updated]);
}

/** As `pushCleared`. It throws `Withheld`, and pushes nothing, unless all may leave. */
export async function pushLogs(clone: Clone, refs: Refs, logs: readonly OutgoingLog[]): Promise<Refs> {
  const cleared: ClearedLog[] = [];
  for (const log of logs) cleared.push(await clearToSend(clone, refs, log));
  return pushCleared(clone, refs, cleared);
}

/** Call it once the remote has taken these logs. */
export function markShared(database: Database, logs: readonly OutgoingLog[]): void {
  database.transaction(() => {
    for (const { log } of logs) noteShared(database, log.id, log.events.length);
  });
}
