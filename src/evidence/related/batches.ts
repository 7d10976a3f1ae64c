/** How many of the ranked tests make a batch. Each start of a runner costs time, so batches begin small and grow. */
import type { RankedTest } from "./score.ts";

/** A batch that has run, or was cut off. */
export interface Timed {
  readonly batch: readonly RankedTest[];
  readonly duration: number;
}

/** Work is measured in characters of test source. A millisecond of a traced test is worth this many. */
export const WORK_PER_MS = 40;
/** What it takes to load a file. */
const FILE_WORK = 6000;
const FIRST_WORK = 40_000;
/** The first batch has only tests with this share of the best score, since each file that it loads delays them. */
const FIRST_SHARE = 0.3;
/** A later batch has at most this many times the work of all before it. */
const GROWTH = 2;
/** The share of the quickest batch's time that is taken for the runner's start. */
const START_SHARE = 0.6;
/** The share of the time left that a batch is meant to take. */
const FILL = 0.9;
const MAX_BATCH = 400;

/** The first of `waiting` that should be over in `timeLeft`. None if the runner could hardly start in that time. */
export function nextBatch(waiting: readonly RankedTest[], done: readonly Timed[], timeLeft: number): RankedTest[] {
  if (timeLeft <= 0) return [];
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
  const least = (waiting.find(({ hasFailed }) => !hasFailed)?.score ?? 0) * FIRST_SHARE;
  const likely = waiting.filter(({ score, hasFailed }) => hasFailed || score >= least);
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

export function total(numbers: readonly number[]): number {
  return numbers.reduce((sum, each) => sum + each, 0);
}
