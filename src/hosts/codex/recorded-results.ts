/** A call's result as a rollout has it. */
import type { ToolCall } from "../../session/event.ts";
import { fieldsAt, isFields, parseJson, textAt } from "../payload.ts";
import type { RecordedResult } from "../recordings/recording.ts";
import { cutShort, markCuts } from "../recordings/shown-lines.ts";
import { runningSessionIn, TRUNCATION, withoutWarning } from "./result-text.ts";

export interface UnwrappedResult extends Pick<RecordedResult, "output" | "status"> {
  /** The number by which a command that is still running can be polled. */
  readonly session?: string;
}

const HEADER_LINE = /^(Command|Chunk ID|Wall time|Exit code): /;
const REJECTION =
  /^(aborted|unsupported (custom tool )?call|failed to parse|(Command|Tool call) blocked|[\w/ ]{1,40} (failed|rejected)\b)/;

/** What a tool that the model called itself printed, and how it ended. */
export function unwrap(call: ToolCall, text: string): UnwrappedResult {
  const outcome = withHeader(text) ?? asJson(text);
  const patch = "label" in call && call.label.startsWith("apply_patch");
  if (outcome) return patch && outcome.status === "failed" ? { ...outcome, status: "refused" } : outcome;

  // The sandbox stopped a command part of the way, and the model gets a dump of the host's own error.
  if (/^\w+ failed\b[\s\S]*Sandbox\(?Denied/.test(text)) return { output: cutShort(text), status: "failed" };
  if (patch) return { output: text, status: text.startsWith("Success") ? "ok" : "refused" };
  if (REJECTION.test(text)) return { output: text, status: "refused" };
  return { output: marked(text), status: "command" in call ? "unknown" : "ok" };
}

function withHeader(text: string): UnwrappedResult | undefined {
  if (!HEADER_LINE.test(text)) return undefined;

  // A command of several lines stands in the header as it is, and may hold anything.
  const start = text.startsWith("Command: ") ? Math.max(0, text.indexOf("\nChunk ID: ")) : 0;
  const end = /\nOutput:(\n|$)/.exec(text.slice(start));
  if (!end) return undefined;

  const header = text.slice(start, start + end.index);
  const body = text.slice(start + end.index + end[0].length);
  if (/\naborted by user/.test(header)) return { output: body, status: "refused" };

  const code = /^(?:Exit code:|Process exited with code) (-?\d+)/m.exec(header)?.[1];
  const session = runningSessionIn(header);
  if (code === undefined && session === undefined) return withHeader(body) ?? { output: marked(body), status: "ok" };
  return outcomeOf(body, code === undefined ? undefined : Number(code), session);
}

/** Older versions answer in JSON, and so does a script that prints a whole result. */
export function asJson(text: string): UnwrappedResult | undefined {
  const value = text.startsWith("{") ? parseJson(text) : undefined;
  const output = isFields(value) ? textAt(value, "output") : undefined;
  if (!isFields(value) || output === undefined) return undefined;

  const code = value.exit_code ?? fieldsAt(value, "metadata").exit_code;
  const session = typeof value.session_id === "number" ? String(value.session_id) : undefined;
  return typeof code === "number" || session !== undefined ? outcomeOf(output, code, session) : undefined;
}

function outcomeOf(body: string, code: unknown, session: string | undefined): UnwrappedResult {
  if (typeof code !== "number") return { output: cutShort(marked(body)), status: "unknown", session };

  const timeout = code === 124 ? /^command timed out after \d+ milliseconds\n/.exec(body)?.[0] : undefined;
  const output = timeout ? cutShort(marked(body.slice(timeout.length))) : marked(body);
  return { output, status: statusOf(code) };
}

export function statusOf(code: unknown): UnwrappedResult["status"] {
  if (typeof code !== "number") return "unknown";
  return code === 0 ? "ok" : "failed";
}

export function marked(text: string): string {
  return markCuts(withoutWarning(text), TRUNCATION);
}
