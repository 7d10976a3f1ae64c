import type { Agent, Config, TaskSettings } from "./config.ts";
import { limitsIn } from "./limits-schema.ts";
import { listIn } from "./rules.ts";
import type { ConfigFile } from "./schema.ts";
import type { Parsed } from "./yaml.ts";

const NO_TASK_SETTINGS: TaskSettings = { roles: {}, environment: [], risky: [], limits: {} };

/** What one file makes of the settings for tasks. A config that says nothing of them has no such keys. */
export function overrideTasks(
  config: Config,
  { file, problemAt }: Parsed<ConfigFile>,
): Pick<Config, "setup" | "notify" | "agents" | "tasks"> | { problem: string } {
  const agents = new Map(config.agents?.map((agent) => [agent.name, agent]));
  for (const [name, written] of Object.entries(file.agents ?? {})) {
    const { allow, args, ...entry } = typeof written === "string" ? { command: written } : written;
    const earlier = agents.get(name);
    const agent: Agent = {
      ...earlier,
      ...entry,
      name,
      allow: listIn(allow ?? earlier?.allow),
      args: listIn(args ?? earlier?.args),
    };
    if (agent.command !== undefined && (agent.host || agent.turns || agent.allow.length + agent.args.length > 0))
      return {
        problem: problemAt(["agents", name], `"agents.${name}" has a "command", so only "model" can stand beside it.`),
      };
    agents.set(name, agent);
  }

  const earlier = config.tasks ?? NO_TASK_SETTINGS;
  const tasks = file.tasks && {
    agent: file.tasks.agent ?? earlier.agent,
    roles: { ...earlier.roles, ...file.tasks.roles },
    environment: listIn(file.tasks.environment ?? earlier.environment),
    risky: listIn(file.tasks.risky ?? earlier.risky),
    copy: file.tasks.copy === undefined ? earlier.copy : listIn(file.tasks.copy),
    limits: { ...earlier.limits, ...limitsIn(file.tasks) },
  };
  return {
    setup: file.setup?.trim() ?? config.setup,
    notify: file.notify === false ? undefined : (file.notify?.trim() ?? config.notify),
    agents: agents.size > 0 ? [...agents.values()] : undefined,
    tasks: tasks ?? config.tasks,
  };
}
