/** Whether a failure was there before the work. */
import type { Tree } from "../../basis/tree.ts";
import type { NamedCheck } from "../../config/trust.ts";
import { failedAlready } from "../checks/diagnosis.ts";
import type { Receipt } from "../checks/receipt.ts";
import type { Judge, Standing } from "../checks/standing.ts";
import { isProse } from "../project/prose.ts";
import { isAmong } from "../related/picks.ts";
import type { Look } from "../text.ts";

/** Where a session's work and its latest turn began. */
export interface Starts {
  readonly session: string;
  readonly turn: Tree;
  readonly turnAt: number;
  readonly work: () => Tree;
}

/**
 * The runs in which a failure must have been, to be old. One that the turn began with is old, unless this very session
 * is known to have brought it in.
 */
export function runsAtStart(judged: Judge, check: NamedCheck, { session, turn, turnAt, work }: Starts): Receipt[] {
  // The turn may have changed only what git does not list.
  function isAsBefore({ startedAt, usedChangedAt = 0 }: Receipt): boolean {
    const previous = startedAt > turnAt && judged.receiptsOf(check).find((each) => each.startedAt < turnAt);
    const changes = previous ? judged.usedSince(check, previous) : [];
    return usedChangedAt < turnAt && !changes.some(({ at = 0 }) => at >= turnAt && at <= startedAt);
  }

  const runOn = (tree: Tree) => {
    const whole = judged.receiptOn(check, tree, isAsBefore);
    const run = whole && whole.outcome !== "blocked" ? whole : judged.failingPartOn(check, tree);
    return run && isAsBefore(run) ? run : undefined;
  };
  if (judged.receiptsOf(check).length + judged.partsOf(check).length === 0) return [];

  const atTurn = runOn(turn);
  if (atTurn && atTurn.by.session !== session) return [atTurn];
  return [atTurn, runOn(work())].filter((run) => run !== undefined);
}

export function oldFailures(judged: Judge, check: NamedCheck, starts: Starts): string[] {
  const [first = [], ...others] = runsAtStart(judged, check, starts).map(({ tests }) => tests?.failing ?? []);
  return first.filter((name) => others.every((failing) => failing.includes(name)));
}

/** Whether changes that are not among the turn's `own` lie between the present and the last run without the failure. */
export function mayBeOthers(judged: Judge, check: NamedCheck, starts: Starts, now: Tree, own: readonly string[]) {
  const since = judged.receiptOn(check, starts.turn) ? starts.turn : starts.work();
  const freshness = judged.compareFor(check, [], since, now);
  return freshness.status === "stale" && freshness.files.some((file) => !own.includes(file) && !isProse(file));
}

export function compareWithStart(judged: Judge, { check, status, receipt }: Standing, starts: Starts): Look["earlier"] {
  if (!receipt || (status !== "failed" && status !== "blocked")) return undefined;

  const runs = runsAtStart(judged, check, starts);
  const differing = runs.filter((earlier) => !failedAlready(receipt, earlier));
  if (runs.length > 0 && differing.length === 0) return "same";
  if (differing.some(({ part }) => !part)) return "different";

  const passed = judged.partsOn(check, starts.turn).flatMap(({ part }) => part?.passed ?? []);
  return receipt.part?.failed.some((pick) => isAmong(pick, passed)) ? "different" : undefined;
}
