/** What a task does next. It follows from the log and the worktree's state alone, so a run can end and begin anywhere. */

import { AUDITOR, DELIVERY, has, mainStages, type Stage } from "../tasks/contract.ts";
import type { Attempt, AttemptResult, Merge, StageFault, StoredBasis } from "../tasks/events.ts";
import { loopOf, unmarked } from "../tasks/features.ts";
import { attemptsOf, currentStage, isOver, type Task } from "../tasks/task.ts";
import { listOf } from "../text/plain.ts";
import { CLOCK_SKEW_MS } from "../workspace/clock.ts";

/** All that `next` knows beside the log. */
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
  | { readonly kind: "fail"; readonly stage: Stage; readonly fault: StageFault }
  | { readonly kind: "pick"; readonly feature: string }
  /** A fault in a survey, a mark or the delivery counts as a fault of `stage`. */
  | { readonly kind: "attempt" | "judge" | "survey" | "mark" | "deliver"; readonly stage: Stage };

/** How often a stage may lapse in one run, at the least, before that is taken for a loop. */
const MIN_LAPSES = 3;

/** A long wait is taken in parts: a timer stands still while its machine sleeps, and a worker hears nothing meanwhile. */
const MAX_WAIT_MS = 5 * 60_000;

export function next(task: Task, state: WorktreeState): Step {
  if (task.attempt) return { kind: "recover", attempt: task.attempt };
  if (isOver(task) || task.halt) return { kind: "stop" };
  if (task.merging) return { kind: "unpack", merge: task.merging };
  if (task.idle) return { kind: "expire" };

  const stage = currentStage(task);
  return (
    conflictStep(task) ??
    lapseStep(task, state) ??
    contractMergeStep(state) ??
    (task.gate && { kind: "stop" }) ??
    waitStep(task, state) ??
    surveyStep(task, stage, state) ??
    (stage && commitStep(task)) ??
    featureStep(task, stage) ??
    (stage ? stageStep(task, stage, state) : deliveryStep(task, state))
  );
}

function deliveryStep({ contract, base }: Task, { arrivals }: WorktreeState): Step {
  if (arrivals && arrivals.tip !== base) return { kind: "merge", joins: true };

  const stage = mainStages(contract).at(-1);
  return stage ? { kind: "deliver", stage } : { kind: "stop" };
}

/** Other work can wait until the task joins. A contract cannot, or the task would go on building on the old one. */
function contractMergeStep({ arrivals }: WorktreeState): Step | undefined {
  return arrivals?.shared.length ? { kind: "merge", joins: false } : undefined;
}

/** A merge's conflicts become a failure of the last stage, whose route leads to the stage that mends them. */
function conflictStep({ conflicted, merged, contract }: Task): Step | undefined {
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

function lapseStep(task: Task, state: WorktreeState): Step | undefined {
  const lapse = firstLapse(task, state.changeTo);
  if (!lapse) return undefined;

  // The delivery's own gate is no stage, and may lapse any number of times.
  const stage = task.contract.stages.find(({ name }) => name === lapse.stage);
  if (!stage || !keepsLapsing(task, stage)) return { kind: "lapse", ...lapse };

  const fault: StageFault = { type: "stalled", cause: `it keeps reopening, as ${lapse.cause}`, lasting: true };
  return { kind: "fail", stage, fault };
}

function keepsLapsing(task: Task, stage: Stage): boolean {
  const lapses = task.lapses.get(stage.name) ?? 0;
  return lapses >= Math.max(MIN_LAPSES, attemptsOf(task, stage).of);
}

/** If the files change between two features, those that have passed are tested again before anything builds on them. */
function surveyStep(task: Task, stage: Stage | undefined, { tree }: WorktreeState): Step | undefined {
  const { contract, loop, detours } = task;
  const [first] = loopOf(contract);
  if (!first || detours.length > 0 || placeOf(task, stage) < placeOf(task, first)) return undefined;

  const isDue = loop.current === undefined && loop.marks.size > 0 && loop.surveyed !== tree;
  return isDue ? { kind: "survey", stage: first } : undefined;
}

/** Marks the feature in hand once its stages have passed, or picks the next one. */
function featureStep(task: Task, stage: Stage | undefined): Step | undefined {
  const { contract, loop, detours } = task;
  const last = loopOf(contract).at(-1);
  if (!last || detours.length > 0) return undefined;

  if (loop.current !== undefined) {
    const haveStagesPassed = placeOf(task, stage) > placeOf(task, last);
    return haveStagesPassed ? { kind: "mark", stage: last } : undefined;
  }

  const feature = stage?.perFeature ? nextFeature(task, stage) : undefined;
  return feature === undefined ? undefined : { kind: "pick", feature };
}

/** One that has regressed comes first. Otherwise the list's order decides, unless the stage's agent is to pick. */
function nextFeature({ loop }: Task, stage: Stage): string | undefined {
  const [regressed] = loop.regressed.keys();
  if (regressed !== undefined) return regressed;

  return has(stage, "pick") ? undefined : unmarked(loop)[0]?.id;
}

/** A stage's place in the workflow. No stage stands for the delivery, which comes after all. */
function placeOf({ contract }: Task, stage: Stage | undefined): number {
  return stage ? contract.stages.indexOf(stage) : Infinity;
}

function commitStep({ uncommitted, conflicted }: Task): Step | undefined {
  return uncommitted.length > 0 && !conflicted ? { kind: "commit" } : undefined;
}

/** Waits out an outage. If the clock has been set back since, the wait would grow by its whole error, so there is none. */
function waitStep({ notBefore, downAt }: Task, { now }: WorktreeState): Step | undefined {
  const isClockSetBack = downAt >= now + CLOCK_SKEW_MS;
  return notBefore > now && !isClockSetBack
    ? { kind: "wait", until: Math.min(notBefore, now + MAX_WAIT_MS) }
    : undefined;
}

function stageStep(task: Task, stage: Stage, { tree }: WorktreeState): Step {
  const result = resultOf(task, stage, tree);
  if (result?.fault) return { kind: "fail", stage, fault: result.fault };

  // A refusal stands while the files are the same. Otherwise a task could ask auditors until one approved.
  const refusal = task.budget.refusals.get(stage.name);
  if (refusal?.tree === tree) return { kind: "fail", stage, fault: refusal };

  // An auditor is asked only once the other conditions are met on these files.
  const isAgentDue = stage.role === AUDITOR ? task.examined.get(stage.name) === tree : stage.skill !== undefined;
  if (result || !isAgentDue) return { kind: "judge", stage };

  const fault = overBudget(task);
  return fault ? { kind: "fail", stage, fault } : { kind: "attempt", stage };
}

/** The result of a stage's latest attempt. If the stage judges the files, a result from other files does not count. */
export function resultOf(
  { results }: Task,
  { name, role, access, basis }: Stage,
  tree: string,
): AttemptResult | undefined {
  const result = results.get(name);
  const isOfTree = role === AUDITOR || (access === "read" && basis === "tree");
  return isOfTree && result?.tree !== tree ? undefined : result;
}

export function overBudget({ limits, budget }: Task): StageFault | undefined {
  const spent = (["time", "cost", "tokens"] as const).find((key) => budget[key] >= (limits[key] ?? Infinity));
  return spent && { type: "exhausted", cause: `the task's budget of ${spent} is used up`, lasting: true };
}
