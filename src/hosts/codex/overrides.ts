import { plain } from "../../text/plain.ts";
import type { Assignment } from "../drivers/driver.ts";
import { drivenHooks } from "../drivers/headless.ts";
import type { Fields } from "../payload.ts";
import { drivenCommand } from "../settings/hook-command.ts";
import { inlineToml } from "../settings/inline-toml.ts";
import { callsServer, listHooks } from "./list-hooks.ts";
import { codexSetup } from "./setup.ts";

/** Arguments that set these keys of the config for one run. */
export function overrides(values: Fields): string[] {
  return Object.entries(values).flatMap(([key, value]) => ["-c", `${key}=${inlineToml(value)}`]);
}

/** By the hooks' definitions. Their hashes depend on nothing else. */
const known = new Map<string, string[]>();

/** Arguments that give our hooks, and trust those and no others. Only Codex can say what their hashes are. */
export async function hookOverrides(assignment: Assignment, env: NodeJS.ProcessEnv): Promise<string[]> {
  const { program, worktree } = assignment;
  const command = drivenCommand(codexSetup, ...program);
  const events = Object.entries(drivenHooks(codexSetup, assignment));
  const definitions = overrides(Object.fromEntries(events.map(([event, groups]) => [`hooks.${event}`, groups])));
  const cached = known.get(definitions.join());
  if (cached) return cached;

  const { hooks, lastError } = await listHooks(worktree.root, env, definitions);
  if (!hooks)
    throw new Error(
      `\`codex app-server\` did not list its hooks. Check its config, or upgrade it. ${plain(lastError, 200)}`,
    );

  const ours = hooks.filter(
    (hook) => hook.command === command || (callsServer(hook) && hook.source === "sessionFlags"),
  );
  if (ours.length < events.flatMap(([, groups]) => groups).length)
    throw new Error(
      "Codex does not load holdstrue's hooks. Look for `hooks = false` under `[features]` in its config.",
    );

  const state = Object.fromEntries(ours.map(({ key, currentHash }) => [key, { trusted_hash: currentHash }]));
  const all = [...definitions, ...overrides({ "hooks.state": state })];
  known.set(definitions.join(), all);
  return all;
}
