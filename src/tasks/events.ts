/** The types of what a task's log holds. Their keys are written, and explained, in event-schema.ts. */
import type { Logged } from "./chain.ts";
import type * as pinned from "./definition-schema.ts";
import type * as schema from "./event-schema.ts";
import type { Infer } from "./infer.ts";

/** A log of format 1 folds by the same rules, and goes on with any event. */
export const LOG_FORMAT = 2;
export const FOREST_FORMAT = 1;

/** The `sign` of an auditor's refusal of the files, since a model never says it in the same words twice. */
export const REFUSED = "refused";

export type TaskEvent = Logged<Payload>;

export type Payload = Infer<typeof schema.taskEvent>;

/** All that a task pins as it begins. */
export type TaskDefinition = Infer<typeof pinned.definition>;

export type PinnedCheck = Infer<typeof pinned.pinnedCheck>;

export type Attempt = Infer<typeof schema.attempt>;

export type Spending = Infer<typeof schema.spending>;

/** What an attempt took, and the files that it changed. */
export type AttemptWork = Infer<typeof schema.work>;

/** How an attempt ended. */
export type AttemptResult = Infer<typeof schema.result>;

export type AgentReport = Infer<typeof schema.report>;

export type CitedReceipt = Infer<typeof schema.citedReceipt>;

/** What a milestone or a gate rests on, in the form that logs keep. */
export type StoredBasis = Infer<typeof schema.basis>;

/** A stage whose conditions were met. */
export type Milestone = Infer<typeof schema.milestone>;

export type Impact = Infer<typeof schema.impact>;

/** Other tasks' work, as it meets a task's own. */
export type Merge = Infer<typeof schema.merge>;

/** A check that failed before the task had changed anything. */
export type BaseFailure = Infer<typeof schema.baseFailure>;

export type Rebase = Infer<typeof schema.rebase>;

export type Conflict = Infer<typeof schema.conflict>;

/** Why a stage is not done. */
export type StageFault = Infer<typeof schema.fault>;

/** A fault, with what was made of it. */
export type Failure = Infer<typeof schema.failure>;

/** A decision that only a person makes, with all that they are shown but the diff. */
export type Gate = Infer<typeof schema.gate>;

/** New values of constraints, and what they reopen. */
export type Correction = Infer<typeof schema.correction>;

export type Feature = Infer<typeof schema.feature>;

/** Named tests inside a check. */
export type FeatureProof = Infer<typeof schema.proof>;

export type Delivery = Infer<typeof schema.delivery>;
