import { existsSync } from "node:fs";
import { describe, expect, test, vi } from "vitest";
import { lockCheck } from "../../src/evidence/checks/lock.ts";
import { prepare } from "../../src/evidence/related/part.ts";
import { picksOfFailures } from "../../src/evidence/related/suite.ts";
import { scan } from "../../src/tree/scan.ts";
import { RUNNERS_ENV, running, withCheck } from "./kit.ts";

const AWKWARD = ["app/[id]/(a)/page", "-dash", 'it\'s "a" $(touch ran) {b,c}', "größe"];
const scripts = (table, more = {}) => ({ "package.json": JSON.stringify({ name: "app", scripts: table, ...more }) });
const picked = (files) => files.map((file) => ({ file }));

describe.each([
  ["vitest", "vitest --globals --coverage --reporter=json --outputFile=report.json", "", "js"],
  ["jest", "jest --coverage --json --outputFile=report.json", "", "js"],
  [
    "node",
    "node --test --test-reporter=junit --test-reporter-destination=report.json",
    'const { test } = require("node:test");',
    "js",
  ],
])("%s", (runner, command, header, ending) => {
  const testOf = (condition) => `${header}\ntest("holds", () => { if (!(${condition})) throw new Error("no"); });\n`;
  const sound = AWKWARD.map((name) => `${name}.test.${ending}`);

  test("runs files of any name with the script's variables, and tells which passed, failed or did not load", async () => {
    const { repo, suites, part } = withCheck("npm test", {
      ...scripts({ test: `STYLE=strict ${command}` }),
      ...Object.fromEntries(
        sound.map((file) => [file, testOf('process.env.STYLE + process.env.npm_package_name === "strictapp"')]),
      ),
      "app/i/a/page.test.js": testOf("false"),
      "wrong.test.js": testOf("false"),
      "broken.test.js": `${header} (`,
    });
    const { outcome, part: result, tests } = await part([...sound, "wrong.test.js", "broken.test.js"]);

    expect(suites().map((suite) => suite.runner)).toEqual([runner]);
    expect([outcome, tests.passed, tests.failed]).toEqual(["failed", sound.length, 2]);
    expect(result.passed).toEqual(picked(sound));
    expect(result.failed.map(({ file }) => file).sort()).toEqual(["broken.test.js", "wrong.test.js"]);
    expect(repo.sh("git status --porcelain")).toBe("");
  });
});

describe("a file that the config leaves out", () => {
  const failing = 'test("fails", () => { throw new Error("no"); });';

  test.each([
    [
      "vitest",
      "npx vitest run",
      {
        "vitest.config.mjs":
          'export default { test: { globals: true, typecheck: { enabled: true, include: ["b.test.js"] }, exclude: ["e2e/**"] } };',
      },
    ],
    [
      "jest",
      "npx jest",
      scripts(
        {},
        {
          jest: {
            testPathIgnorePatterns: ["e2e"],
            coverageThreshold: { global: { lines: 100 } },
            collectCoverage: true,
          },
        },
      ),
    ],
  ])("is not run by %s, and does not count as passed", async (_, run, config) => {
    const { part } = withCheck(run, { ...config, "e2e/a.test.js": failing, "b.test.js": 'test("holds", () => {});' });

    expect(await part(["e2e/a.test.js", "b.test.js"], { failFast: true })).toMatchObject({
      outcome: "passed",
      part: { passed: [{ file: "b.test.js" }], failed: [] },
    });
    expect(await part(["e2e/a.test.js"])).toMatchObject({ outcome: "blocked", part: { passed: [], failed: [] } });
  });
});

test.each([
  ["vitest", "npx vitest run --globals --no-file-parallelism"],
  ["jest", "npx jest --runInBand"],
])("%s goes in the order given, and stops at the first failure", async (_, run) => {
  const failing = 'test("fails", () => { throw new Error("no"); });';
  const { part } = withCheck(run, { ...scripts({}), "a.test.js": `${failing} // the longer`, "b.test.js": failing });

  expect((await part(["b.test.js", "a.test.js"], { failFast: true })).tests.failing).toEqual(["b.test.js > fails"]);
});

test("jest runs no file whose path only ends like a pick's", async () => {
  const { part } = withCheck("npx jest ./unit", {
    ...scripts({}),
    "unit/a.test.js": 'test("holds", () => {});',
    "live/unit/a.test.js": 'test("fails", () => { throw new Error("no"); });',
  });

  expect(await part(["unit/a.test.js"])).toMatchObject({ outcome: "passed", tests: { passed: 1 } });
});

