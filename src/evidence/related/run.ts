/** Runs the related tests of a change in growing batches, until one fails or the time is up. */

import { digest } from "../../basis/digest.ts";
import type { NamedCheck } from "../../config/trust.ts";
import type { Repo } from "../../tree/repo.ts";
import type { Scan } from "../../tree/scan.ts";
import type { Receipt } from "../checks/receipt.ts";
import type { CheckRunOptions } from "../checks/run.ts";
import type { Case } from "../reports/read.ts";
import { isFailure } from "../reports/tally.ts";
import { prepare, runPart } from "./part.ts";
import { isAmong, mergePicks, overlaps, type TestPick } from "./picks.ts";
import { rankingOf } from "./ranking.ts";
import type { RankedTest } from "./score.ts";
import type { ChangedFiles } from "./sources.ts";
import { type Done, enoughAfter, limitOf, nextStep, shareRun } from "./steps.ts";
import { picksOfFailures, type TestSuite } from "./suite.ts";

export interface RelatedRequest extends ChangedFiles {
  /** The names of failing tests that are no news. */
  readonly known: readonly string[];
  /** The time by which to be over if the change is well tested. */
  readonly soon: number;
  /** The time by which to be over in any case, but for a build that has begun. */
  readonly until: number;
}

export interface RelatedResult {
  /** The files as the tests left them. */
  readonly after: Scan;
  /** The part in which a test failed that is not among the known. */
  readonly failure?: Receipt;
}

/** How much of each of a check's latest rankings had run by `soon`, the latest first. */
interface Shares {
  readonly version: 1;
  readonly shares: readonly number[];
}

const KEPT_SHARES = 12;
/** A suite of which this many parts could not run is given up. */
const MAX_BLOCKED = 2;
const MAX_TIMER_MS = 2 ** 31 - 1;

/** Undefined if the check has no suite, or nothing is related. */
export async function runRelated(
  repo: Repo,
  check: NamedCheck,
  request: RelatedRequest,
  running: CheckRunOptions,
): Promise<RelatedResult | undefined> {
  const ranking = rankingOf(repo, check, request);
  if (!ranking) return undefined;

  const { ranked, suiteOf, mayBeTested, isTraced } = ranking;
  const { known, soon, until } = request;
  const record = `related/${digest(check.name)}.json`;
  const earlier = repo.evidenceStore.readRecord<Shares>(record, 1)?.shares ?? [];
  const aims = { soon: Math.min(soon, until), until, enough: mayBeTested ? enoughAfter(earlier) : 0, isTraced };

  const done: (Done<TestSuite> & { isBlocked: boolean })[] = [];
  let waiting = without(ranked, ranking.passed);
  let present = request.present;
  let shareBySoon = 0;

  while (!running.signal.aborted) {
    if (!done.some(({ isLate }) => isLate)) shareBySoon = shareRun(ranked, waiting);
    const step = nextStep({ ranked, waiting, done, suiteOf }, aims, Date.now());
    if (!step) break;

    const { suite, batch, end } = step;
    const own = done.filter((each) => each.suite === suite);
    let isReady = own.filter(({ isBlocked }) => isBlocked).length < MAX_BLOCKED;
    if (suite.needsBuild && own.length === 0) {
      const prepared = await prepare(repo, suite, running, end);
      isReady = prepared.isReady;
      present = prepared.ran?.after ?? present;
      if (prepared.ran && isNews(prepared.ran.receipt, known)) return { after: present, failure: prepared.ran.receipt };
    }
    if (!isReady) {
      waiting = waiting.filter(({ file }) => suiteOf(file) !== suite);
      continue;
    }

    const picks = mergePicks(batch);
    const { receipt, after } = await within(limitOf(step, Date.now()), known, running, (limited) =>
      runBatch(repo, check, suite, picks, known, limited, present),
    );
    if (isNews(receipt, known)) return { after, failure: receipt };

    done.push({ ...step, duration: receipt.duration, isBlocked: receipt.outcome === "blocked" });
    waiting = without(waiting, picks);
    present = after;
  }

  const shares: Shares = { version: 1, shares: [shareBySoon, ...earlier].slice(0, KEPT_SHARES) };
  if (mayBeTested && soon < until && done.length > 0) repo.evidenceStore.writeRecord(record, shares);
  return { after: present };
}

function without(tests: readonly RankedTest[], picks: readonly TestPick[]): RankedTest[] {
  return tests.filter((test) => !isAmong(test, picks));
}

/** A new failure lifts the limit, since another run may have to confirm it. */
async function within<Result>(
  time: number,
  known: readonly string[],
  running: CheckRunOptions,
  run: (limited: CheckRunOptions) => Promise<Result>,
): Promise<Result> {
  const limit = new AbortController();
  const timer = setTimeout(() => limit.abort(), Math.min(Math.max(0, time), MAX_TIMER_MS));
  const onCase = (found: Case) => {
    if (isFailure(found.outcome) && !known.includes(found.name)) clearTimeout(timer);
    running.onCase?.(found);
  };

  try {
    return await run({ ...running, onCase, signal: AbortSignal.any([running.signal, limit.signal]) });
  } finally {
    clearTimeout(timer);
  }
}

/**
 * A runner that stopped at a known failure has not tried the rest, so then they run again to their end. A failure during
 * which files changed counts for nothing, and many a failing test leaves a file, so that too runs again.
 */
async function runBatch(
  repo: Repo,
  check: NamedCheck,
  suite: TestSuite,
  picks: readonly TestPick[],
  known: readonly string[],
  running: CheckRunOptions,
  present: Scan,
) {
  const expected = picksOfFailures(suite, known, present);
  const failFast = !picks.some((pick) => overlaps(pick, expected));
  const ran = await runPart(repo, check, suite, picks, { failFast }, running, present);
  const again = (request: { failFast: boolean }) => runPart(repo, check, suite, picks, request, running, ran.after);

  if (isNews(ran.receipt, known)) return ran.receipt.disturbed.length > 0 ? again({ failFast }) : ran;
  return failFast && ran.receipt.outcome === "failed" ? again({ failFast: false }) : ran;
}

function isNews({ outcome, tests }: Receipt, known: readonly string[]): boolean {
  const failing = tests?.failing ?? [];
  return outcome === "failed" && (failing.length === 0 || failing.some((name) => !known.includes(name)));
}
