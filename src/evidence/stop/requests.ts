/** What the agent is asked to run at a stop, where we may not. */
import { join } from "node:path";
import { shellQuote } from "../../shell/quote.ts";
import type { Repo } from "../../tree/repo.ts";
import { stepsOf } from "../agent-runs/matching.ts";
import { longestPartial } from "../checks/partial.ts";
import type { Judge, Standing } from "../checks/standing.ts";
import { isProse } from "../project/prose.ts";
import { surroundingsOf } from "../surroundings.ts";
import type { Look } from "../text.ts";
import type { StopAllowance } from "./allowance.ts";
import type { RequestedCheck } from "./guard.ts";
import { dueAmong, type Touched } from "./runs.ts";

/** Each check whole if that is expected to fit, and otherwise its tests near the change, unless some have been run. */
export function requestsFor(
  repo: Repo,
  program: string,
  { budget }: StopAllowance,
  judged: Judge,
  touched: readonly Touched[],
  looks: readonly Look[],
): RequestedCheck[] {
  // However recent a blocked run of ours is, the agent's may go further.
  const due = dueAmong(repo, touched, Number.POSITIVE_INFINITY)(judged);
  let left = budget;
  return due.flatMap(({ check, changed, hasSuite, expected: measured }) => {
    const standing = looks.find((look) => look.standing.check === check)?.standing;
    if (!standing || !lacksVerdict(standing)) return [];

    // We cannot end the agent's run, so a run that timed out or shared its line is a better guess than none.
    const expected =
      measured || judged.receiptsOf(check)[0]?.duration || longestPartial(repo.evidenceStore, check.name);
    const name = shellQuote(check.name);
    if (expected >= left) {
      const isWanted = hasSuite && !standing.passingTests && !changed.every(isProse);
      return isWanted ? [{ standing, command: `${program} check --related ${name}` }] : [];
    }

    left -= expected;
    const recognised = stepsOf(check.run, join(repo.worktree.root, check.cwd), surroundingsOf(repo)).length > 0;
    return [{ standing, command: recognised ? undefined : `${program} check ${name}` }];
  });
}

function lacksVerdict({ status, receipt }: Standing): boolean {
  return status === "stale" || status === "missing" || (status === "blocked" && receipt?.inLentSandbox === true);
}
