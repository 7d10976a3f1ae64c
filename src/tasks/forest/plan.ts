import type * as schema from "../definition-schema.ts";
import type { Infer } from "../infer.ts";
import type { Criterion } from "../request.ts";

/** What a forest file says: checked, and with every default filled in. */
export type ForestPlan = Infer<typeof schema.plan>;

/** A definition that several tasks build on, such as a schema. */
export type SharedContract = Infer<typeof schema.sharedContract>;

export type UseCase = Infer<typeof schema.useCase>;

/** The tasks that need this one, however indirectly. */
export function dependantsOf({ tasks }: ForestPlan, name: string): string[] {
  const found = new Set([name]);
  for (const task of tasks) if (task.needs.some((need) => found.has(need))) found.add(task.name);
  return [...found].slice(1);
}

/** The contracts that a task rests on. */
export function contractsOf({ tasks, contracts }: ForestPlan, name: string): SharedContract[] {
  const names = tasks.find((task) => task.name === name)?.contracts ?? [];
  return contracts.filter((contract) => names.includes(contract.name));
}

export function describeCriterion({ text, checks }: Criterion): string {
  return `${text} (${checks.length > 0 ? `check: ${checks.join(", ")}` : "audit"})`;
}
