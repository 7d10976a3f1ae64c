import type { Database } from "../store/database.ts";
import { type EventActor, eventsAfter, extend, findId, idsOf } from "./chain.ts";
import { LOG_FORMAT, type Payload, type TaskDefinition } from "./events.ts";
import { apply, foldTask } from "./fold.ts";
import { isOver, type Task } from "./task.ts";

export function createTask(database: Database, id: string, actor: EventActor, definition: TaskDefinition): Task {
  database.transaction(() => insertTask(database, id, actor, definition));
  return loadTask(database, id);
}

/** Call it inside a transaction. */
export function insertTask(database: Database, id: string, actor: EventActor, definition: TaskDefinition): void {
  const created: Payload = { type: "created", format: LOG_FORMAT, ...definition };
  extend(database, id, undefined, actor, [created]);
}

/** Throws if the log is not as it was written. */
export function loadTask(database: Database, id: string): Task {
  return foldTask(id, eventsAfter<Payload>(database, id, undefined));
}

/** Takes in what other processes have added. */
export function refresh(database: Database, task: Task): void {
  for (const event of eventsAfter<Payload>(database, task.id, task.events.at(-1))) apply(task, event);
}

/**
 * Adds the events that `decide` gives, all or none. It sees the task as it is under the write lock, and what it
 * writes to the database is kept together with them.
 */
export function append(database: Database, task: Task, actor: EventActor, decide: () => readonly Payload[]): void {
  database.transaction(() => {
    refresh(database, task);
    extend(database, task.id, task.events.at(-1), actor, decide());
  });
  refresh(database, task);
}

/** The latest first. */
export function taskIds(database: Database, which: "open" | "all"): string[] {
  return idsOf(database, "t", which);
}

export function findTask(database: Database, written: string): Task {
  return loadTask(database, findId(database, "t", written));
}

export function assertOpen(task: Task): void {
  if (isOver(task)) throw new Error(`Task ${task.id} is ${task.delivery ? "done" : "cancelled"}. Start a new one.`);
}

/** Where a task's worktree is on this machine, which is no part of its log. */
export function worktreePath(database: Database, id: string): string | undefined {
  return (
    database.get<{ worktree: string | null }>("SELECT worktree FROM tasks WHERE id = ?", id)?.worktree ?? undefined
  );
}

export function noteWorktree(database: Database, id: string, path: string | undefined): void {
  const sql = "UPDATE tasks SET worktree = ?, behind = iif(behind IS NULL, NULL, '') WHERE id = ?";
  database.run(sql, path ?? null, id);
}

/**
 * Set while the log has work that the worktree has not. `tree` is what the worktree was last in step with. Without one,
 * which is stored as "", nothing there is to stay.
 */
export function behindOf(database: Database, id: string): { readonly tree?: string } | undefined {
  const stored = database.get<{ behind: string | null }>("SELECT behind FROM tasks WHERE id = ?", id)?.behind;
  return typeof stored === "string" ? { tree: stored || undefined } : undefined;
}

/** What was noted earlier stays, unless there is no `tree`. */
export function noteBehind(database: Database, id: string, tree?: string): void {
  if (tree) database.run("UPDATE tasks SET behind = coalesce(behind, ?) WHERE id = ?", tree, id);
  else database.run("UPDATE tasks SET behind = '' WHERE id = ?", id);
}

export function noteCaughtUp(database: Database, id: string): void {
  database.run("UPDATE tasks SET behind = NULL WHERE id = ?", id);
}
