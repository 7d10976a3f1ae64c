import { describe, expect, test } from "vitest";
import { codexAbilities } from "../../src/hosts/codex/abilities.ts";
import { testFor } from "../kit/conformance.ts";
import { CONFIG, lines } from "../kit/repository.ts";
import { ledgerScenarios } from "../kit/scenarios.ts";
import { startCodex } from "./codex.ts";

const LONG = { "long.ts": lines(200) };
const CAT = 'await tools.exec_command({ cmd: "cat long.ts" })';

describe("scenarios", () => ledgerScenarios(startCodex, testFor(codexAbilities)));

test("a result that the script did not print was not seen", async () => {
  const { repo, agent } = await startCodex(LONG);
  await agent.script(`${CAT}; text("done")`);
  repo.personReplaces("long.ts", "compute(7)", "seven()");

  expect(await agent.read("long.ts", 50, 150)).toMatchObject({ said: "", output: expect.stringContaining("value60 ") });
});

test("a result that the script printed as JSON was seen", async () => {
  const { agent } = await startCodex(LONG);
  await agent.script(`text(${CAT})`);

  expect((await agent.script(`const result = ${CAT};\ntext(result);`)).reused).toBe(true);
});

test("a script that uses a result gets the data, never a pointer", async () => {
  const { agent } = await startCodex(LONG);
  await agent.read("long.ts");

  const { output } = await agent.script(`const result = ${CAT}; text(result.output.length)`);
  expect(output).toMatch(new RegExp(`\\n${LONG["long.ts"].length}$`));
});

test("of a result that the script cut, only the part printed was seen", async () => {
  const { agent } = await startCodex(LONG);
  await agent.script(`text((${CAT}).output.split("\\n").slice(0, 80).join("\\n"))`);

  expect((await agent.read("long.ts", 100, 180)).output).toContain("value150 ");
  expect((await agent.read("long.ts", 10, 70)).reused).toBe(true);
});

test("a change by a command that outlives its call is not called someone else's", async () => {
  const { repo, agent } = await startCodex({ "config.ts": CONFIG });
  await agent.read("config.ts");
  await agent.shell(`node -e "setTimeout(() => fs.writeFileSync('config.ts', 'new'), 1200)"`, { yield_time_ms: 250 });
  await expect.poll(() => repo.read("config.ts"), { timeout: 10_000 }).toBe("new");

  expect((await agent.shell("true")).said).toMatch(/^\[holdstrue\] Changed while "node -e/);
});
