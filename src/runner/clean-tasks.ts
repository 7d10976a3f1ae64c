import type { Forest } from "../tasks/forest/forest.ts";
import { loadMembers } from "../tasks/forest/members.ts";
import { withTaskLock } from "../tasks/lock.ts";
import { worktreePath } from "../tasks/log.ts";
import { isOver, type Task } from "../tasks/task.ts";
import { type Cleaning, cleanUp } from "./clean.ts";
import type { Project, TaskStore } from "./project.ts";

/** Removes the worktrees of these tasks, but for those that a runner has or that hold work. */
export function cleanTasks({ database, store, repo }: Project, tasks: readonly Task[]): Cleaning[] {
  return tasks.flatMap((task) => {
    const worktree = worktreePath(database, task.id);
    if (worktree === undefined) return [];

    const cleaned = withTaskLock(store, task.id, () => cleanUp(database, repo, task) ?? []);
    return cleaned ?? { task: task.id, worktree, kept: "a runner has it" };
  });
}

export function finishedMembers({ database }: TaskStore, forest: Forest): Task[] {
  return [...loadMembers(database, forest).values()].filter(isOver);
}
