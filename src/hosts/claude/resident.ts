/** What is particular to Claude Code's hooks when they go through the MCP server. */
import { dirname, join } from "node:path";
import type { OutageSigns } from "../../session/outage.ts";
import { readText } from "../../workspace/files.ts";
import { findWorktree, mainCheckout } from "../../workspace/repository.ts";
import { rowsAfter } from "../hooks/transcript.ts";
import { type Fields, fieldsAt, listAt, parseJson, textAt, textsIn } from "../payload.ts";
import { standsAside } from "../settings/hook-command.ts";
import { SERVER_NAME } from "../settings/server-command.ts";
import type { Resident } from "../settings/setup.ts";
import { splitExitCode } from "./result-text.ts";

const COMMON = ["session_id", "agent_id", "cwd", "transcript_path"];
const CALL = [...COMMON, "tool_name", "tool_input", "tool_use_id"];

export const claudeResident: Resident = {
  fields: {
    PreToolUse: [...CALL, "prompt_id"],
    PostToolUse: [...CALL, "tool_response", "duration_ms"],
    PostToolUseFailure: [...CALL, "error", "is_interrupt", "duration_ms"],
    PostToolBatch: [...COMMON, "tool_calls"],
  },
  refusal: { of: "server", list: ["disabledMcpjsonServers"], item: SERVER_NAME },
};

/** A linked worktree loads the first checkout's own hooks, but not its server. Gives the warning for the user. */
export function missingServer(project: string): string | undefined {
  const worktree = findWorktree(project);
  if (!worktree || standsAside(process.env) || hasServer(project)) return undefined;

  const settings = readText(join(mainCheckout(worktree), ".claude/settings.local.json")) ?? "";
  if (!/"server":\s*"holdstrue"/.test(settings)) return undefined;
  return "[holdstrue] The ledger is off, since this worktree lacks holdstrue's MCP server. Run `holdstrue init` here, and restart the agent.";
}

function hasServer(folder: string): boolean {
  if (readText(join(folder, ".mcp.json"))?.includes(`"${SERVER_NAME}"`)) return true;
  return dirname(folder) !== folder && hasServer(dirname(folder));
}

const NOT_TEXT = ["tool_input", "tool_response", "tool_calls", "duration_ms", "is_interrupt"];

/** Every value comes as text: an absent one as "", and any other that is not text as JSON. */
export function unpack(input: Fields): Fields {
  const present = Object.entries(input).filter(([, value]) => value !== "");
  return Object.fromEntries(
    present.map(([key, value]) => [key, NOT_TEXT.includes(key) ? parseJson(String(value)) : value]),
  );
}

export function audit(payload: Fields, isResident: boolean): OutageSigns["callsSince"] {
  if (!isResident && String(payload.hook_event_name) in claudeResident.fields) return undefined;

  const path = textAt(payload, "agent_transcript_path") ?? textAt(payload, "transcript_path");
  return (time) =>
    rowsAfter(path, time, '"tool_result"')
      ?.flatMap((row) => listAt(fieldsAt(row, "message"), "content"))
      .filter(hasRun)
      .flatMap((block) => textAt(block, "tool_use_id") ?? []);
}

/** A call that was interrupted or refused has a result too, and may have had no hook. */
function hasRun({ type, is_error, content }: Fields): boolean {
  return type === "tool_result" && (!is_error || textsIn(content).some((text) => splitExitCode(text)));
}
