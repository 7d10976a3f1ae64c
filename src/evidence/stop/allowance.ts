/** How long a stop waits for each check. Times are in milliseconds. */
import { type Config, DEFAULT_BUDGET_MS } from "../../config/config.ts";
import { expectedDuration, type Receipt } from "../checks/receipt.ts";

export interface StopAllowance {
  /** The most that the checks may take. */
  readonly budget: number;
  /** What a person is asked to wait for, where the rest can follow in the background. Otherwise the budget. */
  readonly patience: number;
  /** Whether a person is waiting, who could as well hear of the rest later. */
  readonly isHurried: boolean;
}

interface Timing {
  /** How long it will take. Unless it `isTimed`, that is only the least, and may be 0. */
  readonly expected: number;
  /** Whether a run has got to the end of it. */
  readonly isTimed: boolean;
}

/** What is known of a check that a stop wants run. */
export interface Cost extends Timing {
  /** A build is never ended halfway, and never runs in the background. */
  readonly isBuild: boolean;
  readonly hasSuite: boolean;
  /** Whether this stop has run the build before its tests, which can then go on in the background. */
  readonly isBuilt?: boolean;
}

/** With the hook's own start and end, this keeps a stop under 5 s. */
const PATIENCE_MS = 4300;
/** So short a check is run even when the related tests have used up the patience. */
const INSTANT_MS = 500;
/** What the related tests aim to take. */
export const RELATED_MS = PATIENCE_MS - INSTANT_MS;
/** How much of that they give up to quick checks. */
const MAX_RESERVED_MS = 1500;
/** A check gets this many times what it is expected to need, since a run that is ended just before its end is wasted. */
const LEEWAY = 1.5;

/** Whoever has raised the budget has asked to wait. `isLast`: a later failure would reach nobody. */
export function allowanceOf({ stop, background }: Config, isLast: boolean): StopAllowance {
  const budget = typeof stop === "number" ? stop : Infinity;
  const isHurried = background !== false && !isLast && budget <= DEFAULT_BUDGET_MS;
  return { budget, isHurried, patience: isHurried ? Math.min(PATIENCE_MS, budget) : budget };
}

/** A run that failed with no test counted may have ended at its first step. */
export function timingOf(receipts: readonly Receipt[], hasSuite: boolean): Timing {
  const isWhole = ({ outcome, tests }: Receipt) =>
    outcome === "passed" || (outcome === "failed" && (!hasSuite || tests !== undefined));
  return {
    expected: expectedDuration(receipts) ?? 0,
    isTimed: receipts.some((each) => !each.chained && isWhole(each)),
  };
}

/** Whether the whole check is too slow to be the first thing that is tried. */
export function isSlow({ expected, isTimed }: Timing, { budget }: StopAllowance): boolean {
  return !isTimed || expected >= Math.min(PATIENCE_MS, budget);
}

/**
 * When the related tests should be over, and must be, from the start of the stop. They leave room for their own whole
 * run if that fits, and for the quickest of the `others`, which are in order.
 */
export function timeForRelated({ expected, isTimed }: Timing, others: readonly Timing[], allowance: StopAllowance) {
  const { budget, patience } = allowance;
  const until = isTimed && expected < patience ? patience - expected : budget;

  let reserved = 0;
  for (const other of others)
    if (other.isTimed && reserved + other.expected <= MAX_RESERVED_MS) reserved += other.expected;
  return { soon: Math.min(RELATED_MS - reserved, until), until };
}

/** For how long a whole check may run, `elapsed` into the stop. Undefined if it is not to be started. */
export function timeForWhole(
  cost: Cost,
  { budget, patience, isHurried }: StopAllowance,
  elapsed: number,
): number | undefined {
  const { expected, isTimed, isBuild, hasSuite, isBuilt } = cost;
  const left = budget - elapsed;
  // Tests that can run at no other time are worth the whole budget.
  const spare = isBuild && hasSuite && !isBuilt ? left : patience - elapsed;

  if (isTimed) {
    if (expected >= Math.min(left, Math.max(spare, INSTANT_MS))) return undefined;
    return isBuild ? Infinity : Math.min(left, Math.max(spare, INSTANT_MS + expected * LEEWAY));
  }
  if (expected >= spare) return undefined;
  if (!isBuild) return spare;

  // Nothing bounds a build that has never been timed, so a person does not wait for one.
  return budget === Infinity || (!isHurried && !hasSuite) ? Infinity : undefined;
}
