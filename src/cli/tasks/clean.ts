import { type Cleaning, cleanUp } from "../../runner/clean.ts";
import { findForest, namesForest } from "../../runner/planner/forest-file.ts";
import { repoOf } from "../../session/open-repo.ts";
import { loadMembers } from "../../tasks/forest/members.ts";
import { withTaskLock } from "../../tasks/lock.ts";
import { findTask, worktreePath } from "../../tasks/log.ts";
import { isOver, type Task } from "../../tasks/task.ts";
import type { Repo } from "../../tree/repo.ts";
import type { Report } from "../terminal/report.ts";
import { loadTasks, type Opened, openTasks } from "./task.ts";

export function cleanTasks({ database, store }: Opened, repo: Repo, tasks: readonly Task[]): Cleaning[] {
  return tasks.flatMap((task) => {
    const worktree = worktreePath(database, task.id);
    if (worktree === undefined) return [];

    const cleaned = withTaskLock(store, task.id, () => cleanUp(database, repo, task) ?? []);
    return cleaned ?? { task: task.id, worktree, kept: "a runner has it" };
  });
}

export function describeCleaning({ task, worktree, kept }: Cleaning): string {
  return kept ? `${task}: kept ${worktree}, as ${kept}` : `${task}: removed ${worktree}`;
}

export function clean(written: string | undefined): Report {
  const opened = openTasks();
  const { database, worktree } = opened;
  const named = (id: string) =>
    namesForest(id)
      ? [...loadMembers(database, findForest(opened, id)).values()].filter(isOver)
      : [findTask(database, id)];
  const { tasks, problem } =
    written === undefined ? loadTasks(opened, "all") : { tasks: named(written), problem: undefined };
  const cleanings = cleanTasks(opened, repoOf(worktree), written === undefined ? tasks.filter(isOver) : tasks);
  return {
    data: { removed: cleanings.filter(({ kept }) => !kept), kept: cleanings.filter(({ kept }) => kept) },
    lines: cleanings.length > 0 ? cleanings.map(describeCleaning) : ["No finished task has a worktree."],
    problem,
  };
}
