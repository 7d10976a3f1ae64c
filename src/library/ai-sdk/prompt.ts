import type { LanguageModelMiddleware } from "ai";
import { isClaudes } from "../../hosts/thinking.ts";
import { orUndefined } from "../../text/errors.ts";
import type { Context, Message } from "../api.ts";
import { textOf, withText } from "./output.ts";

type Prompt = Parameters<NonNullable<LanguageModelMiddleware["transformParams"]>>[0]["params"]["prompt"];
type PromptMessage = Prompt[number];
type Part = Exclude<PromptMessage["content"], string>[number];

/** The prompt as it is sent: stubs for collected results, a cache breakpoint at its end, and the view behind that. */
export async function withViewAndStubs(context: Context, prompt: Prompt): Promise<Prompt> {
  const stubs = new Map(Object.entries(await context.collect(orUndefined(() => historyOf(prompt)) ?? [])));
  const masked = prompt.map((message) => withStubs(message, stubs));

  // A prompt that ends with the model's own words asks it to go on with them.
  const last = masked.at(-1);
  if (last?.role !== "user" && last?.role !== "tool") return masked;

  const view = await context.view();
  const tail: Prompt = view ? [{ role: "user", content: [{ type: "text", text: view }] }] : [];
  return [...masked.slice(0, -1), withBreakpoint(last), ...tail];
}

function historyOf(prompt: Prompt): Message[] {
  let step = 0;
  return prompt.flatMap(({ role, content }) => {
    if (role === "assistant") step++;
    if (typeof content === "string") return [{ step, text: content }];

    const parts: readonly Part[] = content;
    return parts.map((part) => ({
      step,
      text: textIn(part),
      call: role === "tool" ? callIn(part) : undefined,
      signed: part.type === "reasoning" && isClaudes(part.providerOptions),
    }));
  });
}

function textIn(part: Part): string {
  if (part.type === "tool-result") return textOf(part.output);
  if (part.type === "tool-call") return JSON.stringify(part.input) ?? "";
  return "text" in part ? part.text : "";
}

/** None for a result with an image or a file, which could not be fetched again and so must stay. */
function callIn(part: Part): string | undefined {
  if (part.type !== "tool-result") return undefined;

  const { output, toolCallId } = part;
  return output.type === "content" && output.value.some(({ type }) => type !== "text") ? undefined : toolCallId;
}

function withStubs(message: PromptMessage, stubs: ReadonlyMap<string, string>): PromptMessage {
  if (message.role !== "tool") return message;

  const content = message.content.map((part) => {
    if (part.type !== "tool-result") return part;

    const stub = stubs.get(part.toolCallId);
    return stub === undefined ? part : { ...part, output: withText(part.output, stub) };
  });
  return { ...message, content };
}

/** Other providers cache by prefix, and pass over this option. One that the caller has set stands. */
function withBreakpoint(message: PromptMessage): PromptMessage {
  const { providerOptions } = message;
  const anthropic = providerOptions?.anthropic;
  if (anthropic?.cacheControl || anthropic?.cache_control) return message;

  const marked = { ...anthropic, cacheControl: { type: "ephemeral" } };
  return { ...message, providerOptions: { ...providerOptions, anthropic: marked } };
}
