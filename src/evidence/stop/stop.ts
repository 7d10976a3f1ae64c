import { join } from "node:path";
import { once } from "../../basis/memo.ts";
import { shellQuote } from "../../shell/quote.ts";
import { idOf } from "../../tree/listings.ts";
import type { Repo } from "../../tree/repo.ts";
import { latestScan } from "../../tree/scan.ts";
import { stepsOf } from "../agent-runs/matching.ts";
import { longestPartial } from "../checks/partial.ts";
import { type Judge, judge } from "../checks/standing.ts";
import { findingsFor } from "../findings/findings.ts";
import { pastOf } from "../findings/past.ts";
import { isProse } from "../project/prose.ts";
import { surroundingsOf } from "../surroundings.ts";
import { type Look, verdictOn } from "../text.ts";
import { allowanceOf, type StopAllowance } from "./allowance.ts";
import { compareWithStart, oldFailures } from "./earlier.ts";
import { type FollowUp, followUp } from "./follow-up.ts";
import { decideStop, type RequestedCheck } from "./guard.ts";
import { canFollow, type Due, dueAmong, runAtStop } from "./runs.ts";
import { headOf } from "./start.ts";
import { changedInTurn, startOf, treeBefore } from "./turn.ts";
import { type SessionName, type TurnWrites, updateWork, workOf } from "./work.ts";

export interface Stopping extends SessionName {
  readonly writes: TurnWrites;
  readonly message: string;
  readonly verify: "run" | "ask";
  /** How the agent can start holdstrue. */
  readonly program: string;
  /** Whether a later failure would reach nobody. */
  readonly isLast: boolean;
  readonly followUp: FollowUp;
  readonly startedAt: number;
  /** No check runs past this time, whatever the config says. */
  readonly runUntil: number;
  /** Runs `work` as a call of the agent's own, since a check may write files. */
  readonly asCall: (work: () => Promise<void>) => Promise<void>;
}

/** `text` is for the agent if it is sent back, and otherwise for the person. */
export interface StopDecision {
  readonly kind: "return" | "stop";
  readonly text: string;
}

/** Looks at the checks whose inputs a turn changed, and runs what fits. Undefined if there are none. */
export async function guardStop(repo: Repo, stopping: Stopping): Promise<StopDecision | undefined> {
  const { evidenceStore, config } = repo;
  const { host, session, writes, startedAt, runUntil } = stopping;
  const work = workOf(evidenceStore, stopping);
  let present = latestScan(repo);
  let judged = judge(repo, present);
  // In a worktree that the session has only now come to, later turns must keep to this start.
  const start = startOf(repo, work, writes);
  updateWork(evidenceStore, stopping, { head: headOf(repo), start: work.start ?? start });

  const before = treeBefore(repo, work, writes, present);
  const starts = { session, turn: before, work: once(() => pastOf(repo, start, present).tree) };
  const returns = work.returns?.promptAt === writes.promptAt ? work.returns : undefined;
  const changedFor = changedInTurn(repo, judged, present, { writes, before });
  const touched = config.checks.flatMap((check) => {
    const changed = check.when === "manual" ? [] : changedFor(check);
    if (changed.length === 0) return [];

    const known = [...oldFailures(judged, check, starts), ...judged.failingAlone(check), ...(returns?.tests ?? [])];
    return { check, changed, known };
  });
  const runLater = () => (stopping.verify === "run" ? followUp(repo, judged, touched, stopping.followUp) : []);
  if (touched.length === 0) {
    runLater();
    return undefined;
  }

  const allowance = allowanceOf(config, stopping.isLast);
  const awaited = touched.filter((each) => stopping.verify === "ask" || !canFollow(each, allowance));
  const due = dueAmong(repo, awaited, writes.lastCallAt);
  if (stopping.verify === "run" && due(judged).length > 0) {
    await stopping.asCall(async () => {
      const by = { kind: "stop guard", host, session } as const;
      present = await runAtStop(repo, due, present, { by, allowance, startedAt, runUntil, before });
      judged = judge(repo, present);
    });
  }

  const findingsOf = findingsFor(repo, present, judged, start);
  const looks = touched.map(({ check, changed }): Look => {
    const found = judged.standingOf(check);
    const standing = found.status === "missing" ? { ...found, changed } : found;
    return { standing, earlier: compareWithStart(judged, standing, starts), findings: findingsOf(standing) };
  });
  const failing = config.checks
    .filter((check) => check.when !== "manual" && !touched.some((each) => each.check === check))
    .map(judged.standingOf);
  for (const standing of failing.filter(({ status }) => status === "failed"))
    looks.push({ standing, earlier: "same", findings: [] });

  const requests = stopping.verify === "ask" ? requestsFor(repo, stopping, allowance, judged, due(judged), looks) : [];
  const { reasons = [], tests = [] } = returns ?? {};
  const sendBack = decideStop({
    looks,
    requests,
    returns: reasons,
    tree: idOf(present.tree),
    message: stopping.message,
  });
  // A return that is not counted could be made for ever.
  const isCounted =
    sendBack &&
    updateWork(evidenceStore, stopping, {
      returns: {
        promptAt: writes.promptAt,
        reasons: [...reasons, sendBack.reasons],
        tests: [...tests, ...sendBack.tests],
      },
    });
  if (isCounted) return { kind: "return", text: sendBack.text };

  return { kind: "stop", text: verdictOn(looks, runLater()) };
}

/** Each check whole if that is expected to fit, and otherwise its tests near the change, unless some have been run. */
function requestsFor(
  repo: Repo,
  { program }: Stopping,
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
