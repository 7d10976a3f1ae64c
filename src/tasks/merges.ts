/** What becomes of a task when others' work is merged into its files. */
import { type Contract, has, mainStages, PERSON, stageNamed } from "./contract.ts";
import type { Conflict, Merge, Rebase, StoredBasis } from "./events.ts";
import { reopen } from "./reopen.ts";
import type { Task } from "./task.ts";

export function beginMerge(task: Task, merge: Merge): void {
  task.merging = merge;
  task.gate = undefined;
}

/** `strays` are the files that did not come out as the merge has them. */
export function endMerge(task: Task, strays: readonly Conflict[], isAbandoned = false): void {
  if (task.merging && !isAbandoned) takeMerge(task, task.merging, strays);
  task.merging = undefined;
}

function takeMerge(task: Task, merge: Merge, strays: readonly Conflict[]): void {
  const conflicts = [...merge.conflicts, ...strays];
  task.merged = { ...merge, conflicts };
  task.base = merge.base;
  task.work = merge.tree;
  task.checks = merge.checks;
  task.commits.push({ commit: merge.commit, subject: merge.subject });

  if (merge.isSame && conflicts.length === 0) carryOver(task, merge);
  if (merge.reopens.length > 0) reopen(task, merge.reopens);
  for (const { name } of task.milestones.values()) if (has(stageNamed(task.contract, name), "fact")) doubt(task, name);

  for (const conflict of conflicts) task.conflicts.set(conflict.path, { ...conflict, tree: merge.tree });
  if (conflicts.length === 0) return;

  task.conflicted = "new";
  // A conflict is not the agent's fault, so its attempts are renewed. That is bounded, as each needs another task's join.
  task.budget.returns.clear();
}

export function rebase(task: Task, moved: Rebase): void {
  task.base = moved.base;
  task.isRebased = true;
  task.commits.push({ commit: moved.commit, subject: `Take in ${moved.base.slice(0, 9)}` });
  task.gate = undefined;
  if (moved.isSame) carryOver(task, moved);
}

/** The stage that conflicts go to. */
export function settlerOf(contract: Contract): string | undefined {
  const last = mainStages(contract).at(-1);
  return last?.routes.conflict === PERSON ? last.name : last?.routes.conflict;
}

/** The task's own diff is as it was, so what people and auditors said of it stands. Receipts do not. */
function carryOver(task: Task, { from, tree }: Merge | Rebase): void {
  const restsOnWork = (basis: StoredBasis) => basis.kind === "tree" && basis.tree === from;
  for (const [name, { basis }] of task.milestones) if (restsOnWork(basis)) doubt(task, name);
  for (const [name, result] of task.results) if (result.tree === from) task.results.set(name, { ...result, tree });
  for (const [name, approval] of task.approvals)
    if (restsOnWork(approval.gate.basis))
      task.approvals.set(name, { ...approval, gate: { ...approval.gate, tree, basis: { kind: "tree", tree } } });

  const { refusals } = task.budget;
  for (const [name, refusal] of refusals) if (refusal.tree === from) refusals.set(name, { ...refusal, tree });
  if (task.loop.from === from) task.loop.from = tree;
}

/** Its conditions are looked at again, and nothing reopens unless one then fails. */
function doubt(task: Task, name: string): void {
  task.milestones.delete(name);
  task.doubted.add(name);
}
