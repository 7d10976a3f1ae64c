import { existsSync } from "node:fs";
import { describe, expect, onTestFinished, test } from "vitest";
import { BROKEN_SUM, counting, project, SUM, work } from "../kit/project.ts";
import { FIX, taskProject } from "../kit/tasks.ts";

const testFile = (name, body, imports = "") =>
  `import assert from "node:assert";\nimport test from "node:test";\n${imports}\ntest("${name}", () => { ${body} });\n`;

/** The whole suite does not end until `.git/go` is there, and no part has that step. */
const SLOW = `${counting("whole")}; node --test && until test -e .git/go; do sleep 0.1; done`;
const CHECKS = { test: { run: SLOW, related: "node --test {files}" } };
const FILES = {
  "src/text.mjs": "export const shout = (text) => text.toUpperCase();\n",
  "test/text.test.mjs": testFile(
    "shouts",
    'assert.equal(shout("a"), "A");',
    'import { shout } from "../src/text.mjs";',
  ),
};

function atWork(checks = CHECKS, options = {}) {
  const world = work(checks, { background: true, ...options, files: { ...FILES, ...options.files } });
  onTestFinished(() => world.agent.hook("SessionEnd"));
  return world;
}

describe("at a stop", () => {
  test("a failure near the change sends the agent back before any whole run, and the rest follows its fix", async () => {
    const { repo, agent } = atWork({ ...CHECKS, lint: counting("lint") });
    agent.write("src/sum.mjs", BROKEN_SUM);
    expect((await agent.stop()).back).toMatch(/adds two numbers[\s\S]*Only some of its tests have run/);
    expect(repo.runs()).toEqual([]);

    agent.write("src/sum.mjs", SUM.replace("a + b", "b + a"));
    expect((await agent.stop()).told).toMatch(
      /not verified yet.\ntest: \d tests near the change pass; the whole suite is running\n/,
    );
    expect(repo.standing("test")).toMatchObject({ code: 1, status: "missing", running: true });

    repo.write(".git/go", "");
    await expect.poll(() => repo.standing("test").status, { timeout: 30_000 }).toBe("passed");
  });

  test("a failure in a part is tried on the starting files before the person hears of it", async () => {
    const { agent } = atWork(CHECKS, { files: { "src/sum.mjs": BROKEN_SUM } });
    agent.write("src/sum.mjs", `${BROKEN_SUM}// note\n`);

    expect((await agent.stop("Shall I go on?")).told).toMatch(/adds two numbers; it failed so before/);
  });

  test("related tests that hang are ended, and the person is told so", async () => {
    const { agent } = atWork(CHECKS, { stop: "2s" });
    agent.write("src/sum.mjs", `${SUM}await new Promise(() => setInterval(() => {}, 1000));\n`);

    expect((await agent.stop()).told).toContain("running in the background; the tests near the change did not end in");
  });

  test("tests that are ended after the nearest have passed are not said to hang", async () => {
    const files = {
      "test/text.test.mjs": testFile("is slow", "return new Promise(() => setInterval(() => {}, 1000));"),
    };
    const { agent } = atWork({ test: "node --test" }, { files, stop: "2s" });
    agent.write("src/sum.mjs", `${SUM}// one\n`);
    agent.shell("node --test test/sum.test.mjs");

    expect((await agent.stop()).told).toMatch(/near the change pass; the whole suite is running$/);
  });

  test.each(["sum.actual", "test/sum.snap"])("a failing test that leaves %s sends the agent back", async (name) => {
    const body = `existsSync("${name}") || writeFileSync("${name}", ""); assert.equal(sum(1, 2), 3);`;
    const imports = 'import { existsSync, writeFileSync } from "node:fs";\nimport { sum } from "../src/sum.mjs";';
    const { agent } = atWork(CHECKS, { files: { "test/sum.test.mjs": testFile("adds", body, imports) } });
    agent.write("src/sum.mjs", BROKEN_SUM);

    expect((await agent.stop()).back).toContain("adds");
  });

  test("an old failure does not hide a new one", async () => {
    const before = (repo) => {
      repo.write("src/sum.mjs", BROKEN_SUM);
      repo.check("--related");
    };
    const { agent } = atWork(CHECKS, { before });
    agent.write("src/text.mjs", "export const shout = (text) => text;\n");

    expect((await agent.stop()).back).toContain("shouts");
  });

  test("a test that fails only alone sends the agent back once, and never again", async () => {
    const files = {
      "test/sum.test.mjs": testFile("needs a server", "assert.ok(process.env.UP);", 'import "../src/sum.mjs";'),
    };
    const checks = { test: { run: "UP=1 node --test", related: "node --test {files}" } };
    const { repo, agent } = atWork(checks, { files });
    agent.write("src/sum.mjs", `${SUM}// one\n`);
    expect((await agent.stop()).back).toContain("needs a server");
    expect(repo.check().status).toBe("passed");

    agent.prompt("More");
    agent.write("src/sum.mjs", `${SUM}// two\n`);
    repo.check("--related");
    expect(repo.standing().status).toBe("stale");
    expect((await agent.stop()).back).toBeUndefined();
  });

  test("a change to prose waits for nothing but a check that asks for it", async () => {
    const { repo, agent } = atWork({ ...CHECKS, docs: { run: "exit 0", inputs: "*.md" } });
    repo.check("docs");
    agent.write("README.md", "# More\n");

    expect((await agent.stop()).told).toContain("test: running in the background\ndocs: passed");
    expect(existsSync(`${repo.store}/evidence/parts`)).toBe(false);
  });

  test("a build outlasts the budget, and never goes to the background", async () => {
    const build = `${counting("build")}; rm -rf dist; if test -e .git/slow; then sleep 3; fi; mkdir dist`;
    const { repo, agent } = atWork({ build }, { stop: "2s", files: { ".gitignore": "dist\n" } });
    agent.write("src/sum.mjs", `${SUM}// one\n`);
    expect((await agent.stop()).told).toMatch(/build: not run.*never been timed. Run `holdstrue check build` once.$/);
    expect([repo.runs(), repo.standing().running]).toEqual([[], false]);

    repo.check();
    repo.write(".git/slow", "");
    agent.write("src/sum.mjs", `${SUM}// two\n`);
    expect((await agent.stop()).told).toContain("Verified");
    expect(existsSync(repo.path("dist"))).toBe(true);
  });

  test("a check of over 15 minutes is left for the push, and the person is told so", async () => {
    const { repo, agent } = atWork({ test: "./run-all" });
    const call = { tool_name: "Bash", tool_input: { command: "./run-all" }, tool_use_id: "slow" };
    agent.hook("PreToolUse", call);
    agent.hook("PostToolUse", { ...call, tool_response: { stdout: "" }, duration_ms: 1_000_000 });
    agent.write("src/sum.mjs", `${SUM}// one\n`);

    expect((await agent.stop()).told).toContain("over 15 minutes. Run `holdstrue check test` before you push.");
    expect(repo.standing().running).toBe(false);
  });

  test("nothing is verified while earlier work waits for a check", async () => {
    const slow = { run: "until test -e .git/go; do sleep 0.1; done; ./absent", inputs: "src" };
    const { repo, agent } = atWork({ slow, docs: { run: "exit 0", inputs: "*.md" } }, { stop: "1s" });
    const stopAfterProse = async (text) => {
      agent.prompt("Now the docs");
      agent.write("README.md", text);
      repo.check("docs");
      return (await agent.stop()).told;
    };
    agent.write("src/sum.mjs", `${SUM}// one\n`);
    await agent.stop();
    expect(await stopAfterProse("# One\n")).toMatch(/not verified yet.\ndocs: passed\nslow: running in the background/);

    repo.write(".git/go", "");
    await expect.poll(() => repo.standing().running, { timeout: 30_000 }).toBe(false);
    expect(await stopAfterProse("# Two\n")).toMatch(/is unverified.\ndocs: passed\nslow: blocked/);
  });

  test("a check that the session never touched does not keep its work from being verified", async () => {
    const checks = { docs: { run: "test -e fine.md", inputs: "*.md" }, code: { run: "exit 0", inputs: "src" } };
    const { repo, agent } = atWork(checks, { files: { "notes.md": "" }, before: (repo) => repo.check() });
    agent.write("src/sum.mjs", `${SUM}// one\n`);
    expect((await agent.stop()).told).toContain("docs: failed");

    repo.person("touch fine.md");
    agent.prompt("More");
    agent.write("src/sum.mjs", `${SUM}// two\n`);
    expect((await agent.stop()).told).toContain("Verified");
  });

  test("a test that failed only alone is news when it fails in the background", async () => {
    const files = {
      "test/sum.test.mjs": testFile("needs a server", "assert.ok(process.env.UP);", 'import "../src/sum.mjs";'),
    };
    const run = "UP=$(cat .git/up) node --test";
    const { repo, agent } = atWork({ test: { run, related: "node --test {files}" } }, { files });
    repo.write(".git/up", "1");
    agent.write("src/sum.mjs", `${SUM}// one\n`);
    repo.check("--related");
    expect(repo.check().status).toBe("passed");
    await agent.stop();

    repo.write(".git/up", "");
    agent.prompt("More");
    agent.write("README.md", "# More\n");
    await agent.stop();
    await expect.poll(() => repo.standing().running, { timeout: 30_000 }).toBe(false);
    expect(agent.prompt("Go on").said).toContain("needs a server");
  });

  describe("the tests behind a build", () => {
    const FAR = `import { existsSync, writeFileSync } from "node:fs";
if (process.env.HOLDSTRUE_BACKGROUND) writeFileSync(".git/begun", "");
while (process.env.HOLDSTRUE_BACKGROUND && !existsSync(".git/go")) await new Promise((go) => setTimeout(go, 20));`;

    /** The far test is too big for the first batch, and the build takes the time that a second would need. */
    async function afterStop() {
      const scripts = { pretest: "node build.mjs", test: "node --test" };
      const build = `import fs from "node:fs"; fs.appendFileSync(".git/runs", "build\\n");
if (!fs.existsSync(".git/begun")) await new Promise((go) => setTimeout(go, 4000));`;
      const files = {
        "package.json": JSON.stringify({ scripts }),
        "build.mjs": build,
        "test/far.test.mjs": testFile("is far", "assert.fail();", FAR),
      };
      const world = atWork({ test: "npm test" }, { files });
      world.agent.write("src/sum.mjs", SUM.replace("a + b", "b + a"));
      world.agent.shell("rm test/text.test.mjs");
      expect((await world.agent.stop()).told).toContain("the whole suite is running. It builds");
      await expect.poll(() => existsSync(world.repo.path(".git/begun")), { timeout: 30_000 }).toBe(true);
      return world;
    }

    test("go on in the background without it, and their failure is told", async () => {
      const { repo, agent } = await afterStop();
      repo.write(".git/go", "");
      await expect.poll(() => repo.standing().running, { timeout: 30_000 }).toBe(false);

      expect(agent.prompt("Go on").said).toMatch(/failed in the background[\s\S]*is far/);
      expect(repo.runs()).toEqual(["build"]);
    });

    test("give way to a whole run, which does not wait for them", async () => {
      const { repo } = await afterStop();

      expect(repo.check()).toMatchObject({ status: "failed", running: false, receipt: { part: false } });
    });
  });

  test("an agent in a sandbox is asked for the related tests of a suite that does not fit", async () => {
    const { repo, agent } = atWork({ test: "node --test" }, { verify: "ask" });
    const call = { tool_name: "Bash", tool_input: { command: "node --test" }, tool_use_id: "slow" };
    agent.hook("PreToolUse", call);
    agent.hook("PostToolUse", { ...call, tool_response: { stdout: "" }, duration_ms: 60_000 });
    agent.write("src/sum.mjs", `${SUM}// one\n`);
    expect((await agent.stop()).back).toMatch(/Run ".* check --related test"/);

    repo.check("--related");
    expect((await agent.stop()).told).toContain("near the change pass; the whole suite has not run");
  });
});

