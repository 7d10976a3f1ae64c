import type { ToolCall } from "../../session/event.ts";
import { absolute, type Effect, INSPECT, OPAQUE } from "../../shell/effects.ts";
import { editEffect, type ModelCall, nativeCall, positive, readEffect, searchEffect } from "../native-call.ts";
import { ownToolEffects } from "../own-tools.ts";
import { type Fields, textAt } from "../payload.ts";

const SEARCHING = /^(grep_search|search_file_content|glob|list_directory|read_many_files)$/;
const DELEGATING = /^(invoke_agent|delegate_to_agent|codebase_investigator|generalist|cli_help)$/;
const WAITING = /^(read_background_output|list_background_processes)$/;
/** Tools that change no file in the project. */
const HARMLESS =
  /^(google_web_search|web_fetch|write_todos|save_memory|get_internal_docs|activate_skill|enter_plan_mode|update_topic|complete_task|(read|list)_mcp_resources?|tracker_\w+)$/;

export function readCall(invocation: ModelCall): ToolCall {
  const { name, cwd, tool, input } = invocation;
  const command = tool === "run_shell_command" ? textAt(input, "command") : undefined;
  const own = ownToolEffects(tool.replace(/^mcp_holdstrue_/, "mcp__holdstrue__"), input);
  if (command === undefined) return nativeCall(invocation, own ?? [effectOf(invocation)]);

  const folder = pathIn(input);
  return { name, cwd: folder ? absolute(cwd, folder) : cwd, command, background: input.is_background === true };
}

export function isDelegating(tool: string): boolean {
  return DELEGATING.test(tool);
}

/** The file or folder that a call names. The keys have changed between versions. */
export function pathIn(input: Fields): string | undefined {
  return ["file_path", "absolute_path", "dir_path", "directory", "path"].map((key) => textAt(input, key)).find(Boolean);
}

function effectOf({ cwd, tool, input }: ModelCall): Effect {
  const named = pathIn(input);
  if (SEARCHING.test(tool)) return searchEffect(cwd, named);
  if (isDelegating(tool)) return { kind: "delegate" };
  if (WAITING.test(tool)) return { kind: "wait" };
  if (tool === "ask_user" || tool === "exit_plan_mode") return { kind: "ask" };
  if (HARMLESS.test(tool)) return INSPECT;
  if (named === undefined) return OPAQUE;

  const path = absolute(cwd, named);
  switch (tool) {
    case "read_file": {
      const from = positive(input.start_line) ?? (positive(input.offset) ?? 0) + 1;
      const to = positive(input.end_line);
      return readEffect(path, from, to === undefined ? input.limit : to - from + 1);
    }
    case "write_file":
      return { kind: "write", path, content: textAt(input, "content") };
    case "replace": {
      const all = input.allow_multiple === true || (positive(input.expected_replacements) ?? 1) > 1;
      return editEffect(path, input.old_string, input.new_string, all);
    }
    default:
      return OPAQUE;
  }
}
