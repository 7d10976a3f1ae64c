import type { Command } from "commander";
import { BACKGROUND_VARIABLE } from "../../evidence/background/control.ts";
import { BACKGROUND_LIMIT_MS, runInBackground } from "../../evidence/background/run.ts";
import { BACKGROUND_COMMAND } from "../../evidence/background/start.ts";
import { faultFolders } from "../../session/live.ts";
import { repoOf } from "../../session/open-repo.ts";
import { logFault } from "../../store/faults.ts";
import { homeFolder } from "../../workspace/home.ts";
import { interruption } from "../terminal/invocation.ts";
import { currentWorktree } from "../terminal/report.ts";

export function addBackgroundCommand(root: Command): void {
  root.command(`${BACKGROUND_COMMAND} [sandbox]`, { hidden: true }).helpGroup("For agents and hosts:").action(run);
}

/** Nobody reads its output, so a fault goes to the log. */
async function run(lent: string | undefined): Promise<void> {
  const worktree = currentWorktree();
  const open = () => {
    const repo = repoOf(worktree);
    return lent ? { ...repo, config: { ...repo.config, sandbox: lent } } : repo;
  };

  try {
    const id = process.env[BACKGROUND_VARIABLE] ?? "";
    await runInBackground({ id, open, signal: interruption(), limit: BACKGROUND_LIMIT_MS });
  } catch (error) {
    logFault(faultFolders(worktree, homeFolder()), "the background run", worktree.root, error);
  }
}
