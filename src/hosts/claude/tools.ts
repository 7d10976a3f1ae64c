import { relative } from "node:path";
import type { Result, ToolCall } from "../../session/event.ts";
import { span } from "../../shell/cuts.ts";
import { absolute, type Effect, INSPECT, OPAQUE } from "../../shell/effects.ts";
import { ownToolEffects } from "../own-tools.ts";
import { type Fields, fieldsAt, listAt, requiredText, textAt, textsIn } from "../payload.ts";
import { readExit } from "./exit.ts";

/** Tools that change no file. While one of them runs, any change is someone else's. */
const HARMLESS =
  /^(EnterPlanMode|Todo(Read|Write)|Task(Create|Update|Get|List|Stop)|Web(Fetch|Search)|ToolSearch|ListAgents|SendMessage|StructuredOutput|ReportFindings|KillShell|LSP|LS|(List|Read)McpResources?Tool)$/;
const WAITING = /^(TaskOutput|BashOutput|ScheduleWakeup|Sleep)$/;
const DELEGATING = /^(Agent|Task|Workflow|Skill)$/;

export function readCall(fields: Fields, cwd: string): ToolCall {
  const name = requiredText(fields, "tool_use_id");
  const tool = requiredText(fields, "tool_name");
  const input = fieldsAt(fields, "tool_input");
  const command = tool === "Bash" ? textAt(input, "command") : undefined;
  if (command !== undefined) return { name, cwd, command, background: input.run_in_background === true };

  const named = textAt(input, "file_path") ?? textAt(input, "notebook_path");
  const path = named === undefined ? undefined : absolute(cwd, named);
  const subject = path === undefined ? (textAt(input, "pattern") ?? "") : relative(cwd, path);
  const effects = (path === undefined ? undefined : fileEffects(tool, input, path)) ??
    ownToolEffects(tool, input) ?? [otherEffect(tool, input, cwd)];
  const ordered = Object.entries({ replace_all: false, ...input, file_path: path }).sort(([a], [b]) =>
    a < b ? -1 : 1,
  );
  return { name, cwd, effects, label: `${tool} ${subject}`, identity: JSON.stringify([tool, cwd, ordered]) };
}

function fileEffects(tool: string, input: Fields, path: string): Effect[] | undefined {
  switch (tool) {
    case "Read": {
      const [from, limit] = [Math.max(1, Number(input.offset) || 1), Number(input.limit)];
      return [{ kind: "read", path, cuts: [span(from, limit > 0 ? from + limit - 1 : undefined)], separator: "\t" }];
    }
    case "Write":
      return [{ kind: "write", path, content: textAt(input, "content") }];
    case "Edit":
      return [edit(input, path)];
    case "MultiEdit":
      return listAt(input, "edits").map((each) => edit(each, path));
    case "NotebookEdit":
      return [{ kind: "touch", path }];
    default:
      return undefined;
  }
}

function edit(input: Fields, path: string): Effect {
  const [old, fresh] = [textAt(input, "old_string"), textAt(input, "new_string")];
  if (old === undefined || fresh === undefined) return { kind: "touch", path };
  return { kind: "edit", path, old, new: fresh, all: input.replace_all === true };
}

function otherEffect(tool: string, input: Fields, cwd: string): Effect {
  if (tool === "Grep" || tool === "Glob") {
    return { kind: "search", cwd, paths: [absolute(cwd, textAt(input, "path") ?? ".")], closed: false };
  }
  if (DELEGATING.test(tool)) return { kind: "delegate" };
  if (tool === "AskUserQuestion" || tool === "ExitPlanMode") return { kind: "ask" };
  if (WAITING.test(tool)) return { kind: "wait" };
  return HARMLESS.test(tool) ? INSPECT : OPAQUE;
}

/** A result from PostToolBatch, which has the very text that the model gets. */
export function readShownResult(fields: Fields, cwd: string): Result {
  const output = textsIn(fields.tool_response).join("\n");
  const refused = /^(<tool_use_error>|The user doesn't want|Permission (to|for) |PreToolUse:)/.test(output);
  const path = textAt(fieldsAt(fields, "tool_input"), "file_path");
  return {
    call: readCall(fields, cwd),
    output: withoutNotes(output),
    shown: true,
    refused,
    cut: /^<persisted-output>|\n\.\.\. \[\d+ \w+ truncated\]/.test(output),
    running: fields.tool_name === "Bash" && /^Command (running in|.*moved to the) background/.test(output),
    demands:
      refused && path !== undefined && /\bread\b/i.test(output.slice(0, 300))
        ? [absolute(cwd, path)]
        : staleFiles(output, cwd),
  };
}

function withoutNotes(output: string): string {
  return output.replace(/\s*<system-reminder>(?:(?!<system-reminder>)[\s\S])*<\/system-reminder>\s*$/, "");
}

/** After a command changes files that were read, the host tells the model to read them again. */
function staleFiles(output: string, cwd: string): Result["demands"] {
  const [, count, list = ""] =
    /\[This command modified (\d+) files? you've previously read: (.*)\. Call Read/.exec(output) ?? [];
  if (count === undefined) return undefined;

  const names = list.split(", ");
  return names.length === Number(count) && !/ more$/.test(list) ? names.map((name) => absolute(cwd, name)) : "all";
}

/** A result from PostToolUse or PostToolUseFailure, which has the tool's own data. */
export function readToolResult(payload: Fields, cwd: string): Result {
  const call = readCall(payload, cwd);
  const response = fieldsAt(payload, "tool_response");
  const error = textAt(payload, "error");
  const exit = payload.tool_name === "Bash" ? readExit(payload) : undefined;
  if (error !== undefined) return { call, exit, output: error, shown: true, cut: true, refused: !exit };

  if (payload.tool_name === "Read") {
    const file = fieldsAt(response, "file");
    const lines = textAt(file, "content")?.split("\n") ?? [];
    return {
      call,
      output: lines.map((line, index) => `${Number(file.startLine) + index}\t${line}`).join("\n"),
      shown: true,
    };
  }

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
    replaceable:
      output !== undefined && !response.stderr && (payload.tool_name === "Bash" || response.mode === "content"),
    demands: staleFiles(textAt(response, "staleReadFileStateHint") ?? "", cwd),
  };
}

export function outputKey(payload: Fields): string {
  return payload.tool_name === "Bash" ? "stdout" : "content";
}
