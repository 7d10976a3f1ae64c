/** All that a hook does about checks. It is a bundle of its own, loaded only for an event that needs it. */

import { beginOwnRun } from "../evidence/agent-runs/own-runs.ts";
import type { Recognised } from "../evidence/agent-runs/recognise.ts";
import { judge } from "../evidence/checks/standing.ts";
import { findingsFor } from "../evidence/findings/findings.ts";
import { startFor } from "../evidence/stop/start.ts";
import { guardStop, type Stopping } from "../evidence/stop/stop.ts";
import type { SessionName } from "../evidence/stop/work.ts";
import * as text from "../evidence/text.ts";
import type { Unproven } from "../ledger/govern.ts";
import { idOf } from "../tree/listings.ts";
import type { Repo } from "../tree/repo.ts";
import { latestScan, scan } from "../tree/scan.ts";
import { programIn } from "./program-name.ts";

export { runnerBehind } from "../evidence/agent-runs/agent-suites.ts";
export { beginGitCalls, endGitCalls } from "../evidence/agent-runs/git-outcomes.ts";
export { endOwnRun } from "../evidence/agent-runs/own-runs.ts";
export { beginTurn } from "../evidence/stop/turn.ts";
export { takeUntold } from "../evidence/stop/untold.ts";

/** Before a shell command: notes the files if it can prove a check or some tests, and says what is not proven if it pushes. */
export function beforeCommand(repo: Repo, pending: string, command: string, found: Recognised): Unproven | undefined {
  const { matches, alone, mayMove, pushedWithout, testLine } = found;
  const present = latestScan(repo);
  if (testLine || matches.length > 0)
    beginOwnRun(repo, pending, command, { matches, alone, mayMove, testLine }, present);

  // As at a stop, a pass that the agent got by a variable of its own does not count.
  const environment = repo.config.verify === "ask" ? undefined : "host";
  const unproven = repo.config.checks
    .filter(({ name }) => pushedWithout.includes(name))
    .map(judge({ ...repo, environment }, present).standingOf)
    .filter(({ status }) => /stale|missing|failed/.test(status));
  if (unproven.length === 0) return undefined;
  return {
    tree: idOf(present.tree),
    checks: text.statusList(unproven),
    note: text.pushNote(unproven, programIn(repo.worktree.root)),
  };
}

export function statusList(repo: Repo, session: SessionName | undefined): string {
  const present = scan(repo);
  const judged = judge(repo, present);
  const findingsOf = findingsFor(repo, present, judged, startFor(repo, undefined, session));
  return text.statusList(repo.config.checks.map(judged.standingOf), findingsOf);
}

export function introduction(repo: Repo): string {
  const checks = repo.config.checks.filter(({ doubt }) => !doubt);
  return checks.length > 0 ? text.introduction(checks, programIn(repo.worktree.root)) : "";
}

export function lookAtStop(repo: Repo, stopping: Omit<Stopping, "program">): ReturnType<typeof guardStop> {
  return guardStop(repo, { ...stopping, program: programIn(repo.worktree.root) });
}
