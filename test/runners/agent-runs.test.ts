import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { readSources } from "../../src/config/cache.ts";
import { grantTrust, trustPath } from "../../src/config/trust.ts";
import { validateConfig } from "../../src/config/validate.ts";
import { receiptsOf } from "../../src/evidence/checks/receipt.ts";
import { judge } from "../../src/evidence/checks/standing.ts";
import { scan } from "../../src/tree/scan.ts";
import { simulatedAgent } from "../kit/agent.ts";
import { RUNNERS_ENV, withCheck } from "./kit.ts";

/** Python would take its cached code for a file that is written again within a second, at the same size. */
const VARIABLES = {
  PYTHONDONTWRITEBYTECODE: "1",
  PYTEST_DISABLE_PLUGIN_AUTOLOAD: "1",
  npm_config_update_notifier: "false",
};

/** `run` gives the part that a command of the agent's makes, if any. With `shows`, the command is not really run. */
function atWork(command, files) {
  const { repo, opened, check } = withCheck(command, files);
  Object.assign(repo.env, RUNNERS_ENV, VARIABLES);
  const gitDir = repo.path(".git");
  grantTrust(trustPath(gitDir, repo.home), gitDir, validateConfig(readSources([repo.root])).config);
  const trusted = { ...check, doubt: undefined };
  const agent = simulatedAgent(repo);
  const parts = () => receiptsOf(opened.evidenceStore, "test", "parts");

  function run(line, shows = undefined) {
    const before = parts()[0]?.id;
    const { output } = agent.shell(line, { shows });
    const [{ id = before, outcome, part, tests } = {}] = parts();
    return id === before ? { output } : { output, outcome, ...part, tests };
  }
  return { repo, agent, run, standing: () => judge(opened, scan(opened)).standingOf(trusted) };
}

const NOTHING = { output: expect.any(String) };

