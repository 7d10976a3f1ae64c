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
  readonly attempts?: number;
  readonly timeout?: number;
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
  | { readonly kind: "diff" | "integrity" | "criteria" | "audit" | "environment" };

export const FAILURE_TYPES = [
  "requirement",
  "design",
  "review",
  "test",
  "integrity",
  "scope",
  "incomplete",
  "environment",
  "exhausted",
  "stalled",
  "agent",
] as const;

export type FailureType = (typeof FAILURE_TYPES)[number];

export const PERSON = "person";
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

/** These stages, and all that need one of them, however indirectly. */
export function withDependants({ stages }: Contract, names: readonly string[]): string[] {
  const found = new Set(names);
  for (const { name, needs } of stages) if (needs.some((need) => found.has(need))) found.add(name);
  return stages.flatMap(({ name }) => (found.has(name) ? name : []));
}
