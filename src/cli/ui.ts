import { once } from "node:events";
import { callerIn, objectionTo } from "../hosts/caller.ts";
import { packagePath, thisProgram } from "../program.ts";
import { editedPlan } from "../runner/planner/forest-file.ts";
import { repoOf } from "../session/open-repo.ts";
import { codeOf, messageOf } from "../text/errors.ts";
import { quote } from "../text/plain.ts";
import type { Office } from "../web/office.ts";
import { serveDashboard } from "../web/server.ts";
import { describeError } from "../workspace/user-files.ts";
import { constraint } from "./arguments.ts";
import { approveAsSeen, rejectWith, rereadPlan } from "./tasks/plan-gate.ts";
import { openTasks } from "./tasks/task.ts";
import { openInBrowser } from "./terminal/browser.ts";
import { interruption, invocation } from "./terminal/invocation.ts";
import { currentWorktree, print, say } from "./terminal/report.ts";

export interface UiOptions {
  readonly port?: number;
  readonly open: boolean;
  readonly json?: boolean;
}

/** Serves the dashboard until it is interrupted. */
export async function ui({ port = 0, open, json = false }: UiOptions): Promise<void> {
  const office = officeHere();
  const { readOnly } = office;
  const dashboard = await serveDashboard(office, packagePath("dist/page"), port).catch((cause) => {
    const problem = { EADDRINUSE: "is in use", EACCES: "needs privileges" }[codeOf(cause) ?? ""];
    throw problem ? new Error(`Port ${port} ${problem}. Give another --port, or none.`, { cause }) : cause;
  });

  const signal = interruption();
  const { url, doorway } = dashboard;
  const rights = readOnly ? `It is read-only. ${readOnly}` : "Whoever has this address can decide your gates.";
  print({ data: { url, readOnly: readOnly !== undefined }, lines: [url, `${rights} Ctrl-C ends it.`] }, json);
  if (open && invocation().stdout.isTTY && !readOnly) openInBrowser(doorway);

  await once(signal, "abort");
  await dashboard.close();
}

function officeHere(): Office {
  const by = callerIn(currentWorktree());
  return {
    by,
    readOnly: objectionTo(by, "start a dashboard that decides"),
    program: thisProgram(),
    describeError,
    onRunOutput: (id, line) => say(`${id}  ${line}`),
    readConstraints: (written) => written.reduce(withConstraint, {}),
    open() {
      const opened = openTasks();
      const repo = repoOf(opened.worktree);
      return {
        ...opened,
        repo,
        plans: {
          edited: (forest) => editedPlan(repo, forest),
          reread: (forest) => rereadPlan(opened, forest),
          approve: (forest, seen) => approveAsSeen(opened, repo, forest, seen),
          reject: (forest, reason) => rejectWith(opened, forest, reason),
        },
      };
    },
  };
}

function withConstraint(earlier: Record<string, string>, written: string): Record<string, string> {
  try {
    return constraint(written, earlier);
  } catch (cause) {
    throw new Error(`${quote(written)} is no constraint. ${messageOf(cause)}.`, { cause });
  }
}
