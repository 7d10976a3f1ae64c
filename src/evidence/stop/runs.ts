/** Runs what a stop has time for: the tests near the change, and then whole checks. */
import { memo } from "../../basis/memo.ts";
import type { Tree } from "../../basis/tree.ts";
import type { NamedCheck } from "../../config/trust.ts";
import type { Repo } from "../../tree/repo.ts";
import { type Scan, scan } from "../../tree/scan.ts";
import { builtSuites } from "../background/behind-build.ts";
import { isBuild } from "../checks/built.ts";
import type { Runner } from "../checks/receipt.ts";
import { runCheck } from "../checks/run.ts";
import { type Judge, judge, type Standing } from "../checks/standing.ts";
import { isProse } from "../project/prose.ts";
import { runRelated } from "../related/run.ts";
import { suitesOf } from "../related/suite.ts";
import { type Cost, isSlow, type StopAllowance, timeForRelated, timeForWhole, timingOf } from "./allowance.ts";

/** A check whose inputs a turn has changed. */
export interface Touched {
  readonly check: NamedCheck;
  readonly changed: readonly string[];
  /** The names of the tests that failed before the work. */
  readonly old: readonly string[];
  /** Those, and the others whose failure in a part would be no news. */
  readonly known: readonly string[];
}

export interface Due extends Touched, Cost {}

export interface StopRuns {
  readonly by: Runner;
  readonly allowance: StopAllowance;
  /** The allowance counts from this time. */
  readonly startedAt: number;
  /** No check runs past this time, whatever the config says. */
  readonly runUntil: number;
  /** The files as the turn found them. */
  readonly before: Tree;
}

/** Those that a stop wants run, the fastest first. */
export function dueAmong(repo: Repo, touched: readonly Touched[], lastCallAt: number): (judged: Judge) => Due[] {
  const natureOf = memo((check: NamedCheck) => ({
    isBuild: isBuild(repo, check),
    hasSuite: suitesOf(repo, check).length > 0,
  }));

  return (judged) =>
    touched
      .filter(({ check, known }) => needsRun(judged.standingOf(check), known, lastCallAt))
      .map((each) => ({
        ...each,
        ...natureOf(each.check),
        ...timingOf(judged.receiptsOf(each.check), natureOf(each.check).hasSuite),
      }))
      .sort((a, b) => Number(b.isTimed) - Number(a.isTimed) || a.expected - b.expected);
}

/** A failure is tried again only if the agent has since done something, which may have mended the environment. */
function needsRun({ check, status, receipt }: Standing, known: readonly string[], lastCallAt: number): boolean {
  if (check.when !== "stop" || status === "passed" || status === "unknown") return false;
  if (status === "stale" || !receipt) return true;

  // The agent's own run is noted just before its call is, and that call is nothing new.
  const ranAt = receipt.startedAt + (receipt.by.kind === "agent" ? receipt.duration : 0);
  if (ranAt < lastCallAt) return true;

  // A part with only known failures says nothing of the other tests.
  const failing = receipt.part ? (receipt.tests?.failing ?? []) : [];
  return failing.length > 0 && failing.every((name) => known.includes(name));
}

/** Whether a person should not wait at all: only prose has changed, and the check does not ask for it by its inputs. */
export function canFollow({ check, changed }: Touched, { isHurried }: StopAllowance): boolean {
  const isOnlyProse = changed.length > 0 && changed.every(isProse);
  return isHurried && isOnlyProse && check.inputs.every((pattern) => pattern.startsWith("!"));
}

/** Returns the files as the runs left them. */
export async function runAtStop(repo: Repo, due: (judged: Judge) => Due[], first: Scan, runs: StopRuns): Promise<Scan> {
  const { by, allowance, startedAt, runUntil, before } = runs;
  const endingAt = (time: number) => ({
    by,
    signal: AbortSignal.timeout(Math.max(0, Math.ceil(Math.min(time, runUntil) - Date.now()))),
  });
  const estimates = new Map<NamedCheck, Partial<Cost>>();
  let present = first;

  const all = due(judge(repo, present));
  for (const each of all.filter((one) => one.hasSuite && isSlow(one, allowance))) {
    const { check, changed, known } = each;
    const time = timeForRelated(each, all, allowance);
    const until = Math.min(startedAt + time.until, runUntil);
    const begunAt = Date.now();
    const change = { changed, before, present, known, soon: startedAt + time.soon, until };
    const ran = await runRelated(repo, check, change, endingAt(until));
    present = ran?.after ?? present;
    if (ran?.failure) return present;
    if (!ran || !each.isBuild) continue;

    // Such a check cannot be tried and ended, so its part must say whether it would fit.
    const expected = each.isTimed ? each.expected : (Date.now() - begunAt) / shareOfFiles(repo, check, present);
    estimates.set(check, { isTimed: true, expected, isBuilt: builtSuites(repo, check, present, startedAt).length > 0 });
  }

  // A check that has passed runs once more if another's output then makes it stale.
  const turns = new Map<NamedCheck, number>();
  for (;;) {
    const [next] = due(judge(repo, present))
      .filter(({ check }) => (turns.get(check) ?? 0) < 1)
      .flatMap(({ check, ...cost }) => {
        const time = timeForWhole({ ...cost, ...estimates.get(check) }, allowance, Date.now() - startedAt);
        return time === undefined ? [] : { check, time };
      });
    if (!next) return present;

    const ran = await runCheck(repo, next.check, Date.now(), endingAt(Date.now() + next.time), present);
    present = ran?.after ?? scan(repo);
    const hasPassed = judge(repo, present).standingOf(next.check).status === "passed";
    turns.set(next.check, hasPassed && !turns.has(next.check) ? 0 : 1);
  }
}

/** The share of a check's test files that have passed whole on these files. */
function shareOfFiles(repo: Repo, check: NamedCheck, present: Scan): number {
  const suites = suitesOf(repo, check);
  const all = [...present.listing().keys()].filter((path) => suites.some((suite) => suite.has(path)));
  const picks = judge(repo, present)
    .partsOn(check, present.tree)
    .flatMap(({ part }) => part?.passed ?? []);
  return new Set(picks.map(({ file }) => file)).size / all.length;
}