test("a variable that make takes away does not reach a part", async () => {
  vi.stubEnv("API_KEY", "set");
  const { part } = withCheck("make", {
    Makefile: "unexport API_KEY\ntest:\n\tnode --test\n",
    "a.test.js": 'require("node:test")("holds", () => { if ("API_KEY" in process.env) throw new Error("no"); });',
  });

  expect((await part(["a.test.js"])).outcome).toBe("passed");
});

test.each([
  ["npx vitest run --globals", "a.test.js", 'test("holds", () => {});'],
  ["npx jest", "a.test.js", 'test("holds", () => {});'],
  ["pytest", "test_a.py", "def test_holds():\n    pass\n"],
])("%s is blocked in a sandbox that has no plugin", async (run, file, text) => {
  const sandbox = `sh -c 'rm -r .git/holdstrue/evidence/plugins; exec "$@"' sh`;
  const { part } = withCheck(run, { ...scripts({}), [file]: text }, { sandbox });

  expect(await part([file])).toMatchObject({ outcome: "blocked", part: { passed: [], failed: [] } });
});

test("a failure in a workspace has the name that the whole check gives it", async () => {
  const member = (name) => ({
    [`packages/${name}/package.json`]: JSON.stringify({ name, scripts: { test: "node --test" } }),
    [`packages/${name}/x.test.js`]: 'require("node:test")("fails", () => { throw new Error("no"); });',
  });
  const { part } = withCheck("pnpm -r test", {
    ...scripts({}, { workspaces: ["packages/*"] }),
    ...member("a"),
    ...member("b"),
  });

  expect(await part(["packages/a/x.test.js"])).toMatchObject({
    tests: { failing: ["packages/a > x.test.js > fails"] },
    part: { failed: [{ file: "packages/a/x.test.js" }] },
  });
});

test("node:test runs TypeScript through tsx", async () => {
  const { part } = withCheck("npm test", {
    ...scripts({ test: "tsx --test test/*.ts" }),
    "test/a.ts": 'import test from "node:test";\ntest("fails", (): void => { throw new Error("no"); });',
  });

  expect(await part(["test/a.ts"])).toMatchObject({ outcome: "failed", part: { failed: [{ file: "test/a.ts" }] } });
});

