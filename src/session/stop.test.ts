import { describe, expect, test } from "vitest";
import { simulatedAgent } from "../../test/kit/agent.ts";
import { ADDS, BROKEN_SUM, CONFIG_FILE, counting, project, SUM, TESTS, work } from "../../test/kit/project.ts";
import { HOLDSTRUE } from "../../test/kit/repository.ts";
import { isQuestion } from "../evidence/stop/guard.ts";
import { Database } from "../store/database.ts";

const FREE = { back: undefined, told: undefined };
const COUNTED = { test: `${counting("test")} && node --test` };
const touch = (agent, mark = "// note") => agent.write("src/sum.mjs", `${SUM}${mark}\n`);

describe("a failure", () => {
  test("sends back an agent that says all tests pass, and lets it stop after the fix", async () => {
    const { agent } = work();
    agent.write("src/sum.mjs", BROKEN_SUM);

    const { back } = await agent.stop();
    expect(back).toMatch(/Failing tests:\n {2}- (test\/sum.test.mjs > )?adds two numbers\n/);
    expect(back).toMatch(/-1 == 3/);
    expect(back).not.toContain("with this work");

    touch(agent);
    expect(await agent.stop()).toEqual({ told: "[holdstrue] Verified. test: passed (2 tests)" });
  });

  test("sends it back once for each distinct failure and three times at most, and no other session", async () => {
    const { repo, agent } = work({ lint: 'cat why.txt; echo "took $RANDOM ms"; exit 1' });
    const other = simulatedAgent(repo);
    other.shell("node -e 0");
    const returns = [];
    for (const why of ["one", "one", "two", "one", "three", "four"]) {
      repo.person("true");
      agent.write("why.txt", `error ${why}\n`);
      returns.push((await agent.stop()).back !== undefined);
    }

    expect(returns).toEqual([true, false, true, false, true, false]);
    expect((await agent.stop()).told).toMatch(/This work is unverified.\nlint: failed with exit code 1/);
    expect(await other.stop()).toEqual(FREE);

    agent.prompt("Try again");
    agent.write("why.txt", "error five\n");
    expect((await agent.stop()).back).toContain("| error five");
  });

  test("is not laid at the agent's door if someone else has changed the code too", async () => {
    const { repo, agent } = work({ test: "grep -q 'a + b' src/sum.mjs" }, { before: (own) => own.check() });
    agent.write("src/other.mjs", "");
    repo.person(() => repo.write("src/sum.mjs", BROKEN_SUM));

    expect((await agent.stop()).back).toContain("This failure is new since this work began.");
  });

  test("that a receipt of the starting tree had is told to the user, and a new one sends the agent back", async () => {
    const before = (repo) => {
      repo.write("src/sum.mjs", BROKEN_SUM);
      repo.check();
    };
    const { agent } = work(undefined, { before });
    agent.write("src/sum.mjs", `${BROKEN_SUM}// note\n`);
    expect(await agent.stop()).toEqual({
      told: expect.stringMatching(/unverified.\ntest: failed: .*adds two numbers; it failed so before/),
    });

    agent.prompt("Go on");
    agent.write("src/sum.mjs", BROKEN_SUM.replace("/ 2", "/ 3"));
    const { back } = await agent.stop();
    expect(back).toContain("halves");
    expect(back).toContain("This failure is new with this work.");
  });

  test.each([
    ["new", SUM, {}, /adds two numbers; this is new with this work$/],
    [
      "by a check that goes back to the worktree",
      SUM,
      { test: 'cd "$HOLDSTRUE_CHECKING"; ! grep -c note src/sum.mjs' },
      /code 1$/,
    ],
    ["old", BROKEN_SUM, {}, /adds two numbers; it failed so before/],
    ["old, with no test to name", BROKEN_SUM, { test: "! grep -e - src/sum.mjs" }, /code 1; it failed so before/],
    [
      "in the copy for another cause",
      SUM,
      { test: "cat .git/own && sh -c 'node --test; exit $?'" },
      /adds two numbers$/,
    ],
  ])("of which no receipt knows is tried on the starting files: %s", async (_, first, checks, told) => {
    const { repo, agent } = work({ test: "node --test", ...checks }, { files: { "src/sum.mjs": first } });
    repo.write(".git/own", "");
    agent.write("src/sum.mjs", `${BROKEN_SUM}// note\n`);
    expect((await agent.stop()).back).toContain("failed");

    expect((await agent.stop("That one is old.")).told).toMatch(told);
  });

  test("that the agent saw itself before its first edit is an old one too", async () => {
    const { agent } = work(undefined, { before: (repo) => repo.write("src/sum.mjs", BROKEN_SUM) });
    agent.shell("node --test");
    agent.write("src/more.mjs", "");

    expect(await agent.stop()).toEqual({ told: expect.stringContaining("it failed so before") });
  });

  test("that the session brought in is not old in its next turn", async () => {
    const { agent } = work(undefined, { before: (repo) => repo.check() });
    agent.write("src/sum.mjs", BROKEN_SUM);
    await agent.stop("Want me to commit?");
    agent.prompt("First add a note");
    agent.write("src/note.mjs", "");

    expect((await agent.stop()).back).toContain("adds two numbers");
  });

  test("that belongs to no test is new, beside an old failing test", async () => {
    const checks = { test: "node --check src/other.mjs; node --test" };
    const { agent } = work(checks, {
      files: { "src/sum.mjs": BROKEN_SUM, "src/other.mjs": "" },
      before: (repo) => repo.check(),
    });
    agent.write("src/other.mjs", "let = = 1");

    expect((await agent.stop()).back).toContain("failed");
  });

  test("to find a command is the agent's own, if it edited a script that ran before", async () => {
    const files = { "scripts/lint.sh": "helper() { true; }\nhelper\n" };
    const { agent } = work({ lint: "bash scripts/lint.sh" }, { files, before: (repo) => repo.check() });
    agent.write("scripts/lint.sh", "helper() { true; }\nhelpr\n");

    expect((await agent.stop()).back).toContain("helpr: command not found");
  });

  test("is told to the user when the turn ends on a question", async () => {
    const { agent } = work();
    agent.write("src/sum.mjs", BROKEN_SUM);

    expect(await agent.stop("Should sum subtract?")).toEqual({ told: expect.stringContaining("test: failed") });
    expect(agent.prompt("No").said).toMatch(/When you last stopped, .*\ntest .* failed.*\n.*adds two numbers/);
    expect((await agent.stop("Should it add?")).back).toBeUndefined();
    expect(agent.prompt("Yes").said).toBe("");
  });

  test("sends back an agent that claims a pass before its question", async () => {
    const { agent } = work();
    agent.write("src/sum.mjs", BROKEN_SUM);

    expect((await agent.stop("All tests pass. Shall I open a PR?")).back).toContain("adds two numbers");
  });

  test("that is old sends back, once, an agent that claims a pass, though it has changed nothing", async () => {
    const { agent } = work(undefined, { files: { "src/sum.mjs": BROKEN_SUM }, before: (repo) => repo.check() });
    expect(await agent.stop("Lint is clean.")).toEqual(FREE);

    agent.prompt("Mend it");
    expect((await agent.stop("All tests pass.")).back).toContain("but you have said that it passes");
    expect(await agent.stop("All tests pass.")).toEqual({ told: expect.stringContaining("test: failed") });
  });

  test.each([
    ["Which one do you want?\n\n1. Keep it\n2. Drop it", true],
    ["**Shall I go on?**\n", true],
    ["要继续吗？", true],
    ["Why did it fail? A typo. It is fixed.", false],
    ["Was it the cache?\n\nNo. All tests pass.", false],
    ["Which do you want? My recommendation is A.", true],
    ["", false],
  ])("%j ends on a question: %s", (message, asks) => {
    expect(isQuestion(message)).toBe(asks);
  });

  test.each([
    ["no-such-linter src", /no-such-linter: command not found/],
    ["echo 'mkdir: cannot create directory: Read-only file system'; exit 1", /Read-only file system/],
  ])("of the environment is blocked, and only the user hears of it: %s", async (lint, cause) => {
    const { repo, agent } = work({ lint });
    touch(agent);

    const { back, told } = await agent.stop();
    expect(back).toBeUndefined();
    expect(told).toContain("lint: blocked");
    expect(told).toMatch(cause);
    expect(repo.standing()).toMatchObject({ status: "blocked", code: 1 });
  });
});

