/** A check that builds cannot run in the background. Its tests can, as parts, once a stop has run the build. */
import type { NamedCheck } from "../../config/trust.ts";
import type { Repo } from "../../tree/repo.ts";
import type { Scan } from "../../tree/scan.ts";
import type { CheckRunOptions, Ran } from "../checks/run.ts";
import { judge } from "../checks/standing.ts";
import { runPart } from "../related/part.ts";
import { isAmong } from "../related/picks.ts";
import { suitesOf, type TestSuite } from "../related/suite.ts";

/**
 * The check's suites, if a stop has run all their builds on these files since a time, and otherwise none. A stop runs a
 * suite's tests only after its builds, so any of its results shows that.
 */
export function builtSuites(repo: Repo, check: NamedCheck, present: Scan, since = 0): TestSuite[] {
  const suites = suitesOf(repo, check);
  const tried = judge(repo, present)
    .partsOn(check, present.tree)
    .filter(({ by, startedAt }) => by.kind === "stop guard" && startedAt >= since)
    .flatMap(({ part }) => (part ? [...part.passed, ...part.failed] : []));
  const done = new Set(suites.flatMap((suite) => (tried.some(({ file }) => suite.has(file)) ? suite.builds : [])));
  return done.size > 0 && suites.every(({ builds }) => builds.every((step) => done.has(step))) ? suites : [];
}

/** Runs the test files that have not passed on these files. Gives a part that was cut short or failed. */
export async function runOtherTests(
  repo: Repo,
  check: NamedCheck,
  running: CheckRunOptions,
  start: Scan,
): Promise<Ran | undefined> {
  const passed = judge(repo, start)
    .partsOn(check, start.tree)
    .flatMap(({ part }) => part?.passed ?? []);

  const parts: Ran[] = [];
  for (const suite of builtSuites(repo, check, start)) {
    const picks = [...start.listing().keys()]
      .map((file) => ({ file }))
      .filter((pick) => suite.has(pick.file) && !isAmong(pick, passed));
    if (picks.length === 0) continue;

    const ran = await runPart(repo, check, suite, picks, { failFast: false }, running, parts.at(-1)?.after ?? start);
    if (ran.receipt.outcome === "interrupted") return ran;
    parts.push(ran);
  }
  return parts.find(({ receipt }) => receipt.outcome === "failed");
}