describe("pytest", () => {
  const FAILS = "def test_fails():\n    assert False\n";
  const TESTS = `import os, pytest
from lib import one
def test_first():
    assert os.environ["STYLE"] == "strict" and "plugins" not in os.environ.get("PYTHONPATH", "")
@pytest.mark.parametrize("value", ["a - b", "c::d"])
def test_cases(value):
    assert one() == 1
@pytest.mark.slow
def test_slow():
    assert False
class TestGroup:
    def test_holds(self):
        pass
    def test_fails(self):
        assert one() == 2
`;
  const project = (command, files = {}) =>
    withCheck("make test", {
      Makefile: `export STYLE = strict\ntest:\n\t${command}\n`,
      "pytest.ini":
        "[pytest]\ntestpaths = tests\nmarkers = slow\naddopts = -qq --cov=lib --cov-fail-under=100 --junitxml=report.xml -n 2\n",
      "lib.py": "def one():\n    return 1\ndef unused():\n    return 2\n",
      "tests/conftest.py": 'import lib\ncollect_ignore = ["test_ignored.py"]\n',
      "tests/test_ignored.py": FAILS,
      "tests/test_lib.py": TESTS,
      ...files,
    });
  const file = "tests/test_lib.py";

  test("runs the picked tests that the whole check would, without coverage, reports or workers", async () => {
    const awkward = AWKWARD.map((name, index) => `tests/${name}/test_${index}.py`);
    const { repo, part } = project("python -m pytest -m 'not slow'", {
      ...Object.fromEntries(awkward.map((each) => [each, "def test_holds():\n    pass\n"])),
      "tests/test_unloadable.py": "(",
    });
    const tests = ["test_cases", "test_gone", "test_slow", "test_first", "TestGroup::test_holds"];
    const receipt = await part([{ file, tests }, "tests/test_ignored.py", ...awkward]);

    expect([receipt.outcome, receipt.tests.passed]).toEqual(["passed", 4 + awkward.length]);
    expect(receipt.part.passed.map((pick) => pick.file)).toEqual([file, ...awkward]);
    expect(repo.sh("git status --porcelain")).toBe("");
  });

  test("goes in the order given and stops at the first failure, or else goes on", async () => {
    const { opened, suites, part } = project("coverage run -m pytest");
    const picks = [{ file, tests: ["TestGroup::test_fails", "test_cases"] }];
    const failed = [{ file, tests: ["TestGroup::test_fails"] }];
    const first = await part(picks, { failFast: true });

    expect(first).toMatchObject({ outcome: "failed", tests: { passed: 0, failed: 1 }, part: { passed: [], failed } });
    expect((await part(picks)).part).toEqual({ passed: [{ file, tests: ["test_cases"] }], failed });
    expect(picksOfFailures(suites()[0], [`${file}::test_cases[c::d]`], scan(opened))).toEqual([
      { file, tests: ["test_cases"] },
    ]);
  });

  test("fails if the code cannot be imported, and is blocked if nothing is left to run", async () => {
    const { repo, part } = project("python -m pytest");
    expect((await part([{ file, tests: ["test_gone"] }])).outcome).toBe("blocked");

    repo.write("lib.py", "(");
    expect(await part([file])).toMatchObject({ outcome: "failed", tests: { failing: ["tests/conftest.py"] } });
  });

  test("does not fail for want of what another test file imports", async () => {
    const { part } = project("python -m pytest", {
      "package/__init__.py": "",
      "package/inner.py": "",
      "tests/test_imports.py": "import package.inner\n",
      "tests/test_relies.py": "import package\ndef test_holds():\n    assert package.inner\n",
    });

    expect(await part(["tests/test_relies.py"])).toMatchObject({ outcome: "passed", tests: { passed: 1 } });
  });

  test("does not fail for want of an earlier test of the file", async () => {
    const testsFor = (value) =>
      `made = []\ndef test_make():\n    made.append(1)\ndef test_use():\n    assert made == [${value}]\n`;
    const { repo, part } = project("python -m pytest", { [file]: testsFor(1) });
    const use = () => part([{ file, tests: ["test_use"] }], { failFast: true });
    expect(await use()).toMatchObject({ outcome: "passed", part: { passed: [{ file }] } });

    repo.write(file, testsFor("1, 2"));
    expect(await use()).toMatchObject({ outcome: "failed", part: { failed: [{ file, tests: ["test_use"] }] } });
  });

  test("has the path that a launcher reads from a file", async () => {
    vi.stubEnv("PYTHONPATH", undefined);
    const { repo, part } = project("PATH=bin:$$PATH dotenv python -m pytest", {
      "bin/dotenv": '#!/bin/sh\n[ -n "$PYTHONPATH" ] || export PYTHONPATH=src\nexec "$@"\n',
      "src/inner.py": "",
      [file]: "import inner\ndef test_holds():\n    pass\n",
    });
    repo.sh("chmod +x bin/dotenv");

    expect((await part([file])).outcome).toBe("passed");
  });

  test("tears its fixtures down when it is ended", async () => {
    const { repo, part } = project("python -m pytest", {
      "tests/test_waits.py": `import pathlib, pytest, time
@pytest.fixture
def service():
    yield
    pathlib.Path("ended").touch()
def test_waits(service):
    pathlib.Path("begun").touch()
    time.sleep(600)
`,
    });
    const ending = new AbortController();
    const receipt = part(["tests/test_waits.py"], { signal: ending.signal });
    await vi.waitFor(() => repo.read("begun"), { timeout: 30_000 });
    ending.abort();

    expect(await receipt).toMatchObject({ outcome: "interrupted", part: { passed: [], failed: [] } });
    expect(existsSync(repo.path("ended"))).toBe(true);
  });

  test("keeps its workers for many files", async () => {
    const many = Array.from({ length: 20 }, (_, index) => `tests/test_${index}.py`);
    const text = "def test_holds(worker_id):\n    assert worker_id != 'master'\n";
    const { part } = project("python -m pytest", Object.fromEntries(many.map((each) => [each, text])));

    expect(await part(many)).toMatchObject({ outcome: "passed", part: { passed: picked(many) } });
  });
});

