import { expect, test } from "vitest";
import { withView } from "./request.ts";

test("the view follows the history in OpenAI's formats, and is left out where no place is known to be safe", () => {
  const earlier = { role: "assistant", content: "Earlier" };

  expect(withView("openai-completions", { messages: [earlier] }, "V").messages).toEqual([
    earlier,
    { role: "user", content: "V" },
  ]);
  expect(withView("openai-responses", { input: [earlier] }, "V").input).toEqual([
    earlier,
    { role: "user", content: [{ type: "input_text", text: "V" }] },
  ]);
  expect(withView("anthropic-messages", { messages: [earlier] }, "V")).toBeUndefined();
  expect(withView("bedrock-converse-stream", { messages: [{ role: "user", content: [] }] }, "V")).toBeUndefined();
});