describe("check --related", () => {
  test("says what is known, and never that the check passed", () => {
    const repo = project({ ...CHECKS, lint: counting("lint") }, { files: FILES });
    expect(repo.check("--related")).toMatchObject({ code: 0, detail: "never run", passingTests: null });

    repo.write("src/sum.mjs", BROKEN_SUM);
    expect(repo.check("--related")).toMatchObject({ code: 1, status: "failed", receipt: { part: true } });

    repo.write("src/sum.mjs", `${SUM}// mended\n`);
    const { status, stdout } = repo.holdstrue(["check", "--related"]);
    expect(stdout).toMatch(/test {2}missing {2}\d tests near the change pass; the whole suite has not run\n$/);
    expect([status, repo.standing("test").code, repo.runs()]).toEqual([0, 1, []]);
  });

  test("names a check that has no known runner", () => {
    expect(project({ test: "./run-all" }).holdstrue(["check", "--related"])).toMatchObject({
      status: 2,
      stderr: expect.stringMatching(/No test runner is known behind test\..*"related"/),
    });
  });
});

describe("a task", () => {
  /** Its run on the base makes a check count as slow. */
  const SLOWLY = "git diff --quiet && sleep 4.4; node --test";
  const checks = { test: { run: `${counting("whole")}; ${SLOWLY}`, related: "node --test {files}" } };

  test("fails fast, and is proved by a whole run", () => {
    const repo = taskProject(
      { implement: ["sed -i 's/a - b/a * b/' src/sum.mjs", FIX.replace("a - b", "a \\* b")] },
      { checks },
    );
    const task = repo.task();

    expect(task.run().code).toBe(0);
    expect(task.failures()).toMatchObject([{ type: "test", cause: expect.stringContaining("adds two numbers") }]);
    // Two are on the base, and none follows the first attempt.
    expect(repo.sh("cat .git/worktrees/*/runs")).toBe("whole\n".repeat(3));
  });

  test("is not held by a test that fails only alone", () => {
    const alone = { test: { run: SLOWLY, related: "cd src && node --test {files}" } };
    const task = taskProject({ implement: FIX }, { checks: alone }).task();

    expect(task.run().code).toBe(0);
    expect(task.failures()).toHaveLength(1);
  });
});
