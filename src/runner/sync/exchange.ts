/** `sync`: takes what the remote has that is new, and gives it what it lacks. */
import { setTimeout as sleep } from "node:timers/promises";
import { hasLog, idsOf, nounOf } from "../../tasks/chain.ts";
import { Refusal } from "../../tasks/file/read.ts";
import { loadForest, tasksBegunIn } from "../../tasks/forest/forest.ts";
import { isForked } from "../../tasks/forks.ts";
import { behindOf, loadTask, worktreePath } from "../../tasks/log.ts";
import { headOf, noteShared, type SignedLog, signedLog } from "../../tasks/signed.ts";
import { messageOf, orUndefined } from "../../text/errors.ts";
import type { Repo } from "../../tree/repo.ts";
import { recallWork } from "../arrival.ts";
import { presentAmong } from "../git.ts";
import { followLog } from "./branches.ts";
import {
  claimIn,
  isBranchLeft,
  isKnown,
  isWhole,
  labelOf,
  objectsOf,
  PARTIAL,
  pushLogs,
  readLogCommit,
} from "./log-commit.ts";
import { type LogStore, type Reception, receive } from "./receive.ts";
import { type Refs, type Remote, TASKS } from "./remote.ts";

/** `site` is the user's own. */
export interface Clone extends LogStore {
  readonly repo: Repo;
  readonly remote: Remote;
}

export interface Exchanged {
  readonly id: string;
  received?: Reception | "refused";
  sent?: boolean;
  /** Why it was refused or held back, or what else a person should know. */
  remark?: string;
}

const ID = /^[tf][\da-z]{7}$/;
const MAX_ROUNDS = 12;
/** The logs in one push, which a command line must hold. A forest is never split. */
const BATCH = 200;

/** Of these logs, or of all. Returns those of which there is something to say, and the remote's refs as last fetched. */
export async function exchange(clone: Clone, ids?: readonly string[]): Promise<{ logs: Exchanged[]; refs: Refs }> {
  const outcomes = new Map<string, Exchanged>();
  const note = (id: string, news: Partial<Exchanged>) => outcomes.set(id, { id, ...outcomes.get(id), ...news });
  const refs = await untilPushed(clone.remote, ids, (fetched) => {
    const stuck = pull(clone, fetched, note);
    return push(clone, fetched, ids, stuck, note);
  });
  return { logs: [...outcomes.values()], refs };
}

/** The half of an exchange that gives nothing. */
export async function takeIn(clone: Clone): Promise<Exchanged[]> {
  const outcomes: Exchanged[] = [];
  pull(clone, await clone.remote.fetch(), (id, news) => outcomes.push({ id, ...news }));
  return outcomes;
}

/** Fetches and lets `round` push, again for as long as it is refused because someone else was quicker. */
export async function untilPushed(
  remote: Remote,
  ids: readonly string[] | undefined,
  round: (refs: Refs) => Promise<string | undefined>,
): Promise<Refs> {
  let [seen, unmoved] = ["", 0];
  for (let count = 1; ; count++) {
    const refs = await remote.fetch(ids);
    const refusal = await round(refs);
    if (refusal === undefined) return refs;

    // The remote may only have been in the middle of another's push.
    const state = JSON.stringify([...refs]);
    [seen, unmoved] = [state, state === seen ? unmoved + 1 : 0];
    if (unmoved > 1 || count === MAX_ROUNDS) throw remote.error("push to", refusal);
    await sleep(Math.random() * 50 * count);
  }
}

type Note = (id: string, news: Partial<Exchanged>) => void;

