/** Once the checks are done, the background run notes what their tests execute, for the order of later stops. */
import type { NamedCheck } from "../../config/trust.ts";
import type { Repo } from "../../tree/repo.ts";
import { latestScan, type Scan } from "../../tree/scan.ts";
import { touchedAfter } from "../../tree/touched.ts";
import { lowerChildSessions } from "../../workspace/priority.ts";
import { isBuild } from "../checks/built.ts";
import { disposable } from "../checks/outputs.ts";
import { judge } from "../checks/standing.ts";
import { suitesOf, type TestSuite } from "../related/suite.ts";
import { filesToTrace, traceSuite } from "../related/traces/tracing.ts";
import { builtSuites } from "./behind-build.ts";
import { type Terms, untilCut } from "./one-check.ts";

/** Tests that fail end early, so with a greater share of them a trace would miss much. */
const MAX_FAILING_SHARE = 0.05;

/** None unless the tests have just run well on these files, and have written nothing that another run would change. */
function suitesToTrace(repo: Repo, check: NamedCheck, present: Scan): TestSuite[] {
  const judged = judge(repo, present);
  const isBuilt = isBuild(repo, check);
  const receipt = isBuilt ? judged.partsOn(check, present.tree)[0] : judged.receiptOn(check, present.tree);
  if (!receipt || !touchedAfter(present, receipt.startedAt).every(disposable(repo, present))) return [];

  const { passed = 0, failed = 0 } = receipt.tests ?? {};
  const hasRunWell =
    receipt.outcome === "passed" || (receipt.outcome === "failed" && failed < passed * MAX_FAILING_SHARE);
  if (!hasRunWell) return [];

  const suites = isBuilt ? builtSuites(repo, check, present) : suitesOf(repo, check);
  return suites.filter((suite) => filesToTrace(repo, suite, present).length > 0);
}

export function needsTracing(repo: Repo, check: NamedCheck): boolean {
  return suitesToTrace(repo, check, latestScan(repo)).length > 0;
}

export async function traceUntilCut(repo: Repo, check: NamedCheck, terms: Terms): Promise<void> {
  await untilCut(repo, check, terms, async (present, signal) => {
    const onStart = () => void setImmediate(lowerChildSessions);
    const isGivenUp = () => signal.reason === "too long";
    for (const suite of suitesToTrace(repo, check, present))
      await traceSuite(repo, suite, present, { signal, onStart, isGivenUp });
  });
}
