import { expect, test } from "vitest";
import { withViewAndStubs } from "../library/ai-sdk/prompt.ts";
import { describeHistory as openCodeHistory } from "./opencode/request.ts";
import { describeHistory as piHistory } from "./pi/request.ts";

test.each([
  ["anthropic-messages", "claude-opus-5-5", true],
  ["openai-completions", "anthropic/claude-sonnet-5.5", true],
  ["openai-responses", "gpt-5.6", false],
])("pi's thinking by %s and %s is signed: %s", (api, model, signed) => {
  const reply = (type) => ({ role: "assistant", api, model, content: [{ type }] });
  expect(piHistory([reply("thinking"), reply("text")])).toMatchObject([{ signed }, { signed: false }]);
});

test.each([
  ["work", { anthropic: { signature: "s" } }, true],
  ["claude-opus-5-5", undefined, true],
  ["gpt-5.6", { openai: { itemId: "r" } }, false],
])("OpenCode's thinking by %s with %j is signed: %s", (modelID, metadata, signed) => {
  const reply = (type) => ({ info: { role: "assistant", modelID }, parts: [{ type, text: "", metadata }] });
  expect(openCodeHistory([reply("reasoning"), reply("text")])).toMatchObject([{ signed }, { signed: false }]);
});

test.each([
  [{ anthropic: { signature: "s" } }, true],
  [{ openai: { itemId: "r" } }, false],
])("the AI SDK's thinking with %j is signed: %s", async (providerOptions, signed) => {
  let history = [];
  const collect = async (messages) => {
    history = messages;
    return {};
  };
  await withViewAndStubs({ collect }, [
    { role: "assistant", content: [{ type: "reasoning", text: "", providerOptions }] },
  ]);
  expect(history).toMatchObject([{ signed }]);
});
