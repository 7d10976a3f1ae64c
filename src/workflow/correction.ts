/** What a correction reopens. */

import { nearest } from "../config/suggestion.ts";
import { CLARIFY, type Contract, keysOf, mainStages, usesKey, withDependants } from "../tasks/contract.ts";
import type { Correction } from "../tasks/events.ts";
import type { Task } from "../tasks/task.ts";
import { quote } from "../text/plain.ts";

type Values = Correction["set"];

function isUsed({ stages }: Contract, key: string): boolean {
  return stages.some((stage) => (!stage.aside && usesKey(stage, key)) || stage.repairs.includes(key));
}

/** A key that is nearly one of the workflow's was most likely meant to be that one. */
export function assertSpelling(contract: Contract, set: Values): void {
  for (const key of Object.keys(set)) {
    const near = isUsed(contract, key) ? undefined : nearest(key, keysOf(contract));
    if (near !== undefined) throw new Error(`No stage uses the constraint ${quote(key)}. Did you mean "${near}"?`);
  }
}

/** A person's correction. Words with no key that a stage uses go to the stage that clarifies, or else reopen the first agent's. */
export function amendmentOf(task: Task, given: Values): Correction {
  const { contract } = task;
  assertSpelling(contract, given);
  const set = changesIn(task, given);
  const keys = Object.keys(set);
  if (keys.length === 0 && Object.keys(given).length > 0)
    throw new Error("The task has these values already, so nothing is changed.");

  const keyed = consequencesOf(task, set);
  if (keys.length > 0 && keys.every((key) => isUsed(contract, key))) return keyed;
  if (contract.stages.some(({ name, skill }) => name === CLARIFY && skill))
    return { ...keyed, first: [...keyed.first, CLARIFY] };
  return { ...keyed, reopens: withDependants(contract, [...keyed.reopens, ...stagesFromFirstAgent(contract)]) };
}

/** The correction that the clarifying stage proposes. If it can place a person's words under no key that a stage uses, all after it reopens. */
export function proposalOf(task: Task, proposed: Values): Correction | undefined {
  const { contract, unclarified, given } = task;
  const allowed = Object.entries(proposed).filter(([key]) => !(unclarified ?? given).has(key));
  const set = changesIn(task, Object.fromEntries(allowed));
  const keys = Object.keys(set);
  const { reopens, first } = consequencesOf(task, set, CLARIFY);
  if (!unclarified) return keys.length > 0 ? { set, reopens, first: [] } : undefined;

  const isPlaced = keys.length > 0 && keys.every((key) => isUsed(contract, key));
  return {
    set,
    first,
    reopens: isPlaced ? reopens : withDependants(contract, [...reopens, ...stagesFromFirstAgent(contract)]),
  };
}

function changesIn({ constraints }: Task, values: Values): Values {
  return Object.fromEntries(Object.entries(values).filter(([key, value]) => constraints[key] !== value));
}

/** The stages that use these keys reopen, and those that repair them go first. Before any attempt nothing needs repair. */
function consequencesOf({ contract, total }: Task, set: Values, except?: string): Correction {
  const keys = Object.keys(set);
  const users = mainStages(contract).filter(
    (stage) => stage.name !== except && keys.some((key) => usesKey(stage, key)),
  );
  const repairers = contract.stages.filter(
    ({ repairs }) => total.attempts > 0 && keys.some((key) => repairs.includes(key)),
  );
  return {
    set,
    reopens: withDependants(
      contract,
      users.map(({ name }) => name),
    ),
    first: repairers.map(({ name }) => name),
  };
}

/** The first stage that has an agent, and all after it, but for the one that clarifies. */
function stagesFromFirstAgent(contract: Contract): string[] {
  const stages = mainStages(contract).filter(({ name }) => name !== CLARIFY);
  const first = stages.findIndex(({ skill }) => skill);
  return stages.slice(Math.max(0, first)).map(({ name }) => name);
}
