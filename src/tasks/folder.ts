import { join } from "node:path";

/** Where a task's logs and other files on this machine are. */
export function taskFolder(store: string, id: string): string {
  return join(store, "tasks", id);
}

/** Where corrections wait for the task's running agent. */
export function noticePath(store: string, id: string): string {
  return join(taskFolder(store, id), "notices");
}

/** The file with the number of the gate that a person was last shown on this machine. */
export function shownPath(store: string, id: string): string {
  return join(taskFolder(store, id), "shown");
}
