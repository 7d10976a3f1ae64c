import { describe, expect, test } from "vitest";
import { addressOf, definitionAt, outlineOf, testNameOf } from "./definitions.ts";
import { importersAmong } from "./imports.ts";
import { readCode } from "./reach.ts";
import { rankTests } from "./score.ts";
import { indexWords } from "./words.ts";

const sourcesOf = (files) => Object.entries(files).map(([path, text]) => ({ path, text }));

/** The ranking after `edits` have given files new texts, with an empty one for a file that has gone. */
function rankingAfter(files, edits) {
  const sources = sourcesOf({ ...files, ...edits });
  const tests = sources.filter(({ path }) => /(^|\/)test_[^/]*$|[._]test\.\w+$|^tests\/\w+\.rs$/.test(path));
  const { ranked } = rankTests(
    readCode(sources),
    new Map(tests.map(({ path }) => [path, /\.(py|go)$/.test(path)])),
    Object.keys(edits).map((path) => ({ path, before: files[path] ?? "" })),
    new Map(),
  );
  return ranked.map(({ file, tests = [] }) => [file, ...tests].join("::"));
}

const edited = (files, path, from, to) => rankingAfter(files, { [path]: files[path].replace(from, to) });

describe("the order of tests", () => {
  const PYTHON = {
    "shop/money.py": "def fee(n):\n    return n * 2\n\n\ndef label():\n    return 'p'\n",
    "shop/cart.py":
      "from .money import fee\n\n\nclass Cart:\n    def __init__(self):\n        self.n = 5\n\n    def total(self):\n        return fee(self.n)\n",
    "tests/conftest.py": "import pytest\n\n\n@pytest.fixture\ndef shelf():\n    return [7]\n",
    "tests/test_a.py":
      "def test_1():\n    pass\n\n\ndef test_2(shelf):\n    pass\n\n\ndef test_3():\n    open('rates.json')\n",
    "tests/test_b.py":
      "from shop.cart import Cart\n\n\nclass TestB:\n    def test_4(self):\n        Cart()\n\n    def test_5(self, made):\n        made.total()\n",
    "tests/test_c.py":
      "from shop import money\n\n\ndef test_6():\n    money.label()\n\n\n@cases(\n    8,\n)\ndef test_7():\n    money.fee(1)\n",
    "tests/rates.json": "1",
  };

  test("those that name a changed function come before those that reach it through a caller", () => {
    expect(edited(PYTHON, "shop/money.py", "* 2", "* 3").slice(0, 2)).toEqual([
      "tests/test_c.py::test_7",
      "tests/test_b.py::TestB::test_5",
    ]);
  });

  test.each([
    ["another function of the file", "shop/money.py", "'p'", "'q'", "tests/test_c.py::test_6"],
    ["a function that is renamed", "shop/money.py", "def label", "def title", "tests/test_c.py::test_6"],
    ["a function that is deleted", "shop/money.py", /def label.*/s, "", "tests/test_c.py::test_6"],
    ["a constructor", "shop/cart.py", "= 5", "= 6", "tests/test_b.py::TestB::test_4"],
    ["a fixture", "tests/conftest.py", "7", "9", "tests/test_a.py::test_2"],
    ["a data file", "tests/rates.json", "1", "2", "tests/test_a.py::test_3"],
    ["a test", "tests/test_b.py", "Cart()", "Cart(0)", "tests/test_b.py::TestB::test_4"],
    ["a test's table of cases", "tests/test_c.py", "8", "9", "tests/test_c.py::test_7"],
  ])("after a change to %s", (_, path, from, to, first) => {
    expect(edited(PYTHON, path, from, to)[0]).toBe(first);
  });

  test("a change outside the tests of a test file puts all of it before other files", () => {
    const ranking = edited(PYTHON, "tests/test_b.py", "import Cart", "import Cart, os");
    expect(ranking.slice(0, 2)).toEqual(["tests/test_b.py::TestB::test_4", "tests/test_b.py"]);
  });

  test("every file is ranked, after its likeliest tests", () => {
    const ranking = edited(PYTHON, "shop/money.py", "* 2", "* 3");

    expect(ranking).toEqual(expect.arrayContaining(["tests/test_a.py", "tests/test_b.py"]));
    expect(ranking.indexOf("tests/test_c.py")).toBeGreaterThan(ranking.indexOf("tests/test_c.py::test_7"));
  });

  test("a test's title leads to code that no name leads to", () => {
    const files = {
      "compiler.py": "class Compiler:\n    def visit_Include(self):\n        return 1\n",
      "test_all.py": "def test_loops():\n    pass\n\n\ndef test_includes():\n    pass\n",
    };
    expect(edited(files, "compiler.py", "1", "2")[0]).toBe("test_all.py::test_includes");
  });

  const SCRIPTS = {
    "a/parse.ts": "export function parse(text) {\n  return text.strictly;\n}\n",
    "b/parse.ts": "export const parse = (text) => {\n  return 1;\n};\n",
    "test/1.test.ts": "// parse\n",
    "test/2.test.ts": "import { parse } from '../a/parse.js';\nparse();\n",
    "test/3.test.ts": "import { parse } from '../b/parse';\nparse();\n",
    "test/4.test.ts": "import { parse } from '../a/parse';\nparse({ strictly: true });\n",
    "test/__snapshots__/3.test.ts.snap": "1",
  };

  test("imports tell functions of one name apart, and a word of the changed line the tests of one function", () => {
    expect(edited(SCRIPTS, "b/parse.ts", "1", "2")[0]).toBe("test/3.test.ts");
    expect(edited(SCRIPTS, "a/parse.ts", "text.", "!text.").slice(0, 2)).toEqual(["test/4.test.ts", "test/2.test.ts"]);
  });

  test("a snapshot leads to its test, and a file that has moved to those that import it", () => {
    expect(edited(SCRIPTS, "test/__snapshots__/3.test.ts.snap", "1", "2")[0]).toBe("test/3.test.ts");
    expect(rankingAfter(SCRIPTS, { "b/parse.ts": "", "c/read.ts": SCRIPTS["b/parse.ts"] })[0]).toBe("test/3.test.ts");
  });

  test("a name that a Go package keeps to itself means nothing in another", () => {
    const testOf = (name) => `package p\n\nfunc Test${name}(t *T) {\n\thalf()\n}\n`;
    const files = {
      "a/x_test.go": testOf("A"),
      "b/x_test.go": testOf("B"),
      "b/y.go": "package p\n\nfunc half() {\n\treturn 1\n}\n",
    };
    expect(edited(files, "b/y.go", "1", "2")[0]).toBe("b/x_test.go::TestB");
  });

  test("in Rust, a method leads to the file that calls it", () => {
    const files = {
      "src/lib.rs": "impl<T> Stack<T> {\n    pub fn peek(&self) -> u8 {\n        1\n    }\n}\n",
      "tests/a.rs": "#[test]\nfn one() {\n    Stack::new();\n}\n",
      "tests/b.rs": "#[test]\nfn two() {\n    s.peek();\n}\n",
    };
    expect(edited(files, "src/lib.rs", "1", "2")).toEqual(["tests/b.rs", "tests/a.rs"]);
  });
});

