import { CONFIG_FILE, verifyMode } from "../../config/config.ts";
import type { Actor } from "../../facts/fact.ts";
import { ask, assertPerson, isAtTerminal } from "../../hosts/caller.ts";
import type { Player } from "../../runner/agents.ts";
import type { Repo } from "../../tree/repo.ts";

/** Checks run code that the agent wrote, and we run them outside the sandbox that the agent is kept in. */
export async function obtainConsent(
  { config, worktree, home }: Repo,
  players: readonly Player[],
  caller: Actor,
  isGiven = false,
): Promise<void> {
  const sandboxed = players.find(({ driver }) => driver.sandboxes(worktree.root, home));
  const hasCommands = config.checks.length + config.probes.length > 0;
  if (!hasCommands || config.sandbox !== undefined || verifyMode(config, () => sandboxed !== undefined) === "run")
    return;

  const why = sandboxed
    ? `${sandboxed.name} works in a sandbox, but holdstrue would run the checks, and so its code, outside that.`
    : `The config says "verify: ask", but holdstrue itself runs a task's checks.`;
  if (isGiven) return assertPerson(caller, "consent to checks outside a sandbox");
  if (isAtTerminal(caller) && /^y(es)?$/i.test((await ask(`${why} Allow it? [y/N] `)) ?? "")) return;
  throw new Error(`${why} Allow it with --unsandboxed-checks, or set "verify: run" or "sandbox:" in ${CONFIG_FILE}.`);
}
