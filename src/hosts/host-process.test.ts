import { expect, test } from "vitest";
import { isHeadless as isCodexHeadless } from "./codex/process.ts";
import { isHeadless as isGeminiHeadless } from "./gemini/process.ts";

test.for([
  ["codex exec hello", true],
  ["codex e -", true],
  ["codex -m gpt --trust exec resume 7", true],
  ["codex", false],
  ["codex app-server", false],
  ["codex resume 7", false],
  ["codex -m gpt please review this", false],
])("`%s` is headless: %s", ([command, expected]) => {
  expect(isCodexHeadless(command.split(" "))).toBe(expected);
});

test.for([
  ["node /bin/gemini -p hello", true],
  ["node --max-old-space-size=4096 /lib/gemini-cli/bundle/gemini.js --prompt=hello", true],
  ["node /bin/gemini", false],
  ["node /bin/gemini -i hello", false],
  ["node /bin/other -p hello", false],
])("`%s` is headless: %s", ([command, expected]) => {
  expect(isGeminiHeadless({ pid: 0, parent: 0, words: command.split(" ") })).toBe(expected);
});
