import { existsSync } from "node:fs";
import { describe, expect, test, vi } from "vitest";
import { rankingOf } from "../../src/evidence/related/ranking.ts";
import { runRelated } from "../../src/evidence/related/run.ts";
import { traceOf, tracesOf } from "../../src/evidence/related/traces/trace.ts";
import { filesToTrace, traceSuite } from "../../src/evidence/related/traces/tracing.ts";
import { scan } from "../../src/tree/scan.ts";
import { backgroundWork, until } from "../kit/background.ts";
import { isRunning } from "../kit/project.ts";
import { RUNNERS_ENV, running, withCheck } from "./kit.ts";

async function traced(command, files) {
  const made = withCheck(command, files);
  const { opened, check, suites } = made;
  const terms = { signal: new AbortController().signal, onStart() {}, isGivenUp: () => false };
  await traceSuite(opened, suites()[0], scan(opened), terms);

  /** By each definition of a source file, the names of those tests of a file that executed it. */
  function executed(file, source) {
    const { tests, executed: all } = traceOf(opened.evidenceStore, check, file);
    const names = (places) => places.map((at) => tests[at].name ?? file);
    return Object.fromEntries(Object.entries(all[source] ?? {}).map(([address, places]) => [address, names(places)]));
  }
  return { ...made, executed, untraced: () => filesToTrace(opened, suites()[0], scan(opened)) };
}

const WRITER = `import functools


class Writer:
    TABLE = {
        "a": lambda: 1,
        "b": lambda: 2,
    }

    def write(self, kind):
        return getattr(self, "write_" + kind)()

    @functools.cache
    def write_text(self):
        return "t"

    def write_sum(self):
        return self.TABLE["b"]()

    def write_nothing(self):
        return 0
`;
const PYTHON = {
  "writer.py": WRITER,
  "tests/test_writer.py": `import pytest
from writer import Writer


@pytest.mark.parametrize("n", [1, 2])
def test_text(n):
    print("##holdstrue-trace {")
    assert Writer().write("text") == "t"
`,
  "tests/test_z.py": `import writer


class TestZ:
    def test_1(self):
        pass

    def test_2(self):
        assert writer.Writer().write("s" + "um") == 2
`,
};

describe("what each test executes", () => {
  test.each(["python3 -m pytest", "python3 -m pytest -s -n 2 --cov"])("%s", async (command) => {
    const { executed, repo } = await traced(command, PYTHON);

    expect(executed("tests/test_writer.py", "writer.py")).toEqual({
      "Writer.write": ["test_text"],
      "Writer.write_text": ["test_text"],
    });
    expect(Object.keys(executed("tests/test_z.py", "writer.py")).sort()).toEqual([
      "Writer.b",
      "Writer.write",
      "Writer.write_sum",
    ]);
    expect(repo.sh("git status --porcelain")).toBe("");
  });

  const shapes = (exported) =>
    `class Box {\n  constructor() {\n    this.n = 1;\n  }\n  grow() {\n    return 2;\n  }\n}\nconst half = (n) => n / 2;\nfunction idle() {}\n${exported} { Box, half, idle };\n`;

  test.each([
    ["npx vitest run --globals", "export", 'import * as all from "../src/shapes.js";'],
    ["npx vitest run --globals --pool threads --no-isolate", "export", 'import * as all from "../src/shapes.js";'],
    ["npx jest --coverage", "module.exports =", 'const all = require("../src/shapes.js");'],
  ])("%s", async (command, exported, imports) => {
    const { executed, repo } = await traced(command, {
      "package.json": "{}",
      "src/shapes.js": shapes(exported),
      "test/a.test.js": `${imports}\ntest("a", () => { new all.Box(); });\n`,
      "test/b.test.js": `${imports}\ntest("b", () => { all.half(2); throw new Error("counts for nothing"); });\n`,
    });

    expect(Object.keys(executed("test/a.test.js", "src/shapes.js"))).toEqual(["Box", "Box.constructor"]);
    expect(executed("test/b.test.js", "src/shapes.js")).toEqual({ half: ["test/b.test.js"] });
    expect(repo.sh("git status --porcelain")).toBe("");
  });

  test.each(["export default (n) => n;", "export default function (n) {}"])("vitest, with %s", async (source) => {
    const { executed } = await traced("npx vitest run --globals", {
      "package.json": "{}",
      "same.js": `${source}\n`,
      "a.test.js": 'import same from "./same.js";\ntest("a", () => { same(2); });\n',
    });

    expect(executed("a.test.js", "same.js")).toEqual({ same: ["a.test.js"] });
  });

  test("vitest, with a test that replaces `process`", async () => {
    const { executed } = await traced("npx vitest run --globals", {
      "package.json": "{}",
      "shapes.js": shapes("export"),
      "a.test.js":
        'import { half } from "./shapes.js";\ntest("a", () => { vi.stubGlobal("process", { ...process, uptime: () => 0 }); half(2); });\n',
    });

    expect(executed("a.test.js", "shapes.js")).toEqual({ half: ["a.test.js"] });
  });

  test("vitest, in a browser's environment, and with files that its config leaves out", async () => {
    const { executed, opened, check } = await traced("npx vitest run --globals", {
      "package.json": "{}",
      "vitest.config.js": 'export default { test: { environment: "./page.js", include: ["a.test.js"] } };',
      "page.js": 'export default { name: "page", viteEnvironment: "client", setup: () => ({ teardown() {} }) };',
      "shapes.js": shapes("export"),
      "a.test.js": 'import { half } from "./shapes.js";\ntest("a", () => { half(2); });\n',
      ...Object.fromEntries(
        Array.from({ length: 15 }, (_, index) => [`e2e/${index + 10}.test.js`, 'test("b", () => {});']),
      ),
    });

    expect(executed("a.test.js", "shapes.js")).toEqual({ half: ["a.test.js"] });
    expect(traceOf(opened.evidenceStore, check, "e2e/24.test.js").isPartial).toBe(false);
  });

  test("go test", async () => {
    const { executed } = await traced("go test ./...", {
      "go.mod": "module example.test/app\n\ngo 1.21\n",
      "num/num.go":
        "package num\n\ntype N int\n\nfunc (n N) Half() N {\n\treturn n / 2\n}\n\nfunc One() N {\n\treturn 1\n}\n",
      "box/box_test.go":
        'package box\n\nimport (\n\t"testing"\n\n\t"example.test/app/num"\n)\n\nfunc TestA(t *testing.T) { num.One() }\n\nfunc TestAB(t *testing.T) { num.N(2).Half() }\n',
    });

    expect(executed("box/box_test.go", "num/num.go")).toEqual({ One: ["TestA"], "N.Half": ["TestAB"] });
  });
});

