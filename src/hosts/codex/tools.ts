/** What a call of each of Codex's tools does. */
import type { ToolCall } from "../../session/event.ts";
import { type Effect, INSPECT, OPAQUE } from "../../shell/effects.ts";
import { parsePatch } from "../../shell/patch.ts";
import { ownToolEffects } from "../own-tools.ts";
import { type Fields, fieldsAt, requiredText, textAt } from "../payload.ts";

export function readCall(payload: Fields, cwd: string): ToolCall {
  const name = textAt(payload, "parent_tool_use_id") ?? requiredText(payload, "tool_use_id");
  const tool = requiredText(payload, "tool_name");
  const input = fieldsAt(payload, "tool_input");
  if (tool === "Bash") return { name, cwd, command: requiredText(input, "command") };

  const identity = JSON.stringify([tool, cwd, input]);
  if (tool !== "apply_patch")
    return { name, cwd, identity, label: tool, effects: ownToolEffects(tool, input) ?? [effectOf(tool)] };

  const patch = requiredText(input, "command");
  const files = [...patch.matchAll(/^\*\*\* \w+ File: (.+)/gm)].map((match) => match[1]);
  const effects = payload.tool_target_is_remote ? [INSPECT] : parsePatch(patch, cwd);
  return { name, cwd, identity, label: `apply_patch ${files.join(" ")}`, effects };
}

export function effectOf(tool: string): Effect {
  if (tool.startsWith("mcp__")) return OPAQUE;
  if (tool === "request_user_input") return { kind: "ask" };
  if (/spawn_agent$/.test(tool)) return { kind: "delegate" };
  if (/(wait|wait_agent|sleep)$/.test(tool)) return { kind: "wait" };
  return /^collaboration|_agent$|^(update_plan|view_image|send_input|web)/.test(tool) ? INSPECT : OPAQUE;
}
