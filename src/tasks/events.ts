/** What a task's log holds. A `tree` is git's id for the task's files, without its plan page. Times are milliseconds. */
import type { Limits } from "../config/limits.ts";
import type { Outcome } from "../evidence/checks/receipt.ts";
import type { Fact } from "../facts/fact.ts";
import type { Logged, Rewinding } from "./chain.ts";
import type { Contract, FailureType, Option } from "./contract.ts";
import type { Request } from "./request.ts";

export const LOG_FORMAT = 1;

export type TaskEvent = Logged<Payload>;

export type Payload =
  | ({ readonly type: "created"; readonly format: typeof LOG_FORMAT } & TaskDefinition)
  /** A run begins. `agents` is by role or stage, and by "" for the rest. `retry` renews the budgets. */
  | { readonly type: "started"; readonly agents: Readonly<Record<string, string>>; readonly retry: boolean }
  | { readonly type: "repinned"; readonly checks: readonly PinnedCheck[] }
  | ({ readonly type: "attempted" } & Attempt)
  | ({ readonly type: "returned" } & Result)
  /** An attempt was cut short by us or by a crash. It does not count. */
  | ({ readonly type: "interrupted"; readonly stage: string; readonly cause: string; readonly tree?: string } & Work)
  | { readonly type: "checked"; readonly tree: string; readonly receipts: readonly CitedReceipt[] }
  /** All holds but what only the stage's auditor can say. */
  | { readonly type: "examined"; readonly stage: string; readonly tree: string }
  | { readonly type: "passed"; readonly milestone: Milestone }
  | { readonly type: "failed"; readonly failure: Failure }
  | { readonly type: "lapsed"; readonly stage: string; readonly cause: string }
  | { readonly type: "expired" }
  | { readonly type: "asked"; readonly gate: Gate }
  | { readonly type: "approved"; readonly stage: string; readonly option?: Option }
  /** A failure follows it. */
  | { readonly type: "rejected"; readonly stage: string; readonly reason: string }
  | ({ readonly type: "amended"; readonly text: string } & Correction)
  /** A correction takes effect again, on work that another device did without knowing of it. */
  | ({ readonly type: "reapplied" } & Correction)
  /** By the stage that clarifies. */
  | ({ readonly type: "proposed" } & Correction)
  | { readonly type: "listed"; readonly features: readonly Feature[] }
  | { readonly type: "picked"; readonly feature: string; readonly tree: string }
  /** It also gives their marks back to the features that had regressed. */
  | { readonly type: "marked"; readonly feature: string; readonly proof?: Proof; readonly tree: string }
  | { readonly type: "regressed"; readonly features: readonly string[]; readonly cause: string }
  /** Every mark holds on this tree. */
  | { readonly type: "surveyed"; readonly tree: string }
  /** Its files are about to be made as the merge has them, and then are. */
  | ({ readonly type: "merging" } & Merge)
  | ({ readonly type: "merged" } & Unpacking)
  | { readonly type: "committed"; readonly commit: string; readonly subject: string }
  | ({ readonly type: "delivered" } & Delivery)
  | { readonly type: "cancelled"; readonly reason?: string }
  | Rewinding;

/** All that a task pins as it begins. */
export interface TaskDefinition {
  readonly request: Request;
  readonly contract: Contract;
  /** By name, their text. */
  readonly skills: Readonly<Record<string, string>>;
  readonly base: string;
  readonly branch: string;
  readonly checks: readonly PinnedCheck[];
  readonly limits: Limits;
  /** Patterns for the files whose change opens a gate. */
  readonly risky: readonly string[];
  readonly constraints: Readonly<Record<string, string>>;
  /** The forest that it is part of, and its name there. It is delivered by joining that forest's branch. */
  readonly forest?: { readonly id: string; readonly name: string };
  /** For a planner: where its draft goes, the workflow of the tasks, and the forest whose plan it revises. */
  readonly drafts?: { readonly file: string; readonly workflow?: string; readonly revises?: string };
}

/** It names a trusted check by `key`. `command` is redacted, and is never run. */
export interface PinnedCheck {
  readonly name: string;
  readonly key: string;
  readonly command: string;
  /** Whether the task is judged by it. If not, only some stage names it. */
  readonly required: boolean;
}

export interface Attempt {
  readonly stage: string;
  readonly agent: string;
  readonly model?: string;
  /** The branch's commit as it began. */
  readonly head: string;
  readonly tree: string;
}

export interface Spending {
  readonly time: number;
  readonly cost?: number;
  readonly tokens?: number;
}

/** What an attempt took, and the files that it changed. */
export interface Work extends Spending {
  readonly changed: readonly string[];
}

/** How an attempt ended. Nothing in `report` counts as evidence, unless an auditor gave it. */
export interface Result extends Attempt, Work {
  readonly context: { readonly host: string; readonly session: string };
  readonly report?: Report;
  readonly fault?: Fault;
  /** What it recorded or, as an auditor, confirmed. */
  readonly facts: readonly Fact[];
}