/** Returns the logs that cannot be pushed as they are. A forest comes after its tasks, which it needs. */
function pull(clone: Clone, refs: Refs, note: Note): Set<string> {
  const { database, remote } = clone;
  const logCommits = [...refs].flatMap(([ref, logCommit]) => {
    const id = ref.slice(TASKS.length);
    return ref.startsWith(TASKS) && ID.test(id) ? { id, logCommit } : [];
  });
  const stuck = new Set<string>();
  for (const { id, logCommit } of logCommits.toSorted((a, b) => b.id.localeCompare(a.id))) {
    const follow = () => followLog(clone, id, (branch) => refs.has(`refs/heads/${branch}`));
    if (isKnown(database, id, logCommit)) {
      // An earlier sync may have been cut short, or have come without the files.
      const remark = behindOf(database, id) !== undefined && worktreePath(database, id) !== undefined && follow();
      if (remark) note(id, { remark });
      continue;
    }

    try {
      const log = readLogCommit(remote.root, id, logCommit);
      assertTasksAreHere(clone, log);
      const received = receive(clone, log, true);
      if (received === "fork" || received === "busy") stuck.add(id);
      if (received !== "same" && received !== "older")
        note(id, { received, remark: stuck.has(id) ? undefined : follow() });
    } catch (error) {
      stuck.add(id);
      note(id, { received: "refused", remark: messageOf(error) });
    }
  }
  return stuck;
}

function assertTasksAreHere({ database }: Clone, { events }: SignedLog): void {
  const missing = tasksBegunIn(events).find((task) => !hasLog(database, task));
  if (missing !== undefined) throw new Refusal(`Its task ${missing} has not come.`);
}

async function push(
  clone: Clone,
  refs: Refs,
  only: readonly string[] | undefined,
  stuck: ReadonlySet<string>,
  note: Note,
): Promise<string | undefined> {
  const { database, store } = clone;
  const all = only?.filter((id) => hasLog(database, id)) ?? [
    ...idsOf(database, "t", "all"),
    ...idsOf(database, "f", "all"),
  ];
  const isStuck = (id: string) => stuck.has(id) || isForked(store, id);
  for (const id of all) if (isForked(store, id) && !stuck.has(id)) note(id, { received: "fork" });

  const ahead = all.filter(
    (id) => !isStuck(id) && refs.get(`${TASKS}${id}`)?.subject !== labelOf(headOf(database, id)),
  );
  const groups = new Map<string, string[]>();
  for (const id of ahead) {
    try {
      const hasFiles = gather(clone, id);
      if (!hasFiles && refs.get(`${TASKS}${id}`)?.subject === labelOf(headOf(database, id)) + PARTIAL) continue;

      const remark = hasFiles
        ? remarkOnBranch(clone, id, refs)
        : "Its files are not in this clone, so they come only when one that has them syncs.";
      if (remark) note(id, { remark });

      const forest = nounOf(id) === "forest" ? id : loadTask(database, id).forest?.id;
      const blocker = forest && groupOf(clone, forest).find(isStuck);
      if (blocker) note(id, { remark: `It is held back with ${blocker}, which is of the same forest.` });
      else groups.set(forest ?? id, [...(groups.get(forest ?? id) ?? []), id]);
    } catch (error) {
      note(id, { received: "refused", remark: messageOf(error) });
    }
  }

  for (const batch of batchesOf([...groups.values()])) {
    const refusal = await send(clone, refs, batch);
    if (refusal !== undefined) return refusal;
    for (const id of batch) note(id, { sent: true });
  }
  return undefined;
}

/** Whether all that a log names is here. Git collects a tree that no commit has, and the worktree gives it again. */
function gather({ database, repo }: Clone, id: string): boolean {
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

function batchesOf(groups: readonly string[][]): string[][] {
  const batches: string[][] = [];
  for (const group of groups) {
    const last = batches.at(-1);
    if (last && last.length + group.length <= BATCH) last.push(...group);
    else batches.push([...group]);
  }
  return batches;
}

/** Each keeps the claim that the remote has on it. Returns git's reason if the push is refused. */
async function send({ database, remote }: Clone, refs: Refs, ids: readonly string[]): Promise<string | undefined> {
  const logs = ids.map((id) => ({
    log: signedLog(database, id),
    objects: objectsOf(database, id),
    claim: claimIn(remote.root, refs.get(`${TASKS}${id}`)),
  }));
  const pushed = await pushLogs(remote, refs, logs);
  if (typeof pushed === "string") return pushed;

  database.transaction(() => {
    for (const { log } of logs) noteShared(database, log);
  });
  return undefined;
}
