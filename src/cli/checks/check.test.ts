import { existsSync, readdirSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { ADDS, BROKEN_SUM, CONFIG_FILE, counting, isRunning, project, SUM, TESTS } from "../../../test/kit/project.ts";
import { HOLDSTRUE, repository } from "../../../test/kit/repository.ts";

const TOKEN = `ghp_${"a1B2".repeat(9)}`;
/** A check that says when it has begun, and then waits to be let go. */
const WAITING = `${counting("began")}; until [ -e .git/go ]; do sleep 0.02; done; echo finished`;
const begun = (repo, count = 1) => expect.poll(() => repo.runs().length, { timeout: 20_000 }).toBe(count);

describe("check", () => {
  test("runs what has no passing receipt, streams it, and exits with 0 only if all pass", () => {
    const repo = project({
      lint: `${counting("lint")}; echo tidy`,
      test: "node --test",
      paid: { run: "exit 1", when: "manual" },
    });
    expect(repo.standing()).toMatchObject({ code: 1, status: "missing", receipt: null });

    const { status, stdout } = repo.holdstrue(["check"]);
    expect(status).toBe(0);
    expect(stdout).toMatch(
      /\ntidy\n[\s\S]*adds two numbers[\s\S]*\nlint +passed .*\ntest +passed +2 tests.*\npaid +missing .*by name\n$/,
    );
    expect(repo.check()).toMatchObject({ code: 0, ran: false, findings: [], receipt: { by: { kind: "person" } } });
    expect(repo.check("--force", "lint")).toMatchObject({ code: 0, ran: true });
    expect(repo.runs()).toHaveLength(2);
    expect(repo.check("paid")).toMatchObject({ code: 1, status: "failed", receipt: { exitCode: 1 } });
  });

  test.each([
    [["check", "tset"], 'There is no check "tset". The checks are test.'],
    [["check", "--status", "--force"], "cannot be used with"],
    [["check", "--base", "nowhere"], "--base nowhere names no commit"],
  ])("%j gets one line", (args, cause) => {
    const { status, stderr } = project().holdstrue(args);

    expect(status).toBe(2);
    expect(stderr.split("\n")).toEqual([expect.stringContaining(cause), ""]);
  });

  test("with no checks, or none that is trusted, is no pass", () => {
    expect(repository().holdstrue(["check"])).toMatchObject({
      status: 2,
      stderr: expect.stringContaining("No checks"),
    });

    const repo = repository({ [CONFIG_FILE]: "checks:\n  test: touch ran\n" });
    expect(repo.holdstrue(["check"])).toMatchObject({ status: 1, stdout: expect.stringContaining("holdstrue trust") });
    expect(existsSync(repo.path("ran"))).toBe(false);
  });

  test("fails a pipe whose first command fails, and a check that starts itself", () => {
    const repo = project({ piped: "exit 3 | cat", again: `node ${HOLDSTRUE} check` });

    expect(repo.json("check").checks.map(({ receipt }) => receipt.exitCode)).toEqual([3, 2]);
  });

  test("fails a script of several lines at its first failure, and names an input that matches nothing", () => {
    const repo = project({ test: { run: "false\necho finished", inputs: ["src", "tset"] } });

    expect(repo.check()).toMatchObject({ status: "failed", unmatched: ["tset"] });
  });

  test.each([
    "Could not resolve host: example.com\nsrc/a.ts(1,1): error TS2322",
    "src/errors.ts:3:1: error: string 'No space left on device' is not translated",
    "PermissionError: [Errno 1] Operation not permitted for guests",
  ])("takes %j for a failure of the code", (output) => {
    expect(project({ lint: "cat said; exit 1" }, { files: { said: output } }).check().status).toBe("failed");
  });

  test("keeps tools' text as text in Markdown", () => {
    const repo = project();
    repo.write("test/sum.test.mjs", TESTS.replace("adds two numbers", "a | <b> @team"));
    repo.write("src/sum.mjs", BROKEN_SUM);

    const { stdout } = repo.holdstrue(["check", "--markdown"]);
    expect(stdout).toMatch(/^### Checks\n\n\| Check /);
    expect(stdout).toContain(String.raw`a \| \<b\> @<!-- -->team`);
  });

  test("takes counts from the report that this run wrote, and not from an earlier one", () => {
    const run = "test -e .git/quiet || node --test --test-reporter=junit --test-reporter-destination=out.xml";
    const repo = project({ test: { run, report: "out.xml" } });
    expect(repo.check().receipt.tests).toMatchObject({ passed: 2, failed: 0 });

    repo.person("touch .git/quiet");
    expect(repo.check("--force").receipt).toMatchObject({
      tests: null,
      reportProblem: "the run did not write out.xml",
    });
  });
});

describe("a run", () => {
  test("is shared by two callers", async () => {
    const repo = project({ test: WAITING });
    const first = repo.start(["check"]);
    await begun(repo);
    const second = repo.start(["check", "--force"]);
    await expect.poll(() => second.stdout, { timeout: 20_000 }).toContain("waiting");
    repo.write(".git/go", "");

    expect(await Promise.all([first.closed, second.closed])).toEqual([0, 0]);
    expect(second.stdout).toContain("\nfinished\n");
    expect(repo.runs()).toHaveLength(1);
  });

  test.each([
    ["an edit", "echo >> src/sum.mjs"],
    ["an edit that is undone", "echo >> src/sum.mjs && git checkout -q src"],
    ["a new source file", "touch src/sum.mjs.new.ts"],
  ])("is no proof after %s while it ran", async (_, edit) => {
    const repo = project({ test: WAITING });
    const running = repo.start(["check"]);
    await begun(repo);
    repo.person(`${edit} && touch .git/go`);

    expect(await running.closed).toBe(1);
    expect(repo.standing()).toMatchObject({
      status: "stale",
      detail: expect.stringMatching(/src\/sum.mjs.* changed while it ran/),
    });
    expect(repo.check().code).toBe(0);
  });

  test("that times out leaves no process, and no token in the store", () => {
    const run = `echo ${TOKEN} $DEPLOY_KEY; (trap '' TERM; exec sleep 600) & echo $! > .git/child; wait`;
    const repo = project({ test: { run, timeout: "1s" } });
    repo.env.DEPLOY_KEY = "plain words only";

    expect(repo.check()).toMatchObject({ code: 1, status: "failed", receipt: { outcome: "timeout" } });
    expect(isRunning(repo.read(".git/child").trim())).toBe(false);
    expect(repo.read(repo.standing().receipt.log)).toContain("[redacted] [redacted]\n");
    expect(repo.run("grep", ["-rlE", `${TOKEN}|plain words`, repo.store]).stdout).toBe("");
  });

  test.each([
    ["SIGINT", 130],
    ["SIGKILL", null],
  ])("ends with all its processes on %s, is no pass, and keeps nobody waiting", async (signal, code) => {
    const repo = project({
      test: `trap 'exit 0' TERM; test -e .git/child && exit; sleep 600 & echo $! > .git/child; ${counting("began")}; wait`,
    });
    const running = repo.start(["check"]);
    await begun(repo);
    running.child.kill(signal);

    expect(await running.closed).toBe(code);
    await expect.poll(() => isRunning(repo.read(".git/child").trim()), { timeout: 20_000 }).toBe(false);
    expect(repo.standing().status).toBe("missing");
    expect(repo.check().code).toBe(0);
  });

  test("ends when its command does, though a child holds its output open", () => {
    const repo = project({ test: "sleep 600 & echo $! > .git/child" });

    expect(repo.check().code).toBe(0);
    expect(isRunning(repo.read(".git/child").trim())).toBe(false);
  });

  test("goes on when its reader has gone, and keeps the start and end of long output", () => {
    const repo = project({ test: "seq 1000000; head -c 5000000 /dev/zero | tr '\\0' x; echo; echo last" });
    expect(repo.sh(`node ${HOLDSTRUE} check | head -2`)).toMatch(/\n1\n$/);

    const { status, receipt } = repo.standing();
    expect(status).toBe("passed");
    expect(repo.read(receipt.log)).toMatch(/^1\n2\n[\d\n]+\[\d+ characters left out\][\d\n]+x+…\nlast\n$/);
    expect(repo.read(receipt.log).length).toBeLessThan(500_000);
  });

  test("whose store cannot be written keeps its receipt in the worktree, out of git's sight", () => {
    const repo = project();
    repo.write(".git/holdstrue/evidence", "in the way");

    expect(repo.check().code).toBe(0);
    expect(repo.standing().status).toBe("passed");
    expect(repo.sh("git status --porcelain")).toBe("");
  });
});

describe("findings", () => {
  const kinds = (repo, ...args) => repo.check(...args).findings.map(({ kind }) => kind);

  test("are since the branch left the mainline, or since --base", () => {
    const repo = project();
    repo.sh("git switch -qc work && git rm -q test/sum.test.mjs && git commit -qm less");

    expect(repo.holdstrue(["check"])).toMatchObject({
      status: 0,
      stdout: expect.stringMatching(/passed with findings.*\n {2}finding: the test file/),
    });
    expect(kinds(repo, "--base", "HEAD")).toEqual([]);
  });

  test("include a fall in the count that no test's text shows", () => {
    const table = `${TESTS}import { rows } from "../src/rows.mjs";\nfor (const row of rows) test(row, () => assert.ok(row));\n`;
    const repo = project(undefined, {
      files: { "test/sum.test.mjs": table, "src/rows.mjs": 'export const rows = ["a", "b"];' },
    });
    repo.check();
    repo.write("src/rows.mjs", "export const rows = [];");

    expect(repo.check().findings).toEqual([{ kind: "count", message: "the count of tests that ran fell from 4 to 2" }]);
  });

  test("do not include the count on another branch", () => {
    const repo = project();
    repo.sh("git switch -qc one && cp test/sum.test.mjs test/more.test.mjs");
    repo.check();
    repo.sh("git add -A && git commit -qm more && git switch -qc two main && echo >> src/sum.mjs");

    expect(kinds(repo)).toEqual([]);
  });

  test("include a pass in which tests failed", () => {
    expect(kinds(project({ test: "node --test || true" }, { files: { "src/sum.mjs": BROKEN_SUM } }))).toEqual(["exit"]);
  });

  test("include a pass in which no test ran, or whose runner did not finish", () => {
    const skipped = project(undefined, { files: { "test/sum.test.mjs": TESTS.replaceAll(/^test\(/gm, "test.skip(") } });
    expect(skipped.check().findings).toEqual([{ kind: "count", message: "no test ran, and 2 were skipped" }]);

    expect(kinds(project({ test: "node --test --test-reporter=tap | sed -n 1,3p" }))).toEqual(["exit"]);

    const silent = project({ test: "test -e quiet || node --test" });
    silent.check();
    silent.write("quiet", "");
    expect(kinds(silent)).toEqual(["exit"]);
  });

  test("about tests are not held against lint, and added tests and dependencies are none", () => {
    const repo = project({ lint: "exit 0", test: "npm test" });
    repo.write("package.json", '{ "version": "2.0.0", "scripts": { "test": "node --test", "start": "node ." } }');
    repo.write("test/more.test.mjs", TESTS);
    expect(kinds(repo, "test")).toEqual([]);

    repo.sh("rm test/*");
    expect([kinds(repo, "lint"), kinds(repo, "test")]).toEqual([[], ["deleted", "count"]]);
  });
});

describe("--prove", () => {
  const IDLE = 'test("adds nothing", () => {\n  assert.equal(sum(5, 0), 5);\n});\n';
  const beforeTheFix = { files: { "src/sum.mjs": BROKEN_SUM, "test/sum.test.mjs": TESTS.replace(ADDS, "") } };
  const results = (repo) => repo.json("check", "--prove").proofs.map(({ test, before }) => `${test} ${before}`);

  test("says which changed tests fail on the earlier code, and leaves nothing behind", () => {
    const repo = project(undefined, beforeTheFix);
    repo.write("src/sum.mjs", SUM);
    repo.write("test/sum.test.mjs", TESTS + IDLE);
    const status = repo.sh("git status --porcelain; git worktree list");

    expect(results(repo)).toEqual(["adds two numbers failed", "adds nothing passed"]);
    expect(repo.holdstrue(["check", "--prove"]).status).toBe(0);
    expect(repo.sh("git status --porcelain; git worktree list")).toBe(status);
    expect(readdirSync(repo.env.TMPDIR)).toEqual([]);
  });

  test("is no if they all pass there, or none has changed", () => {
    const repo = project(undefined, beforeTheFix);
    repo.write("src/sum.mjs", SUM);
    expect(repo.holdstrue(["check", "--prove"])).toMatchObject({
      status: 1,
      stdout: expect.stringContaining("No test has changed"),
    });

    repo.write("test/sum.test.mjs", TESTS.replace(ADDS, IDLE));
    expect(repo.holdstrue(["check", "--prove"])).toMatchObject({
      status: 1,
      stdout: expect.stringContaining("proves nothing"),
    });
  });

  test("has the installed packages, but takes a workspace's own from the earlier code", () => {
    const manifest = '{ "exports": "./sum.mjs" }';
    const files = {
      ".gitignore": "node_modules\n",
      "src/sum.mjs": BROKEN_SUM,
      "src/package.json": manifest,
      "test/sum.test.mjs": "",
    };
    const repo = project(undefined, { files });
    repo.write("node_modules/helper/index.js", "");
    repo.sh("mkdir node_modules/@own && ln -s ../../src node_modules/@own/sums");
    repo.write("src/sum.mjs", SUM);
    repo.write("test/sum.test.mjs", `import "helper";\n${TESTS.replace("../src/sum.mjs", "@own/sums")}`);

    expect(results(repo)).toEqual(["adds two numbers failed", "halves passed"]);
  });

  test("counts a failure only if the new code passes in the same copy", () => {
    const repo = project(undefined, { files: { ".gitignore": "dist\n.env\n" } });
    for (const path of ["dist/built.mjs", "src/third.mjs", ".env"]) repo.write(path, "");
    repo.write("test/a.test.mjs", `import "../dist/built.mjs";\n${TESTS.replace(ADDS, "")}`);
    repo.write("test/b.test.mjs", `import "../src/third.mjs";\n${TESTS.replace(ADDS, "")}`);
    repo.write(
      "test/sum.test.mjs",
      `${TESTS}test("reads", () => import("node:fs").then((fs) => fs.statSync(".env")));\n`,
    );

    expect(results(repo)).toEqual(["halves unknown", "halves failed", "reads unknown"]);
  });

  test("says nothing of a check that goes back to the worktree", () => {
    const repo = project({ test: 'cd "$HOLDSTRUE_CHECKING" && node --test' }, beforeTheFix);
    repo.write("src/sum.mjs", SUM);
    repo.write("test/sum.test.mjs", TESTS);

    expect(results(repo)).toEqual(["adds two numbers unknown"]);
  });

  test("proves nothing if no code has changed", () => {
    const repo = project();
    repo.write("test/sum.test.mjs", TESTS + IDLE);

    expect(repo.json("check", "--prove").proofs).toMatchObject([{ before: "unknown", detail: "no code has changed" }]);
  });

  test("goes by the exit code of a runner that names nothing, if the earlier tests pass there", () => {
    const files = { "src/sum.mjs": BROKEN_SUM, "test/run.sh": "true\n" };
    const repo = project({ test: "sh test/run.sh" }, { files });
    repo.write("src/sum.mjs", SUM);
    repo.write("test/run.sh", "grep -q 'a + b' src/sum.mjs\n");

    expect(results(repo)).toEqual(["null failed"]);
  });
});

describe("init", () => {
  const files = {
    "package.json": JSON.stringify({ scripts: { lint: "node --check index.js", test: "node --test" } }),
    "index.js": "",
    ".github/workflows/ci.yml":
      "jobs:\n  ci:\n    steps:\n      - run: npm ci\n      - run: npm test\n      - run: npx playwright test\n",
  };

  test("proposes and trusts checks, and names what only CI runs", () => {
    const repo = repository(files);

    expect(repo.holdstrue(["init", "--host", "claude"]).stdout).toMatch(
      /lint +npm run lint\n +test +npm test\n.*in the background.*\n.*no check covers:\n +npx playwright test/,
    );
    expect(repo.holdstrue(["check"]).status).toBe(0);
    expect(repo.sh("git status --porcelain")).toBe("");
  });

  test.each([
    ["an agent's shell", { CODEX_THREAD_ID: "1" }],
    ["a check", { HOLDSTRUE_CHECKING: "1" }],
  ])("from %s does all but trust, and says so", (_, env) => {
    const repo = repository(files);
    const { status, stdout } = repo.holdstrue(["init", "--host", "codex"], { env });

    expect([status, existsSync(repo.path(".codex/hooks.json"))]).toEqual([0, true]);
    expect(stdout).toContain("An agent's shell cannot trust");
    expect(repo.json("check").checks.map(({ status }) => status)).toEqual(["unknown", "unknown"]);
  });

  test("leaves a config as it is, and shows what it could have", () => {
    const repo = repository({ ...files, [CONFIG_FILE]: "inform: true\n" });

    expect(repo.holdstrue(["init", "--host", "claude"]).stdout).toContain("      run: npm run lint\n");
    expect(repo.read(CONFIG_FILE)).toBe("inform: true\n");
  });
});
