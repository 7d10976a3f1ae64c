import { type Fields, fieldsAt, isFields, listAt, parseJson, textAt, textsIn } from "../../hosts/payload.ts";

/** A tool call in a message of the Chat Completions or the Responses API. */
export interface ChatToolCall {
  readonly id: string | undefined;
  readonly tool: string;
  readonly input: Fields;
  readonly size: number;
}

export function textOf(message: Fields): string {
  return textsIn(message.content).join("");
}

export function requestsIn(message: Fields): ChatToolCall[] {
  const items = listAt(message, "output").filter((item) => item.type === "function_call");
  return [...listAt(message, "tool_calls"), ...items].map((call) => {
    const { name, arguments: given = "" } = isFields(call.function) ? call.function : call;
    const input = typeof given === "string" ? parseJson(given) : given;
    return {
      id: textAt(call, "call_id") ?? textAt(call, "id"),
      tool: typeof name === "string" ? name : "",
      input: isFields(input) ? input : {},
      size: (typeof given === "string" ? given : JSON.stringify(given)).length,
    };
  });
}

/** Of its text, its reasoning and its tool calls' arguments. */
export function replySize(message: Fields): number {
  const items = listAt(message, "output").flatMap((item) => [...textsIn(item.content), ...textsIn(item.summary)]);
  const texts = [...textsIn(message.content), ...textsIn(message.reasoning_content), ...items];
  return [...texts.map((text) => text.length), ...requestsIn(message).map(({ size }) => size)].reduce(sum, 0);
}

export function sum(total: number, each: number): number {
  return total + each;
}

export function inputTokensOf(response: Fields): number | undefined {
  const usage = fieldsAt(response, "usage");
  return positive(usage.prompt_tokens ?? usage.input_tokens);
}

export function positive(value: unknown): number | undefined {
  return typeof value === "number" && value > 0 ? value : undefined;
}

/** The objects in a list. `skip` is called for anything else in it. */
export function rowsOf(list: unknown, skip: () => void = () => {}): Fields[] {
  if (!Array.isArray(list)) return [];

  for (const row of list) if (!isFields(row)) skip();
  return list.filter(isFields);
}
