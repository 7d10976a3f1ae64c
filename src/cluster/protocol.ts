/** All that passes through Temporal, and so stays in its history: ids, statuses and counts. */

/** What a person asks of a workflow. `id` is a task's or a forest's. */
export interface Commission {
  readonly id: string;
  /** How many of a forest's tasks may be under way. */
  readonly jobs: number;
  /** How long a worker may be silent before it is given up. */
  readonly heartbeatMs: number;
}

/** Why a worker would not or could not. Its own output has the full message, which may quote anything. */
export interface Hindrance {
  readonly reason: "key" | "config" | "check" | "agent" | "consent" | "missing" | "fork" | "unreadable" | "fault";
  readonly worker?: string;
  /** For `key`: the one that is not trusted. */
  readonly device?: string;
}

export interface Hindered extends Hindrance {
  readonly kind: "hindered";
}

/** What a task needs after a lap. `join`: its turn. `rest`: a person. */
export type LapEnd =
  { readonly kind: "again" | "join" | "rest" | "over" } | { readonly kind: "wait"; readonly ms: number } | Hindered;

export interface LapOrder {
  readonly task: string;
  /** Whether no other task of its forest is joining. */
  readonly hasTurn: boolean;
}

export interface SurveyOrder {
  readonly forest: string;
  /** The tasks that are under way or hindered, and how many more may start. */
  readonly taken: readonly string[];
  readonly free: number;
}

export type Survey = { readonly kind: "due"; readonly tasks: readonly string[] } | { readonly kind: "over" } | Hindered;

export interface Activities {
  lap(order: LapOrder): Promise<LapEnd>;
  survey(order: SurveyOrder): Promise<Survey>;
  /** It does not end. */
  keepWatch(): Promise<void>;
}

export interface Standing {
  /** Whether all that it was told is dealt with, and only a person can make it go on. */
  readonly isResting: boolean;
  /** By the id of a task or forest. */
  readonly hindrances: Readonly<Record<string, Hindrance>>;
}

export const WAKE = "wake";
export const STANDING = "standing";

export const workflowIdOf = (id: string) => `holdstrue/${id}`;

/** The lookout has a queue of its own, so that it takes none of a worker's jobs. */
export const lookoutQueueOf = (queue: string) => `${queue}/lookout`;
