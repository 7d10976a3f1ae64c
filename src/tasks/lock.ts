/** One runner at a time has a task or a forest. Jobs such as `sync` take the same kind of lock, under their own name. */
import { join } from "node:path";
import { isLocked, takeLock, withLock } from "../store/lock.ts";
import { taskFolder } from "./folder.ts";

const lockPath = (store: string, id: string) => join(taskFolder(store, id), "lock");

/** Returns the function that releases the task, or undefined if another runner has it. */
export function lockTask(store: string, id: string, waitMs?: number): (() => void) | undefined {
  return takeLock(lockPath(store, id), waitMs);
}

/** What `work` returns, or undefined if another runner has the task. `work` must not be async. */
export function withTaskLock<Result>(
  store: string,
  id: string,
  work: () => Result,
  waitMs?: number,
): Result | undefined {
  return withLock(lockPath(store, id), work, waitMs);
}

export function isTaskLocked(store: string, id: string): boolean {
  return isLocked(lockPath(store, id));
}
