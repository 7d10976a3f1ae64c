/** What runs next, and when enough has run. */
import { groupBy } from "../../basis/memo.ts";
import { nextBatch, type Timed, total } from "./batches.ts";
import type { RankedTest } from "./score.ts";

interface Step<Suite> {
  readonly suite: Suite;
  readonly batch: readonly RankedTest[];
  /** The time past which it may not run. */
  readonly end: number;
  /** Whether it was begun although it would not be over by `soon`, and after others had run. */
  readonly isLate: boolean;
}

export type Done<Suite> = Step<Suite> & Timed;

interface Progress<Suite> {
  readonly ranked: readonly RankedTest[];
  /** Those of them that have not been tried. */
  readonly waiting: readonly RankedTest[];
  readonly done: readonly Done<Suite>[];
  suiteOf(file: string): Suite | undefined;
}

interface Aims {
  readonly soon: number;
  readonly until: number;
  /** The share of the ranking that, having run, lets it end at `soon`. */
  readonly enough: number;
  /** An order by traces can be believed. One by the text alone is searched further once it has gone past `soon`. */
  readonly isTraced?: boolean;
}

/** The share of a ranking that lets a run end at `soon`, and the share that ends one that has gone on past that. */
const ENOUGH = 0.82;
const THOROUGH = 0.98;
const LEAST_LIMIT_MS = 8000;
/** At most this share of a check's earlier runs would have gone on past `soon`, once this many are known. */
const LATE_SHARE = 0.4;
const LEAST_KNOWN = 5;

/** Undefined when it is over. */
export function nextStep<Suite>(progress: Progress<Suite>, aims: Aims, now: number): Step<Suite> | undefined {
  const { ranked, waiting, done } = progress;
  const { soon, until, enough, isTraced } = aims;
  const wasLate = done.some(({ isLate }) => isLate);
  const share = shareRun(ranked, waiting);
  const wantsMore = share === 0 || share < (wasLate && enough > 0 && !isTraced ? THOROUGH : enough);

  const early = batchWithin(soon - now, progress);
  if (early) return { ...early, end: wantsMore ? until : soon, isLate: false };

  const late = wantsMore ? batchWithin(until - now, progress) : undefined;
  return late && { ...late, end: until, isLate: share > 0 };
}

/** Of the suite that has the likeliest test, among those that can run any in that time. */
function batchWithin<Suite>(time: number, { waiting, done, suiteOf }: Progress<Suite>) {
  for (const [suite, own] of groupBy(waiting, ({ file }) => suiteOf(file))) {
    const batch = nextBatch(
      own,
      done.filter((each) => each.suite === suite),
      time,
    );
    if (suite !== undefined && batch.length > 0) return { suite, batch };
  }
  return undefined;
}

/** From 0 to 1. Scores are cubed, so that a few tests that stand out outweigh many that do not. */
export function shareRun(ranked: readonly RankedTest[], waiting: readonly RankedTest[]): number {
  const weigh = (tests: readonly RankedTest[]) => total(tests.map(({ score }) => score ** 3));
  return 1 - weigh(waiting) / weigh(ranked);
}

/** Where no tests ever stand out, each change looks poorly tested. There less is enough, so that most runs end soon. */
export function enoughAfter(earlierShares: readonly number[]): number {
  const usual = earlierShares.toSorted((a, b) => a - b)[Math.floor(earlierShares.length * LATE_SHARE)] ?? 1;
  return earlierShares.length < LEAST_KNOWN ? ENOUGH : Math.min(ENOUGH, usual);
}

/**
 * How long a step may take. A late one was sized for all the time that is left. Any other should be quick, so it gets
 * half, and one slow test in it leaves some time for the rest.
 */
export function limitOf({ end, isLate }: Step<unknown>, now: number): number {
  const left = end - now;
  return isLate ? left : Math.min(left, Math.max(left / 2, LEAST_LIMIT_MS));
}