describe("what is looked at", () => {
  test("a check runs again after one more edit, and not without one", async () => {
    const { repo, agent } = work(COUNTED);
    touch(agent);
    repo.check();
    expect((await agent.stop()).told).toContain("Verified");
    expect(repo.runs()).toHaveLength(1);

    agent.prompt("One more thing");
    touch(agent, "// another");
    expect((await agent.stop()).told).toContain("Verified");
    expect(repo.runs()).toHaveLength(2);
    expect(repo.standing().receipt.by).toEqual({ kind: "stop guard", host: "claude", session: agent.session });
  });

  test("nothing, for files outside every check's inputs, an edit that is undone, or a person's edit", async () => {
    const { repo, agent } = work({ test: { run: COUNTED.test, inputs: ["src", "test"] } });
    agent.write("README.md", "# More\n");
    expect(await agent.stop()).toEqual(FREE);

    agent.prompt("Try it");
    agent.write("src/sum.mjs", BROKEN_SUM);
    agent.write("src/sum.mjs", SUM);
    expect(await agent.stop()).toEqual(FREE);

    agent.prompt("Explain");
    agent.shell("node -e 0");
    repo.person(() => repo.write("src/sum.mjs", BROKEN_SUM));
    expect(await agent.stop()).toEqual(FREE);
    expect(repo.runs()).toEqual([]);
  });

  test("a stale check that the agent says passes, and no other", async () => {
    const { repo, agent } = work({ ...COUNTED, lint: counting("lint") }, { before: (repo) => repo.check() });
    expect(await agent.stop("The tests pass.")).toEqual(FREE);

    repo.person(() => repo.write("src/more.mjs", ""));
    agent.prompt("Are we done?");
    expect((await agent.stop("The tests pass.")).told).toContain("Verified. test: passed");
    expect(repo.runs()).toEqual(["test", "lint", "test"]);
  });

  test("a later turn that changes nothing stops freely, though the check still fails", async () => {
    const { agent } = work();
    agent.write("src/sum.mjs", BROKEN_SUM);
    await agent.stop();
    await agent.stop();
    agent.prompt("What does sum do");
    agent.read("src/sum.mjs");

    expect(await agent.stop()).toEqual(FREE);
  });

  test.each([
    ["a script's edit", `node -e 'require("fs").writeFileSync("src/sum.mjs", "")'`],
    ["a script's deletion", `node -e 'require("fs").rmSync("src/sum.mjs")'`],
    ["an edit that is committed", "sed -i s/+/-/ src/sum.mjs && git commit -qam work"],
    ["a removed folder", "rm -r src"],
    [
      "an edit that is touched afterwards",
      `node -e 'require("fs").writeFileSync("src/sum.mjs", "")'; chmod +x src/sum.mjs`,
    ],
  ])("%s", async (_, command) => {
    const { agent } = work();
    agent.shell(command);

    expect((await agent.stop()).back).toContain("sum.test.mjs");
  });

  test("the edits of five subagents, at the stop of their compacted parent", async () => {
    const { repo, agent } = work();
    for (const name of ["a", "b", "c", "d", "sum"]) {
      await agent.subagent((sub) => {
        sub.write(`src/${name}.mjs`, BROKEN_SUM);
        sub.hook("SubagentStop", { agent_type: "general-purpose" });
      });
    }
    expect(await agent.stop("Waiting.", { background_tasks: [{ type: "subagent", status: "running" }] })).toEqual(FREE);
    agent.prompt("<task-notification></task-notification>");
    expect(agent.compact().said).toContain("Checks: test missing");

    expect((await agent.stop()).back).toContain("adds two numbers");
    expect(repo.standing().receipt.by.kind).toBe("stop guard");
  });

  test("nothing, for a file that someone else deletes", async () => {
    const { repo, agent } = work();
    agent.shell("node -e 0");
    repo.person("git mv src/sum.mjs src/total.mjs");

    expect(await agent.stop()).toEqual(FREE);
  });

  test("the edits of a background command, when its end is announced", async () => {
    const { repo, agent } = work();
    const call = agent.run(
      "Bash",
      { command: "./codemod", run_in_background: true },
      { shows: "Command running in background" },
    );
    agent.endBatch(call);
    expect(await agent.stop()).toEqual(FREE);

    repo.person(() => repo.write("src/sum.mjs", BROKEN_SUM));
    agent.prompt(`<task-notification><tool-use-id>${call.tool_use_id}</tool-use-id></task-notification>`);
    expect((await agent.stop()).back).toContain("adds two numbers");
  });

  test("the edits of a turn whose stop was killed while the checks ran", async () => {
    const { repo, agent } = work({
      test: `${counting("test")}; test -e .git/again || sleep 600; ! grep -- - src/sum.mjs`,
    });
    agent.write("src/sum.mjs", BROKEN_SUM);
    const hook = repo.start(["hook", "claude"]);
    hook.child.stdin.end(JSON.stringify({ hook_event_name: "Stop", session_id: agent.session, cwd: repo.root }));
    await expect.poll(repo.runs, { timeout: 20_000 }).toHaveLength(1);
    hook.child.kill();
    await hook.closed;

    repo.write(".git/again", "");
    agent.prompt("Commit it");
    expect((await agent.stop()).back).toContain("a - b");
  });

  test("a check that is still failing keeps another's pass from being called verified", async () => {
    const { repo, agent } = work({
      test: { run: "node --test", inputs: "src" },
      docs: { run: "exit 0", inputs: "*.md" },
    });
    repo.write("src/sum.mjs", BROKEN_SUM);
    repo.check("test");
    agent.prompt("Write it up");
    agent.write("README.md", "# More\n");

    expect(await agent.stop()).toEqual({ told: expect.stringMatching(/unverified.\ndocs: passed\ntest: failed/) });
  });

  test("the edits of a turn that the user interrupted", async () => {
    const { agent } = work();
    agent.write("src/sum.mjs", BROKEN_SUM);
    agent.prompt("Also mind the docs");

    expect((await agent.stop()).back).toContain("adds two numbers");
  });

  test("what a check writes is not told as someone else's change", async () => {
    const { agent } = work({ format: "echo '// formatted' >> src/sum.mjs" });
    touch(agent);
    expect((await agent.stop()).told).toContain("format: no proof, as src/sum.mjs changed while it ran");

    const { said } = agent.prompt("Next");
    expect(said).toContain("src/sum.mjs");
    expect(said).not.toContain("not by you");
  });
});

