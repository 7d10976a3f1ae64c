import type { ToolCall } from "../../session/event.ts";
import { type Fields, fieldsAt, textAt } from "../payload.ts";
import { CUT, type RecordedResult } from "../recordings/recording.ts";
import { cutShort, markCuts, numberPage, withoutLines } from "../recordings/shown-lines.ts";
import type { RecordedCall } from "../recordings/steps.ts";

export interface GeminiAnswer {
  readonly size: number;
  readonly text: string;
  readonly error: boolean;
}

const ADDITIONS =
  /\n\n(?:<hook_context>[^<]*<\/hook_context>|\[System\] Tool input parameters were modified.*|--- Newly Discovered Project Context ---\n[\s\S]*\n--- End Project Context ---)(?=$|\n\n)/g;
/** The host takes out the middle of long output, and later shortens old output in its recording too. */
const OMISSION =
  /\n\n\.\.\. \[\d[\d,.\s]* characters omitted\] \.\.\.\n\n|\n\.\.\. \[Tool output collapsed from previous turn: .*\] \.\.\.\n?/;
const READ_HEADER =
  /^\nIMPORTANT: The file content has been truncated\.\nStatus: Showing lines (\d+)-\d+ of (\d+) total lines\.\n.*\n\n--- FILE CONTENT \(truncated\) ---\n/;
const NO_LINES = /^(Binary content (of type|provided)|Cannot display content of|<tool_output_masked>)/;
const SHELL_HEADER = /^(?:Command: [\s\S]*?\nDirectory: .*\n)?Output: /;
const SHELL_FOOTER =
  /(?:\nError: \(none\))?(?:\nExit Code: (-?\d+|\(none\)))?(?:\nSignal: (.+))?(?:\nBackground PIDs: .+)?(?:\nProcess Group PGID: .+)?$/;

/** From a part that holds a `functionResponse`. */
export function readAnswer(part: Fields): GeminiAnswer {
  const response = fieldsAt(fieldsAt(part, "functionResponse"), "response");
  const error = textAt(response, "error");
  const text = error ?? textAt(response, "output") ?? "";
  return { size: text.length, text, error: error !== undefined };
}

function withoutWrapping(text: string): string {
  return text
    .replace(ADDITIONS, "")
    .replace(/^Output too large\. Showing first .*\n/, "")
    .replace(/^<untrusted_context>\n([\s\S]*)\n<\/untrusted_context>$/, "$1");
}

export function shellOutput({ text, error }: GeminiAnswer): string {
  return unwrapShell(withoutWrapping(text), error).output;
}

/** The host names only a code that is not 0. Undefined for a command that did not come to its end. */
export function exitCodeIn(wrapped: string): number | undefined {
  const text = withoutWrapping(wrapped);
  const [footer = "", code = "0", signal = "(none)"] = SHELL_FOOTER.exec(text.slice(-1000)) ?? [];
  const isWhole = SHELL_HEADER.test(text) && footer.includes("Process Group PGID");
  return isWhole && signal === "(none)" && code !== "(none)" ? Number(code) : undefined;
}

export function unwrap(tool: string, call: ToolCall, answer: GeminiAnswer): RecordedCall {
  const { size, error } = answer;
  const text = withoutWrapping(answer.text);
  if ("command" in call) return { call, result: { size, trimmed: true, ...unwrapShell(text, error) } };
  if (error) return { call, result: { size, output: text, status: "refused" } };
  if (tool === "read_file" && !NO_LINES.test(text)) return { call, result: { size, ...unwrapRead(call, text) } };

  const output = markCuts(text, OMISSION);
  const limited = /^Found .*\(results limited to \d+ matches/.test(text);
  return {
    call: tool === "read_file" ? withoutLines(call) : call,
    result: { size, output: limited ? cutShort(output) : output, status: "ok" },
  };
}

function unwrapRead(call: ToolCall, text: string): Omit<RecordedResult, "size"> {
  const [header = "", first = 1, total] = READ_HEADER.exec(text) ?? [];
  const [start = "", ...rest] = text.slice(header.length).split(OMISSION);
  const page = { from: Number(first), lines: start.split("\n"), ellipsis: /^\.\.\. \[truncated\]$/ };
  // What follows an omission has no known numbers.
  if (rest.length > 0) return { output: cutShort(numberPage(call, page).output), status: "ok" };
  return { ...numberPage(call, { ...page, pieces: Number(total ?? page.lines.length) }), status: "ok" };
}

function unwrapShell(text: string, error: boolean): Pick<RecordedResult, "output" | "status"> {
  const header = SHELL_HEADER.exec(text)?.[0];
  if (header === undefined) {
    if (text.startsWith("Command was automatically cancelled")) {
      return { output: cutShort(text.replace(/^.*\n?/, "")), status: "failed" };
    }
    if (error || text.startsWith("Command was cancelled")) return { output: text, status: "refused" };
    return { output: CUT, status: "unknown" };
  }

  const [footer = "", code = "0", signal = "(none)"] = SHELL_FOOTER.exec(text.slice(-1000)) ?? [];
  const printed = text.slice(header.length, text.length - footer.length).replace(/^\(empty\)$/, "");
  return { output: markCuts(printed, OMISSION), status: code === "0" && signal === "(none)" ? "ok" : "failed" };
}
