import { CONFIG_FILE, verifyMode } from "../config/config.ts";
import type { Actor } from "../facts/fact.ts";
import { assertPerson } from "../hosts/caller.ts";
import type { Repo } from "../tree/repo.ts";
import type { Player } from "./agents.ts";
import type { Frontend } from "./frontend.ts";

interface Consenting {
  readonly caller: Actor;
  readonly frontend: Frontend;
  readonly options: { readonly unsandboxedChecks?: boolean };
}

/** Checks run code that the agent wrote, and we run them outside the sandbox that the agent is kept in. */
export async function obtainConsent(
  { caller, frontend, options }: Consenting,
  { config, worktree, home }: Repo,
  players: readonly Player[],
): Promise<void> {
  const sandboxed = players.find(({ driver }) => driver.sandboxes(worktree.root, home));
  const hasCommands = config.checks.length + config.probes.length > 0;
  if (!hasCommands || config.sandbox !== undefined) return;
  if (verifyMode(config, () => sandboxed !== undefined) === "run") return;
  if (options.unsandboxedChecks) return assertPerson(caller, "consent to checks outside a sandbox");

  const why = sandboxed
    ? `${sandboxed.name} works in a sandbox, but holdstrue would run the checks, and so its code, outside that.`
    : `The config says "verify: ask", but holdstrue itself runs a task's checks.`;
  if (frontend.canAsk(caller) && (await frontend.confirm(`${why} Allow it?`))) return;
  throw new Error(`${why} Allow it with --unsandboxed-checks, or set "verify: run" or "sandbox:" in ${CONFIG_FILE}.`);
}