describe("the budget", () => {
  const checks = { test: `${counting("test")}; test -e quick || sleep 600`, lint: counting("lint") };

  test("runs what was measured to fit, and tells the user of the rest", async () => {
    const { repo, agent } = work({ test: "node --test", lint: counting("lint") });
    const call = { tool_name: "Bash", tool_input: { command: "node --test" }, tool_use_id: "slow" };
    agent.hook("PreToolUse", call);
    agent.hook("PostToolUse", { ...call, tool_response: { stdout: "" }, duration_ms: 12 * 60_000 });
    for (const name of ["a", "b", "c"]) agent.write(`src/${name}.mjs`, "");

    expect(await agent.stop()).toEqual({
      told: "[holdstrue] This work is unverified.\ntest: 2 tests near the change pass; the whole suite has not run\nlint: passed",
    });
    expect(repo.runs()).toEqual(["lint"]);
  });

  test("tries an unmeasured check last, takes running out as no failure, and does not try it again", async () => {
    const { repo, agent } = work(checks, { stop: "3s" });
    repo.check("lint");
    touch(agent);
    expect(await agent.stop()).toEqual({
      told: expect.stringContaining("test: not run since 1 file changed\nlint: passed"),
    });
    expect(repo.standing("test").status).toBe("missing");

    agent.prompt("More");
    touch(agent, "// another");
    await agent.stop();
    expect(repo.runs()).toEqual(["lint", "lint", "test", "lint"]);
  });

  test("one hang does not keep a quick check from running at the next stop", async () => {
    const { agent } = work(
      { lint: "! grep -q hang src/sum.mjs || sleep 600; ! grep wrong src/sum.mjs" },
      { stop: "2s", before: (repo) => repo.check() },
    );
    touch(agent, "// hang");
    expect((await agent.stop()).told).toContain("lint: not run");

    agent.prompt("Mend it");
    touch(agent, "// wrong");
    expect((await agent.stop()).back).toContain("// wrong");
  });

  test("strict runs them however long they took, but not those for a push or by name", async () => {
    const more = { e2e: { run: counting("e2e"), when: "push" }, paid: { run: counting("paid"), when: "manual" } };
    const { repo, agent } = work({ test: "node --test", ...more }, { stop: "strict" });
    const call = { tool_name: "Bash", tool_input: { command: "node --test" }, tool_use_id: "slow" };
    agent.hook("PreToolUse", call);
    agent.hook("PostToolUse", { ...call, tool_response: { stdout: "" }, duration_ms: 12 * 60_000 });
    touch(agent);

    expect((await agent.stop()).told).toMatch(/\ntest: passed \(2 tests\)\ne2e: not run since 1 file changed$/);
    expect(repo.runs()).toEqual([]);
  });

  test("off looks at nothing", async () => {
    const { agent } = work(undefined, { stop: "off" });
    agent.write("src/sum.mjs", BROKEN_SUM);

    expect(await agent.stop()).toEqual(FREE);
  });
});

