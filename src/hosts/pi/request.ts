import { type Fields, isFields, listAt, textAt } from "../payload.ts";
import type { Overlay } from "../plugin/overlay.ts";
import { isClaudes } from "../thinking.ts";
import { textBlocks } from "./api.ts";

/** The history as the server wants it: each result with its call, and of the rest only sizes. */
export function describeHistory(messages: readonly Fields[]): Fields[] {
  const inputs = new Map<unknown, unknown>();
  let step = 0;
  return messages.map((message) => {
    const { role, content, isError, toolName: tool, toolCallId: call } = message;
    if (role === "toolResult") {
      const result = { content: listAt(message, "content").filter(({ type }) => type === "text"), isError };
      return { step, call, tool, input: tool === "read" || tool === "bash" ? inputs.get(call) : {}, result };
    }

    if (role === "assistant") step++;
    for (const block of listAt(message, "content")) inputs.set(block.id, block.arguments);
    const thinks = listAt(message, "content").some(({ type }) => type === "thinking");
    const signed = thinks && isClaudes(message.api, message.provider, message.model);
    return { step, signed, size: JSON.stringify(content ?? message.summary ?? message.output ?? "").length };
  });
}

export function anchorOf(message: Fields): string {
  return [message.role, message.timestamp, message.toolCallId].join(" ");
}

export function overlaid(messages: readonly Fields[], { stubs, notes }: Overlay): Fields[] {
  return messages.flatMap((message) => {
    const call = textAt(message, "toolCallId") ?? "";
    const shown = Object.hasOwn(stubs, call) ? { ...message, content: textBlocks(stubs[call]) } : message;
    const note = notes.get(anchorOf(message));
    return note ? [shown, { role: "user", content: textBlocks(note), timestamp: message.timestamp }] : [shown];
  });
}

/**
 * A request's body with the view at its very end, behind the breakpoint that pi has placed by now. Undefined for a
 * format in which we know no safe place. The body is not changed, as pi may send it again.
 */
export function withView(api: string | undefined, body: unknown, view: string): Fields | undefined {
  if (!isFields(body)) return undefined;

  if (api === "openai-completions" && Array.isArray(body.messages))
    return { ...body, messages: [...body.messages, { role: "user", content: view }] };
  if ((api === "openai-responses" || api === "azure-openai-responses") && Array.isArray(body.input))
    return { ...body, input: [...body.input, { role: "user", content: [{ type: "input_text", text: view }] }] };

  const messages = listAt(body, "messages");
  const last = messages.at(-1);
  if (api !== "anthropic-messages" || last?.role !== "user") return undefined;

  const blocks = Array.isArray(last.content) ? last.content : textBlocks(textAt(last, "content"));
  return { ...body, messages: messages.with(-1, { ...last, content: [...blocks, ...textBlocks(view)] }) };
}
