/** `run --temporal`: hands a task or a forest to the workers, and follows it. */

import { loadBundle } from "../../cluster/sdk.ts";
import { packagePath } from "../../program.ts";
import { handOverForest, handOverTask } from "../../runner/hand-over.ts";
import { forestFor, namesForest } from "../../runner/planner/forest-file.ts";
import { DEFAULT_JOBS } from "../../runner/planner/run-plan.ts";
import type { TaskStore } from "../../runner/project.ts";
import { assertMayRun } from "../../runner/start.ts";
import { assertUnclaimed } from "../../runner/sync/claims.ts";
import { exchange, takeIn } from "../../runner/sync/exchange.ts";
import { exchangeFacts } from "../../runner/sync/facts.ts";
import { nounOf } from "../../tasks/chain.ts";
import { claimElsewhere } from "../../tasks/claims.ts";
import { loadForest } from "../../tasks/forest/forest.ts";
import { findTask, loadTask } from "../../tasks/log.ts";
import { isOver, type Task } from "../../tasks/task.ts";
import { EXIT_CODES, reportForestRun, reportTaskRun } from "../tasks/cards.ts";
import { runRequestOf } from "../tasks/frontend.ts";
import { openTasks } from "../tasks/open.ts";
import type { RunCommandOptions } from "../tasks/run.ts";
import { interruption } from "../terminal/invocation.ts";
import { type Report, say } from "../terminal/report.ts";
import { follow, logsOf } from "./follow.ts";
import { cloneOf, describeExchange } from "./sync.ts";
import { targetOf } from "./worker.ts";

const DEFAULT_HEARTBEAT_SECONDS = 60;

export async function runOnTemporal(
  written: string,
  options: RunCommandOptions & { temporal: string },
): Promise<Report> {
  if (options.unsandboxedChecks)
    throw new Error("--unsandboxed-checks is for a worker's operator to give. Add it to `holdstrue worker`.");

  const opened = openTasks(true);
  const { root } = opened.worktree;
  const target = targetOf(root, options);
  const { connectClient } = loadBundle("client", packagePath("dist"), root);
  const clone = cloneOf(opened, options.remote);
  const request = runRequestOf({ ...opened, repo: clone.repo }, options);
  assertMayRun(request);

  const client = await connectClient(target);
  try {
    await exchangeFacts(clone);
    await takeIn(clone);

    const { id } = namesForest(written) ? forestFor(request, written) : loneTask(opened, written);
    // A worker's claim is Temporal's own business.
    assertUnclaimed(
      request,
      logsOf(clone, id).filter((each) => isRunnersClaim(opened, each)),
    );
    if (nounOf(id) === "task") handOverTask(request, loadTask(opened.database, id));
    else {
      const { planner, hasBegun } = await handOverForest(request, id);
      if (planner) return reportTaskRun(opened, planner);
      if (!hasBegun) return reportOn(opened, id);
    }

    const { logs } = await exchange(clone, logsOf(clone, id));
    const stuck = logs.filter(({ received }) => received === "fork" || received === "refused" || received === "busy");
    if (stuck.some(({ received }) => received === "fork")) return { ...reportOn(opened, id), exitCode: 3 };
    if (stuck.length > 0) throw new Error(stuck.map(describeExchange).join(" "));

    const withheld = logs.filter((log) => log.withheld);
    if (withheld.length > 0)
      return { ...reportOn(opened, id), exitCode: 3, problem: withheld.map(describeExchange).join(" ") };
    if (reportOn(opened, id).exitCode === EXIT_CODES.done) return reportOn(opened, id);

    const heartbeatMs = Math.max(1, options.heartbeat ?? DEFAULT_HEARTBEAT_SECONDS) * 1000;
    const { queue, isServed } = await client.startWorkflow({ id, jobs: options.jobs ?? DEFAULT_JOBS, heartbeatMs });
    // From the moment that it is said, Ctrl-C must be heard.
    const signal = interruption();
    say(`${id} is on the queue ${queue}${isServed ? "" : ", which has no worker yet"}. Ctrl-C leaves it there.`);
    const { interrupted, problem } = await follow(clone, client, id, signal);
    const report = reportOn(opened, id);
    return { ...report, exitCode: interrupted ?? report.exitCode, problem };
  } finally {
    await client.close();
  }
}

function isRunnersClaim({ database, store }: TaskStore, id: string): boolean {
  const isOpen = nounOf(id) === "forest" ? !loadForest(database, id).cancelled : !isOver(loadTask(database, id));
  return isOpen && claimElsewhere(store, id)?.isWorker === false;
}

function loneTask({ database }: TaskStore, written: string): Task {
  const task = findTask(database, written);
  if (task.forest) throw new Error(`Task ${task.id} is part of a forest. Run ${task.forest.id} on Temporal instead.`);
  if (task.drafts) throw new Error(`Task ${task.id} is a planner, which writes its draft here. Leave out --temporal.`);
  return task;
}

function reportOn(opened: TaskStore, id: string): Report {
  if (nounOf(id) === "task") return reportTaskRun(opened, { task: loadTask(opened.database, id) });
  return reportForestRun(opened, loadForest(opened.database, id));
}
