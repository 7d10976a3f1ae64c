import type { Database } from "../../store/database.ts";
import { hasLog, idsOf, nounOf } from "../../tasks/chain.ts";
import { Refusal } from "../../tasks/file/read.ts";
import { loadForest, tasksBegunIn } from "../../tasks/forest/forest.ts";
import { isForked } from "../../tasks/forks.ts";
import { behindOf, loadTask, worktreePath } from "../../tasks/log.ts";
import { headOf, noteShared, type SignedLog, sharedLength, signedLog } from "../../tasks/signed.ts";
import { messageOf, orUndefined } from "../../text/errors.ts";
import type { Repo } from "../../tree/repo.ts";
import { recallWork } from "../arrival.ts";
import { presentAmong } from "../git.ts";
import { Withheld } from "./allowed.ts";
import { followLog } from "./branches.ts";
import { claimsOnRemote, claimToSend, noteClaims } from "./claims.ts";
import {
  isBranchLeft,
  isKnown,
  isWhole,
  labelOf,
  type OutgoingLog,
  objectsOf,
  PARTIAL,
  readLogCommit,
} from "./log-commit.ts";
import { type LogStore, type Reception, receive } from "./receive.ts";
import { logCommitsIn, type Refs, type Remote, TASKS } from "./remote.ts";
import { untilPushed } from "./retry.ts";
import { type ClearedLog, clearToSend, markShared, pushCleared } from "./send.ts";
import { isUnfollowed } from "./unfinished.ts";

/** A clone and the remote that it exchanges logs with. `repo` is the user's own checkout, never a task's worktree. */
export interface Clone extends LogStore {
  readonly repo: Repo;
  readonly remote: Remote;
  /** Whether these commits of the user's own may go to the remote. By default none may. */
  mayPublish?(commits: readonly string[]): Promise<boolean>;
  /** Ends a hook that is running. */
  readonly signal?: AbortSignal;
}

export interface Exchanged {
  readonly id: string;
  received?: Reception | "refused";
  sent?: boolean;
  /** Whether it is not sent until a person has acted. */
  withheld?: boolean;
  /** Why it was refused or held back, or what else a person should know. */
  remark?: string;
}

const ID = /^[tf][\da-z]{7}$/;
/** The logs in one push, which a command line must hold. A forest is never split. */
const BATCH = 200;

/** Of these logs, or of all. Returns those of which there is something to say, and the remote's refs as last fetched. */
export async function exchange(clone: Clone, ids?: readonly string[]): Promise<{ logs: Exchanged[]; refs: Refs }> {
  const outcomes = new Map<string, Exchanged>();
  const note = (id: string, news: Partial<Exchanged>) => outcomes.set(id, { id, ...outcomes.get(id), ...news });

  const refs = await untilPushed(clone.remote, ids, async (fetched) => {
    const stuck = pull(clone, fetched, note);
    await push(clone, fetched, ids, stuck, note);
    return fetched;
  });
  return { logs: [...outcomes.values()], refs };
}

/** The half of an exchange that pushes nothing. */
export async function takeIn(clone: Clone): Promise<Exchanged[]> {
  const outcomes: Exchanged[] = [];
  pull(clone, await clone.remote.fetch(), (id, news) => outcomes.push({ id, ...news }));
  return outcomes;
}

type Note = (id: string, news: Partial<Exchanged>) => void;

/** Returns the ids of the logs that cannot be pushed as they are. */
function pull(clone: Clone, refs: Refs, note: Note): Set<string> {
  const { database, remote } = clone;
  // "t" sorts after "f", so each forest comes after its tasks, which it needs.
  const logCommits = [...logCommitsIn(refs)]
    .filter(([id]) => ID.test(id))
    .sort(([one], [other]) => other.localeCompare(one));

  const stuck = new Set<string>();
  for (const [id, logCommit] of logCommits) {
    const follow = () => followLog(clone, id, (branch) => refs.has(`refs/heads/${branch}`));
    if (isKnown(database, id, logCommit)) {
      // An earlier sync may have been cut short, or have come without the files.
      const isWorktreeBehind = behindOf(database, id) !== undefined && worktreePath(database, id) !== undefined;
      const remark = isWorktreeBehind || isUnfollowed(clone.store, id) ? follow() : undefined;
      const length = Number.parseInt(logCommit.subject, 10);
      if (sharedLength(database, id) < length) noteShared(database, id, length);
      if (remark) note(id, { remark });
      continue;
    }

    try {
      const log = readLogCommit(remote.root, id, logCommit);
      const [missing] = missingTasksOf(database, log);
      if (missing !== undefined) throw new Refusal(`Its task ${missing} has not come.`);

      const received = receive(clone, log, { mayReapply: true });
      if (received === "same" || received === "older") continue;

      if (received === "fork" || received === "busy") stuck.add(id);
      note(id, { received, remark: stuck.has(id) ? undefined : follow() });
    } catch (error) {
      stuck.add(id);
      note(id, { received: "refused", remark: messageOf(error) });
    }
  }
  noteClaims(clone, refs);
  return stuck;
}

