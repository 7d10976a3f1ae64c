/** What is particular to Codex's hooks when they go through the MCP server. */
import type { OutageSigns } from "../../session/outage.ts";
import { rowsAfter } from "../hooks/transcript.ts";
import { type Fields, fieldsAt, requiredText, textAt } from "../payload.ts";
import type { Resident } from "../settings/setup.ts";

/** Codex skips a hook that names an absent field, so these are the ones that every call has. */
const CALL = ["session_id", "cwd", "transcript_path", "tool_name", "tool_input", "tool_use_id"];

export const codexResident: Resident = {
  fields: { PreToolUse: CALL, PostToolUse: [...CALL, "tool_response"] },
  // Only a command is told whether a patch is to files on this machine, and whether it came through the shell.
  except: "apply_patch",
};

/** A subagent's id is that of its thread. */
export function unpack(input: Fields, meta: Fields): Fields | undefined {
  if (input.tool_name === codexResident.except) return undefined;

  const thread = textAt(meta, "threadId");
  return { ...input, agent_id: thread === input.session_id ? "" : thread, is_resident: true };
}

export function audit(payload: Fields, isResident: boolean): OutageSigns["callsSince"] {
  if (!isResident && "tool_name" in payload && payload.tool_name !== codexResident.except) return undefined;

  const path = textAt(payload, "agent_transcript_path") ?? textAt(payload, "transcript_path");
  return (time) =>
    rowsAfter(path, time, '"item_completed"')
      ?.map((row) => fieldsAt(fieldsAt(row, "payload"), "item"))
      .filter(({ type, source }) => type === "McpToolCall" || (type === "CommandExecution" && source !== "user_shell"))
      .flatMap((item) => textAt(item, "id") ?? []);
}

/** Without its thread, a subagent's call would pass for the main agent's. */
export function agentOf(payload: Fields): string {
  return payload.is_resident ? requiredText(payload, "agent_id") : (textAt(payload, "agent_id") ?? "");
}