describe("pytest", () => {
  const file = "tests/test_lib.py";
  const FILES = {
    "pytest.ini": "[pytest]\ntestpaths = tests\nmarkers = slow\n",
    "lib.py": "ONE = 1\n",
    "tests/test_other.py": "def test_other():\n    pass\n",
    [file]: `import pytest
from lib import ONE
@pytest.mark.parametrize("value", [1, 2])
def test_cases(value):
    pass
def test_one():
    assert ONE == 1
@pytest.mark.slow
def test_slow():
    assert False
`,
  };
  const PYTEST = "python3 -m pytest -m 'not slow'";
  const FAILED = `FAILED ${file}::test_one - assert 2 == 1\n1 failed in 0.01s`;

  test("a failure in a tail fails the check, until that test passes on the mended files", () => {
    const { agent, run, standing } = atWork(PYTEST, FILES);
    agent.write("lib.py", "ONE = 2\n");
    run(`${PYTEST} ${file} -xvs 2>&1 | tail -3`);
    expect(standing()).toMatchObject({
      status: "failed",
      receipt: { by: { kind: "agent" }, tests: { failing: [`${file}::test_one`] } },
    });

    agent.write("lib.py", "ONE = 1 + 0\n");
    expect(run(`${PYTEST} ${file}::test_one '${file}::test_cases[1]' -qq`).passed).toEqual([
      { file, tests: ["test_one"] },
    ]);
    expect(run(`${PYTEST} -q | tail -1`).passed).toEqual([{ file }, { file: "tests/test_other.py" }]);
    expect(standing()).toMatchObject({ status: "missing", passingTests: 4 });
  });

  test("options that change only the output leave a run whole, and -x does if it passes", () => {
    const { agent, run, standing } = atWork(PYTEST, FILES);
    expect(run(`${PYTEST} -xq --tb=short`)).toEqual(NOTHING);
    expect(standing().status).toBe("passed");

    agent.write("lib.py", "ONE = 2\n");
    expect(run(`${PYTEST} -x`).outcome).toBe("failed");
    expect(run(`${PYTEST} -v`)).toEqual(NOTHING);
    expect(standing()).toMatchObject({ status: "failed", receipt: { exitCode: 1, tests: { passed: 3, failed: 1 } } });
  });

  test("a failure under other conditions only says what to run first, and a pass says nothing", () => {
    const { run, standing } = atWork(PYTEST, FILES);
    const others = [
      "python3 -m pytest",
      `${PYTEST} -W error`,
      `${PYTEST} -c other.ini`,
      `NO_COLOR=1 ${PYTEST}`,
      `uv run ${PYTEST}`,
      PYTEST.replace("python3", "python3.9"),
    ];

    for (const line of others) {
      const failed = [{ file, tests: ["test_one"] }];
      expect(run(`${line} | tail`, FAILED), line).toMatchObject({ outcome: "blocked", failed });
      expect(run(`${line} | tail`, "4 passed in 0.01s"), line).toEqual(NOTHING);
    }
    expect(standing().status).toBe("missing");
  });

  test("a failure with a time limit or workers of the agent's own only says what to run first", () => {
    const { run } = atWork(PYTEST, FILES);

    for (const added of ["--timeout 1", "-n 4"]) {
      expect(run(`${PYTEST} ${added} | tail`, FAILED).outcome, added).toBe("blocked");
      expect(run(`${PYTEST} ${added} | tail`, "4 passed in 0.01s").outcome, added).toBe("passed");
    }
  });

  test("a test that may need another file's imports does not fail the check", () => {
    const { repo, run } = atWork(PYTEST, FILES);
    repo.write("tests/test_a.py", "import xml.dom\ndef test_a():\n    pass\n");
    repo.write("tests/test_b.py", "import xml\ndef test_b():\n    assert xml.dom\n");

    expect(run(`${PYTEST} tests/test_b.py`).outcome).toBe("blocked");
  });

  test("a module that is missing only without `python -m` is no failure of the check", () => {
    const { run } = atWork(PYTEST, FILES);

    expect(run(`pytest -m 'not slow' ${file} | tail`).outcome).toBe("blocked");
    expect(run(`pytest -m 'not slow' ${file} | tail`, FAILED).outcome).toBe("failed");
  });

  test("a scratch test is not the check's, even with the name of one that is", () => {
    const { repo, run } = atWork(PYTEST, FILES);
    for (const folder of [repo.root, repo.base])
      repo.write(`${folder}/test_lib.py`, "def test_one():\n    assert False\n");

    expect(run(`${PYTEST} test_lib.py`)).toEqual({ output: expect.stringContaining("FAILED test_lib.py::test_one") });
    expect(run(`${PYTEST} ../test_lib.py`, FAILED.replace("tests/", ""))).toEqual(NOTHING);
    expect(run(`cd tests && ${PYTEST}`, FAILED.replace("tests/", ""))).toEqual(NOTHING);
  });

  test("a file that a conftest.py may hide from the check does not fail it", () => {
    const { run } = atWork(PYTEST, { ...FILES, "tests/conftest.py": 'collect_ignore = ["test_lib.py"]\n' });

    expect(run(`${PYTEST} ${file}`, FAILED).outcome).toBe("blocked");
  });

  test("no pass is taken from a run without its summary, or of tests that were picked by a pattern", () => {
    const { run } = atWork(PYTEST, FILES);

    expect(run(`${PYTEST} -v | head -9`, `${file}::test_cases[1] PASSED`)).toEqual(NOTHING);
    expect(run(`${PYTEST} -k cases`, "2 passed, 3 deselected in 0.01s")).toEqual(NOTHING);
    expect(run(`${PYTEST} tests/test_o*.py`, "1 passed in 0.01s")).toEqual(NOTHING);
  });

  test("of the tests that a pattern picked, those pass that are listed and have no other cases", () => {
    const { run } = atWork(PYTEST, FILES);

    expect(run(`${PYTEST} -v -k 'one or 1'`).passed).toEqual([{ file, tests: ["test_one"] }]);
  });

  test("a failure whose name is cut off says to run its file first", () => {
    const { run } = atWork(PYTEST, FILES);

    expect(run(`${PYTEST} ${file} | tail -1`, "1 failed in 0.01s")).toMatchObject({
      outcome: "blocked",
      failed: [{ file }],
    });
  });

  test("a run says nothing if a file was written on its line or beside it", () => {
    const { repo, agent, standing } = atWork(PYTEST, FILES);
    const during = () => repo.person("echo 'ONE = 2' > lib.py; git checkout -q lib.py");
    agent.shell(`${PYTEST} | tail`, { during, shows: FAILED });
    expect(standing().status).toBe("missing");

    agent.shell(`echo 'ONE = 2' > lib.py; ${PYTEST} | tail; echo 'ONE = 1' > lib.py`);
    expect(standing().status).toBe("missing");
  });
});

