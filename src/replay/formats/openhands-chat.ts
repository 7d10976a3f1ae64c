import { type Fields, textAt } from "../../hosts/payload.ts";
import { type ChatToolCall, replySize, requestsIn, textOf } from "./chat.ts";
import { createEditor } from "./editor.ts";
import { readOpenHandsTool } from "./openhands-tools.ts";
import type { RawEntry } from "./run.ts";

const TOOLS = /^(execute_bash|execute_ipython_cell|str_replace_editor|file_editor)$/;

export function isOpenHandsChat(messages: readonly Fields[]): boolean {
  return messages.some((message) =>
    message.role === "system"
      ? textOf(message).startsWith("You are OpenHands")
      : message.role === "assistant" && callsIn(message).some(({ tool }) => TOOLS.test(tool)),
  );
}

export function readChat(messages: readonly Fields[], skip: () => void): RawEntry[] {
  const editor = createEditor();
  let waiting: ChatToolCall[] = [];

  return messages.flatMap((message): RawEntry[] => {
    const text = textOf(message);
    if (message.role === "system") return [{ kind: "system", size: text.length }];
    if (message.role === "assistant") {
      waiting = callsIn(message);
      return [{ kind: "step", size: replySize(message) }];
    }

    const isResult = message.role === "tool" || /^(EXECUTION RESULT of \[|OBSERVATION:\n)/.test(text);
    if (message.role === "user" && !isResult) return [{ kind: "prompt", text }];

    const id = textAt(message, "tool_call_id");
    const index = isResult ? waiting.findIndex((request) => id === undefined || request.id === id) : -1;
    const [request] = index < 0 ? [] : waiting.splice(index, 1);
    if (request) return [readOpenHandsTool(request.tool, request.input, text, editor)];

    skip();
    return [{ kind: "note", size: text.length }];
  });
}

/** A model without tool calls of its own writes one in tags. */
function callsIn(message: Fields): ChatToolCall[] {
  const requests = requestsIn(message);
  if (requests.length > 0) return requests;

  const [, tool, body = ""] = /<function=(\w+)>(.*)/s.exec(textOf(message)) ?? [];
  const parameters = [...body.matchAll(/<parameter=(\w+)>(.*?)<\/parameter>/gs)];
  const input = Object.fromEntries(parameters.map(([, name = "", value]) => [name, value]));
  return tool === undefined ? [] : [{ id: undefined, tool, input, size: 0 }];
}
