import { CONFIG_FILE } from "../config/config.ts";
import type { InForce } from "../config/trust.ts";
import { checksLeft } from "../evidence/background/state.ts";
import { claimsIn } from "../evidence/stop/claims.ts";
import { mayConcernChecks, type TurnWrites, updateWork, withForgotten, workOf } from "../evidence/stop/work.ts";
import { closeLedger, type Ledger } from "../ledger/ledger.ts";
import { planCall } from "../ledger/plan.ts";
import { addCall } from "../ledger/records/calls.ts";
import { latestChange } from "../ledger/records/files.ts";
import { sweep } from "../ledger/sweep.ts";
import { OPAQUE } from "../shell/effects.ts";
import { messageOf } from "../text/errors.ts";
import { plain } from "../text/plain.ts";
import type { Repo } from "../tree/repo.ts";
import { closeCall } from "./calls.ts";
import { lookAtStop } from "./checks.ts";
import { type Answer, type Event, SILENCE } from "./event.ts";
import { GUARD_CALL } from "./turn.ts";

/** The time-out that `init` gives the hook for a stop. A host lets a hook that runs longer pass in silence. */
export const STOP_TIMEOUT_SECONDS = 3600;

/** What is left of that time for ending a check, and for saying so. */
const MARGIN_MS = 120_000;

const GUARD_LABEL = "the checks at your stop";

export interface StopRuntime {
  readonly startedAt: number;
  /** Runs `work` under the store's write lock. A fault is logged, and goes no further. */
  readonly withLedger: (work: (ledger: Ledger) => void) => void;
  /** Tells the snapshots that checks are about to run, and returns the function that tells them of the end. */
  readonly keepAround: (label: string) => () => void;
  readonly log: (error: unknown) => void;
}

/** A stop that leaves nothing to look at is answered at once, and loads nothing more. */
export function answerStop(
  repo: Repo,
  event: Extract<Event, { kind: "stop" }>,
  recorded: TurnWrites,
  { startedAt, withLedger, keepAround, log }: StopRuntime,
): Answer | Promise<Answer> {
  const { config, evidenceStore, worktree } = repo;
  const work = workOf(evidenceStore, event);
  const writes = withForgotten(work, recorded);
  const notice = work.toldOf === config.key ? undefined : configNotice(config);
  const telling = (...texts: (string | undefined)[]): Answer => {
    if (notice) updateWork(evidenceStore, event, { toldOf: config.key });
    return { ...SILENCE, tell: [notice, ...texts].filter(Boolean).join("\n") || undefined };
  };

  const isGuarded = config.stop !== "off" && config.checks.length > 0;
  const hasWork = () =>
    mayConcernChecks(work, writes, worktree.root, config.key) ||
    checksLeft(evidenceStore, event).length > 0 ||
    claimsIn(event.message).length > 0;
  if (!isGuarded || !hasWork()) return telling();

  const deadline = startedAt + STOP_TIMEOUT_SECONDS * 1000 - MARGIN_MS / 2;
  const asCall = async (run: () => Promise<void>) => {
    const end = keepAround(GUARD_LABEL);
    withLedger(beginGuardCall);
    await run().finally(() => {
      end();
      withLedger(endGuardCall);
    });
  };

  const stopping = { ...event, writes, asCall, startedAt, runUntil: deadline - MARGIN_MS / 2 };
  return lookAtStop({ ...repo, deadline }, stopping).then(
    (decision) => (decision?.kind === "return" ? { ...SILENCE, sendBack: decision.text } : telling(decision?.text)),
    (error) => {
      log(error);
      return telling(faultNotice(error));
    },
  );
}

export function faultNotice(error: unknown): string {
  const cause = plain(messageOf(error), 300);
  return `[holdstrue] This work is unverified. holdstrue could not look at the checks: ${cause}`;
}

function configNotice({ problem, trusted, everTrusted, checks }: InForce): string | undefined {
  if (problem) return `[holdstrue] ${plain(problem, 400)} Until then no check can pass.`;
  if (trusted || (!everTrusted && checks.length === 0)) return undefined;

  const state = everTrusted
    ? "has changed since you trusted it, and the change does not apply"
    : "is not trusted, so no check runs";
  return `[holdstrue] ${CONFIG_FILE} ${state}. Read it, then run \`holdstrue trust\` in your own terminal.`;
}

/** Without this call, what a check writes would be told to the agent as someone else's change. */
function beginGuardCall(ledger: Ledger): void {
  const { database, session, context, now } = ledger;
  const call = {
    name: GUARD_CALL,
    label: GUARD_LABEL,
    effects: [OPAQUE],
    steps: [String(now)],
    background: false,
  };
  sweep(ledger);
  addCall(database, {
    context: context.id,
    name: GUARD_CALL,
    plan: { ...planCall(ledger, call).plan, kind: "test" },
    state: latestChange(database, session.id),
    startedAt: now,
    phase: "running",
    background: false,
    verdict: "allow",
    reason: "",
  });
  // If the hook is killed while the checks run, the turn has not been looked at.
  setStopped(ledger, false);
}

function endGuardCall(ledger: Ledger): void {
  const calls = ledger.unfinished.filter(({ name }) => name === GUARD_CALL);
  for (const { id } of calls) ledger.ending.set(id, { failed: false });
  sweep(ledger);
  for (const call of calls) closeCall(ledger, call);
  setStopped(ledger, true);
}

function setStopped(ledger: Ledger, stopped: boolean): void {
  if (ledger.session.turn) ledger.session.turn.stopped = stopped;
  closeLedger(ledger);
}
