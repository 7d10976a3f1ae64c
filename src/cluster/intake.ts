/** On a worker the remote's log is the one that counts. This takes it in, and gives a refusal the code that a workflow needs. */

import { setTimeout as sleep } from "node:timers/promises";
import { doubtAbout } from "../config/keys.ts";
import { cloneName, readClaim } from "../runner/sync/claims.ts";
import { type Clone, missingTasksOf } from "../runner/sync/exchange.ts";
import { claimIn, isKnown, readLogCommit } from "../runner/sync/log-commit.ts";
import { type Comparison, compareWithOurs, receive, signersAfter } from "../runner/sync/receive.ts";
import { type Fetched, type Refs, TASKS } from "../runner/sync/remote.ts";
import { hasLog } from "../tasks/chain.ts";
import { withTaskLock } from "../tasks/lock.ts";
import { noteBehind } from "../tasks/log.ts";
import { type SignedLog, sharedLength } from "../tasks/signed.ts";
import { orRefuse, WorkerProblemError } from "./problem.ts";
import { clearUnpushedWork, hasUnpushedWork } from "./unpushed.ts";

/** Long enough for another of the clone's processes to store a log. */
export const LOCK_WAIT_MS = 2000;

const STORE_TRIES = 20;

export function logCommitOf({ remote }: Clone, refs: Refs, id: string): Fetched {
  const logCommit = refs.get(`${TASKS}${id}`);
  if (!logCommit) throw new WorkerProblemError({ reason: "missing" }, `${remote.name} has no log ${id}.`);
  return logCommit;
}

/** The remote's log beside ours. Throws unless its new events are from trusted keys, and it begins as ours does. */
export function readLog(clone: Clone, refs: Refs, id: string): Comparison {
  const logCommit = logCommitOf(clone, refs, id);
  const theirs = orRefuse("unreadable", () => readLogCommit(clone.remote.root, id, logCommit));
  const comparison = compareWithOurs(clone.database, theirs);

  for (const device of signersAfter(theirs, comparison.common)) {
    const doubt = doubtAbout([device], clone.home);
    if (doubt) throw new WorkerProblemError({ reason: "key", device }, doubt);
  }
  if (comparison.common === 0 && comparison.ours.length > 0) throw forked(id);
  return comparison;
}

/** Whether a `run` without Temporal has claimed it, in another clone. */
export function isRunElsewhere(clone: Clone, refs: Refs, id: string): boolean {
  const runner = readClaim(claimIn(clone.remote.root, refs.get(`${TASKS}${id}`)))?.clone;
  return runner !== undefined && runner !== cloneName(clone);
}

function forked(id: string): WorkerProblemError {
  const message = `What was done to ${id} here does not fit the remote's. Run \`holdstrue sync\`.`;
  return new WorkerProblemError({ reason: "fork" }, message);
}

function isUpToDate(clone: Clone, refs: Refs, id: string): boolean {
  return isKnown(clone.database, id, logCommitOf(clone, refs, id)) && !hasUnpushedWork(clone.store, id);
}

/** Drops what a job left unpushed, with its files. What a person did in this clone stays. The caller has the task's lock. */
export function takeTask(clone: Clone, refs: Refs, id: string): void {
  if (isUpToDate(clone, refs, id)) return;

  const { theirs, ours, common } = readLog(clone, refs, id);
  // After a `started` of our own, the work is that of a person's run in this clone.
  const isPersonsRun = ours.slice(common).some(({ payload }) => payload.type === "started");
  const dropsWork = hasUnpushedWork(clone.store, id) && !isPersonsRun;

  const received = receive(clone, theirs, {
    mayReapply: true,
    hasLock: true,
    isKept: ({ actor }) => !dropsWork || actor.kind !== "runner",
  });
  if (received === "fork") throw forked(id);
  if (received === "busy") throw new Error(`The log of ${id} changed as it was taken in.`);

  // The fetch is older than a push from this clone, so nothing was dropped, and the marker stays for the next one.
  const isFetchOutdated = sharedLength(clone.database, id) > theirs.events.length;
  if (isFetchOutdated) return;

  if (dropsWork) noteBehind(clone.database, id);
  clearUnpushedWork(clone.store, id);
}

/** Takes the task's lock for `takeTask`. False if a runner in this clone has it. */
export function takeFreeTask(clone: Clone, refs: Refs, id: string): boolean {
  if (isUpToDate(clone, refs, id)) return true;

  function take(): boolean {
    takeTask(clone, refs, id);
    return true;
  }
  return withTaskLock(clone.store, id, take, LOCK_WAIT_MS) ?? false;
}

/** Takes the forest's missing tasks first, and then its own log. */
export async function takeForest(clone: Clone, refs: Refs, id: string): Promise<void> {
  const { database, remote } = clone;
  if (isKnown(database, id, logCommitOf(clone, refs, id))) return;

  const { theirs } = readLog(clone, refs, id);
  const missing = missingTasksOf(database, theirs);
  const fetched = missing.length > 0 ? await remote.fetch(missing) : refs;
  // Another job may have taken some of them during the fetch.
  for (const task of missing) if (!hasLog(database, task)) takeFreeTask(clone, fetched, task);

  await storeForest(clone, theirs);
}

export async function storeForest(clone: Clone, log: SignedLog): Promise<void> {
  for (let count = 0; count < STORE_TRIES; count++) {
    const received = receive(clone, log, { mayReapply: true });
    if (received === "fork") throw forked(log.id);
    if (received !== "busy") return;
    await sleep(50);
  }
  throw new Error(`A runner has forest ${log.id} in this clone.`);
}
