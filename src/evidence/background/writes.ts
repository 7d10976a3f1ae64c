/** Says which files a background run has written. Nothing tells who wrote a file, so in doubt it is the person's. */
import { noteBackgroundWrites } from "../../tree/background-writes.ts";
import { matcherOf } from "../../tree/patterns.ts";
import type { Repo } from "../../tree/repo.ts";
import { latestScan, type Scan } from "../../tree/scan.ts";
import { isPersonal, isWrittenByHand } from "../../tree/snapshots/rebuilt.ts";
import { touchedAfter } from "../../tree/touched.ts";
import { outputPaths } from "../checks/outputs.ts";
import { isCode, isInToolFolder, isReport, originOf } from "../checks/own-files.ts";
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
  const knownBefore = outputPaths(repo);
  const reports = config.checks.flatMap(({ report, cwd, doubt }) => (report && !doubt ? matcherOf([report], cwd) : []));

  /** `known` are the files that runs are taken to have written, by their names or because two in a row have. */
  function isOwn(path: string, present: Scan, known: ReadonlySet<string>): boolean {
    if (!isCode(path) && reports.some((matches) => matches(path))) return true;

    const tracked = present.trackingOf(path) === "tracked";
    if (!known.has(path) && !/report|product/.test(originOf({ path, tracked, again: false }))) return false;
    if (isPersonal(path)) return false;
    if (isInToolFolder(path)) return true;
    if (isProse(path)) return false;

    // A name alone does not tell `results.csv` or `build/release.js` from a person's file.
    const isGuess = (isReport(path) && isWrittenByHand(path)) || (isCode(path) && start.hashOf(path) !== "");
    return !isGuess || knownBefore.has(path);
  }

  const noted = new Set<string>();
  function note(present: Scan, paths: Iterable<string>, known: ReadonlySet<string>, to: number | undefined): void {
    const fresh = [...paths].filter((path) => !noted.has(path) && isOwn(path, present, known));
    for (const path of fresh) noted.add(path);
    if (fresh.length > 0 || to !== undefined) noteBackgroundWrites(worktree, from, to ?? until, fresh);
  }

  const written = (present: Scan) => touchedAfter(present, start.startedAt);
  note(start, knownBefore, knownBefore, until);
  return {
    follow: (present) => note(present, written(present), knownBefore, undefined),
    end: () => note(latestScan(repo), written(latestScan(repo)), outputPaths(repo), Date.now()),
  };
}
