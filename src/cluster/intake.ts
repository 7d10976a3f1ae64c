/** On a worker the remote's log is the log. This makes the clone's follow it. */
import { existsSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { doubtAbout } from "../config/keys.ts";
import type { Clone } from "../runner/sync/exchange.ts";
import { isKnown, readLogCommit } from "../runner/sync/log-commit.ts";
import { eventsOf, receive, replace, signersAfter, withTheirs } from "../runner/sync/receive.ts";
import { type Fetched, type Refs, TASKS } from "../runner/sync/remote.ts";
import { hasLog, type Logged, type Typed } from "../tasks/chain.ts";
import type { Payload } from "../tasks/events.ts";
import { taskFolder } from "../tasks/folder.ts";
import { tasksBegunIn } from "../tasks/forest/forest.ts";
import { withTaskLock } from "../tasks/lock.ts";
import { noteBehind } from "../tasks/log.ts";
import { commonLength, type SignedLog, sharedLength } from "../tasks/signed.ts";
import { reapplyToTask } from "../workflow/reapply.ts";
import { orRefuse, WorkerProblemError } from "./problem.ts";

/** While it is there, a task's unshared work in this clone is a worker's, and counts only if that worker pushes it. */
const markPath = ({ store }: Clone, id: string) => join(taskFolder(store, id), "lap");

export const hasUnpushedWork = (clone: Clone, id: string) => existsSync(markPath(clone, id));

export function noteUnpushedWork(clone: Clone, id: string): void {
  mkdirSync(taskFolder(clone.store, id), { recursive: true, mode: 0o700 });
  writeFileSync(markPath(clone, id), "", { flush: true });
}

export const notePushed = (clone: Clone, id: string) => rmSync(markPath(clone, id), { force: true });

export function logCommitOf({ remote }: Clone, refs: Refs, id: string): Fetched {
  const logCommit = refs.get(`${TASKS}${id}`);
  if (!logCommit) throw new WorkerProblemError({ reason: "missing" }, `${remote.name} has no log ${id}.`);
  return logCommit;
}

/** The remote's log, if its new events are from trusted keys, and how many events ours has alike. */
export function readLog(clone: Clone, id: string, logCommit: Fetched): { theirs: SignedLog; common: number } {
  const theirs = orRefuse("unreadable", () => readLogCommit(clone.remote.root, id, logCommit));
  const common = commonLength(eventsOf(clone.database, id), theirs.events);
  for (const device of signersAfter(theirs, common)) {
    const doubt = doubtAbout([device], clone.home);
    if (doubt) throw new WorkerProblemError({ reason: "key", device }, doubt);
  }
  return { theirs, common };
}

const forked = (id: string) =>
  new WorkerProblemError(
    { reason: "fork" },
    `What was done to ${id} here does not fit the remote's. Run \`holdstrue sync\`.`,
  );

/** What a lap left unpushed goes, with its files. What a person did in this clone stays. The caller holds the task. */
export function takeTask(clone: Clone, refs: Refs, id: string): void {
  const { database } = clone;
  const logCommit = logCommitOf(clone, refs, id);
  if (!hasUnpushedWork(clone, id) && isKnown(clone.database, id, logCommit)) return;

  const { theirs, common } = readLog(clone, id, logCommit);
  const ours = eventsOf(database, id);
  if (sharedLength(database, id) > common) {
    if (common === theirs.events.length) return;
    throw forked(id);
  }

  // After a `started`, the work is that of a person's own run.
  const isUnpushedWork =
    hasUnpushedWork(clone, id) && !ours.slice(common).some(({ payload }) => payload.type === "started");
  const stays = ({ number, actor }: Logged<Typed>) => number <= common || !isUnpushedWork || actor.kind !== "runner";
  const divergence = common > 0 && ours.slice(common).some(stays) && withTheirs<Payload>(database, theirs, common);
  const entries = divergence ? reapplyToTask({ ...divergence, ours: divergence.ours.filter(stays) }) : [];
  if (!entries || (common === 0 && ours.length > 0)) throw forked(id);
  if (!replace(clone, theirs, ours.length, entries)) throw new Error(`The log of ${id} changed as it was taken in.`);

  if (isUnpushedWork) noteBehind(database, id);
  notePushed(clone, id);
}

/** Long enough for another of the clone's processes to store a log. */
export const LOCK_WAIT_MS = 2000;

/** False if a runner in this clone has the task. */
export function takeFreeTask(clone: Clone, refs: Refs, id: string): boolean {
  if (!hasUnpushedWork(clone, id) && isKnown(clone.database, id, logCommitOf(clone, refs, id))) return true;

  function take(): boolean {
    takeTask(clone, refs, id);
    return true;
  }
  return withTaskLock(clone.store, id, take, LOCK_WAIT_MS) ?? false;
}

/** Its tasks come first, as no clone has a forest without them. */
export async function takeForest(clone: Clone, refs: Refs, id: string): Promise<void> {
  const logCommit = logCommitOf(clone, refs, id);
  if (isKnown(clone.database, id, logCommit)) return;

  const { theirs } = readLog(clone, id, logCommit);
  const missing = tasksBegunIn(theirs.events).filter((task) => !hasLog(clone.database, task));
  const fetched = missing.length > 0 ? await clone.remote.fetch(missing) : refs;
  for (const task of missing) if (!hasLog(clone.database, task)) takeFreeTask(clone, fetched, task);
  await storeForest(clone, theirs);
}

const STORE_TRIES = 20;

export async function storeForest(clone: Clone, log: SignedLog): Promise<void> {
  for (let count = 0; count < STORE_TRIES; count++) {
    const received = receive(clone, log, true);
    if (received === "fork") throw forked(log.id);
    if (received !== "busy") return;
    await sleep(50);
  }
  throw new Error(`A runner has forest ${log.id} in this clone.`);
}
