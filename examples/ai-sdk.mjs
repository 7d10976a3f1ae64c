// An agent on the AI SDK, with a mock in the place of a model: node examples/ai-sdk.mjs
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { experimental_createSteering, generateText, isStepCount, jsonSchema, tool, wrapLanguageModel } from "ai";
import { MockLanguageModelV4 } from "ai/test";
import { openSession } from "holdstrue";
import { middleware, stopGuard, wrapTools } from "holdstrue/ai-sdk";
import { personEdits, scratchRepository } from "./scratch.mjs";

const cwd = scratchRepository();
const session = await openSession({ cwd, host: "example" });

const strings = (...names) =>
  jsonSchema({ type: "object", properties: Object.fromEntries(names.map((name) => [name, { type: "string" }])) });
const tools = {
  read: tool({ inputSchema: strings("path"), execute: ({ path }) => readFileSync(join(cwd, path), "utf8") }),
  write: tool({
    inputSchema: strings("path", "content"),
    execute({ path, content }) {
      writeFileSync(join(cwd, path), content);
      return "Written.";
    },
  }),
};

const steering = experimental_createSteering();
await generateText({
  model: wrapLanguageModel({ model: scriptedModel(), middleware: middleware(session) }),
  tools: wrapTools(session, tools, {
    read: ({ path }) => ({ kind: "read", path }),
    write: ({ path, content }) => ({ kind: "write", path, content }),
  }),
  prompt: await session.prompt("Raise the timeout"),
  stopWhen: isStepCount(50),
  experimental_steering: steering,
  onStepEnd: stopGuard(session, steering, console.log),
});
await session.close();

/** Prints what is new in each request. It writes back its old copy of a file that a person has changed, then mends that. */
function scriptedModel() {
  const config = (retries) => `export const MAX_RETRY = ${retries};\nexport const TIMEOUT = 2000;\n`;
  const calls = [
    ["read", { path: "config.js" }],
    ["write", { path: "config.js", content: config(3) }],
    ["write", { path: "config.js", content: config(5) }],
  ];
  let step = 0;

  return new MockLanguageModelV4({
    async doGenerate({ prompt }) {
      const fresh = prompt.slice(prompt.findLastIndex(({ role }) => role === "assistant") + 1);
      for (const part of fresh.flatMap(({ content }) => content)) console.log(`${part.text ?? part.output.value}\n`);
      if (step === 1) personEdits(cwd);

      const [toolName, input] = calls[step++] ?? [];
      const call = { type: "tool-call", toolCallId: `call-${step}`, toolName, input: JSON.stringify(input) };
      return {
        content: [toolName ? call : { type: "text", text: "Done." }],
        finishReason: { unified: toolName ? "tool-calls" : "stop" },
        usage: { inputTokens: {}, outputTokens: {} },
        warnings: [],
      };
    },
  });
}
