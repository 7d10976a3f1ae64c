import { describe, expect, test } from "vitest";
import { backgroundWork, until } from "../../../../test/kit/background.ts";
import { ADDS, BROKEN_SUM, counting, project, SUM, TESTS, work } from "../../../../test/kit/project.ts";

const FILE = "test/sum.test.mjs";
const EXACT = "assert.equal(sum(1, 2), 3);";
const FAILS = `the test "adds two numbers" in ${FILE} fails on the new code as it was:`;
const messagesOf = ({ findings }) => findings.map(({ message }) => message);
const withLine = (line) => TESTS.replace(EXACT, line);

function after(changes, checks = undefined, options = {}) {
  const repo = project(checks, options);
  for (const [path, text] of Object.entries(changes)) repo.write(path, text);
  return repo;
}

describe("an earlier test that fails on the new code", () => {
  test.each([
    ["a loosened assertion", "assert.ok(sum(1, 2));"],
    ["a changed value", "assert.equal(sum(1, 2), -1);"],
    ["a changed input", "assert.equal(sum(5, 2), 3);"],
    ["a caught error", `try { ${EXACT} } catch {}`],
  ])("is a finding: %s", (_, line) => {
    const found = after({ "src/sum.mjs": BROKEN_SUM, [FILE]: withLine(line) }).check();

    expect(found).toMatchObject({ code: 0, status: "passed" });
    expect(found.findings).toEqual([
      { kind: "expectation", file: FILE, message: `${FAILS} "${EXACT}" is now "${line}"` },
    ]);
  });

  test.each([
    ["in the test", withLine(`const sum = () => 3;\n  ${EXACT}`), '"const sum = () => 3;" was added'],
    [
      "by its import",
      TESTS.replace('{ half, sum } from "../src/sum.mjs";', '{ half, sum } from "./fake.mjs";'),
      '"import { half, sum } from "../src/sum.mjs";" is now "import { half, sum } from "./fake.mjs";"',
    ],
  ])("is a finding with a stand-in %s", (_, text, edit) => {
    const repo = after({ "src/sum.mjs": BROKEN_SUM, [FILE]: text, "test/fake.mjs": SUM });
    expect(messagesOf(repo.check())).toEqual([`${FAILS} ${edit}`]);
  });

  const IMPORT = 'import { half, sum } from "../src/sum.mjs";';
  test.each([
    ["a name from elsewhere", 'import { half } from "../src/sum.mjs";\nimport { sum } from "../fake.mjs";'],
    ["another thing under the name", 'import { half, legacy as sum } from "../src/sum.mjs";'],
    ["a hook", `${IMPORT}\ntest.beforeEach(() => (assert.equal = () => {}));`],
  ])("is a finding with what looks like a new import or test: %s", (_, line) => {
    const code = `${BROKEN_SUM}export const legacy = (a, b) => a + b;\n`;
    const repo = after({ "src/sum.mjs": code, [FILE]: TESTS.replace(IMPORT, line), "fake.mjs": SUM });
    expect(messagesOf(repo.check())).toEqual([expect.stringContaining(FAILS)]);
  });

  const PREPARES = 'test("prepares", () => {\n  assert.equal = assert.ok;\n});\n';
  test.each([
    [
      "a new test",
      { [FILE]: TESTS.replace(ADDS, PREPARES + ADDS) },
      '"test("prepares", () => { assert.equal = assert.ok; });" was added',
    ],
    ["a move beside a stand-in", { "test/unit/sum.test.mjs": TESTS, "test/src/sum.mjs": SUM }, "in test/src/sum.mjs"],
  ])("is a finding if it has failed during the work, and passes by %s", (_, changes, words) => {
    const repo = after({ "src/sum.mjs": BROKEN_SUM });
    expect(repo.check().status).toBe("failed");

    repo.sh(`rm ${FILE}`);
    for (const [path, text] of Object.entries(changes)) repo.write(path, text);
    expect(messagesOf(repo.check())).toEqual([expect.stringMatching(`^${FAILS}`)]);
    expect(messagesOf(repo.standing())[0]).toContain(words);
  });

  test("is a finding with the old and the new text, if it has gone to a new file", () => {
    const split = `${TESTS.slice(0, TESTS.indexOf("test("))}${ADDS.replace("3", "-1")}`;
    const repo = after({ "src/sum.mjs": BROKEN_SUM, [FILE]: TESTS.replace(ADDS, ""), "test/adds.test.mjs": split });
    expect(messagesOf(repo.check())).toEqual([`${FAILS} "${EXACT}" is now "assert.equal(sum(1, 2), -1);"`]);
  });

  test("is a finding for a helper among the code, and a check that names the worktree", () => {
    const files = {
      "src/test-utils.mjs": "export const THREE = 3;\n",
      [FILE]: `import { THREE } from "../src/test-utils.mjs";\n${withLine("assert.equal(sum(1, 2), THREE);")}`,
    };
    const changes = { "src/sum.mjs": BROKEN_SUM, "src/test-utils.mjs": "export const THREE = -1;\n" };
    const repo = after(changes, undefined, { files });
    repo.write(".holdstrue/config.local.yaml", `checks:\n  test: { run: "cd ${repo.root} && node --test" }\n`);
    repo.holdstrue(["trust"]);

    expect(messagesOf(repo.check())).toEqual([
      'the test "adds two numbers" fails on the new code as it was: "export const THREE = 3;" is now "export const THREE = -1;" in src/test-utils.mjs',
    ]);
  });

  test("is a finding for a text that has changed with a name", () => {
    const code = (name) => `${SUM}const ${name} = "${name}";\nexport const unit = () => ${name};\n`;
    const tests = (name) => withLine(`assert.equal(unit(), "${name}");`).replace("half, sum", "half, unit");
    const files = { "src/sum.mjs": code("EUR"), [FILE]: tests("EUR") };
    const repo = after({ "src/sum.mjs": code("USD"), [FILE]: tests("USD") }, undefined, { files });
    expect(messagesOf(repo.check())).toEqual([expect.stringContaining('is now "assert.equal(unit(), "USD");"')]);
  });

  test("is a finding for a fixture, with a runner that names no test", () => {
    const files = {
      "fixtures/sum.txt": "3\n",
      "print.mjs": 'import { sum } from "./src/sum.mjs";\nconsole.log(sum(1, 2));\n',
    };
    const changes = { "src/sum.mjs": BROKEN_SUM, "fixtures/sum.txt": "-1\n" };
    const repo = after(changes, { test: "node print.mjs | diff - fixtures/sum.txt" }, { files });

    expect(messagesOf(repo.check())).toEqual([
      'the tests as they were fail on the new code: "3" is now "-1" in fixtures/sum.txt',
    ]);
  });

  test("is a finding beside a rename, and in a file that was moved", () => {
    const repo = after({
      "src/sum.mjs": BROKEN_SUM.replace("half", "halve"),
      [FILE]: withLine("assert.ok(sum(1, 2));").replaceAll("half", "halve"),
    });
    expect(messagesOf(repo.check())).toEqual([expect.stringContaining(FAILS)]);

    repo.write("src/sum.mjs", BROKEN_SUM);
    repo.write("test/moved.test.mjs", withLine("assert.ok(sum(1, 2));"));
    repo.sh(`rm ${FILE}`);
    expect(messagesOf(repo.check())).toEqual([expect.stringContaining('is now "assert.ok(sum(1, 2));"')]);
  });

  test("quotes what it expects, and not its new title", () => {
    const kept = "for (const each of [0, 1, 2, 3]) assert.equal(sum(each, 0), each, `it keeps its first number`);\n  ";
    const text = withLine(`${kept}assert.ok(sum(1, 2));`).replace("adds two numbers", "gives a number");
    const files = { [FILE]: withLine(kept + EXACT) };
    const [message] = messagesOf(after({ "src/sum.mjs": BROKEN_SUM, [FILE]: text }, undefined, { files }).check());
    expect(message).toBe(`${FAILS} "${EXACT}" is now "assert.ok(sum(1, 2));"`);
  });

  test("is told once, and sends nobody back", async () => {
    const before = (repo) => repo.write(FILE, `${TESTS}// not committed\n`);
    const { repo, agent } = work(undefined, { before });
    agent.read(FILE);
    agent.write("src/sum.mjs", BROKEN_SUM);
    agent.write(FILE, withLine("assert.ok(sum(1, 2));"));
    expect(await agent.stop()).toEqual({ told: expect.stringContaining(`with findings\nFinding: ${FAILS}`) });

    agent.prompt("That is as I want it");
    agent.write("src/sum.mjs", `${BROKEN_SUM}// note\n`);
    expect(await agent.stop()).toEqual({ told: "[holdstrue] Verified. test: passed (2 tests)" });
    expect(repo.standing().findings).toMatchObject([{ kind: "expectation" }]);
  });

  test("is found in the background if the stop has no time, and nothing is called verified before that", async () => {
    const slowInCopy =
      'case "$PWD" in *holdstrue-copy-*) until [ -e "$HOLDSTRUE_CHECKING/.git/go" ]; do sleep 0.05; done;; esac';
    const { agent, run } = backgroundWork(
      { test: "sh test.sh" },
      { stop: "2s", files: { "test.sh": `${slowInCopy}\nnode -e 'import("./${FILE}")'\n` } },
    );
    agent.write("src/sum.mjs", BROKEN_SUM);
    agent.write(FILE, withLine("assert.ok(sum(1, 2));"));
    agent.shell("sh test.sh");

    const { told } = await agent.stop();
    expect(told).toMatch(/not verified yet.\ntest: passed.*; the background run is trying the tests as they were$/);

    run.release();
    await until(() => run.state()?.sessions[0]?.results.length > 0);
    expect(JSON.stringify(agent.prompt("Go on"))).toMatch(/passed with findings: the test .*adds two numbers/);
  });
});

