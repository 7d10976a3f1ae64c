import { expect, test } from "vitest";
import { readCode } from "../reach.ts";
import { rankTests } from "../score.ts";

const FILES = {
  "shop.py": "LIMIT = 1\n\n\ndef fee():\n    return 2\n\n\ndef label():\n    return 3\n",
  "worker.py": "def work():\n    return 4\n",
  "test_named.py": "import shop\nimport worker\n\n\ndef test_fee():\n    shop.fee, shop.LIMIT, worker.work\n",
  "test_other.py": "def test_slow():\n    pass\n\n\ndef test_quick():\n    5\n",
};

const TRACES = {
  "test_named.py": { tests: [{ name: "test_fee", duration: 1 }], executed: {} },
  "test_other.py": {
    tests: [
      { name: "test_slow", duration: 9000 },
      { name: "test_quick", duration: 1 },
    ],
    executed: { "shop.py": { fee: [0, 1] } },
  },
};

function after(path, digit, traces = TRACES) {
  const sources = Object.entries({ ...FILES, [path]: FILES[path].replace(digit, "9") });
  const { ranked, mayBeTested } = rankTests(
    readCode(sources.map(([path, text]) => ({ path, text }))),
    new Map(Object.keys(TRACES).map((path) => [path, true])),
    [{ path, before: FILES[path] }],
    new Map(Object.entries(traces)),
  );
  return { names: ranked.map(({ file, tests = [file] }) => tests[0]), mayBeTested };
}

test("tests that execute a changed function come before one that only names it, the quicker first", () => {
  expect(after("shop.py", "2", {}).names[0]).toBe("test_fee");

  const { names, mayBeTested } = after("shop.py", "2");
  expect(names.slice(0, 3)).toEqual(["test_quick", "test_slow", "test_fee"]);
  expect(names).toEqual(expect.arrayContaining(Object.keys(TRACES)));
  expect(mayBeTested).toBe(true);
});

test("a function that no test executes is worth no long search, unless a test file has no trace", () => {
  expect(after("shop.py", "3").mayBeTested).toBe(false);
  expect(after("shop.py", "3", { "test_other.py": TRACES["test_other.py"] }).mayBeTested).toBe(true);
});

test("a function that runs on import may break any test", () => {
  const traces = {
    ...TRACES,
    "test_named.py": { ...TRACES["test_named.py"], onImport: { "shop.py": ["fee", "label"] } },
  };

  expect(after("shop.py", "3", traces).mayBeTested).toBe(true);
  expect(after("shop.py", "2", traces).names.slice(0, 3)).toEqual(["test_quick", "test_fee", "test_slow"]);
});

test.each([
  ["a constant", "shop.py", "1", "test_fee"],
  ["a file that no trace has seen", "worker.py", "4", "test_fee"],
  ["a test", "test_other.py", "5", "test_quick"],
])("the text decides for %s", (_, path, digit, first) => {
  const { names, mayBeTested } = after(path, digit);
  expect([names[0], mayBeTested]).toEqual([first, true]);
});
