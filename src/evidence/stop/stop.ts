import { once } from "../../basis/memo.ts";
import { verifyMode } from "../../config/config.ts";
import type { NamedCheck } from "../../config/trust.ts";
import { idOf } from "../../tree/listings.ts";
import type { Repo } from "../../tree/repo.ts";
import { latestScan, type Scan } from "../../tree/scan.ts";
import { checksLeft } from "../background/state.ts";
import { inLentSandbox, needsMoreAccess } from "../checks/lent-sandbox.ts";
import { runsTests } from "../checks/runs-tests.ts";
import { isOpen, type Judge, judge } from "../checks/standing.ts";
import { type FindingsOf, findingsFor, openDoubts } from "../findings/findings.ts";
import { pastOf } from "../findings/past.ts";
import { tryDoubts } from "../findings/try.ts";
import { type Look, verdictOn } from "../text.ts";
import { allowanceOf } from "./allowance.ts";
import { findAges, knownAge } from "./at-start.ts";
import { claimsIn, isClaimed } from "./claims.ts";
import { compareWithStart, mayBeOthers, oldFailures, type Starts } from "./earlier.ts";
import { followUp, hindranceOf, stallOf } from "./follow-up.ts";
import { decideStop, isQuestion, type SendBack } from "./guard.ts";
import { requestsFor } from "./requests.ts";
import { canFollow, dueAmong, runAtStop, type Touched } from "./runs.ts";
import { headOf, type Start } from "./start.ts";
import { noteTold, notYetTold } from "./told.ts";
import { changedInTurn, startOf, treeBefore } from "./turn.ts";
import { noteUnproven, unprovenIn } from "./unproven.ts";
import { noteUntold } from "./untold.ts";
import { type SessionName, type SessionWork, type TurnWrites, updateWork, workOf } from "./work.ts";

/** What a host can tell of the session that stops. Each is asked only if a check may run, since some take time. */
export interface StoppingHost {
  /** Whether the host runs the agent's commands in a sandbox. */
  readonly sandboxed: (home: string) => boolean;
  /** A command prefix for a sandbox as tight as the agent's own, if the host has one to lend. */
  readonly lentSandbox?: (home: string) => string | undefined;
  /** Whether the session may well end with this stop, as a headless one does, so that a later failure reaches nobody. */
  readonly isLast?: () => boolean;
  /** A program and its arguments that start a turn of the idle agent, on a host that watches no file for that. */
  readonly wakeCommand?: () => readonly string[] | undefined;
  /** The id of the process with whose death the session is over. Without one, nothing runs after the stop. */
  readonly hostProcess?: () => number | undefined;
}

