import { readdirSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { attempt } from "../basis/attempt.ts";
import type { Route } from "../hosts/hook-list.ts";
import type { Setup } from "../hosts/setup.ts";
import { mainCheckout, readText, type Worktree, worktreeAt } from "../workspace/repository.ts";
import { readRegistration, standingOf } from "./registration.ts";

/** Hooks go through the MCP server only if, after this `init`, it is registered in each checkout that loads them. */
export function chooseRoute(worktree: Worktree, setup: Setup, team: boolean, hooksRoot: string): Route {
  const standing = standingOf(readRegistration(worktree.root, setup), setup, team);
  if (!setup.resident || standing === "theirs" || standing === "manual") return "command";
  // The team's hooks and server are committed together.
  if (team) return "mcp";

  const others = hooksRoot === setup.home(worktree) ? checkoutsOf(worktree) : [];
  return others.every((root) => root === worktree.root || readRegistration(root, setup).server?.scope)
    ? "mcp"
    : "command";
}

/** Leaves out the worktrees of tasks, whose driver brings its own server. */
function checkoutsOf(worktree: Worktree): string[] {
  const folder = join(worktree.commonDir, "worktrees");
  const linked = (attempt(() => readdirSync(folder)) ?? []).map((name) =>
    dirname(resolve(folder, name, readText(join(folder, name, "gitdir"))?.trim() ?? "")),
  );
  return [mainCheckout(worktree), ...linked].filter(
    (root) => worktreeAt(root) && !root.includes("/holdstrue/worktrees/"),
  );
}