test.each([
  [
    "npx jest",
    {
      "package.json": JSON.stringify({ jest: { testResultsProcessor: "./report.js" } }),
      "report.js": 'module.exports = (all) => (require("fs").writeFileSync("report.txt", ""), all);\n',
      "a.test.js": 'test("a", () => {});\n',
    },
  ],
  [
    "GOFLAGS=-coverprofile=report.txt go test ./...",
    {
      "go.mod": "module example.test/app\n\ngo 1.21\n",
      "a_test.go": 'package app\n\nimport "testing"\n\nfunc TestA(t *testing.T) {}\n',
    },
  ],
])("the report of the whole run outlasts tracing and a part: %s", async (command, files) => {
  const { repo, opened, check, part } = await traced(command, { ...files, "report.txt": "whole" });
  const file = Object.keys(files).at(-1);
  expect(traceOf(opened.evidenceStore, check, file).tests).toHaveLength(1);
  expect(repo.read("report.txt")).toBe("whole");

  expect((await part([file])).outcome).toBe("passed");
  expect(repo.read("report.txt")).toBe("whole");
});

test("pytest: what runs on import is kept apart from what the tests execute", async () => {
  const files = { ...PYTHON, "writer.py": `${WRITER}\n\ndef register():\n    pass\n\n\nregister()\n` };
  const { opened, check } = await traced("python3 -m pytest", files);

  const file = "tests/test_writer.py";
  expect(traceOf(opened.evidenceStore, check, file).onImport).toBeUndefined();

  const { onImport, tests } = tracesOf(opened.evidenceStore, check, [file], scan(opened)).get(file);
  expect([onImport["writer.py"], tests.length]).toEqual([["register"], 1]);
});

test("a file is traced again only once it has changed, even if it gave no trace", async () => {
  const { repo, untraced } = await traced("python3 -m pytest", { ...PYTHON, "tests/test_bad.py": "import missing\n" });
  expect(untraced()).toEqual([]);

  repo.write("tests/test_z.py", `${PYTHON["tests/test_z.py"]}\n`);
  repo.write("writer.py", `${WRITER}\n`);
  expect(untraced()).toEqual(["tests/test_z.py"]);
});

test("a test that no name leads to comes first, once it is known to execute the change", async () => {
  const { repo, opened, check } = await traced("python3 -m pytest", PYTHON);
  const before = scan(opened).tree;
  // Within one second, Python knows a change only by the file's size.
  repo.write("writer.py", WRITER.replace("lambda: 2", "lambda: 30"));

  const request = {
    changed: ["writer.py"],
    before,
    present: scan(opened),
    known: [],
    soon: 0,
    until: Date.now() + 60_000,
  };
  const { failure } = await runRelated(opened, check, request, running());
  expect(failure.tests).toMatchObject({ passed: 0, failing: ["tests/test_z.py::TestZ::test_2"] });
});

