import { namesForest } from "../../runner/planner/forest-file.ts";
import { runPlanner } from "../../runner/planner/planner.ts";
import { runForestNamed } from "../../runner/planner/run-plan.ts";
import { EXIT_CODES, type RunOptions, runAlone } from "../../runner/start.ts";
import { findTask } from "../../tasks/log.ts";
import { statusOf } from "../../tasks/task.ts";
import type { Report } from "../terminal/report.ts";
import { openTasks, reportCard } from "./task.ts";

export async function run(written: string, options: RunOptions): Promise<Report> {
  if (options.temporal !== undefined)
    return (await import("../machines/run-temporal.ts")).runOnTemporal(written, {
      ...options,
      temporal: options.temporal,
    });
  if (options.namespace ?? options.taskQueue ?? options.remote ?? options.heartbeat)
    throw new Error(
      "--namespace, --task-queue, --remote and --heartbeat are only for --temporal. Give its address too.",
    );
  if (namesForest(written)) return runForestNamed(written, options);

  const opened = openTasks();
  const task = findTask(opened.database, written);
  if (task.drafts) return runPlanner(opened, task, options);

  const interrupted = await runAlone(opened, task, options);
  return { ...reportCard(opened, task), exitCode: interrupted ?? EXIT_CODES[statusOf(task, false)] };
}