export interface Stopping extends SessionName, StoppingHost {
  readonly writes: TurnWrites;
  readonly message: string;
  /** How the agent can start holdstrue. */
  readonly program: string;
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

/** The turn that ends, and the checks whose inputs it has changed. */
interface EndingTurn {
  readonly start: Start;
  readonly starts: Starts;
  readonly returns: SessionWork["returns"];
  /** With them, those that the agent says pass. */
  readonly touched: readonly Touched[];
  readonly claimed: readonly NamedCheck[];
  /** The names of the checks that the session's earlier turns changed, and that have not passed since. */
  readonly unproven: readonly string[];
}

/** For finding out whether a failure is older than the work. A first copy of a large project takes most of it. */
const AGE_MS = 15_000;

/** Looks at the checks whose inputs a turn changed or whose pass it claims, and runs what fits. Undefined if there are none. */
export async function guardStop(given: Repo, stopping: Stopping): Promise<StopDecision | undefined> {
  const opened: Repo = { ...given, environment: "host" };
  const { host, session, writes, startedAt, runUntil } = stopping;
  let present = latestScan(opened);
  let judged = judge(opened, present);
  const turn = turnOf(opened, stopping, present, judged);
  const { touched } = turn;
  const left = checksLeft(opened.evidenceStore, stopping);
  if (touched.length + left.length === 0) return undefined;

  const { repo, lent, mayRun } = confined(opened, stopping);
  // The host's variables are then not those of any run.
  if (!mayRun) judged = judge(given, present);

  const hostProcess = stopping.hostProcess?.();
  const allowance = allowanceOf(repo.config, hostProcess === undefined || (stopping.isLast?.() ?? false));
  const awaited = touched.filter((each) => !mayRun || !canFollow(each, allowance));
  const isOurs = ({ check }: Touched) => mayRun && !(lent && needsMoreAccess(judged, check, session));
  const ours = touched.filter(isOurs);
  const due = dueAmong(repo, awaited.filter(isOurs), writes.lastCallAt);
  if (due(judged).length > 0) {
    await stopping.asCall(async () => {
      const by = { kind: "stop guard", host, session } as const;
      present = await runAtStop(repo, due, present, { by, allowance, startedAt, runUntil, before: turn.starts.turn });
      judged = judge(repo, present);
    });
  }

  const findingsOf = findingsFor(repo, present, judged, turn.start);
  const looks = looksAt(repo, turn, present, judged, findingsOf).map((look) => withAge(repo, stopping, turn, look));
  noteUnproven(repo, stopping, judged, [...touched.map(({ check }) => check.name), ...turn.unproven]);
  const agentsOwn = awaited.filter((each) => !isOurs(each));
  const requests = requestsFor(repo, stopping.program, allowance, judged, agentsOwn, looks);
  const returns = turn.returns?.reasons ?? [];
  const sendBack = decideStop({ looks, requests, returns, tree: idOf(present.tree) });
  const waitsForPerson = turn.claimed.length === 0 && isQuestion(stopping.message);
  if (waitsForPerson) noteUntold(repo, stopping, sendBack?.failures ?? []);
  // A return that is not counted could be made for ever.
  else if (sendBack && countReturn(repo, stopping, turn, sendBack)) return { kind: "return", text: sendBack.text };

  // The agent is sent back without this wait, but the person is to hear whose failure it is.
  const until = Math.min(Date.now() + AGE_MS, startedAt + allowance.budget, runUntil);
  const ourLooks = looks.filter(({ standing }) => ours.some(({ check }) => check === standing.check));
  await findAges(repo, stopping, ourLooks, { start: turn.start, present, until });

  const triable = ours.map(({ check }) => check).filter(({ when }) => when === "stop");
  const waitedFor = triable.filter((check) => awaited.some((each) => each.check === check));
  await tryDoubts(repo, turn.start, present, waitedFor, { until: Math.min(startedAt + allowance.patience, runUntil) });
  const untried = openDoubts(repo, present, judged, turn.start, triable);

  const later = { host, session, hostProcess, sandbox: lent, promptAt: writes.promptAt, startedAt, present };
  const running = mayRun
    ? followUp(repo, judged, ours, { ...later, untried, wakeCommand: stopping.wakeCommand?.() })
    : [];
  const isGivenUp = ({ standing }: Look) =>
    isOpen(standing) && left.includes(standing.check.name) && !running.includes(standing.check.name);
  if (touched.length === 0 && !looks.some(isGivenUp)) return undefined;

  const explained = looks.map((look): Look => {
    const { standing } = look;
    const isRunning = running.includes(standing.check.name);
    const findings = touched.some(({ check }) => check === standing.check) ? findingsOf(standing, isRunning) : [];
    return {
      ...withAge(repo, stopping, turn, look),
      findings: notYetTold(repo, stopping, findings),
      onTrial: isRunning ? untried.find(({ check }) => check === standing.check.name)?.kind : undefined,
      hindrance: mayRun ? hindranceOf(repo, judged, standing) : undefined,
      stalledFor: mayRun ? stallOf(judged, standing, present, startedAt) : undefined,
    };
  });
  noteTold(
    repo,
    stopping,
    explained.flatMap(({ findings }) => findings),
  );
  return { kind: "stop", text: verdictOn(explained, running) };
}

function turnOf(repo: Repo, stopping: Stopping, present: Scan, judged: Judge): EndingTurn {
  const { evidenceStore, config } = repo;
  const { session, writes } = stopping;
  const work = workOf(evidenceStore, stopping);
  // In a worktree that the session has only now come to, later turns must keep to this start.
  const start = startOf(repo, work, writes);
  updateWork(evidenceStore, stopping, { head: headOf(repo), start: work.start ?? start });

  const before = treeBefore(repo, work, writes, present);
  const starts = {
    session,
    turn: before,
    turnAt: writes.startedAt,
    work: once(() => pastOf(repo, start, present).tree),
  };
  const returns = work.returns?.promptAt === writes.promptAt ? work.returns : undefined;
  const changedFor = changedInTurn(repo, judged, present, { writes, before });
  const claimed = claimedAmong(config.checks, stopping.message, judged);
  const touched = config.checks.flatMap((check) => {
    const own = check.when === "manual" ? [] : changedFor(check);
    const changed = own.length > 0 ? own : claimed.includes(check) ? judged.standingOf(check).changed : undefined;
    if (!changed) return [];

    const old = oldFailures(judged, check, starts);
    return { check, changed, old, known: [...old, ...judged.failingAlone(check), ...(returns?.tests ?? [])] };
  });
  return { start, starts, returns, touched, claimed, unproven: unprovenIn(repo, judged, work) };
}

/** The checks that the agent says pass, and that are not known to. */
function claimedAmong(checks: readonly NamedCheck[], message: string, judged: Judge): NamedCheck[] {
  const claims = claimsIn(message);
  return checks.filter(
    (check) =>
      claims.length > 0 &&
      check.when === "stop" &&
      isClaimed(claims, check.name, runsTests(check, judged)) &&
      judged.standingOf(check).status !== "passed",
  );
}

/** Unless the config says who runs the checks, they run in the sandbox that the host lends, if it has one to lend. */
function confined(opened: Repo, { sandboxed, lentSandbox }: StoppingHost) {
  const { verify, sandbox } = opened.config;
  const lent = verify === undefined && sandbox === undefined ? lentSandbox?.(opened.home) : undefined;
  const repo = inLentSandbox(opened, lent);
  return { repo, lent, mayRun: verifyMode(repo.config, () => sandboxed(repo.home)) === "run" };
}

/** A check that the turn did not touch is among them only if it still fails, or earlier work still waits for it. */
function looksAt(repo: Repo, turn: EndingTurn, present: Scan, judged: Judge, findingsOf: FindingsOf): Look[] {
  const { starts, touched, claimed, unproven } = turn;
  const looks = touched.map(({ check, changed }): Look => {
    const found = judged.standingOf(check);
    const standing = found.status === "missing" ? { ...found, changed } : found;
    const earlier = compareWithStart(judged, standing, starts);
    const isShared = standing.status === "failed" && mayBeOthers(judged, check, starts, present.tree, changed);
    return { standing, earlier, isShared, findings: findingsOf(standing), isClaimed: claimed.includes(check) };
  });
  const others = repo.config.checks
    .filter((check) => check.when !== "manual" && !touched.some((each) => each.check === check))
    .map(judged.standingOf)
    .filter(({ check, status }) => status === "failed" || (status !== "passed" && unproven.includes(check.name)));
  return [...looks, ...others.map((standing): Look => ({ standing, earlier: "same", findings: [] }))];
}

function withAge(repo: Repo, name: SessionName, { start }: EndingTurn, look: Look): Look {
  const { status, receipt } = look.standing;
  return status === "failed" && receipt && !look.earlier
    ? { ...look, earlier: knownAge(repo, name, start, receipt) }
    : look;
}

/** Returns whether it could be kept. */
function countReturn(
  { evidenceStore }: Repo,
  stopping: Stopping,
  { returns }: EndingTurn,
  sendBack: SendBack,
): boolean {
  const reasons = [...(returns?.reasons ?? []), sendBack.reasons];
  const failed = sendBack.failures.flatMap(({ standing }) => standing.receipt ?? []);
  const tests = [...(returns?.tests ?? []), ...failed.flatMap((receipt) => receipt.tests?.failing ?? [])];
  const receipts = [...(returns?.receipts ?? []), ...failed.map(({ id }) => id)];
  const { promptAt } = stopping.writes;
  return updateWork(evidenceStore, stopping, { returns: { promptAt, reasons, tests, receipts } });
}