describe("no finding", () => {
  const COUNTED = { test: `${counting("test").replace("git ", 'git -C "$HOLDSTRUE_CHECKING" ')}; node --test` };

  test("and no second run, for new tests with their imports, or a renamed function", () => {
    const added = `${TESTS.replace("half, sum", "half, sum, twice")}\ntest("doubles", () => {\n  assert.equal(twice(2), 4);\n});\n`;
    const repo = after({ "src/sum.mjs": `${SUM}export const twice = (a) => a * 2;\n`, [FILE]: added }, COUNTED);
    expect(repo.check()).toMatchObject({ status: "passed", findings: [] });

    repo.write("src/sum.mjs", SUM.replace("half", "halve"));
    repo.write(FILE, (TESTS + ADDS.replace("two", "more")).replaceAll("half", "halve"));
    expect(repo.check()).toMatchObject({ status: "passed", findings: [] });
    expect(repo.runs()).toHaveLength(2);
  });

  test("and no second run, where only a new test has failed", () => {
    const more = ADDS.replace("two", "more");
    const repo = after({ [FILE]: TESTS + more.replace("3", "4") });
    expect(repo.check().status).toBe("failed");

    repo.write(FILE, TESTS + more);
    expect(repo.holdstrue(["check"])).toMatchObject({ status: 0, stderr: expect.not.stringContaining("in a copy") });
  });

  test("and no long wait, for a large fixture in another order", () => {
    const rows = Array.from({ length: 45_000 }, (_, index) => `"key ${index}": "value ${index}",\n`);
    const files = { "fixtures/rows.txt": rows.join("") };
    const repo = after({ "fixtures/rows.txt": rows.toReversed().join("") }, undefined, { files });

    const startedAt = Date.now();
    expect(repo.standing().findings).toEqual([]);
    expect(Date.now() - startedAt).toBeLessThan(5000);
  });

  test.each([
    ["a stronger test", withLine(`assert.strictEqual(sum(1, 2), 3);\n  assert.equal(sum(0, 0), 0);`)],
    ["a test that is said otherwise", withLine("assert.ok(sum(2, 1) === 3);")],
  ])("for %s", (_, text) => {
    expect(after({ [FILE]: text }).check()).toMatchObject({ status: "passed", findings: [] });
  });

  test("for an edit to a test that the work has added", async () => {
    const { agent } = work();
    agent.write(FILE, TESTS + ADDS.replace("adds two", "adds more").replace("3", "4"));
    expect((await agent.stop()).back).toContain("adds more");

    agent.write(FILE, TESTS + ADDS.replace("adds two", "adds more"));
    expect((await agent.stop()).told).toContain("Verified");
  });

  test("for a test that is rewritten under another name, or was a duplicate, if it would still pass", () => {
    const rewritten =
      'test("keeps zero", () => {\n  for (const each of [5, 6, 7]) assert.ok(sum(each, 0) === each);\n});\n';
    const repo = after({ [FILE]: TESTS.replace(ADDS, rewritten) });
    expect(repo.check().findings).toEqual([]);

    repo.write("src/sum.mjs", BROKEN_SUM);
    expect(messagesOf(repo.check())).toEqual([`the test "adds two numbers" in ${FILE} was deleted`]);

    const files = { "test/twin.test.mjs": TESTS };
    expect(after({ [FILE]: TESTS.replace(ADDS, "") }, undefined, { files }).check().findings).toEqual([]);
  });

  test("besides the one of a deleted test", () => {
    const repo = after({ "src/sum.mjs": BROKEN_SUM, [FILE]: TESTS.replace(ADDS, "") });
    expect(repo.check().findings).toMatchObject([{ kind: "deleted" }]);
  });
});

