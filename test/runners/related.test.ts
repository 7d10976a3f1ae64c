import { expect, test } from "vitest";
import { judge } from "../../src/evidence/checks/standing.ts";
import { runRelated } from "../../src/evidence/related/run.ts";
import { changesBetween } from "../../src/tree/listings.ts";
import { scan } from "../../src/tree/scan.ts";
import { running, withCheck } from "./kit.ts";

/** `after` writes files, with null for none, and runs the tests that are related to all that has changed. */
function project(command, files, uncommitted = {}) {
  const { repo, opened, check } = withCheck(command, files);
  for (const [path, text] of Object.entries(uncommitted)) repo.write(path, text);
  const before = scan(opened).tree;
  const parts = () => judge(opened, scan(opened)).partsOf(check).toReversed();

  async function after(edits, { known = [], soon = 60_000, until = 60_000, signal = undefined } = {}) {
    for (const [path, text] of Object.entries(edits))
      if (text === null) repo.sh(`rm ${path}`);
      else repo.write(path, text);

    const present = scan(opened);
    const changed = changesBetween(opened.evidenceStore, before, present.tree).map(([path]) => path);
    const request = { changed, before, present, known, soon: Date.now() + soon, until: Date.now() + until };
    const earlier = parts().length;
    const result = await runRelated(opened, check, request, running(signal));
    return { result, failing: result?.failure?.tests?.failing, parts: parts().slice(earlier) };
  }
  return { repo, after };
}

const prices = (rate = 2) => `def fee(amount):\n    return amount * ${rate}\n\n\ndef label():\n    return "price"\n`;
const SHOP = {
  "prices.py": prices(),
  "cart.py": "from prices import fee\n\n\ndef total(amount):\n    return amount + fee(amount)\n",
  "tests/test_a.py": "def test_other():\n    assert True\n",
  "tests/test_b.py":
    "from cart import total\n\n\ndef test_nothing():\n    assert True\n\n\ndef test_sum():\n    assert total(1) == 3\n",
};
const PYTEST = "python3 -m pytest";

test("pytest: the first part has the one test that reaches the change, and ends the run", async () => {
  const { failing, parts } = await project(PYTEST, SHOP).after({ "prices.py": prices(30) });

  expect(failing).toEqual(["tests/test_b.py::test_sum"]);
  expect(parts.map(({ tests }) => [tests.passed, tests.failed])).toEqual([[0, 1]]);
});

test("in a file with uncommitted work, a function that nobody has changed leads to no test", async () => {
  const labels = "from prices import label\n\n\ndef test_label():\n    assert label()\n";
  const { after } = project(PYTEST, { ...SHOP, "tests/test_a.py": labels }, { "prices.py": prices("(1 + 1)") });
  const { parts } = await after({ "prices.py": prices(30) });

  expect(parts.map(({ tests }) => [tests.passed, tests.failed])).toEqual([[0, 1]]);
});

test("with time to spare all tests run, and none again on the same files", async () => {
  const { after } = project(PYTEST, SHOP);
  const first = await after({ "prices.py": prices("(1 + 1)") });
  const second = await after({});

  expect(first.result.failure).toBeUndefined();
  expect(first.parts.flatMap(({ part }) => part.passed)).toEqual(
    expect.arrayContaining([{ file: "tests/test_a.py" }, { file: "tests/test_b.py" }]),
  );
  expect(second.parts).toEqual([]);
});

test("a known failure is no news, and hides no other", async () => {
  const { after } = project(PYTEST, {
    ...SHOP,
    "tests/test_fee.py": "from prices import fee\n\n\ndef test_fee():\n    assert fee(1) == 0\n",
  });
  const known = ["tests/test_fee.py::test_fee"];
  const sound = await after({ "prices.py": prices("(1 + 1)") }, { known });
  const faulty = await after({ "prices.py": prices(30) }, { known });

  expect(sound.parts[0].tests.failing).toEqual(known);
  expect(sound.result.failure).toBeUndefined();
  expect(faulty.failing).toContain("tests/test_b.py::test_sum");
});

test("what failed last runs first, however far it is from the next change", async () => {
  const { after } = project(PYTEST, SHOP);
  await after({ "tests/test_a.py": "def test_other():\n    assert False\n" });
  const { failing, parts } = await after({ "prices.py": prices(30) });

  expect(failing).toEqual(["tests/test_a.py::test_other"]);
  expect(parts).toHaveLength(1);
});

test("past `soon` it goes on only while no tests that stand out have run", async () => {
  const hidden = "import prices\n\n\ndef test_z():\n    assert getattr(prices, 'la' + 'bel')() == 'pri' + 'ce'\n";
  const files = { ...SHOP, "tests/test_z.py": hidden };
  const reached = await project(PYTEST, files).after({ "cart.py": `${SHOP["cart.py"].trim()} + 0\n` }, { soon: 0 });
  const unreached = await project(PYTEST, files).after({ "prices.py": prices().replace("price", "") }, { soon: 0 });

  expect(reached.parts.map(({ part }) => part.passed)).toEqual([[{ file: "tests/test_b.py", tests: ["test_sum"] }]]);
  expect(unreached.failing).toEqual(["tests/test_z.py::test_z"]);
});

