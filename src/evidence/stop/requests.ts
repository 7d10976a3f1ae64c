/** What the agent is asked to run at a stop, where we may not. */
import { join } from "node:path";
import { shellQuote } from "../../shell/quote.ts";
import type { Repo } from "../../tree/repo.ts";
import { stepsOf } from "../agent-runs/matching.ts";
import { longestPartial } from "../checks/partial.ts";
import type { Judge } from "../checks/standing.ts";
import { isProse } from "../project/prose.ts";
import { surroundingsOf } from "../surroundings.ts";
import type { Look } from "../text.ts";
import type { StopAllowance } from "./allowance.ts";
import type { RequestedCheck } from "./guard.ts";
import type { Due } from "./runs.ts";

/** Each check whole if that is expected to fit, and otherwise its tests near the change, unless some have been run. */
export function requestsFor(
  repo: Repo,
  program: string,
  { budget }: StopAllowance,
  judged: Judge,
  due: readonly Due[],
  looks: readonly Look[],
): RequestedCheck[] {
  let left = budget;
  return due.flatMap(({ check, changed, hasSuite, expected: measured }) => {
    const standing = looks.find((look) => look.standing.check === check)?.standing;
    if (!standing || !/stale|missing/.test(standing.status)) return [];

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
