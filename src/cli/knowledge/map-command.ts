import { type Command, Option } from "commander";
import { callerIn } from "../../hosts/caller.ts";
import { currentWorktree, reporting } from "../terminal/report.ts";

export function addMapCommand(root: Command): void {
  const command = root
    .command("map")
    .description("draft the project's services, use cases and contracts, and keep a short block in AGENTS.md")
    .option("--check", "write nothing; name what points at nothing, is out of date or has grown too long")
    .addOption(new Option("--confirm [entry...]", "confirm these drafts, by name or path, or all").conflicts("check"));

  reporting<{ check?: boolean; confirm?: string[] | true }>(command, async (_, { check, confirm }) => {
    // Loaded here, so that the other commands do not wait for it.
    const map = await import("./map.ts");
    const worktree = currentWorktree();
    if (confirm) return map.confirm(worktree.root, confirm === true ? [] : confirm, callerIn(worktree));
    return check ? map.check(worktree.root) : map.update(worktree.root);
  });
}
