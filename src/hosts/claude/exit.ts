import type { Exit } from "../../evidence/agent-runs/own-runs.ts";
import { readText, statOf } from "../../workspace/files.ts";
import { type Fields, fieldsAt, numberAt, textAt } from "../payload.ts";
import { isTruncated, splitExitCode } from "./result-text.ts";

const MAX_SAVED_BYTES = 8 * 1024 * 1024;

/** How a Bash call ended, from PostToolUse or PostToolUseFailure. Only a failure states its code. */
export function readExit(payload: Fields): Exit {
  const duration = numberAt(payload, "duration_ms");
  const command = textAt(fieldsAt(payload, "tool_input"), "command");
  const error = textAt(payload, "error");
  if (error !== undefined) {
    const failure = splitExitCode(error);
    const code = payload.is_interrupt ? undefined : failure?.code;
    return { code, duration, command, output: () => ({ text: failure?.printed ?? error, whole: !isTruncated(error) }) };
  }

  const response = fieldsAt(payload, "tool_response");
  // The host also calls it a success when `grep` or `diff` exits with 1, and then says what that means.
  const doubts = ["backgroundTaskId", "timedOutAfterMs", "interrupted", "exitMeaning", "returnCodeInterpretation"];
  const ended = textAt(response, "stdout") !== undefined && !doubts.some((key) => response[key]);
  return { code: ended ? 0 : undefined, duration, command, output: () => outputOf(response) };
}

function outputOf(response: Fields): ReturnType<Exit["output"]> {
  const path = textAt(response, "persistedOutputPath");
  const saved = path !== undefined && (statOf(path)?.size ?? 0) <= MAX_SAVED_BYTES ? readText(path) : undefined;
  const shown = [textAt(response, "stdout"), textAt(response, "stderr")].filter(Boolean).join("\n");
  return { text: saved ?? shown, whole: path === undefined || saved !== undefined };
}
