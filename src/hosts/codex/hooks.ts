import type { Answer, Event, Happening, ToolCall } from "../../session/event.ts";
import { type Effect, INSPECT, OPAQUE } from "../../shell/effects.ts";
import { parsePatch } from "../../shell/patch.ts";
import { echoCommand, type HostHooks, hookOutput, startReason } from "../hooks/host-hooks.ts";
import { ownToolEffects } from "../own-tools.ts";
import { type Fields, fieldsAt, requiredText, ShapeError, textAt, textsIn } from "../payload.ts";
import { agentOf, audit, unpack } from "./resident.ts";
import { followRollout, isSandboxed } from "./rollout.ts";

/** Codex starts a hook in the session's folder, while the payload's `cwd` is that of the call. */
export const codexHooks: HostHooks = { read, reply, unpack, audit, project: () => process.cwd() };

function read(payload: Fields): Event | undefined {
  const cwd = requiredText(payload, "cwd");
  const happening = readHappening(payload, cwd);
  if (!happening) return undefined;

  const rollout = textAt(payload, "agent_transcript_path") ?? textAt(payload, "transcript_path");
  const call = happening.kind === "before" ? happening.call : undefined;
  const nested = call && "command" in call && inScript(call) ? call.command : undefined;
  return {
    ...happening,
    host: "codex",
    session: requiredText(payload, "session_id"),
    agent: agentOf(payload),
    cwd,
    catchUp: (bookmark) => followRollout(rollout, bookmark, nested),
  };
}

function readHappening(payload: Fields, cwd: string): Happening | undefined {
  switch (requiredText(payload, "hook_event_name")) {
    case "SessionStart":
      return { kind: "start", reason: startReason(payload.source) };
    case "UserPromptSubmit":
      return { kind: "prompt", text: requiredText(payload, "prompt"), interrupts: false };
    case "PreToolUse":
      // A patch that is run through the shell has had its verdict as a shell call.
      if (payload.parent_tool_use_id) return undefined;
      return { kind: "before", call: readCall(payload, cwd), replaceable: payload.tool_name === "Bash" };
    case "PostToolUse": {
      const call = readCall(payload, cwd);
      if (payload.tool_response === undefined) throw new ShapeError("tool_response", "result");
      const output = textsIn(payload.tool_response).join("\n");
      return {
        kind: "after",
        results: [{ call, output, shown: !inScript(call), cut: output.startsWith("Warning: truncated output") }],
      };
    }
    case "PreCompact":
      return { kind: "compacting" };
    case "Stop":
      return {
        kind: "stop",
        message: textAt(payload, "last_assistant_message") ?? "",
        waiting: false,
        sandboxed: () => isSandboxed(textAt(payload, "transcript_path")),
      };
    case "SubagentStop":
    case "SessionEnd":
      return { kind: "end" };
    default:
      return undefined;
  }
}

/** In code mode the model's script makes the calls, and decides what the model is shown. */
function inScript({ name }: ToolCall): boolean {
  return name.startsWith("exec-");
}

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

/** Codex takes a rewritten command only with "allow". Its sandbox and approvals still apply. */
function reply(payload: Fields, answer: Answer): object | undefined {
  const { verdict } = answer;
  const pointer =
    verdict.kind === "reuse"
      ? { permissionDecision: "allow", updatedInput: { command: echoCommand(verdict.text) } }
      : {};
  return hookOutput(payload, answer, pointer);
}