test.each([
  [
    "a.ts",
    "export default async function* walk() {\n  if (x) {\n    it('a', () => {\n  const local = 1;\n}\nexport const limit = 1;",
    "walk limit",
  ],
  [
    "a.ts",
    "class A<T> {\n  static get size(): number {\n  }\n  #find<K>(\n    key: K,\n  run = async (x) => {\n  }\n}",
    "A A.size A.find A.run",
  ],
  ["is-odd.ts", "export default <T>(n: T) => {\n  function inner() {\n", "is-odd is-odd.inner"],
  ["a.js", "Tree.prototype.add = function () {\n}\nconst api = {\n  open: function () {\n", "add api api.open"],
  [
    "a.py",
    "LIMIT: int = 1\nclass A(B):\n    async def run(self):\n        def inner():\n            x = 1\n",
    "LIMIT A A.run A.run.inner",
  ],
  [
    "a.go",
    "type Set struct {\n}\nfunc (s *Set[T]) Add(x T) {\n\tif ok(x) {\n}\nfunc New[T any]() {",
    "Set Set.Add New",
  ],
  [
    "a.rs",
    "impl<T> From<T> for Id {\n    pub(crate) const fn new() {\nmod tests {\n    fn works() {",
    "Id Id.new tests tests.works",
  ],
  ["a.rb", "module Shop\n  class Cart\n    def self.empty\n", "Shop Shop.Cart Shop.Cart.empty"],
  [
    "A.java",
    "public class Cart {\n    public static List<Item> items(int n) throws E {\n        return new Item(n) {\n",
    "Cart Cart.items",
  ],
])("the definitions of %s: %j", (path, text, expected) => {
  expect(outlineOf({ path, text }).definitions.map(addressOf).join(" ")).toBe(expected);
});

