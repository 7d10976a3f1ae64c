/**
 * All that passes through Temporal, and so stays in its history: ids, statuses and counts. Upgraded workers
 * finish the workflows that earlier ones began, so no key, string or activity here may be renamed.
 */

/** What a person asks of a workflow. `id` is a task's or a forest's. */
export interface WorkflowInput {
  readonly id: string;
  /** How many of a forest's tasks may be under way. */
  readonly jobs: number;
  /** How long a worker may be silent before it is given up. */
  readonly heartbeatMs: number;
}

/** Why a worker would not or could not do a job. Its own output has the full message, which may quote anything. */
export interface WorkerProblem {
  readonly reason: "key" | "config" | "check" | "agent" | "consent" | "missing" | "fork" | "unreadable" | "fault";
  readonly worker?: string;
  /** For `key`: the one that is not trusted. */
  readonly device?: string;
}

export interface ProblemResult extends WorkerProblem {
  readonly kind: "hindered";
}

/** What a task needs after a worker's steps. `join`: its turn to join its forest. `rest`: a person. */
export type StepsResult =
  | { readonly kind: "again" | "join" | "rest" | "over" }
  | { readonly kind: "wait"; readonly ms: number }
  | ProblemResult;

export interface StepsOrder {
  readonly task: string;
  /** Whether no other task of its forest is joining. */
  readonly hasTurn: boolean;
}

export interface DueTasksOrder {
  readonly forest: string;
  /** The tasks that are under way or have a problem, and how many more may start. */
  readonly taken: readonly string[];
  readonly free: number;
}

export type DueTasks =
  { readonly kind: "due"; readonly tasks: readonly string[] } | { readonly kind: "over" } | ProblemResult;

export interface Activities {
  /** Runs a task's next steps. */
  lap(order: StepsOrder): Promise<StepsResult>;
  /** Finds the tasks of a forest that can go on. */
  survey(order: DueTasksOrder): Promise<DueTasks>;
  /** Watches the remote, and wakes the workflow of each log that grows. It never returns. */
  keepWatch(): Promise<void>;
}

export interface WorkflowStatus {
  /** Whether all that the workflow was told is dealt with, and only a person can make it go on. */
  readonly isResting: boolean;
  /** The workers' problems, by the id of a task or forest. */
  readonly hindrances: Readonly<Record<string, WorkerProblem>>;
}

export const WAKE_SIGNAL = "wake";
export const STATUS_QUERY = "standing";

export const workflowIdOf = (id: string) => `holdstrue/${id}`;

/** The watch on the remote has a queue of its own, so that it takes none of a worker's jobs. */
export const watchQueueOf = (queue: string) => `${queue}/lookout`;
