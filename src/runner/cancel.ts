/** Ends a task or a forest. Its worktrees and branches stay, and so does what has joined the integration branch. */

import { assertPerson, callerIn } from "../hosts/caller.ts";
import { nounOf } from "../tasks/chain.ts";
import { forestCardOf } from "../tasks/forest/card.ts";
import { appendToForest, type Forest } from "../tasks/forest/forest.ts";
import { loadMembers } from "../tasks/forest/members.ts";
import { append, assertOpen } from "../tasks/log.ts";
import { isOver, type Task } from "../tasks/task.ts";
import { plain, quote } from "../text/plain.ts";
import { redact } from "../text/secrets.ts";
import type { Worktree } from "../workspace/repository.ts";
import { notify } from "./notify.ts";
import { projectOf, type TaskStore } from "./project.ts";

const MAX_REASON = 1000;

export function cancelTask(tasks: TaskStore, task: Task, reason: string | undefined): void {
  const wasOver = isOver(task);
  logCancellation(tasks, task, reason);
  if (!task.cancelled) assertOpen(task);
  if (!wasOver) notify(projectOf(tasks), task.id, "ended");
}

export function cancelForest(tasks: TaskStore, forest: Forest, reason: string | undefined): void {
  const { database, store, worktree } = tasks;
  if (forestCardOf(database, store, forest).status === "done") throw new Error(`Forest ${forest.id} is done.`);

  const { by, payload } = cancellation(worktree, forest.id, reason);
  const wasCancelled = forest.cancelled;
  appendToForest(database, forest, by, () => (forest.cancelled ? [] : [payload]));

  const open = [...loadMembers(database, forest).values()].filter((task) => !isOver(task));
  for (const task of open) logCancellation(tasks, task, reason);
  if (!wasCancelled) notify(projectOf(tasks), forest.id, "ended");
}

function logCancellation({ database, worktree }: TaskStore, task: Task, reason: string | undefined): void {
  const { by, payload } = cancellation(worktree, task.id, reason);
  append(database, task, by, () => (isOver(task) ? [] : [payload]));
}

/** Any caller may cancel, but for the agent of a task. */
function cancellation(worktree: Worktree, id: string, reason: string | undefined) {
  const by = callerIn(worktree);
  if (process.env.HOLDSTRUE_TASK) assertPerson(by, `cancel ${nounOf(id)} ${quote(id)}`);
  return { by, payload: { type: "cancelled" as const, reason: reason && plain(redact(reason), MAX_REASON) } };
}
