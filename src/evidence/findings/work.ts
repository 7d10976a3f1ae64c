/** Reads what the work has done to the tests, and what it has told linters to pass over. */
import { memo } from "../../basis/memo.ts";
import type { Check } from "../../config/config.ts";
import { counted } from "../../text/numbers.ts";
import { coveredBy } from "../../tree/coverage.ts";
import { coverageOf } from "../../tree/patterns.ts";
import type { Repo } from "../../tree/repo.ts";
import type { Scan } from "../../tree/scan.ts";
import { runsTests } from "../checks/runs-tests.ts";
import type { Judge } from "../checks/standing.ts";
import { unique } from "../project/files.ts";
import type { Start } from "../stop/start.ts";
import type { Past } from "./past.ts";
import { doubtsOfTests } from "./trials/earlier-tests.ts";
import { earlierFailures, type Tester } from "./trials/failed.ts";
import { doubtsOfSuppressions } from "./trials/suppressions.ts";
import { testEditsOf } from "./trials/test-edits.ts";
import { findingOf, weakeningsIn } from "./weakened.ts";

/** The checks that run tests or, if none is known to, all. */
export function testersOf({ config }: Repo, judge: Judge, { at }: Start): readonly Tester[] {
  const testers = config.checks.filter((check) => runsTests(check, judge));
  return (testers.length > 0 ? testers : config.checks).map((check) => {
    const runs = [...judge.receiptsOf(check), ...judge.partsOf(check)];
    const failures = runs.filter(({ outcome, startedAt }) => outcome === "failed" && startedAt >= at);
    const names = unique(failures.flatMap(({ tests }) => tests?.failing ?? []));
    return { check, failed: failures.length > 0 ? names.toSorted() : undefined };
  });
}

/** `concerns` says which of the `testers` a finding about a test file goes with. */
export function examineWork(repo: Repo, present: Scan, past: Past, testers: readonly Tester[]) {
  const checks = testers.map(({ check }) => check);
  const inputsOf = memo((check: Check) => coveredBy(coverageOf(check, [])));
  const covers = (check: Check, file: string) => inputsOf(check)(file);
  const concerns = (check: Check, file: string) =>
    checks.includes(check) && (covers(check, file) || !checks.some((each) => covers(each, file)));

  const { weakened, unread } = weakeningsIn(repo, past);
  const findings = weakened.filter(({ mayLiveOn }) => !mayLiveOn).map(findingOf);
  if (unread > 0)
    findings.push({ kind: "unexamined", message: `${counted(unread, "changed test file")} were not read` });

  const failed = new Map(testers.map((each) => [each.check, earlierFailures(repo, each, past, present)]));
  const hasFailed = [...failed.values()].some((files) => files === "whole" || files.length > 0);
  const work = { ...testEditsOf(past, present, hasFailed), past, present, weakened };
  const doubts = [
    ...doubtsOfTests(repo, failed, work, concerns),
    ...doubtsOfSuppressions(repo.worktree.root, repo.config.checks, past, covers),
  ];
  return { findings, concerns, doubts };
}
