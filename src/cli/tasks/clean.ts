import type { Cleaning } from "../../runner/clean.ts";
import { cleanTasks, finishedMembers } from "../../runner/clean-tasks.ts";
import { type Loaded, loadTasks } from "../../runner/load-all.ts";
import { findForest, namesForest } from "../../runner/planner/forest-file.ts";
import { projectOf, type TaskStore } from "../../runner/project.ts";
import { findTask } from "../../tasks/log.ts";
import { isOver, type Task } from "../../tasks/task.ts";
import type { Report } from "../terminal/report.ts";
import { openTasks } from "./open.ts";

export function describeCleaning({ task, worktree, kept }: Cleaning): string {
  return kept ? `${task}: kept ${worktree}, as ${kept}` : `${task}: removed ${worktree}`;
}

export function clean(written: string | undefined): Report {
  const opened = openTasks();
  const { loaded, problem } = tasksToClean(opened, written);
  const cleanings = cleanTasks(projectOf(opened), loaded);
  return {
    data: { removed: cleanings.filter(({ kept }) => !kept), kept: cleanings.filter(({ kept }) => kept) },
    lines: cleanings.length > 0 ? cleanings.map(describeCleaning) : ["No finished task has a worktree."],
    problem,
  };
}

function tasksToClean(opened: TaskStore, written: string | undefined): Loaded<Task> {
  if (written === undefined) {
    const { loaded, problem } = loadTasks(opened, "all");
    return { loaded: loaded.filter(isOver), problem };
  }

  if (namesForest(written)) return { loaded: finishedMembers(opened, findForest(opened, written)) };
  return { loaded: [findTask(opened.database, written)] };
}
