/** Says which files a background run has written. Nothing tells who wrote a file, so in doubt it is the person's. */
import { noteBackgroundWrites } from "../../tree/background-writes.ts";
import { matcherOf } from "../../tree/patterns.ts";
import type { Repo } from "../../tree/repo.ts";
import { latestScan, type Scan } from "../../tree/scan.ts";
import { isPersonal } from "../../tree/snapshots/rebuilt.ts";
import { touchedAfter } from "../../tree/touched.ts";
import { outputPaths } from "../checks/outputs.ts";
import { isCode, isInToolFolder, isToolsByName } from "../checks/own-files.ts";
import { isProse } from "../project/prose.ts";

export interface WriteFollower {
  /** Takes in a look at the files while the check runs. */
  follow(present: Scan): void;
  /** Call it once the run has been recorded. */
  end(): void;
}

/** For a check that is about to run, and will have ended by `until`. */
export function followWrites(repo: Repo, start: Scan, until: number): WriteFollower {
  const { worktree, config } = repo;
  const from = Date.now();
  const known = outputPaths(repo);
  const reports = config.checks.flatMap(({ report, cwd, doubt }) => (report && !doubt ? matcherOf([report], cwd) : []));

  function isOwn(path: string, present: Scan): boolean {
    if (!isCode(path) && reports.some((matches) => matches(path))) return true;
    if (isPersonal(path) || (isProse(path) && !isInToolFolder(path))) return false;
    return known.has(path) || (present.trackingOf(path) !== "tracked" && isToolsByName(path));
  }

  const noted = new Set<string>();
  function note(present: Scan, paths: Iterable<string>, to?: number): void {
    const fresh = [...paths].filter((path) => !noted.has(path) && isOwn(path, present));
    for (const path of fresh) noted.add(path);
    if (fresh.length > 0 || to !== undefined) noteBackgroundWrites(worktree, from, to ?? until, fresh);
  }

  const follow = (present: Scan, to?: number) => note(present, touchedAfter(present, start.startedAt), to);
  note(start, known, until);
  return { follow, end: () => follow(latestScan(repo), Date.now()) };
}
