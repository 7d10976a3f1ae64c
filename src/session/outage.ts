/** Finds the events that never came. A host runs a call all the same when the server that takes its hooks is gone. */
import { closeLedger, type Ledger, openLedger, type Place } from "../ledger/ledger.ts";
import { isRecorded } from "../ledger/records/calls.ts";
import { lastSeen, saveContext, saveSession, serverOf } from "../ledger/records/sessions.ts";
import type { Answer, Event } from "./event.ts";

/** What can show that events were lost. */
export interface OutageSigns {
  /** The process that was sent this event, if it is a server that is sent all of its context's calls. */
  readonly server?: number;
  /** The calls that ended after `time`, by the host's own transcript. Undefined if there is none to read. */
  readonly callsSince?: (time: number) => readonly string[] | undefined;
}

export interface Outage {
  /** Whether calls may have run unrecorded since the context's last event. */
  readonly gap: boolean;
  /** Whether that is certain, and has only now come to light. */
  readonly found: boolean;
  /** Whether the user has yet to hear of one. */
  readonly due: boolean;
}

export const OUTAGE = "The ledger was off for some tool calls: holdstrue's MCP server stopped, or never started.";
const NOTICE = `[holdstrue] ${OUTAGE} Restart the agent. If this comes again, run \`holdstrue doctor\` here.`;

const NONE: Outage = { gap: false, found: false, due: false };

/** The caller holds the store's write lock, and has not yet handled the event. */
export function findOutage(place: Place, event: Event, { server, callsSince }: OutageSigns): Outage {
  if (!callsSince || (server !== undefined && serverOf(place.database, event) === server)) return NONE;

  const { database, session, context, now } = openLedger(place, event);
  const since = context.auditedAt ?? (context.agent === "" ? now : (session.turn?.promptAt ?? now));
  const ended = callsSince(since);
  const reported = event.kind === "after" ? event.results.filter(({ refused }) => !refused) : [];
  const calls = [...(ended ?? []), ...(server === undefined ? [] : reported.map(({ call }) => call.name))];

  const died = context.server !== undefined && (server !== undefined || !isAlive(context.server));
  const lost = died || calls.some((name) => !isRecorded(database, session.id, name));
  // With no transcript, a turn in which no server spoke looks just like one that made no call.
  const unsure = event.kind === "stop" && !ended && context.callCount === (context.auditedCalls ?? 0);
  // A host that ends takes its server with it.
  const opens = event.kind === "start" && event.reason !== "compact";
  const found = lost && !opens && !(event.kind === "end" && context.agent === "");

  // Between turns a host may restart its servers, and lose nothing by it.
  const rests = opens || event.kind === "prompt" || event.kind === "stop" || event.kind === "end";
  context.server = server ?? (rests || died ? undefined : context.server);
  context.auditedAt = now;
  if (rests) context.auditedCalls = context.callCount;
  if (lost && session.turn) session.turn.stopped = false;

  session.untoldOutage ||= found;
  saveContext(database, context);
  // The event itself has yet to see when the session was last heard of.
  saveSession(database, session, lastSeen(database, session));
  return { gap: lost || unsure, found, due: session.untoldOutage };
}

/** Adds the notice to the answer at a stop. While the agent is sent back the user is told nothing, so it waits. */
export function tellOutage(answer: Answer, withLedger: (work: (ledger: Ledger) => void) => void): Answer {
  if (answer.sendBack) return answer;

  withLedger((ledger) => {
    ledger.session.untoldOutage = false;
    closeLedger(ledger);
  });
  return { ...answer, tell: [NOTICE, answer.tell].filter(Boolean).join("\n") };
}

function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}
