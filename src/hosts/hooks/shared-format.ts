/** The parts of a hook's payload and reply that several hosts have in the same form. */
import type { Answer, Event } from "../../session/event.ts";
import { shellQuote } from "../../shell/quote.ts";
import type { Fields } from "../payload.ts";

export function startReason(source: unknown): Extract<Event, { kind: "start" }>["reason"] {
  return source === "resume" || source === "compact" || source === "clear" ? source : "startup";
}

/** The answer format that Claude Code and Codex share. */
export function hookOutput(payload: Fields, answer: Answer, extra: object = {}): object | undefined {
  const { verdict, note, sendBack, tell } = answer;
  if (sendBack) return { decision: "block", reason: sendBack };
  if (tell) return { systemMessage: tell };

  const refusal = verdict.kind === "hold" ? { permissionDecision: "deny", permissionDecisionReason: verdict.text } : {};
  const fields = { ...refusal, ...(note ? { additionalContext: note } : {}), ...extra };
  if (Object.keys(fields).length === 0) return undefined;
  return { hookSpecificOutput: { hookEventName: payload.hook_event_name, ...fields } };
}

/** A command that prints a pointer. Some shells' `echo` reads backslashes, so none is passed. */
export function echoCommand(text: string): string {
  return `echo ${shellQuote(text.replaceAll("\\", "∖").replaceAll("'", "’").replaceAll("`", "’"))}`;
}
