/** What a task does next. It follows from the log and the present alone, so a run can end and begin anywhere. */

import { AUDITOR, DELIVERY, has, mainStages, type Stage } from "../tasks/contract.ts";
import type { Attempt, Fault, Merge, Result, StoredBasis } from "../tasks/events.ts";
import { loopOf, unmarked } from "../tasks/features.ts";
import { attemptsOf, currentStage, isOver, type Task } from "../tasks/task.ts";
import { listOf } from "../text/plain.ts";
import { CLOCK_SKEW_MS } from "../workspace/clock.ts";

export interface WorktreeState {
  readonly now: number;
  readonly tree: string;
  /** What has changed of a basis, if anything has. */
  changeTo(basis: StoredBasis): string | undefined;
  /** In a forest: the integration branch's commit, and the files of shared contracts that it has and the task has not. */
  readonly arrivals?: { readonly tip: string; readonly shared: readonly string[] };
}

export type Step =
  | { readonly kind: "stop" | "expire" | "commit" }
  | { readonly kind: "recover"; readonly attempt: Attempt }
  /** `joins`: it is the start of the delivery. */
  | { readonly kind: "merge"; readonly joins: boolean }
  | { readonly kind: "unpack"; readonly merge: Merge }
  | { readonly kind: "lapse"; readonly stage: string; readonly cause: string }
  | { readonly kind: "wait"; readonly until: number }
  | { readonly kind: "fail"; readonly stage: Stage; readonly fault: Fault }
  | { readonly kind: "pick"; readonly feature: string }
  /** A fault of the last three counts as that of `stage`. */
  | { readonly kind: "attempt" | "judge" | "survey" | "mark" | "deliver"; readonly stage: Stage };

/** How often a stage may lapse in one run, at the least, before that is taken for a loop. */
const MIN_LAPSES = 3;

export function next(task: Task, state: WorktreeState): Step {
  if (task.attempt) return { kind: "recover", attempt: task.attempt };
  if (isOver(task) || task.halt) return { kind: "stop" };
  if (task.merging) return { kind: "unpack", merge: task.merging };
  if (task.idle) return { kind: "expire" };

  const stage = currentStage(task);
  return (
    conflicts(task) ??
    lapses(task, state) ??
    merges(state) ??
    (task.gate && { kind: "stop" }) ??
    waits(task, state) ??
    surveys(task, stage, state) ??
    (stage && commits(task)) ??
    loops(task, stage) ??
    (stage ? works(task, stage, state) : delivers(task, state))
  );
}

function delivers({ contract, base }: Task, { arrivals }: WorktreeState): Step {
  if (arrivals && arrivals.tip !== base) return { kind: "merge", joins: true };

  const stage = mainStages(contract).at(-1);
  return stage ? { kind: "deliver", stage } : { kind: "stop" };
}

/** Other work can wait until the task joins. A contract cannot, or the task would go on building on the old one. */
function merges({ arrivals }: WorktreeState): Step | undefined {
  return arrivals?.shared.length ? { kind: "merge", joins: false } : undefined;
}

function conflicts({ conflicted, merged, contract }: Task): Step | undefined {
  const stage = mainStages(contract).at(-1);
  if (conflicted !== "new" || !merged || !stage) return undefined;

  const paths = merged.conflicts.map(({ path }) => path);
  const cause = `its work and that of ${listOf(merged.tasks)} conflict in ${listOf(paths, 10)}`;
  const detail = merged.conflicts.slice(0, 50).map((conflict) => conflict.cause || conflict.path);
  return { kind: "fail", stage, fault: { type: "conflict", cause, detail: detail.join("\n") } };
}

/** The first milestone, approval or open gate whose basis has changed. */
export function firstLapse(
  task: Task,
  changeTo: WorktreeState["changeTo"],
): { stage: string; cause: string } | undefined {
  const { contract, milestones, approvals, gate } = task;
  for (const stage of [...contract.stages.map(({ name }) => name), DELIVERY]) {
    const holder = milestones.get(stage) ?? approvals.get(stage)?.gate ?? (gate?.stage === stage ? gate : undefined);
    const cause = holder && changeTo(holder.basis);
    if (cause !== undefined) return { stage, cause };
  }
  return undefined;
}

function lapses(task: Task, state: WorktreeState): Step | undefined {
  const lapse = firstLapse(task, state.changeTo);
  const stage = task.contract.stages.find(({ name }) => name === lapse?.stage);
  if (!lapse || !stage || (task.lapses.get(stage.name) ?? 0) < Math.max(MIN_LAPSES, attemptsOf(task, stage).of))
    return lapse && { kind: "lapse", ...lapse };
  return {
    kind: "fail",
    stage,
    fault: { type: "stalled", cause: `it keeps reopening, as ${lapse.cause}`, lasting: true },
  };
}

/** Once the files have changed with no feature in hand, the marks are looked at before anything builds on them. */
function surveys(
  { contract, loop, detours }: Task,
  stage: Stage | undefined,
  { tree }: WorktreeState,
): Step | undefined {
  const [first] = loopOf(contract);
  const isReached =
    first && detours.length === 0 && (!stage || contract.stages.indexOf(stage) >= contract.stages.indexOf(first));
  const isDue = loop.current === undefined && loop.marks.size > 0 && loop.surveyed !== tree;
  return isReached && isDue ? { kind: "survey", stage: first } : undefined;
}

/** A regression comes first. Otherwise a stage picks the feature, or the list's order does. */
function loops({ contract, loop, detours }: Task, stage: Stage | undefined): Step | undefined {
  const last = loopOf(contract).at(-1);
  if (!last || detours.length > 0) return undefined;

  const isPast = !stage || contract.stages.indexOf(stage) > contract.stages.indexOf(last);
  if (loop.current !== undefined) return isPast ? { kind: "mark", stage: last } : undefined;
  if (!stage?.perFeature) return undefined;

  const [feature = has(stage, "pick") ? undefined : unmarked(loop)[0]?.id] = loop.regressed.keys();
  return feature === undefined ? undefined : { kind: "pick", feature };
}

function commits({ uncommitted, conflicted }: Task): Step | undefined {
  return uncommitted.length > 0 && !conflicted ? { kind: "commit" } : undefined;
}

/** A clock that was set back would add its whole error to the wait. */
function waits({ notBefore, downAt }: Task, { now }: WorktreeState): Step | undefined {
  return notBefore > now && downAt < now + CLOCK_SKEW_MS ? { kind: "wait", until: notBefore } : undefined;
}

function works(task: Task, stage: Stage, { tree }: WorktreeState): Step {
  const result = resultOf(task, stage, tree);
  if (result?.fault) return { kind: "fail", stage, fault: result.fault };

  // To ask another auditor would be to throw the dice again.
  const refusal = task.budget.refusals.get(stage.name);
  if (refusal?.tree === tree) return { kind: "fail", stage, fault: refusal };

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
