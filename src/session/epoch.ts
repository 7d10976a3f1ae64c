import type { Ledger } from "../ledger/ledger.ts";
import { nextCallId } from "../ledger/records/calls.ts";
import { forgetObservations } from "../ledger/records/observations.ts";
import { contextsOf, saveContext } from "../ledger/records/sessions.ts";
import { redact } from "../text/secrets.ts";
import type { Event, History } from "./event.ts";

/** A host may drop old results after a pause, and tell no hook. */
const IDLE_MS = 30 * 60 * 1000;
const MAX_PROMPTS = 5;
const MAX_PROMPT = 500;

/** Follows what an event means for the model's window. Returns whether the view is due whole. */
export function followEpoch(ledger: Ledger, event: Event, history: History | undefined): boolean {
  const { database, session, context, now } = ledger;
  const reason = event.kind === "start" ? event.reason : history?.continuity === "compacted" ? "compact" : undefined;
  const rewound = history?.continuity === "rewound";
  const newEpoch = rewound || (reason !== undefined && reason !== "resume" && context.callCount > 0);
  const doubtful = ledger.gap || history?.continuity === "unsure" || now - context.seenAt > IDLE_MS;

  if (newEpoch || doubtful || event.kind === "start" || event.kind === "compacting")
    context.visibleFrom = nextCallId(database);
  // Neither a lost event nor a host's word of a compaction is sure to name the context that it was about.
  if (ledger.gap || (event.kind === "compacting" && context.agent === "")) hideInSubagents(ledger);

  if (newEpoch) {
    context.epoch++;
    context.epochFrom = context.visibleFrom;
    context.memory = { ...context.memory, holds: [], pointers: [] };
  }
  if (reason === "clear") {
    session.prompts = [];
    forgetObservations(database, context.id);
  }
  // The user has taken back some of their words, and only the latest are sure to stand.
  if (rewound) session.prompts = event.kind === "prompt" ? [] : session.prompts.slice(-1);
  if (event.kind === "prompt" && event.text && context.agent === "") addPrompt(ledger, event.text);

  context.ended = event.kind === "end";
  if (context.agent === "") session.ended = context.ended;
  return rewound || reason === "compact" || reason === "resume";
}

function hideInSubagents({ database, session, context }: Ledger): void {
  for (const other of contextsOf(database, session)) {
    if (other.id !== context.id) saveContext(database, { ...other, visibleFrom: nextCallId(database) });
  }
}

function addPrompt({ session }: Ledger, text: string): void {
  const prompt = redact(text.slice(0, MAX_PROMPT * 4))
    .trim()
    .slice(0, MAX_PROMPT);
  session.prompts.push(prompt);
  if (session.prompts.length > MAX_PROMPTS) session.prompts.splice(1, 1);
}
