import type { TurnWrites } from "../evidence/stop/work.ts";
import type { Ledger } from "../ledger/ledger.ts";
import { type CallRecord, writersSince } from "../ledger/records/calls.ts";
import type { Event } from "./event.ts";

/** The name of the call that stands for the stop guard's own runs. */
export const GUARD_CALL = "stop guard";

/** What an event means for the stop guard. */
export type TurnNews =
  /** `first`: the session has written nothing yet. */
  | { readonly kind: "begins"; readonly startedAt: number; readonly first: boolean }
  | { readonly kind: "stops"; readonly writes: TurnWrites };

/**
 * Follows the main agent's turns. One that has written files lasts until a stop, through compaction, interruption and
 * the wait for its subagents and background commands.
 */
export function followTurn(ledger: Ledger, event: Event): TurnNews | undefined {
  const { session, context, now } = ledger;
  const { startedAt } = session;
  session.turn ??= { startedAt, promptAt: startedAt, stopped: false, gap: false };
  session.turn.gap ||= ledger.gap;

  const { turn } = session;
  if (event.kind === "before") turn.stopped = false;
  if (context.agent !== "") return undefined;

  if (event.kind === "stop") {
    turn.stopped = !event.waiting;
    return event.waiting ? undefined : { kind: "stops", writes: writesOf(ledger) };
  }
  if (event.kind !== "prompt" && (event.kind !== "start" || event.reason === "compact")) return undefined;

  if (event.kind === "prompt" && event.text !== undefined) turn.promptAt = now;
  const calls = callsSince(ledger, turn.startedAt);
  if (event.kind === "prompt" && calls.some(({ name }) => event.ended?.includes(name))) turn.stopped = false;
  if (!turn.stopped && (turn.gap || calls.length > 0)) return undefined;

  session.turn = { startedAt: now, promptAt: turn.promptAt, stopped: false, gap: false };
  return { kind: "begins", startedAt: now, first: context.callCount === 0 };
}

function callsSince({ database, session }: Ledger, time: number): CallRecord[] {
  return writersSince(database, session.id, time).filter(({ name }) => name !== GUARD_CALL);
}

function writesOf(ledger: Ledger): TurnWrites {
  const { session, now } = ledger;
  const { startedAt = session.startedAt, promptAt = 0, gap = false, untimed = false } = session.turn ?? {};
  const calls = callsSince(ledger, startedAt);
  const spans = calls.filter(({ plan }) => plan.opaque).map((call) => [call.startedAt, call.endedAt ?? now] as const);

  return {
    startedAt,
    promptAt,
    sessionStartedAt: session.startedAt,
    files: calls.flatMap(({ plan }) => plan.writes.map(({ file }) => file)),
    folders: calls.flatMap(({ plan }) => plan.folders),
    // A call that went unrecorded may have written anything.
    spans: untimed ? [[0, Infinity]] : gap ? [[startedAt, now]] : spans,
    lastCallAt: untimed ? Infinity : calls.reduce((latest, call) => Math.max(latest, call.startedAt), startedAt),
  };
}
