import type { Answer, Event } from "../../session/event.ts";
import type { Witness } from "../../session/outage.ts";
import { shellQuote } from "../../shell/quote.ts";
import type { Fields } from "../payload.ts";

/** The part of a host that runs in every hook. */
export interface HostHooks {
  /** Undefined for an event that is of no interest. Throws if the payload is not as the host documents it. */
  read(payload: Fields): Event | undefined;
  /** What to print for the host, if anything. */
  reply(payload: Fields, answer: Answer): object | undefined;
  /** The folder in which the session was started. */
  project(): string | undefined;
  /** Makes a payload of the arguments of an `mcp_tool` hook. Undefined if a command hook has this event too. */
  unpack?(input: Fields, meta: Fields): Fields | undefined;
  /** For an event at which lost calls are to be looked for, how to find those that the host has run. */
  audit?(payload: Fields, isResident: boolean): Witness["callsSince"];
}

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
