import type { Command } from "commander";
import { BACKGROUND_VARIABLE } from "../../evidence/background/control.ts";
import { runInBackground } from "../../evidence/background/run.ts";
import { BACKGROUND_COMMAND, BACKGROUND_LIMIT_MS } from "../../evidence/background/start.ts";
import { forgetWakeCommands } from "../../evidence/background/wake.ts";
import { inLentSandbox } from "../../evidence/checks/lent-sandbox.ts";
import { thisProgram } from "../../program.ts";
import { faultFolders } from "../../session/live.ts";
import { repoOf } from "../../session/open-repo.ts";
import { logFault } from "../../store/faults.ts";
import { homeFolder } from "../../workspace/home.ts";
import { startAtExit } from "../../workspace/process.ts";
import { endMarked } from "../../workspace/processes.ts";
import { interruption } from "../terminal/invocation.ts";
import { currentWorktree } from "../terminal/report.ts";

export function addBackgroundCommand(root: Command): void {
  root
    .command(`${BACKGROUND_COMMAND} [sandbox]`, { hidden: true })
    .helpGroup("For agents and hosts:")
    .option("--clear <id>")
    .action((sandbox: string | undefined, { clear }: { clear?: string }) => (clear ? clearUp(clear) : run(sandbox)));
}

/** Nobody reads its output, so a fault goes to the log. */
async function run(sandbox: string | undefined): Promise<void> {
  const { [BACKGROUND_VARIABLE]: id, ...unmarked } = process.env;
  if (!id) throw new Error("Only a stop starts the background run. Use `holdstrue check`.");

  const worktree = currentWorktree();
  const open = () => inLentSandbox({ ...repoOf(worktree), environment: "host" }, sandbox);

  const callOff = startAtExit([...thisProgram(), BACKGROUND_COMMAND, "--clear", id], "/", unmarked);
  const quit = () => {
    callOff();
    clearUp(id);
    process.exit(0);
  };

  try {
    await runInBackground({ id, open, signal: interruption(), limit: BACKGROUND_LIMIT_MS, quit });
  } catch (error) {
    logFault(faultFolders(worktree, homeFolder()), "the background run", worktree.root, error);
  } finally {
    callOff();
    clearUp(id);
  }
}

/** A check's process group dies with the run, however that ends. A server that has left the group does not. */
function clearUp(id: string): void {
  endMarked(BACKGROUND_VARIABLE, id);
  forgetWakeCommands(homeFolder(), id);
}
