import { listOf } from "../text/plain.ts";
import { AUDITOR } from "./contract.ts";
import type { Criterion } from "./request.ts";
import { proofOf, type Task } from "./task.ts";

/** The subjects of the facts that tasks' criteria become start with this. */
export const TASK_PREFIX = "task.";

export function subjectOf({ id }: Task, criterion: Pick<Criterion, "id">): string {
  return `${TASK_PREFIX}${id}.${criterion.id}`;
}

/** What shows that a criterion is met on a tree, if anything does. */
export function evidenceFor(task: Task, criterion: Criterion, tree: string): string | undefined {
  if (criterion.checks.length > 0) {
    const receipts = criterion.checks.map((name) => proofOf(task, name, tree)).filter((proof) => proof !== undefined);
    const lines = receipts.map(({ check, summary }) => `check ${check} ${summary}`);
    return receipts.length === criterion.checks.length ? lines.join("; ") : undefined;
  }

  for (const { name, role } of task.contract.stages) {
    const result = role === AUDITOR ? task.results.get(name) : undefined;
    const fact = result?.facts.find(({ subject }) => subject === subjectOf(task, criterion));
    const opinion = result?.report?.criteria?.find(({ id }) => id === criterion.id);
    if (result?.tree === tree && fact && opinion)
      return `confirmed by the auditor ${result.agent}, from ${listOf(opinion.evidence, 8)} (fact ${fact.id})`;
  }
  return undefined;
}

/** The criteria that only an auditor can give evidence for, and none has. */
export function unaudited(task: Task, tree: string): Criterion[] {
  return task.request.criteria.filter((each) => each.checks.length === 0 && !evidenceFor(task, each, tree));
}
