import { expect, test } from "vitest";
import { checkCommandsFor } from "./check-commands.ts";
import { readRule } from "./permitted.ts";

test("a check's steps are split as a shell splits them, and not inside quotes", () => {
  const command = "cd app && npm test -- -t 'a|b; c' | tee log";
  const [steps] = checkCommandsFor({ commands: [command], program: ["/node", "/holdstrue.cjs"] });

  expect(steps).toEqual([command, "cd app", "npm test -- -t 'a|b; c'", "tee log"]);
});

test.each([
  ["webfetch", { tool: "webfetch" }],
  ["bash(echo (a) *)", { tool: "bash", pattern: "echo (a) *" }],
  ["bash()", { tool: "bash()" }],
])("the rule %s is read", (rule, read) => {
  expect(readRule(rule)).toEqual(read);
});