/** The tasks that a forest's log has begun and this clone lacks. No clone takes a forest without them. */
export function missingTasksOf(database: Database, { events }: SignedLog): string[] {
  return tasksBegunIn(events).filter((task) => !hasLog(database, task));
}

async function push(
  clone: Clone,
  refs: Refs,
  only: readonly string[] | undefined,
  stuck: ReadonlySet<string>,
  note: Note,
): Promise<void> {
  const { database, store } = clone;
  const ids = only?.filter((id) => hasLog(database, id)) ?? [
    ...idsOf(database, "t", "all"),
    ...idsOf(database, "f", "all"),
  ];
  for (const id of ids) if (isForked(store, id) && !stuck.has(id)) note(id, { received: "fork" });

  const isStuck = (id: string) => stuck.has(id) || isForked(store, id);
  const claims = claimsOnRemote(clone, refs);
  const groups = new Map<string, OutgoingLog[]>();
  for (const id of ids.filter((each) => !isStuck(each))) {
    try {
      const claim = claims.has(id) ? claimToSend(clone, id, claims.get(id)) : undefined;
      if (!prepareToSend(clone, refs, id, note) && claim === claims.get(id)) continue;

      const forest = nounOf(id) === "forest" ? id : loadTask(database, id).forest?.id;
      const blocker = forest && groupOf(clone, forest).find(isStuck);
      if (blocker) note(id, { remark: heldWith(blocker) });
      else {
        const outgoing = { log: signedLog(database, id), objects: objectsOf(database, id), claim };
        groups.set(forest ?? id, [...(groups.get(forest ?? id) ?? []), outgoing]);
      }
    } catch (error) {
      note(id, { received: "refused", remark: messageOf(error) });
    }
  }

  const cleared: ClearedLog[][] = [];
  for (const group of groups.values()) cleared.push(await clearGroup(clone, refs, group, note));

  for (const batch of batchesOf(cleared.filter((group) => group.length > 0))) {
    await pushCleared(clone, refs, batch);
    markShared(database, batch);
    for (const { log } of batch) note(log.id, { sent: true });
  }
}

/** A forest goes whole or not at all. */
async function clearGroup(clone: Clone, refs: Refs, group: readonly OutgoingLog[], note: Note): Promise<ClearedLog[]> {
  const cleared: ClearedLog[] = [];
  for (const outgoing of group) {
    try {
      cleared.push(await clearToSend(clone, refs, outgoing));
    } catch (error) {
      if (!(error instanceof Withheld)) throw error;

      const { id } = outgoing.log;
      for (const { log } of group)
        note(log.id, { withheld: true, remark: log.id === id ? error.message : heldWith(id) });
      return [];
    }
  }
  return cleared;
}

const heldWith = (id: string) => `It is held back with ${id}, which is of the same forest.`;

/** False if the remote has all of a log that this clone could give. */
function prepareToSend(clone: Clone, refs: Refs, id: string, note: Note): boolean {
  const ourLabel = labelOf(headOf(clone.database, id));
  const theirLabel = refs.get(`${TASKS}${id}`)?.subject;
  if (theirLabel === ourLabel) return false;

  const hasFiles = gatherObjects(clone, id);
  if (!hasFiles && theirLabel === ourLabel + PARTIAL) return false;

  const remark = hasFiles
    ? remarkOnBranch(clone, id, refs)
    : "Its files are not in this clone, so they come only when one that has them syncs.";
  if (remark) note(id, { remark });
  return true;
}

/** Whether all that a log names is here. Git collects a tree that no commit has, and the worktree gives it again. */
function gatherObjects({ database, repo }: Clone, id: string): boolean {
  const objects = objectsOf(database, id);
  const isThere = () => isWhole(objects, presentAmong(repo.worktree.root, [...objects.parents, ...objects.trees]));
  if (isThere()) return true;

  if (nounOf(id) === "task") orUndefined(() => recallWork(database, repo, loadTask(database, id)));
  return isThere();
}

function remarkOnBranch({ database, remote }: Clone, id: string, refs: Refs): string | undefined {
  const objects = objectsOf(database, id);
  return isBranchLeft(remote.root, objects, refs)
    ? `The remote's ${objects.branch} has commits that are not the task's, so it is left without the latest work. Merge the two, and push that.`
    : undefined;
}

/** A forest's id, with those of its tasks. */
export function groupOf({ database }: LogStore, forest: string): string[] {
  const events = hasLog(database, forest) ? loadForest(database, forest).events : [];
  return [forest, ...tasksBegunIn(events)];
}

function batchesOf(groups: readonly ClearedLog[][]): ClearedLog[][] {
  const batches: ClearedLog[][] = [];
  for (const group of groups) {
    const last = batches.at(-1);
    if (last && last.length + group.length <= BATCH) last.push(...group);
    else batches.push([...group]);
  }
  return batches;
}
