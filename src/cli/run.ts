import { findTask } from "../tasks/log.ts";
import { statusOf } from "../tasks/task.ts";
import { namesForest } from "./forest-file.ts";
import { runPlanner } from "./plan.ts";
import type { Report } from "./report.ts";
import { runForestNamed } from "./run-forest.ts";
import { EXIT_CODES, type RunOptions, runAlone } from "./run-task.ts";
import { openTasks, reportCard } from "./task.ts";

export async function run(written: string, options: RunOptions): Promise<Report> {
  if (options.temporal !== undefined)
    return (await import("./run-temporal.ts")).runOnTemporal(written, { ...options, temporal: options.temporal });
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
