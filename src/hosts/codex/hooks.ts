/** Codex's hooks: `read` makes an event of a payload, and `reply` puts our answer in the host's words. */
import type { Answer, Event, Happening, Result, ToolCall } from "../../session/event.ts";
import type { HostHooks } from "../hooks/host-hooks.ts";
import { echoCommand, hookOutput, withoutRepeats } from "../hooks/shared-format.ts";
import { findHostProcess } from "../host-process.ts";
import { type Fields, requiredText, ShapeError, textAt, textsIn } from "../payload.ts";
import { WAKE_PROMPT } from "../words.ts";
import { findCodex, isHeadless, wakeCommand } from "./process.ts";
import { agentOf, audit, unpack } from "./resident.ts";
import { isTruncated } from "./result-text.ts";
import { followRollout, isSandboxed, timeSinceStart } from "./rollout.ts";
import { lentSandbox } from "./sandbox.ts";
import { readStart } from "./start.ts";
import { readCall } from "./tools.ts";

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
      return readStart(payload);
    case "UserPromptSubmit": {
      const prompt = requiredText(payload, "prompt");
      return { kind: "prompt", text: prompt === WAKE_PROMPT ? undefined : prompt, interrupts: false };
    }
    case "PreToolUse":
      // A patch that is run through the shell has had its verdict as a shell call.
      if (payload.parent_tool_use_id) return undefined;
      return { kind: "before", call: readCall(payload, cwd), replaceable: payload.tool_name === "Bash" };
    case "PermissionRequest":
      return { kind: "permission" };
    case "PostToolUse":
      return { kind: "after", results: [readResult(payload, cwd)] };
    case "PreCompact":
      return { kind: "compacting" };
    case "Stop":
      return {
        kind: "stop",
        message: textAt(payload, "last_assistant_message") ?? "",
        waiting: false,
        sandboxed: () => isSandboxed(textAt(payload, "transcript_path")),
        lentSandbox: () => lentSandbox(textAt(payload, "transcript_path")),
        isLast: () => isHeadless(findCodex()?.words ?? []),
        hostProcess: () => findHostProcess("codex")?.pid,
        wakeCommand: () => wakeCommand(requiredText(payload, "session_id")),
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

/** A hook gets a command's output with no header, so `unwrap` could take what the command printed for a refusal. */
function readResult(payload: Fields, cwd: string): Result {
  const call = readCall(payload, cwd);
  if (payload.tool_response === undefined) throw new ShapeError("tool_response", "result");

  const output = textsIn(payload.tool_response).join("\n");
  const duration = () => timeSinceStart(textAt(payload, "transcript_path"), call.name);
  return { call, output, shown: !inScript(call), cut: isTruncated(output), duration };
}

/** Codex takes a rewritten command only with "allow". Its sandbox and approvals still apply. */
function reply(payload: Fields, answer: Answer): object | undefined {
  const { verdict } = answer;
  const pointer =
    verdict.kind === "reuse"
      ? { permissionDecision: "allow", updatedInput: { command: echoCommand(verdict.text) } }
      : {};
  return hookOutput(payload, withoutRepeats(answer), pointer);
}