test("a function in a table goes by its key, unless the table is inside a function", () => {
  const text = `class A:
    TABLE = {
        "one": lambda: 1,
        kinds.Two: lambda x: (
            2
        ),
        "three": 3,
    }

    def run(self):
        return {
            "four": lambda: 4,
        }
`;
  const outline = outlineOf({ path: "a.py", text });
  const addresses = ["1", "2", "3", "4"].map((digit) => addressOf(definitionAt(outline, text.indexOf(digit))));
  expect(addresses).toEqual(["A.one", "A.Two", "A", "A.run"]);
});

test("only what a runner can pick has a test's name", () => {
  const namesIn = (path, text) => outlineOf({ path, text }).definitions.flatMap((each) => testNameOf(each) ?? []);
  const python =
    "class Mixin:\n  def test_a(s):\nclass Old(unittest.TestCase):\n  def test_b(s):\n    def test_c():\n  def help(s):\n";

  expect(namesIn("test_a.py", python)).toEqual(["Old", "Old::test_b"]);
  expect(namesIn("a_test.go", "func TestMain(m)\nfunc Testify()\nfunc (s *S) TestA()\nfunc ExampleB()\n")).toEqual([
    "ExampleB",
  ]);
});

test.each([
  ["src/a/index.ts", "src/a/b/c.ts", "import x from '..'"],
  ["src/a.tsx", "test/b.js", 'const a = require("@/a")'],
  ["packages/core/src/index.ts", "packages/cli/x.ts", "export * from '@org/core'"],
  ["src/shop/money.py", "tests/t.py", "from shop import (\n    money,\n)"],
  ["shop/__init__.py", "shop/a/b.py", "from .. import X"],
  ["internal/num/n.go", "cmd/m.go", 'package m\nimport (\n\tn "example.test/app/internal/num"\n)'],
  ["app.go", "cmd/m.go", 'package m\nimport "example.test/app/v2"\n'],
])("%s is imported by %s", (path, other, text) => {
  const sources = sourcesOf({ [path]: "package app\n", [other]: text, "else/where.py": "import os" });
  const importers = [...importersAmong(sources)(sources[0])].map((source) => source.path);
  expect(importers).toEqual([path, other]);
});

test("a line too long to name a module imports nothing", () => {
  const sources = sourcesOf({ "a.py": "", "b.py": `import ${"x.".repeat(5000)}a` });
  expect([...importersAmong(sources)(sources[0])]).toEqual([sources[0]]);
});

test("words are found whole, in any case, and not in comments or docstrings", () => {
  const text = 'x\n# größe\n  // größe\n/** größe */\ndef f():\n  """größe"""\n  größer("//", Größe)\n#[größe]';
  const found = indexWords([{ path: "a", text }])("größe");
  expect(found.map(({ at }) => text.slice(at, at + 6))).toEqual(["Größe)", "größe]"]);
});

test("a word is found with or without underscores inside it, but not with one in front", () => {
  const text = "TIME_ZONE _timezone timeZone";
  expect(indexWords([{ path: "a", text }])("timezone").map(({ at }) => at)).toEqual([0, 20]);
});
