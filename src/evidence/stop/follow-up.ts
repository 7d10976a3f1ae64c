/** Hands the checks that a stop has left without a verdict to the background run. */
import type { Repo } from "../../tree/repo.ts";
import { runningInBackground } from "../background/control.ts";
import { type BackgroundRequest, startBackground } from "../background/start.ts";
import { expectedDuration } from "../checks/receipt.ts";
import { runsTests } from "../checks/runs-tests.ts";
import type { Judge } from "../checks/standing.ts";
import type { Touched } from "./runs.ts";

/** A longer check is left for the push. */
const MAX_EXPECTED_MS = 15 * 60 * 1000;

export type FollowUp = Omit<BackgroundRequest, "checks" | "known">;

/** Returns the names of the checks that are running. The tests go first, so that no linter keeps them waiting. */
export function followUp(repo: Repo, judged: Judge, touched: readonly Touched[], request: FollowUp): string[] {
  const left = touched.filter(({ check }) => {
    const { status, receipt, because } = judged.standingOf(check);
    const isOpen =
      (status === "stale" && because !== "disturbed") || status === "missing" || receipt?.part !== undefined;
    return isOpen && (expectedDuration(judged.receiptsOf(check)) ?? 0) <= MAX_EXPECTED_MS;
  });
  const checks = left
    .map(({ check }) => check)
    .sort((a, b) => Number(runsTests(b, judged)) - Number(runsTests(a, judged)));

  const isRunning = startBackground(repo, { ...request, checks, known: left.flatMap(({ known }) => known) });
  return isRunning ? runningInBackground(repo).map(({ check }) => check) : [];
}
