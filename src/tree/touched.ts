/** What was written or moved while something ran, whether or not its content is another now. */
import type { Tree } from "../basis/tree.ts";
import type { Folder } from "./folders.ts";
import { folderOf } from "./paths.ts";
import type { Scan } from "./scan.ts";

/** The files and the time at which a run began. */
export interface RunStart {
  readonly tree: Tree;
  readonly startedAt: number;
  /** When a file, and when a folder, had last been touched. Those times are by the file system's own clock. */
  readonly touchedAt: number;
  readonly folderTouchedAt?: number;
  /** The times that lay in the future, as after the clock is set back. The two above leave them out. */
  readonly ahead?: readonly number[];
}

export function runStartOf(scan: Scan): RunStart {
  const startedAt = Date.now();
  const ahead = new Set<number>();

  function latestOf(times: Iterable<number>): number {
    let latest = 0;
    for (const time of times) {
      if (time > startedAt + 1) ahead.add(time);
      else if (time > latest) latest = time;
    }
    return latest;
  }

  const touchedAt = latestOf(scan.times());
  const folderTouchedAt = latestOf(scan.files.folders.map(({ ctime }) => ctime));
  return { tree: scan.tree, startedAt, touchedAt, folderTouchedAt, ahead: [...ahead] };
}

/** The files that are there, and were last written after a time. */
export function touchedAfter(scan: Scan, time: number): string[] {
  const times = scan.times();
  return scan.files.paths.filter((_, index) => (times[index] ?? 0) > time);
}

/** The files that were written during a run. */
export function writtenSince({ touchedAt, ahead }: RunStart, scan: Scan): string[] {
  const untouched = new Set(ahead);
  return touchedAfter(scan, touchedAt).filter((path) => !untouched.has(scan.timeOf(path) ?? 0));
}

/**
 * The files in folders that were moved during a run, which leaves their own times as they were. A move changes the
 * ctime of the folder and of the one around it, and leaves the folder's mtime behind its ctime.
 *
 * A later write in the folder brings its mtime up again, and it then looks like any folder in which a test has written.
 * So such a folder counts only if `isMoveLikely`.
 */
export function movedSince(
  { touchedAt, folderTouchedAt = touchedAt, ahead }: RunStart,
  scan: Scan,
  isMoveLikely: boolean,
): string[] {
  const untouched = new Set(ahead);
  const touched = scan.files.folders.filter(({ ctime }) => ctime > folderTouchedAt && !untouched.has(ctime));
  const touchedPaths = new Set(touched.map(({ path }) => path));
  const wasMoved = ({ path, ctime, mtime }: Folder) =>
    path !== "" && touchedPaths.has(folderOf(path)) && (ctime !== mtime || isMoveLikely);

  const moved = touched.filter(wasMoved).map(({ path }) => `${path}/`);
  if (moved.length === 0) return [];
  return scan.files.paths.filter((path) => moved.some((folder) => path.startsWith(folder)) && scan.hashOf(path) !== "");
}
