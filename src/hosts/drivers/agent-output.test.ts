import { expect, test } from "vitest";
import { AgentOutput } from "./agent-output.ts";

test("a long event arrives whole, whatever comes between its chunks", () => {
  const events = [];
  const output = new AgentOutput((event) => events.push(event));
  const event = { text: "é".repeat(10_000) };
  const bytes = Buffer.from(JSON.stringify(event));

  output.stdout.add(bytes.subarray(0, 5000));
  output.stderr.add(Buffer.from("a warning\n"));
  output.stdout.add(bytes.subarray(5000));

  expect(output.finish().lastLine).toBe("a warning");
  expect(events).toEqual([event]);
});

test("a secret behind JSON's escapes stays out of the log", () => {
  const output = new AgentOutput(() => undefined);
  const text = `first line\nghp_${"a".repeat(30)}\n{"password": "correct-horse"}`;
  output.stdout.add(Buffer.from(`${JSON.stringify({ text })}\n`));

  const { log } = output.finish();
  expect(log).toContain("first line");
  expect(log).not.toMatch(/ghp_|horse/);
});
