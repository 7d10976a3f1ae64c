import type { ToolCall } from "../../session/event.ts";
import { type ModelCall, positive } from "../native-call.ts";
import { CUT, type RecordedResult } from "../recordings/recording.ts";
import { cutShort, markCuts, numberPage, withoutLines } from "../recordings/shown-lines.ts";
import type { RecordedCall } from "../recordings/steps.ts";

export interface PiAnswer {
  readonly size: number;
  readonly texts: readonly string[];
  readonly error: boolean;
}

const READ_FOOTER =
  /\n\n\[(?:Showing lines \d+-\d+ of (\d+).*|(\d+) more lines in file)\. Use offset=\d+ to continue\.?\]$/;
const SHELL_ENDING = /(?:^|\n\n)Command (exited with code -?\d+|timed out after .*|terminated .*|aborted)$/;
const SHELL_FOOTER = /\n\n\[Showing (?:lines \d+-\d+ of|last \S+ of line) \d+.*\]$/;
const LIMITS = /\n\n\[(?:.* limit reached|Some lines truncated).*\]$|\.\.\. \[truncated\](?:\n|$)/;

export function unwrap({ tool, input }: ModelCall, call: ToolCall, { size, texts, error }: PiAnswer): RecordedCall {
  // A built-in tool answers with one text. Any further one is an extension's.
  const [text = ""] = texts;
  if ("command" in call) return { call, result: { size, ...unwrapShell(text, error) } };
  if (error) return { call, result: { size, output: text, status: "refused" } };
  if (tool !== "read") return { call, result: { size, output: markCuts(texts.join("\n"), LIMITS), status: "ok" } };

  if (text.startsWith("Read image file [")) {
    return { call: withoutLines(call), result: { size, output: text, status: "ok" } };
  }
  if (/^\[Line \d+ is \S+, exceeds .*\]$/.test(text)) return { call, result: { size, output: CUT, status: "ok" } };
  return { call, result: { size, status: "ok", ...unwrapRead(call, positive(input.offset) ?? 1, text) } };
}

function unwrapRead(call: ToolCall, from: number, text: string): Pick<RecordedResult, "output" | "fileLines"> {
  const footer = READ_FOOTER.exec(text);
  const lines = text.slice(0, footer?.index).split("\n");
  const pieces = positive(footer?.[1]) ?? from + lines.length - 1 + Number(footer?.[2] ?? 0);
  return numberPage(call, { from, lines, pieces });
}

function unwrapShell(text: string, error: boolean): Pick<RecordedResult, "output" | "status"> {
  const ending = error ? SHELL_ENDING.exec(text) : undefined;
  if (error && (!ending || ending[1] === "aborted")) return { output: text.slice(0, ending?.index), status: "refused" };

  const printed = text.slice(0, ending?.index).replace(/^\(no output\)$/, "");
  const footer = SHELL_FOOTER.exec(printed);
  const output = footer ? `${CUT}\n${printed.slice(0, footer.index)}` : printed;
  if (!ending) return { output, status: "ok" };
  return { output: ending[1]?.startsWith("exited") ? output : cutShort(output), status: "failed" };
}