describe.each([
  ["vitest", "vitest run --globals", "npx vitest run --globals", "--reporter=dot", ""],
  ["jest", "jest", "node_modules/.bin/jest", "--verbose", ""],
  ["node:test", "node --test", "node --test", undefined, 'const { test } = require("node:test");'],
])("%s behind a script", (_, script, direct, looks, header) => {
  const testOf = (condition) => `${header}\ntest("holds", () => { if (!(${condition})) throw new Error("no"); });\n`;
  const files = (scripts) => ({
    "package.json": JSON.stringify({ scripts }),
    "a.test.js": testOf("true"),
    "b.test.js": testOf("true"),
  });

  test("has its passes and failures counted, and a failure has the name that the whole run gives it", () => {
    const { agent, run, standing } = atWork("npm test", files({ test: script }));
    expect(run(`${direct} a.test.js 2>&1 | tail -9`)).toMatchObject({
      outcome: "passed",
      passed: [{ file: "a.test.js" }],
    });

    agent.write("b.test.js", testOf("false"));
    const { outcome, failed, tests } = run("npm test -- b.test.js 2>&1 | tail -60");
    expect([outcome, failed, standing().status]).toEqual(["failed", [{ file: "b.test.js" }], "failed"]);

    expect(run(looks ? `npm test -- ${looks}` : "npm test")).toEqual(NOTHING);
    expect(standing().receipt).toMatchObject({ exitCode: 1, tests: { passed: 1, failing: tests.failing } });
  });
});

test("the stop sends the agent back for a failure that it has seen, and runs no test for that", async () => {
  const { repo, agent, run } = atWork("node --test", {
    "one.js": "module.exports = 1;\n",
    "one.test.js": `require("node:fs").appendFileSync(".git/runs", "x");
require("node:test")("is one", () => require("node:assert").equal(require("./one.js"), 1));`,
  });
  agent.write("one.js", "module.exports = 2;\n");
  run("node --test one.test.js 2>&1 | tail -60");

  expect((await agent.stop()).back).toContain("is one");
  expect(repo.read(".git/runs")).toBe("x");
});

describe("a package script", () => {
  const PASSED = " Test Files  1 passed (1)\n      Tests  1 passed (1)\n   Start at  10:00:00";
  const withScripts = (scripts) => atWork("npm test", { "package.json": JSON.stringify({ scripts }), "a.test.js": "" });

  test.each([
    [{ test: "vitest run" }, "passed"],
    [{ test: "vitest run", pretest: "tsc -p ." }, undefined],
    [{ test: "MODE=strict vitest run" }, undefined],
    [{ test: "vitest run --config ci.config.js" }, undefined],
  ])("%j makes a direct run %s", (scripts, outcome) => {
    expect(withScripts(scripts).run("npx vitest run", PASSED).outcome).toBe(outcome);
  });

  test("that runs its tests one by one is not failed by a run of them side by side", () => {
    const failure = "FAIL ./a.test.js\n  ● saves\n\nTest Suites: 1 failed, 1 total\nTests:       1 failed, 1 total";
    const { run } = withScripts({ test: "jest --runInBand" });

    expect(run("npx jest | tail", failure).outcome).toBe("blocked");
    expect(run("npx jest --runInBand | tail", failure).outcome).toBe("failed");
  });

  test("that hands an option to another program is not run whole", () => {
    const { run, standing } = withScripts({ test: "vitest run && eslint ." });
    run("npm test -- --silent", PASSED);

    expect(standing()).toMatchObject({ status: "missing", passingTests: 1 });
  });
});

