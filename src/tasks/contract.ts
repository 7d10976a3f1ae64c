/** A workflow as a task pins it: checked, and with every default filled in. */
export interface Contract {
  readonly name: string;
  readonly description: string;
  /** Each comes after those that it needs. */
  readonly stages: readonly Stage[];
}

export interface Stage {
  readonly name: string;
  readonly role: string;
  /** With no skill it has no agent, and only its conditions are looked at. */
  readonly skill?: string;
  readonly agent?: string;
  readonly model?: string;
  readonly access: "read" | "write";
  readonly needs: readonly string[];
  /** The keys of the constraints that it rests on. `*` stands for all. */
  readonly uses: readonly string[];
  /** The files that it rests on: all, or those that these patterns match. */
  readonly basis: "tree" | readonly string[];
  readonly exit: readonly Condition[];
  /** The name of a stage, or `PERSON`. */
  readonly routes: Readonly<Partial<Record<FailureType, string>>>;
  /** Whether it runs only when something is routed to it. */
  readonly aside: boolean;
  /** The keys of the constraints whose correction it repairs. */
  readonly repairs: readonly string[];
  /** What a person decides here. */
  readonly gate?: { readonly question: string; readonly options: readonly Option[] };
  /** A file that a gate has approved, and that this stage runs to make the worktree ready. */
  readonly script?: string;
  /** Whether it is gone through once for each feature. */
  readonly perFeature: boolean;
  /** Whether its brief has a slice of the code. */
  readonly slice?: boolean;
  readonly attempts?: number;
  readonly timeout?: number;
}

export interface Option {
  readonly id: string;
  readonly label: string;
}

export type JsonSchema = Readonly<Record<string, unknown>>;

export type Condition =
  /** With no names, the task's checks. */
  | { readonly kind: "checks"; readonly names: readonly string[] }
  /** With no patterns, the request's scope, for the whole diff. With some, for this stage's own changes. */
  | { readonly kind: "scope"; readonly patterns: readonly string[] }
  | { readonly kind: "artifact"; readonly path: string; readonly schema?: JsonSchema }
  | { readonly kind: "report"; readonly schema: JsonSchema }
  | { readonly kind: "fact"; readonly subject: string }
  | { readonly kind: "diff" | "integrity" | "criteria" | "audit" | "environment" | "impact" }
  /** A report that is a forest's plan. */
  | { readonly kind: "forest" }
  /** A report that lists the features, picks one or names its tests; and those tests passing. */
  | { readonly kind: "features" | "pick" | "contract" | "proof" };

export const FAILURE_TYPES = [
  "requirement",
  "design",
  "review",
  "test",
  "integrity",
  "scope",
  "incomplete",
  "conflict",
  "environment",
  "exhausted",
  "stalled",
  "agent",
] as const;

export type FailureType = (typeof FAILURE_TYPES)[number];

/** Those that a person can give at a gate. */
export const REJECTION_TYPES = ["requirement", "design", "review", "test", "integrity", "scope"] as const;

export const PERSON = "person";
/** Stands for a stage where the delivery itself has a gate. */
export const DELIVERY = "delivery";
/** The stage that turns a person's words into constraints. */
export const CLARIFY = "clarify";
export const AUDITOR = "auditor";
export const EXECUTOR = "executor";

export function stageNamed({ stages }: Contract, name: string): Stage {
  const stage = stages.find((each) => each.name === name);
  if (!stage) throw new Error(`The task's log names a stage "${name}" that its workflow lacks.`);
  return stage;
}

/** The stages that every task goes through. */
export function mainStages({ stages }: Contract): Stage[] {
  return stages.filter(({ aside }) => !aside);
}

export function has({ exit }: Pick<Stage, "exit">, kind: Condition["kind"]): boolean {
  return exit.some((condition) => condition.kind === kind);
}

export function needsReport(stage: Stage): boolean {
  return (["report", "features", "pick", "contract", "forest"] as const).some((kind) => has(stage, kind));
}

/** These stages, and all that need one of them, however indirectly. */
export function withDependants({ stages }: Contract, names: readonly string[]): string[] {
  const found = new Set(names);
  for (const { name, needs } of stages) if (needs.some((need) => found.has(need))) found.add(name);
  return stages.flatMap(({ name }) => (found.has(name) ? name : []));
}

export function usesKey({ uses }: Stage, key: string): boolean {
  return uses.includes(key) || uses.includes("*");
}

/** The keys of constraints that a workflow names. */
export function keysOf({ stages }: Contract): string[] {
  const keys = stages.flatMap(({ uses, repairs }) => [...uses, ...repairs]);
  return [...new Set(keys)].filter((key) => key !== "*");
}