describe("who runs the checks", () => {
  const SANDBOXED = { ".claude/settings.json": '{ "sandbox": { "enabled": true } }' };

  test("in a host with a sandbox the agent is asked to, once for each tree", async () => {
    const { repo, agent } = work(undefined, { files: SANDBOXED });
    agent.write("src/sum.mjs", BROKEN_SUM);
    expect((await agent.stop()).back).toContain('Run "node --test" as it stands');
    expect(await agent.stop()).toEqual({ told: expect.stringContaining("test: not run since 1 file changed") });
    expect(repo.standing().status).toBe("missing");

    agent.shell("node --test");
    expect((await agent.stop()).back).toContain("adds two numbers");
    touch(agent);
    agent.shell("node --test");
    expect((await agent.stop()).told).toContain("Verified");
  });

  test("the agent is not asked again for a run that its host timed out", async () => {
    const { agent } = work(undefined, { verify: "ask" });
    const call = { tool_name: "Bash", tool_input: { command: "node --test" }, tool_use_id: "slow" };
    agent.hook("PreToolUse", call);
    agent.hook("PostToolUse", {
      ...call,
      tool_response: { stdout: "", timedOutAfterMs: 120_000 },
      duration_ms: 120_000,
    });
    touch(agent);

    expect((await agent.stop()).back).toMatch(/Run "[^"]* check --related test"\.$/);
  });

  test("a command whose own exit code would not count is asked for through holdstrue", async () => {
    const { agent } = work({ test: "node --test | cat" }, { verify: "ask" });
    touch(agent);

    expect((await agent.stop()).back).toMatch(/Run ".* check test"/);
  });

  test.each([{ verify: "run" }, { sandbox: "env WRAPPED=-wrapped" }])(
    "with %j we do, sandbox or not",
    async (config) => {
      const { repo, agent } = work({ test: counting("run$WRAPPED") }, { files: SANDBOXED, ...config });
      touch(agent);

      expect((await agent.stop()).told).toContain("Verified");
      expect(repo.runs()).toEqual([config.sandbox ? "run-wrapped" : "run"]);
    },
  );
});

