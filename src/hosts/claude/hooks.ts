/** Claude Code's hooks: `read` makes an event of a payload, and `reply` puts our answer in the host's words. */
import type { Alert, Answer, Event, Happening } from "../../session/event.ts";
import { shellQuote } from "../../shell/quote.ts";
import type { HostHooks } from "../hooks/host-hooks.ts";
import { echoCommand, hookOutput, type Starting, startReason, withoutRepeats } from "../hooks/shared-format.ts";
import { rowsAfter } from "../hooks/transcript.ts";
import { findHostProcess } from "../host-process.ts";
import { type Fields, fieldsAt, listAt, requiredFields, requiredList, requiredText, textAt } from "../payload.ts";
import { alertOutput, filesToWatch, isAttended, projectFolder, readAlert } from "./alerts.ts";
import { outputKey, readShownResult, readToolResult } from "./live-results.ts";
import { audit, missingServer, unpack } from "./resident.ts";
import { followPrompts, followStop, startAnew } from "./rewind.ts";
import { isSandboxed } from "./sandbox.ts";
import { readCall } from "./tools.ts";

export const claudeHooks: HostHooks = {
  read,
  reply,
  unpack,
  audit,
  project: projectFolder,
};

function read(payload: Fields): Event | Alert | undefined {
  if (payload.hook_event_name === "FileChanged") return readAlert(payload);
  if (payload.hook_event_name === "CwdChanged") return { ...readAlert(payload), canTell: false };

  const cwd = requiredText(payload, "cwd");
  const happening = readHappening(payload, cwd);
  if (!happening) return undefined;

  const agent = textAt(payload, "agent_id") ?? "";
  const event = { ...happening, host: "claude", session: requiredText(payload, "session_id"), agent, cwd };

  // Only the main agent's conversation can be rewound.
  if (happening.kind === "start") return { ...event, catchUp: () => startAnew(payload) };
  if (happening.kind === "before" && agent === "")
    return { ...event, catchUp: (bookmark) => followPrompts(payload, bookmark) };
  if (happening.kind === "stop") return { ...event, catchUp: (bookmark) => followStop(payload, bookmark) };
  return event;
}

function readHappening(payload: Fields, cwd: string): Happening | undefined {
  switch (requiredText(payload, "hook_event_name")) {
    case "SessionStart":
      return readStart(payload);
    case "UserPromptSubmit":
      return readPrompt(requiredText(payload, "prompt"), textAt(payload, "prompt_id"));
    case "PreToolUse":
      requireInput(payload);
      return {
        kind: "before",
        call: readCall(payload, cwd),
        replaceable: payload.tool_name === "Bash" || payload.tool_name === "Read",
      };
    case "PermissionRequest":
      return { kind: "permission" };
    case "PostToolUse":
    case "PostToolUseFailure":
      return { kind: "after", results: [readToolResult(payload, cwd)] };
    case "PostToolBatch":
      return { kind: "after", results: requiredList(payload, "tool_calls").map((call) => readShownResult(call, cwd)) };
    case "PreCompact":
      return { kind: "compacting" };
    case "Stop":
      return {
        kind: "stop",
        message: textAt(payload, "last_assistant_message") ?? "",
        waiting: listAt(payload, "background_tasks").some(
          ({ type, status }) => type === "subagent" && status === "running",
        ),
        sandboxed: (home) => isSandboxed(claudeHooks.project() ?? cwd, home),
        isLast: () => isAttended() === false,
        hostProcess: () => findHostProcess("claude")?.pid,
      };
    case "SubagentStop":
      // The summariser of a compaction stops too, and has no type.
      return payload.agent_type ? { kind: "end" } : undefined;
    case "SessionEnd":
      return { kind: "end" };
    default:
      return undefined;
  }
}

/** /branch copies the conversation under a new id, and each copied row names the session that it came from. */
function readStart(payload: Fields): Starting {
  if (payload.source !== "fork") return { kind: "start", reason: startReason(payload.source) };

  const copied = rowsAfter(textAt(payload, "transcript_path"), 0, '"forkedFrom"');
  const follows = textAt(fieldsAt(copied?.at(-1) ?? {}, "forkedFrom"), "sessionId");
  return { kind: "start", reason: follows === undefined ? "startup" : "clear", follows, fork: {} };
}

/** The host has validated a call that is about to run, so what it lacks is not the model's mistake. */
function requireInput(payload: Fields): void {
  const input = requiredFields(payload, "tool_input");
  if (payload.tool_name === "Bash") requiredText(input, "command");
  if (/^(Read|Write|Edit)$/.test(String(payload.tool_name))) requiredText(input, "file_path");
}

/** The end of a background task comes as a prompt, though the user did not write it. */
function readPrompt(prompt: string, name: string | undefined): Happening {
  if (!prompt.startsWith("<task-notification>")) return { kind: "prompt", text: prompt, name, interrupts: true };

  const ended = [...prompt.matchAll(/<tool-use-id>([^<]+)<\/tool-use-id>/g)].flatMap((match) => match[1] ?? []);
  return { kind: "prompt", interrupts: false, ended };
}

/** No answer carries `permissionDecision: "allow"`, which would skip the user's permission prompt. */
function reply(payload: Fields, answer: Answer): object | undefined {
  if (payload.hook_event_name === "SessionStart") {
    const warning = missingServer(claudeHooks.project() ?? requiredText(payload, "cwd"));
    const tell = [answer.tell, warning].filter(Boolean).join("\n");
    return hookOutput(payload, { ...answer, tell }, filesToWatch(payload));
  }
  if (payload.hook_event_name === "CwdChanged") return hookOutput(payload, answer, filesToWatch(payload));
  if (payload.hook_event_name === "FileChanged") return alertOutput(answer);

  const { verdict } = answer;
  if (verdict.kind === "reuse") return replyWithPointer(payload, answer, verdict.text);

  // Of a held command the person sees only the start of the reason, and of several in a row none.
  const showsHold = payload.tool_name === "Write" || payload.tool_name === "Edit";
  return hookOutput(payload, showsHold ? withoutRepeats(answer) : answer);
}

/** Gives the model a pointer to what it already has, in place of the call's output. */
function replyWithPointer(payload: Fields, answer: Answer, pointer: string): object | undefined {
  const { note, cwd } = answer;
  if (payload.hook_event_name === "PostToolUse") {
    const updatedToolOutput = { ...fieldsAt(payload, "tool_response"), [outputKey(payload)]: pointer };
    return hookOutput(payload, answer, { updatedToolOutput });
  }

  const input = fieldsAt(payload, "tool_input");
  if (payload.tool_name === "Read") {
    // One real line keeps the host's own record that the file was read, which a later Edit may need.
    const withPointer = { ...answer, note: [pointer, note].filter(Boolean).join("\n") };
    return hookOutput(payload, withPointer, { updatedInput: { ...input, limit: 1 } });
  }

  const command = (cwd === undefined ? "" : `cd ${shellQuote(cwd)} && `) + echoCommand(pointer);
  return hookOutput(payload, answer, { updatedInput: { ...input, command } });
}
