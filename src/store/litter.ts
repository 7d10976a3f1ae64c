/** Finding the files of the store that can go. No link is ever followed. */
import { lstatSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { orUndefined } from "../text/errors.ts";

const statsOf = (path: string) => orUndefined(() => lstatSync(path, { throwIfNoEntry: false }));

/** The paths in a folder, or those whose names match. */
export function inside(folder: string, name = /^/): string[] {
  const names = statsOf(folder)?.isDirectory() ? (orUndefined(() => readdirSync(folder)) ?? []) : [];
  return names.filter((each) => name.test(each)).map((each) => join(folder, each));
}

/** Whether it is there, and nothing in it has been written since `time`. */
export function isUntouchedSince(path: string, time: number): boolean {
  const stats = statsOf(path);
  const within = stats?.isDirectory() ? inside(path) : [];
  return within.length > 0
    ? within.every((each) => isUntouchedSince(each, time))
    : stats !== undefined && stats.mtimeMs <= time;
}

export function bytesIn(path: string): number {
  const stats = statsOf(path);
  return stats?.isDirectory() ? inside(path).reduce((sum, each) => sum + bytesIn(each), 0) : (stats?.size ?? 0);
}

/** What a process left that was killed as it wrote a file. */
const TEMPORARY = /\.\d+\.tmp(-journal)?$|\.(json|tw)\.\d{1,7}$/;

export function temporariesIn(folder: string, depth: number): string[] {
  return inside(folder).flatMap((path) => {
    if (TEMPORARY.test(path)) return path;
    return depth > 1 ? temporariesIn(path, depth - 1) : [];
  });
}