describe("a trace that may lack tests", () => {
  const testOf = (name, body) => `import os, time, shop\n\n\ndef ${name}():\n    ${body}\n`;
  const SHOP = {
    "shop.py": "def fee():\n    return 1\n\n\ndef label():\n    return 2\n",
    "test_a.py": testOf("test_fee", "shop.fee()"),
    "test_b.py": testOf("test_b", "pass"),
  };

  function afterChangeOf(digit, { repo, opened, check }) {
    const before = scan(opened).tree;
    repo.write("shop.py", SHOP["shop.py"].replace(digit, "9"));
    const { ranked, mayBeTested } = rankingOf(opened, check, { changed: ["shop.py"], before, present: scan(opened) });
    return { names: ranked.flatMap(({ tests = [] }) => tests), mayBeTested };
  }

  test.each([
    ["ran out of time", testOf("test_b", "time.sleep(60)")],
    ["crashed", testOf("test_b", "os._exit(1)")],
  ])("does not show that nothing executes a function, if its run %s", async (_, text) => {
    const files = { ...SHOP, "test_b.py": text, "test_c.py": testOf("test_label", "shop.label()") };
    const made = await traced({ run: "python3 -m pytest", timeout: "5s" }, files);

    expect(made.executed("test_a.py", "shop.py")).toEqual({ fee: ["test_fee"] });
    expect(afterChangeOf("2", made).mayBeTested).toBe(true);
  });

  test("nor if its file has changed since", async () => {
    const made = await traced("python3 -m pytest", SHOP);
    expect(afterChangeOf("2", made).mayBeTested).toBe(false);

    made.repo.write("shop.py", SHOP["shop.py"]);
    made.repo.write("test_b.py", testOf("test_label", "shop.label()"));
    expect(afterChangeOf("2", made).mayBeTested).toBe(true);
  });

  test("leads to no test that has been renamed", async () => {
    const made = await traced("python3 -m pytest", SHOP);
    made.repo.write("test_a.py", testOf("test_fee_is_due", "shop.fee()"));

    const { names } = afterChangeOf("1", made);
    expect([names[0], names.includes("test_fee")]).toEqual(["test_fee_is_due", false]);
  });
});

describe("in the background", () => {
  /** Its test waits while it is traced, until it is released. */
  const waiting = (then) => `import os, sys, time

def test_waits():
    if "holdstrue_trace" in sys.modules:
        with open(".git/pid", "w") as file:
            file.write(str(os.getpid()))
        while not os.path.exists(".git/go"):
            time.sleep(0.02)
    ${then}
`;

  function tracingWork(then = "pass") {
    vi.stubEnv("PATH", RUNNERS_ENV.PATH);
    const files = { ".gitignore": "__pycache__\n.pytest_cache\n", "test_waits.py": waiting(then) };
    const made = backgroundWork({ test: "python3 -m pytest", lint: "true" }, { files });
    made.repo.env.PATH = RUNNERS_ENV.PATH;
    const opened = made.run.open();
    const check = opened.config.checks.find(({ name }) => name === "test");
    return { ...made, trace: () => traceOf(opened.evidenceStore, check, "test_waits.py") };
  }

  test("tests are traced once all checks are done, which shows in status and has no verdict", async () => {
    const { repo, agent, run, trace } = tracingWork('assert "holdstrue_trace" not in sys.modules');
    const pids = await run.start();

    expect([run.outcomes(), run.outcomes("lint"), run.running()]).toEqual([["passed"], ["passed"], []]);
    expect(repo.holdstrue(["status"]).stdout).toContain("In the background: tracing the tests of test, begun");
    expect(repo.json("status")).toMatchObject({ background: [], tracing: { check: "test" } });

    run.release();
    await run.gone(pids);
    expect(trace().tests).toMatchObject([{ name: "test_waits" }]);
    expect(repo.standing("test").status).toBe("passed");
    expect(agent.prompt("Go on")).toMatchObject({ said: "", told: "" });
  });

  test.each([
    ["the agent's tests", ({ agent }) => agent.shell("python3 -m pytest", { shows: "" })],
    ["an edit", ({ repo }) => repo.write("src/sum.mjs", "")],
    ["the session's end", ({ agent }) => agent.hook("SessionEnd")],
    ["the host's death", ({ host }) => host.child.kill("SIGKILL")],
  ])("tracing gives way to %s, and keeps no half trace", async (_, act) => {
    const { repo, agent, run, trace } = tracingWork();
    const host = repo.launch("sleep", ["600"]);
    const pids = await run.start({ hostProcess: host.child.pid });

    act({ repo, agent, host });
    await run.gone(pids);
    expect([trace(), run.state()?.run]).toEqual([undefined, undefined]);
  });

  test.each([
    ["fail", "assert False"],
    ["write a file each time", 'open("seen.log", "w").write(str(time.time()))'],
  ])("tests that %s are not traced", async (_, then) => {
    const { repo, run, trace } = tracingWork(then);
    run.ask();
    const { pid } = run.state().run.process;

    await until(() => !isRunning(pid) || existsSync(repo.path(".git/pid")));
    expect([isRunning(pid), trace()]).toEqual([false, undefined]);
  });
});
