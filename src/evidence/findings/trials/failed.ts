/** The earlier tests that have failed during the work. Whatever was added to the tests may be what lets them pass. */

import type { Check } from "../../../config/config.ts";
import type { Repo } from "../../../tree/repo.ts";
import type { Scan } from "../../../tree/scan.ts";
import { unique } from "../../project/files.ts";
import type { TestSuite } from "../../related/suite.ts";
import { picksOfEach, suitesOf } from "../../related/suite.ts";
import { hasTestName } from "../../test-source/paths.ts";
import type { Past } from "../past.ts";
import { bareTitlesOf } from "./blame.ts";

/** A check that runs tests. */
export interface Tester {
  readonly check: Check;
  /** The names of its tests that have failed since the start. Undefined if no run of it has failed. */
  readonly failed?: readonly string[];
}

/** Whether a check with these suites may run test files that we cannot name. */
export const isUnknown = (suites: readonly TestSuite[]) =>
  suites.length === 0 || suites.some(({ needsBuild }) => needsBuild);

/** Their files, or `whole` where the runner is not known. */
export function earlierFailures(repo: Repo, { check, failed }: Tester, past: Past, present: Scan): string[] | "whole" {
  if (!failed) return [];

  const suites = suitesOf(repo, check);
  if (isUnknown(suites)) return "whole";

  const isEarlier = (name: string, file: string) => {
    const [before, after] = [past.before.read(file), past.after.read(file)];
    const titles = bareTitlesOf(name);
    const isNew = (title: string) => after?.includes(title) && !before?.includes(title);
    // A file that does not load, and so names no test, is what a new test looks like before its code is written.
    return before !== undefined && titles.length > 0 && !titles.some(isNew);
  };
  const gone = past.changes.filter(([path, , fresh]) => fresh === "" && hasTestName(path)).map(([path]) => path);
  const paths = [...present.files.paths, ...gone];
  const picks = suites.map((suite) => picksOfEach(suite, failed, paths));
  const filesOf = (index: number) => picks.flatMap((each) => each[index] ?? []).map(({ file }) => file);
  return unique(failed.flatMap((name, index) => filesOf(index).filter((file) => isEarlier(name, file))));
}
