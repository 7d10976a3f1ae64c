/** Who does each stage. Agents belong to this machine, so they come from the config in force and are not pinned. */

import { type Agent, CONFIG_FILE, type Config } from "../config/config.ts";
import { suggestion } from "../config/suggestion.ts";
import { DRIVERS } from "../hosts/drivers/all.ts";
import { commandDriver } from "../hosts/drivers/command-driver.ts";
import type { Driver } from "../hosts/drivers/driver.ts";
import type { Contract } from "../tasks/contract.ts";
import { quote } from "../text/plain.ts";

export interface Player extends Agent {
  readonly driver: Driver;
}

/** By stage. */
export type Cast = ReadonlyMap<string, Player>;

export function agentNames({ agents = [] }: Config): string[] {
  return [...new Set([...agents.map(({ name }) => name), ...DRIVERS.keys()])];
}

/** Throws if an agent is chosen for a stage or role that none of these workflows has. */
export function assertParts(contracts: readonly Contract[], chosen: Readonly<Record<string, string>>): void {
  const stages = contracts.flatMap((contract) => contract.stages);
  const parts = [...new Set(stages.flatMap(({ name, role, skill }) => (skill ? [name, role] : [])))];
  const unknown = Object.keys(chosen).find((part) => part !== "" && !parts.includes(part));
  if (unknown !== undefined)
    throw new Error(
      `No agent works in a stage or role ${quote(unknown)}. ${suggestion(unknown, parts, "stages and roles")}`,
    );
}

/** `chosen` is by role or stage, and by "" for the rest. Throws if an agent is not known, or cannot be started. */
export function castOf({ stages }: Contract, config: Config, chosen: Readonly<Record<string, string>>): Cast {
  const given = new Map(Object.entries(chosen));
  const roles = new Map(Object.entries(config.tasks?.roles ?? {}));
  for (const name of given.values()) playerNamed(name, config);
  return new Map(
    stages.flatMap(({ name, role, skill, agent, model }) => {
      if (skill === undefined) return [];

      const named = given.get(name) ?? given.get(role) ?? agent ?? roles.get(name) ?? roles.get(role);
      const player = playerNamed(named ?? given.get("") ?? defaultAgent(config), config);
      // A stage's model is in the words of the stage's own agent.
      const isReplaced = agent !== undefined && agent !== player.name;
      return [[name, { ...player, model: (isReplaced ? undefined : model) ?? player.model }] as const];
    }),
  );
}

function defaultAgent({ tasks, agents = [] }: Config): string {
  const others = agents.filter(({ name }) => !Object.values(tasks?.roles ?? {}).includes(name));
  if (tasks?.agent === undefined && others.length > 1)
    throw new Error(
      `Several agents are set up: ${others.map(({ name }) => name).join(", ")}. Choose one with --agent, or as "tasks.agent" in ${CONFIG_FILE}.`,
    );

  const name = tasks?.agent ?? others[0]?.name ?? [...DRIVERS].find(([, driver]) => !driver.obstacle())?.[0];
  if (name === undefined)
    throw new Error(
      `No agent was found. Install one of ${[...DRIVERS.keys()].join(", ")}, or name a command under "agents" in ${CONFIG_FILE}.`,
    );
  return name;
}

export function playerNamed(name: string, config: Config): Player {
  const agent = config.agents?.find((each) => each.name === name);
  if (!agent && !DRIVERS.has(name))
    throw new Error(
      `The trusted config has no agent ${quote(name)}. ${suggestion(name, agentNames(config), "agents")}`,
    );

  const host = agent?.host ?? name;
  const driver = agent?.command === undefined ? DRIVERS.get(host) : commandDriver(agent.command);
  if (!driver)
    throw new Error(
      `${CONFIG_FILE}: the agent ${quote(name)} has no "command", and ${quote(host)} is no host. ${suggestion(host, [...DRIVERS.keys()], "hosts")}`,
    );

  const obstacle = driver.obstacle();
  if (obstacle) throw new Error(obstacle);
  return { name, allow: [], args: [], ...agent, driver };
}
