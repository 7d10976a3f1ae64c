/** What a failure or a lapse does to a task. workflow/failure.ts decides where a failure goes. */
import { stageNamed } from "./contract.ts";
import { type Failure, REFUSED } from "./events.ts";
import { reopen, sendTo, takeDetour } from "./reopen.ts";
import { type Task, tallyOf } from "./task.ts";

/** Older failures of a stage have been seen by the attempts between. */
const KEPT_TROUBLES = 4;

export function fail(task: Task, failure: Failure, at: number): void {
  const earlier = task.troubles.filter(({ type }) => type !== "environment");
  task.troubles = [...earlier, failure].slice(-KEPT_TROUBLES);
  task.halt = failure.halts && failure;

  if (failure.type === "environment") noteOutage(task, failure, at);
  else sendBack(task, failure);
}

function noteOutage(task: Task, { stage, route, delay = 0, until = 0, refused, halts }: Failure, at: number): void {
  // A provider that refuses has been reached.
  task.outages = refused ? 0 : task.outages + 1;
  task.notBefore = Math.max(at + delay, halts ? 0 : until);
  task.downAt = at;

  // An attempt that met the outage is made again. One whose work only could not be checked stands.
  if (task.results.get(stage)?.fault) task.results.delete(stage);
  if (route !== stage) takeDetour(task, route);
}

function sendBack(task: Task, failure: Failure): void {
  const { stage, route, type } = failure;
  task.outages = 0;
  if (type === "conflict") task.conflicted = "open";

  increase(task.budget.returns, tallyOf(task, stageNamed(task.contract, route)));
  increase(task.budget.seen, repeatKeyOf(failure));
  if (type === "review" && failure.sign === REFUSED) task.budget.refusals.set(stage, failure);

  // A detour that fails is only tried again, and reopens nothing.
  if (route === stage && task.detours.includes(stage)) {
    takeDetour(task, stage);
    return;
  }
  reopen(task, [stage]);
  sendTo(task, route);
}

/** Equal for two failures that are the same, in the same stage and on the same files. */
export function repeatKeyOf({ stage, tree, sign, cause }: Pick<Failure, "stage" | "tree" | "sign" | "cause">): string {
  return `${stage} ${tree} ${sign ?? cause}`;
}

export function lapse(task: Task, stage: string): void {
  increase(task.lapses, stage);
  reopen(task, [stage]);
}

function increase(counts: Map<string, number>, key: string): void {
  counts.set(key, (counts.get(key) ?? 0) + 1);
}