test("a test that never ends is cut off, which is no failure", async () => {
  const { after } = project(PYTEST, SHOP);
  const { result, parts } = await after({ "prices.py": "while True:\n    pass\n" }, { soon: 1000, until: 1000 });

  expect(result.failure).toBeUndefined();
  expect(parts.filter(({ outcome }) => outcome === "failed")).toEqual([]);
});

test("prose or code in another language is related only to a test that names it, and nothing to a check with no runner", async () => {
  const reading = "def test_guide():\n    assert 'x' in open('GUIDE.md').read()\n";
  const { after } = project(PYTEST, { ...SHOP, "GUIDE.md": "x", "tests/test_c.py": reading });

  expect((await after({ "README.md": "y" })).result).toBeUndefined();
  expect((await after({ "web/menu.ts": "y" })).result).toBeUndefined();
  expect((await after({ "GUIDE.md": "y" })).failing).toEqual(["tests/test_c.py::test_guide"]);
  expect((await project("true", SHOP).after({ "prices.py": "" })).result).toBeUndefined();
});

test("vitest: a deleted module fails the test that imports it", async () => {
  const { failing } = await project("npx vitest run --globals", {
    "src/half.js": "export const half = (n) => n / 2;\n",
    "test/a.test.js": 'test("holds", () => {});\n',
    "test/b.test.js": 'import { half } from "../src/half.js";\ntest("halves", () => expect(half(4)).toBe(2));\n',
  }).after({ "src/half.js": null });

  expect(failing).toEqual(["test/b.test.js"]);
});

test("go: a test of another package is reached through its caller", async () => {
  const half = (by) => `package num\n\nfunc Half(n int) int {\n\treturn n / ${by}\n}\n`;
  const { failing, parts } = await project("go test ./...", {
    "go.mod": "module example.test/app\n\ngo 1.21\n",
    "num/num.go": half(2),
    "box/box.go": 'package box\n\nimport "example.test/app/num"\n\nfunc Middle() int {\n\treturn num.Half(4)\n}\n',
    "box/box_test.go":
      'package box\n\nimport "testing"\n\nfunc TestA(t *testing.T) {}\n\nfunc TestB(t *testing.T) {\n\tif Middle() != 2 {\n\t\tt.Fail()\n\t}\n}\n',
  }).after({ "num/num.go": half(4) });

  expect(failing).toEqual(["example.test/app/box > TestB"]);
  expect(parts.map(({ command }) => command.includes("^(TestB)$"))).toEqual([true]);
});

test("what the check builds before its tests is built first", async () => {
  const { repo, after } = project("npm test", {
    "package.json": JSON.stringify({
      scripts: { build: "mkdir -p dist && cp src/two.js dist", test: "npm run build && node --test" },
    }),
    "src/two.js": "exports.two = 2;\n",
    "test/two.test.js":
      'require("node:test")("two", () => require("node:assert").equal(require("../dist/two.js").two, 2));\n',
  });
  const { result, parts } = await after({ "src/two.js": "exports.two = 1 + 1;\n" });

  expect(repo.sh("cat dist/two.js")).toContain("1 + 1");
  expect(result.failure).toBeUndefined();
  expect(parts.map(({ outcome, part }) => [outcome, part.passed])).toEqual([
    ["passed", []],
    ["passed", [{ file: "test/two.test.js" }]],
  ]);
});

test("a `related` command gets the tests of any language, and its exit code decides", async () => {
  const { result, parts } = await project(
    { run: "false", related: "bash -e {files}" },
    {
      "lib/greet.sh": "function greet {\n  echo hello\n}\n",
      "a_test.sh": "true\n",
      "b_test.sh": '. lib/greet.sh\n[ "$(greet)" = hello ]\n',
    },
  ).after({ "lib/greet.sh": "function greet {\n  echo bye\n}\n" });

  expect(parts.map(({ command }) => command)).toEqual(["bash -e b_test.sh"]);
  expect(result.failure.id).toBe(parts[0].id);
});

test("a failure that its whole file must confirm gets all the time that is left", async () => {
  const tests = `import time\nfrom cart import total\nseen = []\n\n\ndef test_slow():\n    time.sleep(8)\n\n\ndef test_sum():\n    assert total(1) == 3\n`;
  const { after } = project(PYTEST, { ...SHOP, "tests/test_b.py": tests });
  const { failing, parts } = await after({ "prices.py": prices(30) }, { soon: 0, until: 16_000 });

  expect([failing, parts.length]).toEqual([["tests/test_b.py::test_sum"], 1]);
});
