/** Runs the related tests of a change in growing batches, until one fails or the time is up. */
import type { NamedCheck } from "../../config/trust.ts";
import type { Repo } from "../../tree/repo.ts";
import type { Scan } from "../../tree/scan.ts";
import type { Receipt } from "../checks/receipt.ts";
import type { CheckRunOptions } from "../checks/run.ts";
import { isWellTested, nextBatch, type Timed, without } from "./batches.ts";
import { prepare, runPart } from "./part.ts";
import { mergePicks, overlaps, type TestPick } from "./picks.ts";
import { rankingOf } from "./ranking.ts";
import type { ChangedFiles } from "./sources.ts";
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

/** A suite of which this many parts could not run is given up. */
const MAX_BLOCKED = 2;
/** A batch may take half of the time that is left, so that one slow test leaves some for the others, or this long. */
const LEAST_LIMIT_MS = 8000;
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

  const { ranked, suiteOf, hasCode } = ranking;
  const { known, soon, until } = request;
  const passed = [...ranking.passed];
  const history = new Map<TestSuite, (Timed & { isBlocked: boolean })[]>();
  let waiting = without(ranked, passed);
  let present = request.present;

  for (
    let suite = suiteOf(waiting[0]?.file ?? "");
    suite && !running.signal.aborted;
    suite = suiteOf(waiting[0]?.file ?? "")
  ) {
    const hasBegun = history.size > 0 || passed.length > 0;
    const end = hasBegun && (!hasCode || isWellTested(ranked, passed)) ? Math.min(soon, until) : until;
    if (Date.now() >= end) break;

    const done = history.get(suite) ?? [];
    const own = waiting.filter(({ file }) => suiteOf(file) === suite);
    const batch = nextBatch(own, done, end - Date.now());
    let isReady = batch.length > 0 && done.filter(({ isBlocked }) => isBlocked).length < MAX_BLOCKED;
    if (isReady && suite.needsBuild && done.length === 0) {
      const prepared = await prepare(repo, suite, running, end);
      isReady = prepared.isReady;
      present = prepared.ran?.after ?? present;
      if (prepared.ran && isNews(prepared.ran.receipt, known)) return { after: present, failure: prepared.ran.receipt };
    }
    if (!isReady) {
      waiting = without(waiting, own);
      continue;
    }

    const picks = mergePicks(batch);
    const { receipt, after } = await endingBy(end, running, (limited) =>
      runPastKnown(repo, check, suite, picks, known, limited, present),
    );
    present = after;
    if (isNews(receipt, known)) return { after, failure: receipt };

    history.set(suite, [...done, { batch, duration: receipt.duration, isBlocked: receipt.outcome === "blocked" }]);
    passed.push(...(receipt.part?.passed ?? []));
    waiting = without(waiting, picks);
  }
  return { after: present };
}

async function endingBy<Result>(
  end: number,
  running: CheckRunOptions,
  run: (limited: CheckRunOptions) => Promise<Result>,
): Promise<Result> {
  const left = end - Date.now();
  const limit = new AbortController();
  const timer = setTimeout(() => limit.abort(), Math.min(left, Math.max(left / 2, LEAST_LIMIT_MS), MAX_TIMER_MS));
  try {
    return await run({ ...running, signal: AbortSignal.any([running.signal, limit.signal]) });
  } finally {
    clearTimeout(timer);
  }
}

/** A runner that stopped at a known failure has not tried the rest, so then they run again to their end. */
async function runPastKnown(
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

  const mayHide = failFast && ran.receipt.outcome === "failed" && !isNews(ran.receipt, known);
  return mayHide ? runPart(repo, check, suite, picks, { failFast: false }, running, ran.after) : ran;
}

function isNews({ outcome, tests }: Receipt, known: readonly string[]): boolean {
  const failing = tests?.failing ?? [];
  return outcome === "failed" && (failing.length === 0 || failing.some((name) => !known.includes(name)));
}
