import type * as schema from "./definition-schema.ts";
import type { Infer } from "./infer.ts";

/** A workflow as a task pins it: checked, and with every default filled in. */
export type Contract = Infer<typeof schema.contract>;

export type Stage = Infer<typeof schema.stage>;

export type Condition = Infer<typeof schema.condition>;

export type Option = Infer<typeof schema.option>;

export type JsonSchema = Infer<typeof schema.jsonSchema>;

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
  return stages.map(({ name }) => name).filter((name) => found.has(name));
}

export function usesKey({ uses }: Stage, key: string): boolean {
  return uses.includes(key) || uses.includes("*");
}

/** The keys of constraints that a workflow names. */
export function keysOf({ stages }: Contract): string[] {
  const keys = stages.flatMap(({ uses, repairs }) => [...uses, ...repairs]);
  return [...new Set(keys)].filter((key) => key !== "*");
}
