/** Gathers what is known of a change and of past runs, and ranks a check's tests by it. */
import { memo } from "../../basis/memo.ts";
import type { NamedCheck } from "../../config/trust.ts";
import type { Repo } from "../../tree/repo.ts";
import type { Scan } from "../../tree/scan.ts";
import { hasVerdict, type Receipt } from "../checks/receipt.ts";
import { judge } from "../checks/standing.ts";
import { isProse } from "../project/prose.ts";
import { isAmong, type TestPick } from "./picks.ts";
import { readCode } from "./reach.ts";
import { type RankedTest, rankTests } from "./score.ts";
import { type ChangedFiles, readNearbyCode } from "./sources.ts";
import { picksOfFailures, suitesOf, type TestSuite } from "./suite.ts";
import { tracesOf } from "./traces/trace.ts";

export interface Ranking {
  /** The likeliest to fail first. */
  readonly ranked: readonly RankedTest[];
  /** What has passed on these files already. */
  readonly passed: readonly TestPick[];
  /** Whether the change has code that the tests may execute. Only then is it worth a long search. */
  readonly mayBeTested: boolean;
  readonly isTraced: boolean;
  suiteOf(file: string): TestSuite | undefined;
}

/** Code in these languages concerns tests in another only if they name it. */
const CODE = /\.([cm]?[jt]sx?|py|go|rs)$/;
/** A weaker tie may well be a word that happens to be in both. */
const LEAST_REACH = 0.05;
/** More would crowd the change's own tests out of the first batch. */
const MAX_FAILED = 4;

/** Undefined if the check has no suite, or nothing is related. */
export function rankingOf(repo: Repo, check: NamedCheck, files: ChangedFiles): Ranking | undefined {
  const suites = suitesOf(repo, check);
  if (suites.length === 0) return undefined;

  const suiteOf = memo((file: string) => suites.find((suite) => suite.has(file)));
  const { sources, tests, edits, hasCode } = readNearbyCode(repo, files, (path) => suiteOf(path) !== undefined);
  const picksTests = new Map(tests.map((path) => [path, suiteOf(path)?.picksTests ?? false]));
  const traces = hasCode ? tracesOf(repo.evidenceStore, check, tests, files.present) : new Map();
  const { ranked, mayBeTested, isTraced } = rankTests(readCode(sources), picksTests, edits, traces);

  // Any test may rest on a config or a lock file, though none names it.
  const mayConcernAny = hasCode || files.changed.some((path) => !isProse(path) && !CODE.test(path));
  if (!ranked.some(({ reach }) => mayConcernAny || reach >= LEAST_REACH)) return undefined;

  const past = judge(repo, files.present);
  const failed = failedLast(suites, past.receiptsOf(check).find(hasVerdict), past.partsOf(check), files.present);
  const first = failed
    .filter(({ file }) => picksTests.has(file))
    .slice(0, MAX_FAILED)
    .map((pick): RankedTest => ({ ...pick, score: 0, reach: 0, size: 0, hasFailed: true }));
  const passed = past.partsOn(check, files.present.tree).flatMap(({ part }) => part?.passed ?? []);
  return { ranked: [...first, ...ranked], passed, mayBeTested: hasCode && mayBeTested, isTraced, suiteOf };
}

/** What has failed in the latest whole run or since, and has not passed after that. The latest first. */
function failedLast(
  suites: readonly TestSuite[],
  whole: Receipt | undefined,
  parts: readonly Receipt[],
  present: Scan,
): TestPick[] {
  const since = parts.filter(({ startedAt }) => startedAt > (whole?.startedAt ?? 0)).flatMap(({ part }) => part ?? []);
  const ofWhole = suites.flatMap((suite) => picksOfFailures(suite, whole?.tests?.failing ?? [], present));

  const failed: TestPick[] = [];
  const settled: TestPick[] = [];
  for (const result of [...since, { failed: ofWhole, passed: [] }]) {
    const fresh = result.failed.filter((pick) => !isAmong(pick, settled));
    failed.push(...fresh);
    settled.push(...fresh, ...result.passed);
  }
  return failed;
}
