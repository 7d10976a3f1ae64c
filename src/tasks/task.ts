import { mainStages, type Option, type Stage, stageNamed, usesKey } from "./contract.ts";
import type {
  AgentReport,
  Attempt,
  AttemptResult,
  BaseFailure,
  CitedReceipt,
  Conflict,
  Delivery,
  Failure,
  Gate,
  Merge,
  Milestone,
  PinnedCheck,
  TaskDefinition,
  TaskEvent,
} from "./events.ts";
import { isLoopDue, type Loop } from "./features.ts";

/** What a task's log comes to. Only `fold.ts` changes it. */
export interface Task extends TaskDefinition {
  readonly id: string;
  readonly events: TaskEvent[];
  base: string;
  /** Whether the base has moved, by a merge of its branch or a rebase. */
  isRebased?: true;
  /** What the checks showed on the base. */
  vetted?: { readonly failures: readonly BaseFailure[]; readonly needsOwnPath: boolean };
  /** Its files when the log last saw them. Until it has, they are the base. */
  work?: string;
  checks: readonly PinnedCheck[];
  constraints: Readonly<Record<string, string>>;
  agents: Readonly<Record<string, string>>;
  /** By stage, the live ones. */
  readonly milestones: Map<string, Milestone & { readonly at: number }>;
  /** By stage, the latest attempt's, until the stage reopens. */
  readonly results: Map<string, AttemptResult>;
  /** By stage, the latest report that passed. It outlasts a reopening. */
  readonly reports: Map<string, AgentReport>;
  /** The gate that is open, with the number of the event that opened it. */
  gate?: Gate & { readonly number: number };
  /** By stage, the live ones. */
  readonly approvals: Map<string, Approval>;
  /** What people have said since the request, the oldest first. */
  readonly words: string[];
  /** The keys of the constraints that a person has set. */
  readonly given: Set<string>;
  /** While a person's words have yet to be turned into constraints: the keys that they have set since. */
  unclarified?: Set<string>;
  /** By key, the value that a correction last replaced. */
  readonly former: Record<string, string>;
  readonly loop: Loop;
  /** By stage, the tree that its auditor is to look at. */
  readonly examined: Map<string, string>;
  /** By stage, until it passes: the tree that its first attempt found, and the files that its attempts have changed. */
  readonly changed: Map<string, { readonly from: string; readonly paths: Set<string> }>;
  /** By check, the latest. */
  readonly receipts: Map<string, CitedReceipt & { readonly tree: string }>;
  /** The attempt that has begun and not ended. */
  attempt?: Attempt;
  /** The stages that go before all others, in order. */
  detours: string[];
  /** The failures of stages that have not passed since. */
  troubles: Failure[];
  /** The failure that stopped it. */
  halt?: Failure;
  /** All that it has taken, and what of that counts against its budgets. */
  readonly total: Totals;
  budget: Budget;
  /** How often in a row the environment has been down, and when to try again. */
  outages: number;
  notBefore: number;
  /** When the environment was last found down. */
  downAt: number;
  /** By stage, how often its milestone has lapsed in this run. */
  readonly lapses: Map<string, number>;
  /** Whether it has lain idle for longer than its lifespan. */
  idle: boolean;
  /** The milestones that are not on the branch yet. */
  uncommitted: string[];
  readonly commits: { readonly commit: string; readonly subject: string }[];
  /** The merge that has begun and not ended, and the latest that has. */
  merging?: Merge;
  merged?: Merge;
  /** By path, each conflict that a merge has brought, with the tree that it left. */
  readonly conflicts: Map<string, Conflict & { readonly tree: string }>;
  /** `new` until the latest conflicts have become a failure, and `open` until the stage that mends them has passed. */
  conflicted?: "new" | "open";
  /** The stages that passed before a merge, and are only to be looked at again. */
  readonly doubted: Set<string>;
  delivery?: Delivery;
  cancelled: boolean;
}

interface Approval {
  readonly gate: Gate;
  readonly option?: Option;
  readonly by: string;
  readonly at: number;
}

export interface Totals {
  attempts: number;
  time: number;
  cost: number;
  tokens: number;
}

/** What has been used since a person last renewed the budgets. */
export interface Budget extends Totals {
  /** By `tallyOf` a stage, the failures that were routed to it. */
  readonly returns: Map<string, number>;
  /** By stage, its auditor's latest refusal. It stands for as long as the files are the same. */
  readonly refusals: Map<string, Failure>;
  /** How often each failure has been seen on each tree. */
  readonly seen: Map<string, number>;
}

export const STATUSES = ["ready", "running", "waiting", "done", "failed", "cancelled"] as const;

export type Status = (typeof STATUSES)[number];

/** `isLocked`: whether a runner has it. */
export function statusOf(task: Task, isLocked: boolean): Status {
  if (task.delivery) return "done";
  if (task.cancelled) return "cancelled";
  if (task.halt?.halts) return task.halt.halts;
  if (task.gate) return "waiting";
  return isLocked ? "running" : "ready";
}

export function isOver({ delivery, cancelled }: Task): boolean {
  return delivery !== undefined || cancelled;
}

/** Whether a plain `run` leaves it where it has stopped. One that waits for its environment tries again. */
export function needsRetry({ halt }: Task): boolean {
  return halt !== undefined && halt.type !== "environment";
}

/** Undefined when only the delivery remains. */
export function currentStage(task: Task): Stage | undefined {
  const [detour] = task.detours;
  return detour === undefined ? remaining(task)[0] : stageNamed(task.contract, detour);
}

export function remaining({ contract, milestones, loop }: Task): Stage[] {
  return mainStages(contract).filter((stage) => !milestones.has(stage.name) && isLoopDue(contract, loop, stage));
}

/** Each feature has attempts of its own. */
export function tallyOf({ loop }: Task, { name, perFeature }: Stage): string {
  return perFeature ? `${name} ${loop.current ?? `after ${loop.marks.size}`}` : name;
}

/** Which attempt a stage is at, and how many it may have. A stage aside is first tried when a failure comes to it. */
export function attemptsOf(task: Task, stage: Stage): { number: number; of: number } {
  const returns = task.budget.returns.get(tallyOf(task, stage)) ?? 0;
  const isFirstFree = !stage.aside || stage.repairs.length > 0;
  return { number: returns + Number(isFirstFree), of: stage.attempts ?? task.limits.attempts };
}

/** The passing receipt of a check as it is pinned, on a tree. */
export function proofOf({ receipts, checks }: Task, name: string, tree: string): CitedReceipt | undefined {
  const receipt = receipts.get(name);
  const isPinned = checks.some((check) => check.name === name && check.key === receipt?.key);
  return isPinned && receipt?.tree === tree && receipt.holds ? receipt : undefined;
}

export function constraintsUsedBy({ constraints }: Task, stage: Stage): Record<string, string> {
  return Object.fromEntries(Object.entries(constraints).filter(([key]) => usesKey(stage, key)));
}

/** The checks that the task is judged by. */
export function requiredChecks({ checks }: Pick<Task, "checks">): string[] {
  return checks.filter(({ required }) => required).map(({ name }) => name);
}
