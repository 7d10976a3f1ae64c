import { cleanTasks, finishedMembers } from "../../runner/clean-tasks.ts";
import { assertCanMerge } from "../../runner/forest/merge.ts";
import { editedPlan, forestFor, namesForest } from "../../runner/planner/forest-file.ts";
import { runPlanner } from "../../runner/planner/planner.ts";
import { runPlan } from "../../runner/planner/run-plan.ts";
import { dryRun } from "../../runner/preflight/dry-run.ts";
import { assertTrusted, projectOf } from "../../runner/project.ts";
import { runAlone } from "../../runner/run-alone.ts";
import type { TaskRunOptions } from "../../runner/start.ts";
import { repoOf } from "../../session/open-repo.ts";
import { findTask } from "../../tasks/log.ts";
import { orUndefined } from "../../text/errors.ts";
import { currentWorktree, type Report } from "../terminal/report.ts";
import { reportDryRun, reportForestRun, reportTaskRun } from "./cards.ts";
import { describeCleaning } from "./clean.ts";
import { runRequestOf } from "./frontend.ts";
import { openTasks } from "./open.ts";
import { reportPlanned } from "./plan.ts";

export interface RunCommandOptions extends TaskRunOptions {
  readonly dryRun?: boolean;
  /** A server's address. The rest are only for that. `heartbeat` is in seconds. */
  readonly temporal?: string;
  readonly namespace?: string;
  readonly taskQueue?: string;
  readonly remote?: string;
  readonly heartbeat?: number;
}

export async function run(written: string, options: RunCommandOptions): Promise<Report> {
  const { temporal } = options;
  if (options.dryRun && (temporal !== undefined || namesForest(written)))
    throw new Error("--dry-run tries one task on this machine. Give a task's id, and no --temporal.");
  if (temporal !== undefined) {
    const { runOnTemporal } = await import("../machines/run-temporal.ts");
    return runOnTemporal(written, { ...options, temporal });
  }
  if (options.namespace ?? options.taskQueue ?? options.remote ?? options.heartbeat)
    throw new Error(
      "--namespace, --task-queue, --remote and --heartbeat are only for --temporal. Give its address too.",
    );

  return namesForest(written) ? runNamedForest(written, options) : runNamedTask(written, options);
}

async function runNamedTask(written: string, options: RunCommandOptions): Promise<Report> {
  const opened = openTasks();
  const task = findTask(opened.database, written);
  const request = runRequestOf(projectOf(opened), options);
  if (options.dryRun) return reportDryRun(opened, task, await dryRun(request, task));
  if (task.drafts) return reportPlanned(opened, await runPlanner(request, task));
  return reportTaskRun(opened, await runAlone(request, task));
}

async function runNamedForest(written: string, options: TaskRunOptions): Promise<Report> {
  const repo = repoOf(currentWorktree());
  assertTrusted(repo);
  assertCanMerge(repo.worktree.root);

  const project = { ...openTasks(true), repo };
  const forest = forestFor(project, written);
  const { planner, interrupted, problem } = await runPlan(runRequestOf(project, options), forest);
  if (planner) return reportTaskRun(project, planner);

  const kept = cleanTasks(project, finishedMembers(project, forest)).filter((cleaning) => cleaning.kept);
  // A file that can no longer be read has been edited too.
  const isEdited = orUndefined(() => editedPlan(repo, forest) !== undefined) ?? true;
  const { data, lines, exitCode } = reportForestRun(project, forest);
  return {
    data: { ...data, kept },
    lines: [
      ...lines,
      ...kept.map(describeCleaning),
      ...(isEdited ? [`${forest.file} was edited during this run, which did not take that in.`] : []),
    ],
    exitCode: interrupted ?? exitCode,
    problem,
  };
}
