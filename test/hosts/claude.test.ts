import { describe, expect, test } from "vitest";
import { claudeAbilities } from "../../src/hosts/claude/abilities.ts";
import { testFor } from "../kit/conformance.ts";
import { CONFIG, lines } from "../kit/repository.ts";
import { ledgerScenarios } from "../kit/scenarios.ts";
import { claudeAgent, claudeWorld, startClaude } from "./claude.ts";

const LONG = { "src/long.ts": lines(200) };

/** The host writes its transcript a moment after the fact, which a real model's delay covers. */
const transcriptWritten = () => new Promise((resolve) => setTimeout(resolve, 1000));

describe("scenarios", () => ledgerScenarios(startClaude, testFor(claudeAbilities)));

test("a pointer is no error, and the shell still changes folder", async () => {
  const { repo, agent } = await startClaude(LONG);
  await agent.read("src/long.ts");

  expect(await agent.shell("cd src && cat long.ts")).toMatchObject({ reused: true, isError: false });
  expect((await agent.shell("pwd")).output).toBe(repo.path("src"));
});

test("a model that must read before it edits can edit and write after a reused read", async () => {
  const { repo, agent } = await startClaude(LONG, { args: ["--model", "claude-sonnet-4-5"] });
  await agent.shell("sed -n 1,150p src/long.ts");
  expect(await agent.read("src/long.ts", 20, 120)).toMatchObject({ reused: true, isError: false });

  await agent.edit("src/long.ts", "compute(60)", "sixty()");
  expect(repo.read("src/long.ts")).toContain("sixty()");
  expect((await agent.read("src/long.ts", 1, 50)).reused).toBe(false);
});

test("a read that the host demands is not reused", async () => {
  const { agent } = await startClaude(LONG);
  await agent.read("src/long.ts");
  await new Promise((resolve) => setTimeout(resolve, 1100));

  expect((await agent.shell("sed -i 190s/compute/other/ src/long.ts")).all).toContain("Call Read before editing");
  expect((await agent.read("src/long.ts", 1, 100)).output).toContain("value60 ");
});

test("a search that runs and gives the same result is replaced by a pointer", async () => {
  const { repo, agent } = await startClaude(LONG);
  const grep = () => agent.call("Grep", { pattern: "value1", output_mode: "content" });
  await grep();
  await agent.shell("grep -rn value src");

  expect(await grep()).toMatchObject({ reused: true, isError: false });
  expect((await agent.shell("grep -rn value src")).output).toMatch(/^\[holdstrue\] The result is the same/);
  await agent.shell("grep -rn compute src");
  repo.person("echo 'compute()' > src/new.ts");
  expect((await agent.shell("grep -rn compute src")).output).toContain("src/new.ts:1:compute()");
});

test("a read from an earlier prompt is reused, unless that prompt was rewound or cleared", async () => {
  const { agent } = await startClaude({ ...LONG, "second.ts": lines(200) });
  await agent.read("src/long.ts");
  const { lastMessage } = await agent.prompt("Next");
  await transcriptWritten();
  expect((await agent.read("src/long.ts", 1, 100)).reused).toBe(true);
  await agent.read("second.ts");

  expect((await agent.resume(["--resume-session-at", lastMessage])).said).toContain("What holds now");
  expect((await agent.read("second.ts")).output).toContain("value60 ");
  await agent.clear();
  expect((await agent.read("second.ts")).output).toContain("value60 ");
});

test("after a rewind, of which no hook hears, a read gives the content and the view is sent", async () => {
  const { agent } = await startClaude(LONG);
  await agent.prompt("Next");
  await agent.read("src/long.ts");
  await agent.rewind("Instead");
  await transcriptWritten();

  const { output, said } = await agent.read("src/long.ts");
  expect(output).toContain("value60 ");
  expect(said).toContain('Task: "Instead"');
});

test("an edit between two prompts comes with the second", async () => {
  const { repo, agent } = await startClaude({ "config.ts": CONFIG });
  await agent.read("config.ts");
  repo.personReplaces("config.ts", "= 3", "= 5");

  expect((await agent.prompt("Next")).said).toContain("config.ts:1 changed after you read it, not by you");
});

test("a change by its background command is not called someone else's", async () => {
  const { repo, agent } = await startClaude({ "config.ts": CONFIG });
  await agent.read("config.ts");
  await agent.call("Bash", {
    command: `node -e "setTimeout(() => fs.writeFileSync('config.ts', 'new'), 400)"; sleep 2`,
    run_in_background: true,
  });
  await expect.poll(() => repo.read("config.ts"), { timeout: 10_000 }).toBe("new");

  expect((await agent.shell("true")).said).toMatch(/^\[holdstrue\] Changed while "node -e/);
});

test("another session gets the content, and its edit is news to the first", async () => {
  const world = await startClaude(LONG);
  await world.agent.read("src/long.ts");

  const second = await claudeAgent(world);
  expect((await second.read("src/long.ts")).output).toContain("value60 ");
  await second.edit("src/long.ts", "compute(60)", "sixty()");
  expect((await world.agent.shell("true")).said).toContain("src/long.ts:60 changed after you read it, not by you");
});

test("one person's hooks also run in a linked worktree", async () => {
  const world = await claudeWorld({ "config.ts": CONFIG }, { name: "my repo's" });
  const { repo } = world;
  repo.sh("git worktree add -q ../linked");
  repo.holdstrue(["init", "--host", "claude"]);

  const agent = await claudeAgent(world, { cwd: repo.path("../linked") });
  await agent.read("../linked/config.ts");
  repo.personReplaces("../linked/config.ts", "= 3", "= 5");
  expect((await agent.shell("true")).said).toContain("] config.ts:1 changed");
});

test("doctor proves that the hooks fire with no call to a model, and fails when they are switched off", async () => {
  const { repo, model } = await claudeWorld({});
  repo.holdstrue(["init", "--host", "claude"]);
  expect(repo.holdstrue(["doctor"])).toMatchObject({
    status: 0,
    stdout: expect.stringContaining("Claude Code ran the hook"),
  });
  expect(model.paths).toEqual([]);

  repo.write(".claude/settings.json", '{"disableAllHooks": true}');
  expect(repo.holdstrue(["doctor"])).toMatchObject({
    status: 1,
    stdout: expect.stringContaining("without running our hook"),
  });
});