describe("go test", () => {
  const testsOf = (bodies, header = "") =>
    `${header}package lib\nimport "testing"\n${Object.entries(bodies)
      .map(([name, body]) => `func ${name}(t *testing.T) { ${body} }\n`)
      .join("")}`;
  const project = () =>
    withCheck("just test", {
      justfile: "test:\n  go test -short -tags=fast -coverprofile=cover.out ./...\n",
      "go.mod": "module example.com/app\ngo 1.22\n",
      "lib/lib.go": "package lib\n",
      "lib/a_test.go": testsOf({
        TestShort: "if !testing.Short() { t.Fail() }",
        TestShortFails: 't.Run("case", func(t *testing.T) { t.Fail() })',
      }),
      "lib/b_test.go": testsOf({ TestTagged: "" }, "//go:build fast\n\n"),
      "slow/a_test.go": testsOf({ TestSlow: "t.Fail()" }, "//go:build !fast\n\n"),
    });

  test("runs the picked tests with the check's flags, and no package that it leaves out", async () => {
    const { repo, part } = project();
    const picks = [{ file: "lib/a_test.go", tests: ["TestShort", "TestGone"] }, { file: "lib/b_test.go" }];

    expect(await part([...picks, "slow/a_test.go"])).toMatchObject({
      outcome: "passed",
      tests: { passed: 2 },
      part: { passed: picks },
    });
    expect(repo.sh("git status --porcelain")).toBe("");
  });

  test("does not fail for want of an earlier test of the file", async () => {
    const { repo, part } = project();
    const tests = testsOf({ TestMake: "made = true", TestUse: "if !made { t.Fail() }" });
    repo.write("lib/a_test.go", `${tests}var made bool\n`);

    expect((await part([{ file: "lib/a_test.go", tests: ["TestUse"] }])).outcome).toBe("passed");
  });

  test("shows what the failing test has logged, and not what the others have", async () => {
    const { repo, part } = project();
    const tests = {
      TestWrong: 't.Run("case", func(t *testing.T) { t.Error("not one") })',
      TestSound: 't.Log("noise")',
    };
    repo.write("lib/a_test.go", testsOf(tests));
    const { excerpt } = await part(["lib/a_test.go"]);

    expect(excerpt).toMatch(/^--- FAIL: TestWrong .*\n +--- FAIL: TestWrong\/case .*\n +a_test.go:3: not one\nFAIL\n/);
    expect(excerpt).not.toContain("noise");
  });

  test("keeps to a choice of tests in GOFLAGS", async () => {
    vi.stubEnv("GOFLAGS", "-run=Short$");
    expect(await project().part(["lib/a_test.go"])).toMatchObject({ outcome: "passed", tests: { passed: 1 } });
  });

  test("does not wait for another package once one has failed", async () => {
    const { repo, part } = project();
    repo.write("endless/a_test.go", testsOf({ TestEndless: "select {}" }));

    expect(await part(["lib/a_test.go", "endless/a_test.go"], { failFast: true })).toMatchObject({
      outcome: "failed",
      tests: { failing: ["example.com/app/lib > TestShortFails/case"] },
    });
  });

  test("names the test that fails, or the files of a package that does not compile", async () => {
    const { repo, part } = project();
    expect((await part(["lib/a_test.go", "lib/b_test.go"], { failFast: true })).part).toEqual({
      passed: [],
      failed: [{ file: "lib/a_test.go", tests: ["TestShortFails"] }],
    });

    repo.write("lib/lib.go", "package lib\nvar one int = true\n");
    expect(await part(["lib/b_test.go"])).toMatchObject({
      outcome: "failed",
      part: { failed: picked(["lib/a_test.go", "lib/b_test.go"]) },
    });
  });
});

test("cargo test runs a module's tests or a target's, and fails if the code does not compile", async () => {
  const testOf = (condition) => `#[test]\nfn holds() { assert!(${condition}); }\n`;
  const { repo, part } = withCheck("cargo test --offline --workspace --features app/fast", {
    "Cargo.toml": '[workspace]\nmembers = ["crates/*"]\nresolver = "2"\n',
    "crates/app/Cargo.toml": '[package]\nname = "app"\nversion = "0.1.0"\nedition = "2021"\n[features]\nfast = []\n',
    "crates/app/src/lib.rs": "mod sound;\nmod wrong;\n",
    "crates/app/src/sound.rs": testOf('cfg!(feature = "fast")'),
    "crates/app/src/wrong/mod.rs": testOf("false"),
    "crates/app/tests/from-outside.rs": testOf("false"),
  });
  const [sound, ...wrong] = ["src/sound.rs", "src/wrong/mod.rs", "tests/from-outside.rs"].map(
    (file) => `crates/app/${file}`,
  );

  expect(await part([sound])).toMatchObject({
    outcome: "passed",
    tests: { passed: 1 },
    part: { passed: picked([sound]) },
  });
  expect(await part(wrong)).toMatchObject({ outcome: "failed", part: { passed: [], failed: picked(wrong) } });

  repo.write("crates/app/src/lib.rs", "fn one() -> u8 { true }");
  expect((await part(["crates/app/tests/from-outside.rs"])).outcome).toBe("failed");
});

