/** Which of the ranked tests run next, and when enough have run. */
import { isAmong, type TestPick } from "./picks.ts";
import type { RankedTest } from "./score.ts";

/** A batch that has run, or was cut off. */
export interface Timed {
  readonly batch: readonly RankedTest[];
  readonly duration: number;
}

/** Work is measured in characters of test source. Loading a file is worth this many. */
const FILE_WORK = 6000;
const FIRST_WORK = 40_000;
/** The first batch has only tests with this share of the best score, since a runner may run it in any order. */
const FIRST_SHARE = 0.3;
/** A later batch has at most this many times the work of all before it. */
const GROWTH = 2;
/** The share of the quickest batch's time that is taken for the runner's start. */
const START_SHARE = 0.7;
/** The share of the time left that a batch is meant to take. */
const FILL = 0.8;
const MAX_BATCH = 400;

/** The first of `waiting` that should be over in `timeLeft`. None if the runner could hardly start in that time. */
export function nextBatch(waiting: readonly RankedTest[], done: readonly Timed[], timeLeft: number): RankedTest[] {
  if (done.length === 0) return firstBatch(waiting);

  const start = START_SHARE * Math.min(...done.map(({ duration }) => duration));
  const spent = total(done.map(({ duration }) => duration - start));
  const work = total(done.map(({ batch }) => workOf(batch)));
  const fitting = (work * (timeLeft * FILL - start)) / Math.max(spent, 1);
  // One slow test makes all work look slow, and tiny batches would spend the time on starts.
  return fitting > 0
    ? takeWork(waiting, Math.max(FIRST_WORK, Math.min(fitting, Math.max(work, FIRST_WORK) * GROWTH)))
    : [];
}

/** A whole file would run in its own order, so it waits until its likeliest tests have run. */
function firstBatch(waiting: readonly RankedTest[]): RankedTest[] {
  const least = (waiting[0]?.score ?? 0) * FIRST_SHARE;
  const likely = waiting.filter(({ score }) => score >= least);
  const begun = new Set(likely.flatMap(({ file, tests }) => (tests ? file : [])));
  return takeWork(
    likely.filter(({ file, tests }) => tests || !begun.has(file)),
    FIRST_WORK,
  );
}

function workOf(batch: readonly RankedTest[]): number {
  return new Set(batch.map(({ file }) => file)).size * FILE_WORK + total(batch.map(({ size }) => size));
}

function takeWork(waiting: readonly RankedTest[], most: number): RankedTest[] {
  const batch = waiting.slice(0, MAX_BATCH);
  const tooMany = batch.findIndex((_, index) => index > 0 && workOf(batch.slice(0, index + 1)) > most);
  return tooMany < 0 ? batch : batch.slice(0, tooMany);
}

function total(numbers: readonly number[]): number {
  return numbers.reduce((sum, each) => sum + each, 0);
}

const MAX_FAILED = 20;

/** The ranking with tests that failed last at its head. */
export function withFailedFirst(ranked: readonly RankedTest[], failed: readonly TestPick[]): RankedTest[] {
  const score = ranked[0]?.score ?? 0;
  const first = failed.flatMap((pick) => {
    const whole = ranked.find(({ file, tests }) => file === pick.file && !tests);
    return whole ? { ...pick, score, reach: 0, size: pick.tests ? 0 : whole.size } : [];
  });
  return [...first.slice(0, MAX_FAILED), ...ranked];
}

export function without(candidates: readonly RankedTest[], picks: readonly TestPick[]): RankedTest[] {
  return candidates.filter((candidate) => !isAmong(candidate, picks));
}

/** Whether more tests are unlikely to find what those that have passed did not. */
export function isWellTested(ranked: readonly RankedTest[], passed: readonly TestPick[]): boolean {
  return ranked.some((each) => each.reach > 0.15 && isAmong(each, passed));
}
