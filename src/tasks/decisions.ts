/** What a person's word does to a task. */
import { CLARIFY, DELIVERY, type Option } from "./contract.ts";
import type { Correction } from "./events.ts";
import { loopOf, unmark } from "./features.ts";
import { reopen, takeDetour } from "./reopen.ts";
import type { Task } from "./task.ts";

export function approve(task: Task, option: Option | undefined, by: string, at: number): void {
  const { gate } = task;
  if (!gate) return;

  task.gate = undefined;
  task.approvals.set(gate.stage, { gate, option, by, at });
  if (option && gate.stage !== DELIVERY) give(task, { [gate.stage]: option.id });
}

export function reject(task: Task, stage: string, reason: string): void {
  task.words.push(`Rejected at the gate "${stage}": ${reason}`);
  task.gate = undefined;
  task.receipts.clear();
  renewAttempts(task);
}

export function amend(task: Task, text: string, correction: Correction): void {
  task.words.push(text);
  reapply(task, correction);
}

export function reapply(task: Task, correction: Correction): void {
  if (correction.first.includes(CLARIFY)) task.unclarified = new Set();
  task.halt = undefined;
  task.outages = 0;
  renewAttempts(task);
  correct(task, correction);
  give(task, correction.set);
}

/** The stage that clarifies has turned words into constraints. */
export function clarify(task: Task, correction: Correction): void {
  task.unclarified = undefined;
  correct(task, correction);
}

export function cancel(task: Task): void {
  task.cancelled = true;
  task.gate = undefined;
}

function correct(task: Task, { set, reopens, first }: Correction): void {
  const { loop, contract } = task;
  for (const [key, value] of Object.entries(task.constraints))
    if (Object.hasOwn(set, key) && set[key] !== value) task.former[key] = value;

  // What was built before the correction may not meet it.
  if (loop.marks.size > 0 && loopOf(contract).some(({ name }) => reopens.includes(name))) {
    unmark(loop, [...loop.marks.keys()]);
    loop.corrected = true;
  }

  task.constraints = { ...task.constraints, ...set };
  if (reopens.length > 0) reopen(task, reopens);
  for (const name of first.toReversed()) takeDetour(task, name);
  // An open gate is asked again, once what goes before it is done.
  task.gate = undefined;
}

/** Sets constraints as a person's own, which no agent replaces unasked. */
function give(task: Task, set: Correction["set"]): void {
  task.constraints = { ...task.constraints, ...set };
  for (const key of Object.keys(set)) {
    task.given.add(key);
    task.unclarified?.add(key);
  }
}

/** Work that a person sends back has not used up its attempts. Time and cost stay counted. */
function renewAttempts({ budget }: Task): void {
  budget.returns.clear();
  budget.refusals.clear();
  budget.seen.clear();
}