test.each([
  ["make test", "-v", { Makefile: "test:\n\tpytest -v\n" }],
  ["npm test", "-v", { "package.json": '{ "scripts": { "test": "pytest -v" } }' }],
  ["sh test.sh", "-q", { "test.sh": 'if [ -z "$1" ]; then pytest slow; fi\npytest fast -q\n' }],
  ["sh test.sh", "-q", { "test.sh": 'if [ -z "$1" ]; then pytest slow; fi\npytest fast "$@"\n' }],
  ["sh test.sh", "-q", { "test.sh": 'set -e\n[ "$1" = -q ] || mypy\npytest "$@"\n' }],
])("`%s %s` is not the whole check where the option is not just handed on: %j", (command, option, files) => {
  const { run, standing } = atWork(command, files);
  run(`${command} ${option}`, "4.3");

  expect(standing().status).toBe("missing");
});

test("in a workspace, a failure has its package's label, whether that package ran alone or with the others", () => {
  const members = ["a", "b", "c"].flatMap((name) => [
    [`packages/${name}/package.json`, JSON.stringify({ name, scripts: { test: "node --test" } })],
    [`packages/${name}/x.test.js`, ""],
  ]);
  const { run } = atWork("pnpm -r test", {
    "package.json": "{}",
    "pnpm-workspace.yaml": "packages: [packages/*]\n",
    ...Object.fromEntries(members),
  });
  const together = readFileSync(new URL("../reports/pnpm.txt", import.meta.url), "utf8");
  const alone = together.match(/(?<=^packages\/b test: ).*/gm).join("\n");
  const failureIn = (name) => ({
    outcome: "failed",
    failed: [{ file: `packages/${name}/x.test.js` }],
    tests: { failing: [`packages/${name} > x.test.js > rounds`] },
  });

  expect(run("cd packages/b && pnpm test | tail", alone)).toMatchObject(failureIn("b"));
  expect(run("pnpm -r test 2>&1 | tail -100", together)).toMatchObject(failureIn("c"));
});

test("go test counts package by package, from any folder of the module", () => {
  const testsOf = (name, ...bodies) =>
    `package ${name}\nimport "testing"\n${bodies.map((body, index) => `func Test${index}(t *testing.T) { ${body} }\n`).join("")}`;
  const { run } = atWork("go test ./...", {
    "go.mod": "module example.com/shop\n",
    "pkg/cart/cart_test.go": testsOf("cart", "", 't.Run("sub", func(t *testing.T) { t.Fail() })'),
    "util/util_test.go": testsOf("util", ""),
  });
  const file = "pkg/cart/cart_test.go";

  expect(run("cd pkg && go test ./cart/ -run 'Test0$' -v | grep -v RUN").passed).toEqual([{ file, tests: ["Test0"] }]);
  expect(run("go test ./... -count=1 2>&1 | tail")).toMatchObject({
    outcome: "failed",
    passed: [{ file: "util/util_test.go" }],
    failed: [{ file, tests: ["Test1"] }],
    tests: { failing: ["example.com/shop/pkg/cart > Test1/sub"] },
  });
  expect(run("go test ./pkg/... | tail -2")).toMatchObject({ outcome: "blocked", failed: [{ file }] });
  expect(run("go test ./pkg/cart -run Test1/other")).toEqual(NOTHING);
  expect(run("go test -race ./util", "ok  \texample.com/shop/util\t0.1s")).toEqual(NOTHING);
});

test("cargo test counts its failures, and its passes if no name was given", () => {
  const { agent, run } = atWork("cargo test", {
    "Cargo.toml": '[package]\nname = "cart"\nversion = "0.1.0"\nedition = "2021"\n[lib]\ndoctest = false\n',
    "src/lib.rs": "mod total;\n#[test]\nfn adds() {}\n",
    "src/total.rs": "#[test]\nfn rounds() {}\n",
  });
  expect(
    run("cargo test 2>&1 | tail -20")
      .passed.map(({ file }) => file)
      .sort(),
  ).toEqual(["src/lib.rs", "src/total.rs"]);
  expect(run("cargo test adds")).toEqual(NOTHING);

  agent.write("src/total.rs", "#[test]\nfn rounds() { panic!() }\n");
  expect(run("cargo test rounds")).toMatchObject({
    outcome: "failed",
    failed: [{ file: "src/total.rs" }],
    tests: { failing: ["cart > total::rounds"] },
  });
});
