/** Hands the checks that a stop has left without a verdict to the background run, and knows which it cannot. */
import type { NamedCheck } from "../../config/trust.ts";
import type { Repo } from "../../tree/repo.ts";
import type { Scan } from "../../tree/scan.ts";
import { builtSuites } from "../background/behind-build.ts";
import { runningInBackground } from "../background/control.ts";
import { BACKGROUND_LIMIT_MS, type BackgroundRequest, startBackground } from "../background/start.ts";
import { isBuild } from "../checks/built.ts";
import { failuresIn } from "../checks/diagnosis.ts";
import { expectedDuration } from "../checks/receipt.ts";
import { runsTests } from "../checks/runs-tests.ts";
import { isOpen, type Judge, type Standing } from "../checks/standing.ts";
import type { DoubtNote } from "../findings/trials/trials.ts";
import type { Look } from "../text.ts";
import { timingOf } from "./allowance.ts";
import type { Touched } from "./runs.ts";

interface FollowUp extends Omit<BackgroundRequest, "checks" | "known"> {
  /** When the stop began. */
  readonly startedAt: number;
  readonly present: Scan;
  readonly untried: readonly DoubtNote[];
}

/** Returns the names of the checks that are running. The tests go first, so that no linter keeps them waiting. */
export function followUp(repo: Repo, judged: Judge, touched: readonly Touched[], follow: FollowUp): string[] {
  const { startedAt, present, untried, ...request } = follow;
  const canRun = (check: NamedCheck) =>
    !isTooLong(judged, check) && (!isBuild(repo, check) || builtSuites(repo, check, present, startedAt).length > 0);
  const left = touched.filter(({ check }) => {
    const standing = judged.standingOf(check);
    const awaitsTrial = standing.status === "passed" && untried.some((note) => note.check === check.name);
    return (awaitsTrial || isOpen(standing)) && standing.because !== "disturbed" && canRun(check);
  });
  const checks = left
    .map(({ check }) => check)
    .sort((a, b) => Number(runsTests(b, judged)) - Number(runsTests(a, judged)));

  // A test that the agent has mended, or that has failed only alone, is news if it fails in the whole run.
  const known = left.flatMap(({ check, old }) => {
    const { status, receipt } = judged.standingOf(check);
    return status === "failed" && receipt ? [...old, ...failuresIn(receipt)] : old;
  });
  const isRunning = startBackground(repo, { ...request, checks, known });
  return isRunning ? runningInBackground(repo).map(({ check }) => check) : [];
}

/** Why neither a stop nor the background run will prove a check. */
export function hindranceOf(repo: Repo, judged: Judge, { check, status, passingTests }: Standing): Look["hindrance"] {
  if (check.when !== "stop" || (status !== "stale" && status !== "missing")) return undefined;
  if (isTooLong(judged, check)) return "too long";
  if (!isBuild(repo, check)) return undefined;
  return passingTests || timingOf(judged.receiptsOf(check), false).isTimed ? "build" : "untimed build";
}

export function stallOf(judged: Judge, { check, status }: Standing, present: Scan, since: number): Look["stalledFor"] {
  if (status !== "stale" && status !== "missing") return undefined;

  const parts = judged.partsOf(check).filter(({ startedAt }) => startedAt >= since);
  // What had passed on these files before the stop was not run again.
  const hasPassed = [...parts, ...judged.partsOn(check, present.tree)].some(({ part }) => part?.passed.length);
  return hasPassed ? undefined : parts.findLast(({ outcome }) => outcome === "interrupted")?.duration;
}

function isTooLong(judged: Judge, check: NamedCheck): boolean {
  return (expectedDuration(judged.receiptsOf(check)) ?? 0) > BACKGROUND_LIMIT_MS;
}