export interface Report {
  readonly [key: string]: unknown;
  readonly summary?: string;
  readonly criteria?: readonly Opinion[];
}

/** An auditor's word on one criterion. */
interface Opinion {
  readonly id: string;
  readonly met: boolean;
  readonly evidence: readonly string[];
  readonly note?: string;
}

export interface CitedReceipt {
  readonly check: string;
  readonly key: string;
  readonly command: string;
  readonly outcome: Outcome;
  /** Whether it is proof for the tree. */
  readonly holds: boolean;
  readonly summary: string;
  readonly exitCode: number | null;
  readonly startedAt: number;
  readonly duration: number;
  /** By name, what the receipt was in the worktree that made it. */
  readonly receipt: string;
}

export type StoredBasis =
  | { readonly kind: "none" }
  | { readonly kind: "tree"; readonly tree: string }
  | { readonly kind: "files"; readonly patterns: readonly string[]; readonly digest: string };

/** A stage whose conditions held. */
export interface Milestone {
  readonly name: string;
  readonly dependsOn: readonly string[];
  readonly constraints: Readonly<Record<string, string>>;
  readonly basis: StoredBasis;
  /** One line for each condition. */
  readonly evidence: readonly string[];
  /** If its report draws a boundary, what a change inside that can reach. */
  readonly impact?: Impact;
}

export interface Impact {
  readonly boundary: readonly string[];
  /** By their files. */
  readonly contracts: readonly string[];
  readonly useCases: readonly string[];
}

/** Other tasks' work, as it meets a task's own. */
export interface Merge {
  /** The integration branch's commit, which becomes the task's base. */
  readonly base: string;
  /** The task's branch, with that merged in. */
  readonly commit: string;
  readonly subject: string;
  /** The work before, and after. */
  readonly from: string;
  readonly tree: string;
  /** The names of the tasks whose work it brings. */
  readonly tasks: readonly string[];
  readonly conflicts: readonly Conflict[];
  /** Whether the task's own diff is as it was. */
  readonly isSame: boolean;
  /** Whether it had one, and others have made the very same change. */
  readonly isAbsorbed: boolean;
  /** The files that it changes of the contracts that the task rests on, and the stages that reopen for those. */
  readonly contracts: readonly string[];
  readonly reopens: readonly string[];
  readonly checks: readonly PinnedCheck[];
}

/** How a merge came out in the worktree. */
interface Unpacking {
  /** The files that are not as the merge has them. */
  readonly strays: readonly Conflict[];
  /** Where the ignored files are that stood in its way. */
  readonly displaced: readonly string[];
  /** Whether it was undone, to be made again. */
  readonly isAbandoned?: boolean;
}

export interface Conflict {
  readonly path: string;
  readonly cause: string;
  /** Whether the file has both sides, between git's marks. */
  readonly isMarked: boolean;
}

/** Why a stage is not done. */
export interface Fault {
  readonly type: FailureType;
  /** One line. */
  readonly cause: string;
  readonly detail?: string;
  /** Equal for two faults that are the same. By default, the cause is. */
  readonly sign?: string;
  /** Whether trying again is of no use until a person has acted. */
  readonly lasting?: boolean;
  /** For the environment: whether only a check's output says so, and the code may be at fault after all. */
  readonly guessed?: boolean;
}

/** The sign of an auditor's refusal of the files, since a model never says it in the same words twice. */
export const REFUSED = "refused";

/** A fault, with what was made of it. */
export interface Failure extends Fault {
  readonly stage: string;
  readonly tree: string;
  readonly impact: string;
  /** The stage that goes next, once the task goes on. */
  readonly route: string;
  readonly next: string;
  /** Set if the task stops here. */
  readonly halts?: "waiting" | "failed";
  /** How long to wait first. */
  readonly delay?: number;
}

/** A decision that only a person makes, with all that they are shown but the diff. */
export interface Gate {
  readonly stage: string;
  readonly question: string;
  readonly background: string;
  readonly options: readonly Option[];
  readonly recommendation: string;
  /** The id of the option that is taken if the person names none. */
  readonly recommended?: string;
  readonly risks: readonly string[];
  /** Those of the risks that we found, and that no delivery passes unapproved. */
  readonly concerns: readonly string[];
  readonly evidence: readonly string[];
  readonly basis: StoredBasis;
  readonly tree: string;
}

/** New values of constraints, the stages that reopen for them, and those that go before all others. */
export interface Correction {
  readonly set: Readonly<Record<string, string>>;
  readonly reopens: readonly string[];
  readonly first: readonly string[];
}

export interface Feature {
  readonly id: string;
  readonly description: string;
}

/** Named tests inside a check. */
export interface Proof {
  readonly check: string;
  readonly tests: readonly string[];
}

export interface Delivery {
  readonly commit: string;
  readonly tree: string;
  readonly files: readonly string[];
  /** What the set-up and the checks wrote, which is in the worktree and not on the branch. */
  readonly leftOut: readonly string[];
  readonly findings: readonly string[];
}
