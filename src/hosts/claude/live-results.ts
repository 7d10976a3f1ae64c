/** A call's result as hooks get it: first the tool's own data, and then the text that the model is shown. */
import type { Result } from "../../session/event.ts";
import { absolute } from "../../shell/effects.ts";
import { type Fields, fieldsAt, textAt, textsIn } from "../payload.ts";
import { readExit } from "./exit.ts";
import { isInBackground, isPreview, isRefusal, isTruncated, staleFilesIn, withoutReminders } from "./result-text.ts";
import { readCall } from "./tools.ts";

/** A result from PostToolUse or PostToolUseFailure, which has the tool's own data. */
export function readToolResult(payload: Fields, cwd: string): Result {
  const call = readCall(payload, cwd);
  const isShell = payload.tool_name === "Bash";
  const exit = isShell ? readExit(payload) : undefined;

  const error = textAt(payload, "error");
  if (error !== undefined) return { call, exit, output: error, shown: true, cut: true, refused: !exit };

  const response = fieldsAt(payload, "tool_response");
  if (payload.tool_name === "Read") return { call, output: numberedLines(fieldsAt(response, "file")), shown: true };

  // The model gets only a short preview of output that was saved to a file.
  const cut = response.persistedOutputPath !== undefined;
  const output = textAt(response, outputKey(payload));
  return {
    call,
    exit,
    output: cut ? "" : (output ?? ""),
    shown: true,
    cut,
    running: response.backgroundTaskId !== undefined,
    replaceable: output !== undefined && !response.stderr && (isShell || response.mode === "content"),
    demands: filesToReadAgain(textAt(response, "staleReadFileStateHint") ?? "", cwd),
  };
}

/** A result from PostToolBatch, which has the very text that the model gets. */
export function readShownResult(fields: Fields, cwd: string): Result {
  const text = textsIn(fields.tool_response).join("\n");
  const refused = isRefusal(text);

  // The host refuses to change a file that it wants read first.
  const path = textAt(fieldsAt(fields, "tool_input"), "file_path");
  const wantsRead = refused && path !== undefined && /\bread\b/i.test(text.slice(0, 300));

  return {
    call: readCall(fields, cwd),
    output: withoutReminders(text),
    shown: true,
    refused,
    cut: isPreview(text) || isTruncated(text),
    running: fields.tool_name === "Bash" && isInBackground(text),
    demands: wantsRead ? [absolute(cwd, path)] : filesToReadAgain(text, cwd),
  };
}

/** Where in a tool's own data its output is. */
export function outputKey(payload: Fields): string {
  return payload.tool_name === "Bash" ? "stdout" : "content";
}

function numberedLines(file: Fields): string {
  const lines = textAt(file, "content")?.split("\n") ?? [];
  return lines.map((line, index) => `${Number(file.startLine) + index}\t${line}`).join("\n");
}

function filesToReadAgain(text: string, cwd: string): Result["demands"] {
  const names = staleFilesIn(text);
  return Array.isArray(names) ? names.map((name) => absolute(cwd, name)) : names;
}
