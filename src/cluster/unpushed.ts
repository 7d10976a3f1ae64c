/**
 * A worker's work counts only once the remote has taken it. Until then a marker file says that the runner's unshared
 * events in this clone are a worker's, so that the next job drops them if this one dies.
 */
import { existsSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { taskFolder } from "../tasks/folder.ts";

/** A marker outlives an upgrade, so the file keeps this name. */
const markerPath = (store: string, id: string) => join(taskFolder(store, id), "lap");

export function hasUnpushedWork(store: string, id: string): boolean {
  return existsSync(markerPath(store, id));
}

export function noteUnpushedWork(store: string, id: string): void {
  mkdirSync(taskFolder(store, id), { recursive: true, mode: 0o700 });
  writeFileSync(markerPath(store, id), "", { flush: true });
}

export function clearUnpushedWork(store: string, id: string): void {
  rmSync(markerPath(store, id), { force: true });
}
