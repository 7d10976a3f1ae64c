/** What a task does next. It follows from the log and the present alone, so a run can end and begin anywhere. */
import { AUDITOR, mainStages, type Stage } from "../tasks/contract.ts";
import type { Attempt, Basis, Fault, Result } from "../tasks/events.ts";
import { attemptsOf, currentStage, isOver, type Task } from "../tasks/task.ts";

export interface Present {
  readonly now: number;
  readonly tree: string;
  /** What has changed of a basis, if anything has. */
  changeTo(basis: Basis): string | undefined;
}

export type Step =
  | { readonly kind: "stop" | "expire" | "commit" }
  | { readonly kind: "recover"; readonly attempt: Attempt }
  | { readonly kind: "lapse"; readonly stage: Stage; readonly cause: string }
  | { readonly kind: "wait"; readonly until: number }
  | { readonly kind: "fail"; readonly stage: Stage; readonly fault: Fault }
  /** A fault at delivery counts as the last stage's. */
  | { readonly kind: "attempt" | "judge" | "deliver"; readonly stage: Stage };

export function next(task: Task, present: Present): Step {
  if (task.attempt) return { kind: "recover", attempt: task.attempt };
  if (isOver(task) || task.halt) return { kind: "stop" };
  if (task.idle) return { kind: "expire" };

  const stage = currentStage(task);
  const first = lapses(task, present) ?? (stage && commits(task)) ?? waits(task, present);
  return first ?? (stage ? works(task, stage, present) : delivers(task));
}

function delivers({ contract }: Task): Step {
  const stage = mainStages(contract).at(-1);
  return stage ? { kind: "deliver", stage } : { kind: "stop" };
}

function lapses(task: Task, present: Present): Step | undefined {
  for (const stage of task.contract.stages) {
    const milestone = task.milestones.get(stage.name);
    const cause = milestone && present.changeTo(milestone.basis);
    if (cause === undefined) continue;

    if ((task.lapses.get(stage.name) ?? 0) < attemptsOf(task, stage).of) return { kind: "lapse", stage, cause };
    return { kind: "fail", stage, fault: { type: "stalled", cause: `it keeps reopening, as ${cause}`, lasting: true } };
  }
  return undefined;
}

function commits({ uncommitted }: Task): Step | undefined {
  return uncommitted.length > 0 ? { kind: "commit" } : undefined;
}

function waits({ notBefore }: Task, { now }: Present): Step | undefined {
  return notBefore > now ? { kind: "wait", until: notBefore } : undefined;
}

function works(task: Task, stage: Stage, { tree }: Present): Step {
  const result = resultOf(task, stage, tree);
  if (result?.fault) return { kind: "fail", stage, fault: result.fault };

  const isAgentDue = stage.role === AUDITOR ? task.examined.get(stage.name) === tree : stage.skill !== undefined;
  if (result || !isAgentDue) return { kind: "judge", stage };

  const fault = overBudget(task);
  return fault ? { kind: "fail", stage, fault } : { kind: "attempt", stage };
}

/** What was said of one tree says nothing of another. */
export function resultOf({ results }: Task, { name, role, access, basis }: Stage, tree: string): Result | undefined {
  const result = results.get(name);
  const isOfTree = role === AUDITOR || (access === "read" && basis === "tree");
  return isOfTree && result?.tree !== tree ? undefined : result;
}

export function overBudget({ limits, budget }: Task): Fault | undefined {
  const spent = (["time", "cost", "tokens"] as const).find((key) => budget[key] >= (limits[key] ?? Infinity));
  return spent && { type: "exhausted", cause: `the task's budget of ${spent} is used up`, lasting: true };
}
