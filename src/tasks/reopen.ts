/** The ways in which a task goes back. */
import { AUDITOR, DELIVERY, has, stageNamed, withDependants } from "./contract.ts";
import type { Task } from "./task.ts";

/** These stages and their dependants must be done again. */
export function reopen(task: Task, names: readonly string[]): void {
  for (const name of withDependants(task.contract, names)) {
    forget(task, name);
    if (has(stageNamed(task.contract, name), "pick")) task.loop.current = undefined;
  }
  task.approvals.delete(DELIVERY);
  task.gate = undefined;
}

export function forget({ milestones, results, examined, approvals, doubted }: Task, name: string): void {
  for (const record of [milestones, results, examined, approvals, doubted]) record.delete(name);
}

/** The stage goes before all others, and nothing reopens for it. */
export function takeDetour(task: Task, name: string): void {
  task.results.delete(name);
  task.examined.delete(name);
  task.detours = [name, ...task.detours.filter((each) => each !== name)];
}

export function sendTo(task: Task, name: string): void {
  if (stageNamed(task.contract, name).aside) takeDetour(task, name);
  else reopen(task, [name]);
}

/**
 * Every condition is looked at again. What agents made and people approved stands, unless a condition then fails. So
 * does an audit that a person has before them or has approved, since another would not be the one that they read.
 */
export function doubtAll(task: Task): void {
  const { contract, approvals, gate } = task;
  const gates = [...approvals.keys(), ...(gate ? [gate.stage] : [])];
  const isRead = (name: string) => [DELIVERY, ...withDependants(contract, [name])].some((each) => gates.includes(each));
  for (const record of [task.milestones, task.examined, task.receipts]) record.clear();
  for (const { name, role } of contract.stages) if (role === AUDITOR && !isRead(name)) task.results.delete(name);
  task.gate = undefined;
  task.loop.surveyed = undefined;
}
