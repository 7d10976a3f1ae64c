import { join } from "node:path";
import { decode } from "../../text/decode.ts";
import { orUndefined } from "../../text/errors.ts";
import { MB, readFileUpTo } from "../../workspace/read.ts";
import { EXEC_VARIABLE } from "../agent-shell.ts";
import type { AgentEnding, Assignment, Driver } from "./driver.ts";
import { environmentFor, inFolder, outcome, outcomeOfExit, supervise } from "./supervise.ts";

const MAX_REPORT_BYTES = MB;

/** Any program as an agent. `command` is a bash script, and the assignment's `args` are its arguments. */
export function commandDriver(command: string): Driver {
  return {
    reports: "file",
    hooked: false,
    obstacle: () => undefined,
    sandboxes: () => false,
    run(assignment) {
      const context = { host: "exec", session: assignment.id };
      return inFolder(assignment, context, (folder) => run(command, assignment, context, folder));
    },
  };
}

async function run(
  command: string,
  assignment: Assignment,
  context: AgentEnding["context"],
  folder: string,
): Promise<AgentEnding> {
  const path = join(folder, "report.json");
  const exit = await supervise(assignment, folder, {
    words: ["bash", "-c", command, "bash", ...assignment.args],
    env: {
      ...environmentFor(assignment),
      HOLDSTRUE_REPORT: path,
      HOLDSTRUE_MODEL: assignment.model,
      [EXEC_VARIABLE]: context.session,
    },
    context: () => context,
  });
  const ending = { ...(exit.stopped ?? outcomeOfExit(exit)), context, log: exit.log };

  const bytes = orUndefined(() => readFileUpTo(path, "The report", MAX_REPORT_BYTES));
  if (!bytes) return ending;
  if (bytes.length <= MAX_REPORT_BYTES) return { ...ending, report: decode(bytes) };

  // To pass over it would turn a report of failure into no report at all.
  return ending.how === "finished" ? { ...ending, ...outcome("crashed", "The agent's report is over 1 MB.") } : ending;
}