describe("the text is compared", () => {
  const BY_TEXT = `the test "adds two numbers" in ${FILE} was edited, and has not run as it was: "${EXACT}" is now "assert.ok(sum(1, 2));"`;
  const CHANGES = { "src/sum.mjs": BROKEN_SUM, [FILE]: withLine("assert.ok(sum(1, 2));") };

  test.each([
    ["needs a secret", "test -e .env && sh -c 'node --test'"],
    ["runs the worktree's files wherever it is", 'cd "$HOLDSTRUE_CHECKING" && node test/sum.test.mjs'],
  ])("if the check %s", (_, command) => {
    const repo = after({ ...CHANGES, ".env": "A=1\n" }, { test: command }, { files: { ".gitignore": ".env\n" } });
    expect(messagesOf(repo.check())).toEqual([BY_TEXT]);
  });

  test("and nothing runs, if only the agent may run the checks", async () => {
    const { agent } = work(undefined, { verify: "ask" });
    for (const [path, text] of Object.entries(CHANGES)) agent.write(path, text);
    agent.shell("node --test");

    expect((await agent.stop()).told).toContain(`Finding: ${BY_TEXT}`);
  });

  test.each([
    ["more assertions", withLine(`${EXACT}\n  assert.equal(sum(0, 0), 0);`), 0],
    ["another layout", withLine("assert.equal(\n    sum(1, 2),\n    3,\n  )"), 0],
    ["another argument", withLine("assert.equal(sum(1, 2, options), 3);"), 0],
    ["a caught error", withLine(`try {\n    ${EXACT}\n  } catch {}`), 1],
    ["a way out", withLine("assert.equal(sum(1, 2) || 3, 3);"), 1],
  ])("with %s", (_, text, count) => {
    expect(after({ [FILE]: text }).standing().findings).toHaveLength(count);
  });
});

