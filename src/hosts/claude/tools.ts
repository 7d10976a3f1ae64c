/** What a call of each of Claude Code's tools does. */
import { relative } from "node:path";
import type { ToolCall } from "../../session/event.ts";
import { absolute, type Effect, INSPECT, OPAQUE } from "../../shell/effects.ts";
import { identityOf, readEffect, searchEffect } from "../native-call.ts";
import { ownToolEffects } from "../own-tools.ts";
import { type Fields, fieldsAt, listAt, requiredText, textAt } from "../payload.ts";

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
  const onFile = path === undefined ? undefined : fileEffects(tool, input, path);
  const effects = onFile ?? ownToolEffects(tool, input) ?? [otherEffect(tool, input, cwd)];

  // Two spellings of one call must have one identity, so the default and the full path are filled in.
  const identity = identityOf(tool, cwd, { replace_all: false, ...input, file_path: path });
  return { name, cwd, effects, label: `${tool} ${subject}`, identity };
}

function fileEffects(tool: string, input: Fields, path: string): Effect[] | undefined {
  switch (tool) {
    case "Read":
      return [readEffect(path, input.offset, input.limit)];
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
  const old = textAt(input, "old_string");
  const fresh = textAt(input, "new_string");
  if (old === undefined || fresh === undefined) return { kind: "touch", path };
  return { kind: "edit", path, old, new: fresh, all: input.replace_all === true };
}

function otherEffect(tool: string, input: Fields, cwd: string): Effect {
  if (tool === "Grep" || tool === "Glob") return searchEffect(cwd, textAt(input, "path"));
  if (DELEGATING.test(tool)) return { kind: "delegate" };
  if (tool === "AskUserQuestion" || tool === "ExitPlanMode") return { kind: "ask" };
  if (WAITING.test(tool)) return { kind: "wait" };
  return HARMLESS.test(tool) ? INSPECT : OPAQUE;
}
