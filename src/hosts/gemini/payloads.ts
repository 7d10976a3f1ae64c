import { digest } from "../../basis/digest.ts";
import type { Answer, Event, Happening, Result, ToolCall } from "../../session/event.ts";
import { TAG } from "../../text/plain.ts";
import { echoCommand, startReason } from "../hooks/shared-format.ts";
import { findHostProcess } from "../host-process.ts";
import { positive } from "../native-call.ts";
import { type Fields, fieldsAt, requiredFields, requiredText, textAt, textsIn } from "../payload.ts";
import { CUT } from "../recordings/recording.ts";
import { type Chat, findCall, followChat } from "./chat.ts";
import { dropAllPending, dropPending, leavePending, pendingFor } from "./pending.ts";
import { isHeadless } from "./process.ts";
import { exitCodeIn, unwrap } from "./results.ts";
import { isSandboxed } from "./sandbox.ts";
import { readCall } from "./tools.ts";

export function readGemini(payload: Fields): Event | undefined {
  const cwd = requiredText(payload, "cwd");
  const session = requiredText(payload, "session_id");
  const main = { agent: "", path: textAt(payload, "transcript_path") || undefined };
  const isOfTool = /^(Before|After)Tool$/.test(requiredText(payload, "hook_event_name"));
  const { chat, happening } = isOfTool ? readTool(payload, cwd) : { chat: main, happening: readTurn(payload) };
  if (!happening) return undefined;

  const catchUp =
    chat.path === undefined && chat.agent !== ""
      ? undefined
      : (bookmark: string | undefined) => followChat(chat.path, bookmark);
  return { ...happening, host: "gemini", session, agent: chat.agent, cwd, catchUp };
}

function readTurn(payload: Fields): Happening | undefined {
  switch (payload.hook_event_name) {
    case "SessionStart":
      return { kind: "start", reason: startReason(payload.source) };
    case "BeforeAgent": {
      // What the stop guard sends back comes as a prompt, and must not renew its own count of returns.
      const text = requiredText(payload, "prompt").replace(/^<hook_context>[^<]*<\/hook_context>\s*/, "");
      return text.startsWith(TAG) ? undefined : { kind: "prompt", text, interrupts: true };
    }
    case "AfterAgent":
      return {
        kind: "stop",
        message: textAt(payload, "prompt_response") ?? "",
        waiting: false,
        sandboxed: isSandboxed,
        isLast: () => isHeadless(findHostProcess("gemini")),
        hostProcess: () => findHostProcess("gemini")?.pid,
      };
    case "SessionEnd":
      return { kind: "end" };
    default:
      return undefined;
  }
}

/** The context of a call that no chat has. Nothing is reused in it, and nothing that it reads counts for another. */
const UNKNOWN: Chat = { agent: "unknown", path: undefined };

function ownerOf(payload: Fields): (Chat & { id: string }) | undefined {
  const session = requiredText(payload, "session_id");
  const tool = requiredText(payload, "tool_name");
  return findCall(
    textAt(payload, "transcript_path") || undefined,
    session,
    tool,
    requiredFields(payload, "tool_input"),
  );
}

function readTool(payload: Fields, cwd: string): { chat: Chat; happening: Happening } {
  const tool = requiredText(payload, "tool_name");
  const input = requiredFields(payload, "tool_input");
  const isAfter = payload.hook_event_name === "AfterTool";
  const reusedBy = isAfter ? pendingFor(payload)?.reusedBy : undefined;
  if (reusedBy !== undefined) {
    const path = reusedBy === "" ? textAt(payload, "transcript_path") : undefined;
    return { chat: { agent: reusedBy, path }, happening: { kind: "after", results: [] } };
  }

  const owner = ownerOf(payload);
  const call = readCall({ name: owner?.id ?? digest(JSON.stringify([tool, input])), cwd, tool, input });
  const replaceable = owner !== undefined && (tool === "run_shell_command" || tool === "read_file");
  return {
    chat: owner ?? UNKNOWN,
    happening: isAfter
      ? { kind: "after", results: [readResult(tool, call, requiredFields(payload, "tool_response"))] }
      : { kind: "before", call, replaceable },
  };
}

/** A hook sees a command's output before the host cuts it, at a length that the user can set, though never this low. */
const SURELY_WHOLE = 2000;

function readResult(tool: string, asked: ToolCall, response: Fields): Result {
  const error = textAt(fieldsAt(response, "error"), "message");
  const text = textsIn(response.llmContent).join("\n");
  const isShell = "command" in asked;
  const { call, result } = unwrap(tool, asked, {
    size: text.length,
    text: isShell ? text : (error ?? text),
    error: error !== undefined,
  });
  const output = result?.output ?? "";
  const cut = output.includes(CUT);
  const refused = result?.status === "refused";
  if (!isShell) return { call, output, shown: true, cut, refused };

  const running = asked.background === true || result?.status === "unknown";
  const exit = { code: running ? undefined : exitCodeIn(text), output: () => ({ text: output, whole: !cut }) };
  // Of a failed call the model gets the error's message instead.
  return { call, output, cut, refused, running, exit, shown: text.length <= SURELY_WHOLE && error === undefined };
}

export function replyToGemini(payload: Fields, answer: Answer): object | undefined {
  const { tell } = answer;
  const reply = replyForModel(payload, answer);
  return tell ? { ...reply, systemMessage: tell } : reply;
}

function replyForModel(payload: Fields, answer: Answer): object | undefined {
  const { note, sendBack } = answer;
  const adding = (fields: object) => ({ hookSpecificOutput: { hookEventName: payload.hook_event_name, ...fields } });
  switch (payload.hook_event_name) {
    case "BeforeTool":
      return beforeTool(payload, answer);
    case "AfterTool": {
      const text = [pendingFor(payload)?.note, note].filter(Boolean).join("\n");
      dropPending(payload);
      return text ? adding({ additionalContext: text }) : undefined;
    }
    case "AfterAgent":
      return sendBack ? { decision: "deny", reason: sendBack } : undefined;
    case "SessionEnd":
      dropAllPending(payload);
      return undefined;
    default:
      return note ? adding({ additionalContext: note }) : undefined;
  }
}

/** No answer says "allow", so the host's own permissions still decide. */
function beforeTool(payload: Fields, { verdict, note = "" }: Answer): object | undefined {
  const input = fieldsAt(payload, "tool_input");
  if (verdict.kind === "hold") return { decision: "deny", reason: [verdict.text, note].filter(Boolean).join("\n") };
  if (verdict.kind !== "reuse") {
    if (note) leavePending(payload, input, { note });
    else dropPending(payload);
    return undefined;
  }

  // A refusal would read as an error, so a read gets one real line and the pointer beside it.
  const line = positive(input.start_line) ?? 1;
  const isRead = payload.tool_name === "read_file";
  const rewritten = isRead
    ? { ...input, start_line: line, end_line: line }
    : { ...input, command: echoCommand(verdict.text) };
  const text = [isRead ? verdict.text : "", note].filter(Boolean).join("\n");
  leavePending(payload, rewritten, { note: text, reusedBy: ownerOf(payload)?.agent ?? UNKNOWN.agent });
  return { hookSpecificOutput: { hookEventName: "BeforeTool", tool_input: rewritten } };
}