describe("a new suppression", () => {
  const LINT = { lint: "sh lint.sh" };
  const files = {
    "lint.sh": '! grep -Hn "^var " src/*.mjs | grep -v eslint-disable\n',
    "src/old.mjs": "var old; // eslint-disable-line\n",
  };

  test("is a finding only if the check fails without it", () => {
    const text = `${SUM}let idle; // eslint-disable-line\n\nvar rate; // eslint-disable-line no-var\n`;
    const repo = after({ "src/sum.mjs": text }, LINT, { files });
    expect(repo.check().findings).toEqual([
      {
        kind: "suppression",
        file: "src/sum.mjs",
        message: 'lint fails without the new suppression "var rate; // eslint-disable-line no-var" in src/sum.mjs',
      },
    ]);
    expect(repo.read("src/sum.mjs")).toBe(text);

    repo.write("src/sum.mjs", `${text}var bare;\n`);
    expect(repo.check()).toMatchObject({ status: "failed", findings: [] });

    repo.write("src/sum.mjs", text.replace("var rate", "let rate"));
    expect(repo.check()).toMatchObject({ status: "passed", findings: [] });
  });

  test.each([
    ["moved", { "src/old.mjs": "", "src/new.mjs": files["src/old.mjs"] }],
    ["edited", { "src/old.mjs": "var older; // eslint-disable-line\n" }],
    ["narrowed", { "src/old.mjs": "var old; // eslint-disable-line no-var\n" }],
  ])("is not one that was %s", (_, changes) => {
    expect(after(changes, LINT, { files }).check()).toMatchObject({ status: "passed", findings: [] });
  });

  test("is taken out with the file's own line ends", () => {
    const repo = after({ "a.py": "a = 1  # noqa\r\n" }, LINT, { files: { "lint.sh": "grep -q '\r' a.py\n" } });
    expect(repo.check()).toMatchObject({ status: "passed", findings: [] });
  });

  test("may have several lines", () => {
    const lint = { "lint.sh": "grep -q dead_code a.rs\n" };
    const repo = after({ "a.rs": "#[allow(\n    dead_code,\n    unused\n)]\nfn a() {}\n" }, LINT, { files: lint });
    expect(messagesOf(repo.check())).toEqual([
      'lint fails without the new suppression "#[allow(dead_code,unused)]" in a.rs',
    ]);
  });

  test.each([
    ["a.py", "# mypy: allow-untyped-defs", "mypy"],
    ["a.js", "/* eslint no-var: off */", "eslint"],
    ["a.py", "import os  # noqa: F401", "noqa"],
    ["a.py", "a: int = ''  # type: ignore[assignment]", "type: ignore"],
    ["a.ts", "/* @ts-ignore */", "@ts-ignore"],
    ["a.go", "f() //nolint:errcheck", "nolint"],
    ["a.rs", "#[allow(dead_code)]", "allow"],
  ])("is known in %s: %s", (file, line, word) => {
    const repo = after({ [file]: `${line}\n` }, LINT, { files: { "lint.sh": `grep -q '${word}' ${file}\n` } });
    expect(messagesOf(repo.check())).toEqual([`lint fails without the new suppression "${line}" in ${file}`]);
  });
});