describe("a `related` command", () => {
  const files = AWKWARD.map((name) => `${name}_spec.rb`);
  const project = (related, more = {}, config = {}) =>
    withCheck({ run: "false", related, ...more }, Object.fromEntries(files.map((file) => [file, ""])), config);

  test.each(["{files}", '"{files}"', "'{files}'"])(
    "gets the files as arguments for %s, and its exit code decides",
    async (place) => {
      const { repo, part } = project(`ls ${place}`, {}, { sandbox: "env -i PATH=/usr/bin:/bin" });
      expect(await part(files)).toMatchObject({ outcome: "passed", part: { passed: picked(files) } });
      expect(await part([...files, "gone_spec.rb"])).toMatchObject({
        outcome: "failed",
        part: { passed: [], failed: [] },
      });
      expect(existsSync(repo.path("ran"))).toBe(false);
    },
  );

  test("gets no more files than fit on a command line", async () => {
    const many = Array.from({ length: 30_000 }, (_, index) => `spec/${"long".repeat(20)}${index}_spec.rb`);
    const { outcome, part } = await project("true {files}").part(many);

    expect(outcome).toBe("passed");
    expect(part.passed.length).toBeGreaterThan(500);
    expect(part.passed).toEqual(picked(many.slice(0, part.passed.length)));
  });

  test("obeys the check's timeout, and does not begin while the check runs", async () => {
    const { repo, opened, part } = project("touch begun; sleep 600; : {files}", { timeout: "1s" });
    const unlock = await lockCheck(opened.evidenceStore, "test", running().signal, () => {});
    expect((await part(files, { signal: AbortSignal.timeout(100) })).outcome).toBe("interrupted");
    expect(existsSync(repo.path("begun"))).toBe(false);

    unlock();
    expect(await part(files)).toMatchObject({ outcome: "blocked", cause: "it took longer than the check's timeout" });
  });
});

test("a build before the tests runs once and to its end, without the lint, and only if it fits", async () => {
  const { repo, opened, suites } = withCheck("npm test", {
    ...scripts({
      pretest: "eslint . && npm run build",
      build: "echo begun && mkdir -p dist && touch dist/$npm_package_name",
      test: "node --test",
    }),
  });
  const [suite] = suites();
  const ending = new AbortController();

  expect(suite.needsBuild).toBe(true);
  expect(await prepare(opened, suite, { ...running(ending.signal), onOutput: () => ending.abort() })).toMatchObject({
    isReady: true,
  });
  expect(existsSync(repo.path("dist/app"))).toBe(true);

  repo.sh("rm -r dist");
  expect(await prepare(opened, suite, running())).toEqual({ isReady: true });
  expect(await prepare(opened, suites()[0], running(), Date.now())).toEqual({ isReady: false });
  expect(existsSync(repo.path("dist"))).toBe(false);

  repo.write("dist", "in the way");
  expect(await prepare(opened, suites()[0], running())).toMatchObject({
    isReady: false,
    ran: { receipt: { outcome: "failed" } },
  });
});

test.each(["off", "http://127.0.0.1:1"])("Go is blocked if it cannot fetch a module, with GOPROXY=%s", (proxy) => {
  const sum = (suffix) => `example.test/dep v1.0.0${suffix} h1:${"A".repeat(43)}=\n`;
  const { repo } = withCheck(`GOPROXY=${proxy} go test ./...`, {
    "go.mod": "module example.test/app\n\ngo 1.21\n\nrequire example.test/dep v1.0.0\n",
    "go.sum": sum("") + sum("/go.mod"),
    "a_test.go": 'package app\n\nimport _ "example.test/dep"\n',
  });

  expect(repo.holdstrue(["check"], { env: RUNNERS_ENV }).stdout).toMatch(/test +blocked/);
});