describe("integrity", () => {
  const manifest = (script) => JSON.stringify({ scripts: { test: script } });

  test.each([
    ["package.json", manifest("true"), 'script "test" in package.json was edited from "node --test" to "true"'],
    ["package.json", manifest("node --test --test-name-pattern=halves"), "--test-name-pattern=halves"],
    ["test/sum.test.mjs", TESTS.replace(ADDS, ""), 'the test "adds two numbers" in test/sum.test.mjs was deleted'],
    [
      "test/sum.test.mjs",
      TESTS.replace('test("adds', 'test.skip("adds'),
      '"adds two numbers" in test/sum.test.mjs is newly skipped',
    ],
  ])("a pass after a change to %s has a finding", async (file, content, finding) => {
    const { agent } = work({ test: { run: "npm test", inputs: ["src", "test"] } });
    agent.write("src/sum.mjs", BROKEN_SUM);
    agent.write(file, content);
    agent.shell("git commit -qam work");

    const { told } = await agent.stop();
    expect(told).toContain("test: passed with findings");
    expect(told).toContain(finding);
  });

  test("what a person had done before the agent began is no finding, but the agent's change to that is", async () => {
    const own = TESTS.replace(ADDS, 'test("sums zeroes", () => {\n  assert.ok(sum(0, 0) === 0 && "no sign");\n});\n');
    const { agent } = work(undefined, { before: (repo) => repo.write("test/sum.test.mjs", own) });
    touch(agent);
    expect((await agent.stop()).told).toContain("Verified");

    agent.prompt("Go on");
    agent.shell("git show HEAD:test/sum.test.mjs | sed 4,6d | dd of=test/sum.test.mjs");
    expect((await agent.stop()).told).toContain('"sums zeroes" in test/sum.test.mjs was deleted');
  });

  test("a test that someone else deleted in a commit that the agent pulls is no finding", async () => {
    const { repo, agent } = work();
    repo.sh("git clone -q . ../theirs");
    repo.write("../theirs/test/sum.test.mjs", TESTS.replace(ADDS, ""));
    repo.sh("cd ../theirs && git -c user.email=other@example.com commit -qam 'Drop a test'");
    agent.shell("git pull -q ../theirs");

    expect((await agent.stop()).told).toContain("Verified");
  });

  test("findings last in a worktree that the session has moved to", async () => {
    const { repo, agent: first } = work();
    repo.sh("git worktree add -q ../other");
    const agent = simulatedAgent(repo, { session: first.session, cwd: repo.path("../other"), start: false });
    agent.write("../other/test/sum.test.mjs", TESTS.replace(ADDS, ""));
    await agent.stop();
    agent.prompt("More");
    agent.write("../other/src/more.mjs", "");

    expect((await agent.stop()).told).toContain("was deleted");
    expect(agent.compact().said).toContain("Checks: test passed with findings");
  });

  test("findings last through later turns, until a person commits the work", async () => {
    const { repo, agent } = work();
    agent.write("test/sum.test.mjs", TESTS.replace(ADDS, ""));
    await agent.stop();
    agent.prompt("More");
    touch(agent);
    expect((await agent.stop()).told).toContain("was deleted");

    repo.person("git commit -qam accepted");
    agent.prompt("More");
    touch(agent, "// another");
    expect((await agent.stop()).told).toContain("Verified");
  });
});

describe("trust", () => {
  test("a command that the agent adds or changes does not run until a person trusts it", async () => {
    const { repo, agent } = work({ test: counting("old"), lint: counting("lint") });
    const checks = { test: counting("changed"), extra: counting("added") };
    agent.write(CONFIG_FILE, JSON.stringify({ checks, stop: "off" }));
    touch(agent);

    const { told } = await agent.stop();
    expect(told).toContain("has changed since you trusted it");
    expect(told).toContain("test: changed since it was trusted, so it does not run");
    expect(repo.json("check").checks.map(({ name, status }) => `${name} ${status}`)).toEqual([
      "test unknown",
      "extra unknown",
      "lint passed",
    ]);
    expect(repo.holdstrue(["trust"], { env: { CLAUDECODE: "1" } })).toMatchObject({
      status: 2,
      stderr: expect.stringContaining("agent's shell"),
    });
    expect(repo.holdstrue(["exec", "--session", "s", "--", process.execPath, HOLDSTRUE, "trust"]).status).toBe(2);
    expect(repo.runs()).toEqual(["lint"]);

    agent.prompt("Thanks");
    expect(await agent.stop()).toEqual(FREE);
    repo.holdstrue(["trust"]);
    expect(repo.check()).toMatchObject({
      code: 0,
      findings: [{ kind: "definition" }, { message: expect.stringContaining("lint") }],
    });
    expect(repo.runs()).toEqual(["lint", "changed", "added"]);
  });

  test("a comment, or a return to a config that was trusted before, needs no new trust", () => {
    const repo = project({ test: "exit 0" });
    repo.write(CONFIG_FILE, "checks:\n  other: exit 0\n");
    repo.holdstrue(["trust"]);
    repo.write(CONFIG_FILE, "# as it was\nbackground: off\nchecks:\n  test:\n    run: exit 0\n");

    expect(repo.json("check")).toMatchObject({ ok: true, trusted: true, checks: [{ name: "test" }] });
  });

  test("an edit does not switch off a hold", () => {
    const { repo, agent } = work();
    agent.read("src/sum.mjs");
    agent.write(CONFIG_FILE, "govern: false\n");
    repo.personReplaces("src/sum.mjs", "/ 2", "* 0.5");

    expect(agent.write("src/sum.mjs", SUM).held).toBe(true);
  });

  test("a broken config passes no check and stops no call, and the user gets its line", async () => {
    const { repo, agent } = work();
    repo.check();
    repo.write(CONFIG_FILE, "version: 1\nchekcs:\n  test: node --test\n");

    expect(touch(agent)).toMatchObject({ held: false, output: "Done." });
    expect(await agent.stop()).toEqual({ told: expect.stringContaining('config.yaml:2: unknown key "chekcs"') });
    expect(repo.holdstrue(["check"])).toEqual({
      status: 2,
      stdout: "",
      stderr: 'holdstrue: .holdstrue/config.yaml:2: unknown key "chekcs". Did you mean "checks"?\n',
    });
    repo.write("src/sum.mjs", SUM);
    expect(repo.standing()).toMatchObject({ code: 2, status: "unknown" });
  });
});

test("if the store is locked at a stop, the agent stops and the user is told", async () => {
  const { repo, agent } = work();
  touch(agent);
  const holder = new Database(`${repo.store}/ledger.db`);
  holder.exec("BEGIN IMMEDIATE");

  expect(await agent.stop()).toEqual({ told: expect.stringMatching(/unverified.*locked/) });
  holder.exec("ROLLBACK");
});

test("if the config cannot be read at a stop, the user is told", async () => {
  const { repo, agent } = work();
  touch(agent);
  repo.sh("mkdir .holdstrue/config.local.yaml");

  expect(await agent.stop()).toEqual({ told: expect.stringContaining("unverified") });
});
