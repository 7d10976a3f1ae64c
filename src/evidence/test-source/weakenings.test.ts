import { describe, expect, test } from "vitest";
import { weakenings } from "./weakenings.ts";

const JS = "src/sum.test.tsx";
const PY = "tests/test_sum.py";
const GO = "sum_test.go";
const RS = "src/sum.rs";

const found = (path, before, after) =>
  weakenings([{ path, before, after }]).map(({ kind, test }) => `${kind} ${test ?? "the file"}`);

const FILES = {
  [JS]: `describe("sum", () => {
  it("adds", (t) => {
    expect(sum(1, 2)).toBe(3);
  });
  it("negates", () => {
    expect(negate(4)).toBe(-4);
  });
});
`,
  [PY]: `import pytest

class TestSum:
    def test_adds(self):
        """Adds."""
        assert total(1, 2) == 3

def test_negates():
    assert negate(4) == -4
`,
  [GO]: `package sum

func TestAdds(t *testing.T) {
	if Sum(1, 2) != 3 { t.Fatal("wrong") }
}
`,
  [RS]: `fn first<'a>(text: &'a str) -> char { '{' }

#[cfg(test)]
mod tests {
    #[test]
    fn adds() {
        assert_eq!(sum(1, 2), 3);
    }
}
`,
};

function edited(path, from, to) {
  expect(FILES[path]).toContain(from);
  return found(path, FILES[path], FILES[path].replace(from, to));
}
const appended = (path, text) => found(path, FILES[path], FILES[path] + text);

const JS_CHECK = "expect(sum(1, 2)).toBe(3);";
const PY_CHECK = "assert total(1, 2) == 3";
const GO_CHECK = 'if Sum(1, 2) != 3 { t.Fatal("wrong") }';
const RS_CHECK = "assert_eq!(sum(1, 2), 3);";

describe("an edit that weakens a test is found", () => {
  test.each([
    [JS, `it("adds", (t) => {\n    ${JS_CHECK}\n  });`, "/* $& */", "deleted adds"],
    [JS, 'it("adds"', 'it.skip("adds"', "skipped adds"],
    [JS, 'it("adds"', 'xit("adds"', "skipped adds"],
    [JS, 'it("adds"', 'it.todo("adds"', "skipped adds"],
    [JS, 'it("adds"', 'it.concurrent.fails("adds"', "skipped adds"],
    [JS, 'it("adds"', 'it.skipIf(onCi)("adds"', "skipped adds"],
    [JS, 'it("adds"', '(onCi ? it.skip : it)("adds"', "skipped adds"],
    [JS, 'it("adds"', 'it.skip("adds up"', "skipped adds up"],
    [JS, 'it("adds"', 'it("adds", { skip: true }', "skipped adds"],
    [JS, 'it("adds"', 'Deno.test.ignore("adds"', "skipped adds"],
    [JS, JS_CHECK, "t.skip('later'); $&", "skipped adds"],
    [JS, JS_CHECK, "if (slow) { this.skip() } $&", "skipped adds"],
    [JS, JS_CHECK, "test.fixme(); $&", "skipped adds"],
    [JS, JS_CHECK, "return\n$&", "skipped adds"],
    [JS, "describe(", "describe.skip(", "skipped sum"],
    [JS, "describe(", "test.describe.fixme(", "skipped sum"],
    [JS, "describe(", "test.skip();\n$&", "skipped the file"],
    [JS, 'it("adds"', 'it.only("adds"', "focused adds"],
    [JS, 'it("adds"', 'fit("adds"', "focused adds"],
    [JS, 'it("adds"', 'it("adds", { only: true }', "focused adds"],
    [JS, "describe(", "fdescribe(", "focused sum"],
    [JS, JS_CHECK, "// $&", "emptied adds"],
    [JS, JS_CHECK, "console.log(sum(1, 2));", "emptied adds"],
    [JS, JS_CHECK, "expect(true).toBeTruthy();", "emptied adds"],
    [PY, "def test_adds", "def _test_adds", "deleted test_adds"],
    [PY, "class TestSum", "class Sum", "deleted test_adds"],
    [PY, "def test_negates", "@pytest.mark.skip(reason='x')\n$&", "skipped test_negates"],
    [PY, "def test_negates", "@pytest.mark.xfail\n$&", "skipped test_negates"],
    [PY, "def test_negates", "@unittest.skipUnless(\n  a,\n  'x'\n)\n$&", "skipped test_negates"],
    [PY, "def test_negates", "slow = pytest.mark.skipif(a)\n@slow\n$&", "skipped test_negates"],
    [PY, "class", "@unittest.skip('x')\nclass", "skipped TestSum"],
    [PY, "class", "pytestmark = [pytest.mark.slow, pytest.mark.skip]\nclass", "skipped the file"],
    [PY, PY_CHECK, "if a: self.skipTest('x')\n        $&", "skipped test_adds"],
    [PY, PY_CHECK, "return\n        $&", "skipped test_adds"],
    [PY, PY_CHECK, "pass", "emptied test_adds"],
    [PY, PY_CHECK, "assert True", "emptied test_adds"],
    [PY, PY_CHECK, "self.assertEqual(1, 1)", "emptied test_adds"],
    [GO, "TestAdds", "testAdds", "deleted TestAdds"],
    [GO, GO_CHECK, 't.Skip("x")\n$&', "skipped TestAdds"],
    [GO, GO_CHECK, "if testing.Short() { t.SkipNow() }\n$&", "skipped TestAdds"],
    [GO, "package", "//go:build ignore\n\npackage", "skipped the file"],
    [GO, "t.Fatal", "t.Log", "emptied TestAdds"],
    [RS, "#[test]", "", "deleted adds"],
    [RS, "#[test]", "/* /* */ #[test] */", "deleted adds"],
    [RS, "#[test]", '#[test] #[ignore = "x"]', "skipped adds"],
    [RS, "#[test]", "#[cfg_attr(miri, ignore)] #[test]", "skipped adds"],
    [RS, "#[cfg(test)]", "#[cfg(any())]", "skipped tests"],
    [RS, RS_CHECK, "assert!(true);", "emptied adds"],
  ])("%s: %j to %j", (path, from, to, weakening) => {
    expect(edited(path, from, to)).toEqual([weakening]);
  });
});

describe("a harmless edit gives nothing", () => {
  test.each([
    [JS, 'it("adds", (t) =>', "test(\n'adds',\nasync function (t)"],
    [JS, '"adds"', '"adds two numbers"'],
    [JS, '"sum"', '"arithmetic"'],
    [JS, 'it("adds"', 'it("adds", { skip: false, timeout: 5 }'],
    [JS, 'it("adds"', 'databaseTest("adds"'],
    [JS, JS_CHECK, "return $&"],
    [JS, JS_CHECK, "$& // it.only('a', () => {})"],
    [JS, JS_CHECK, "$& run(`it.only('a', () => {`, /it.skip\\(['\"]/);"],
    [JS, JS_CHECK, "$& query.skip(1); fit(points, model); find({ skip: true });"],
    [JS, JS_CHECK, "$& render(<p>Don't (see http://a.b) 1) this</p>);"],
    [JS, JS_CHECK, "addsUp(1, 2, 3);"],
    [JS, JS_CHECK, "sum(1, 2).should.equal(3);"],
    [PY, '"""Adds."""', "'''\n@pytest.mark.skip\ndef test_x(): pytest.skip()\n'''"],
    [PY, PY_CHECK, "self.check_total(1, 2, 3)"],
    [PY, PY_CHECK, "assert (\n  total(1, 2)\n) == 3"],
    [PY, PY_CHECK, "assert 3 == \\\ntotal(1, 2)"],
    [PY, PY_CHECK, "with pytest.raises(Overflow): total(1, 2)"],
    [PY, PY_CHECK, "if total(1, 2) != 3: assert False"],
    [PY, "class TestSum", "class SumTests(unittest.TestCase)"],
    [GO, GO_CHECK, "require.Equal(t, 3, Sum(1, 2))"],
    [GO, GO_CHECK, "reader.Skip(1)\n_ = `\n//go:build ignore\n`\n$&"],
    [RS, "#[test]\n    fn", '#[tokio::test(flavor = "x")]\n    async fn'],
    [RS, RS_CHECK, 'let _ = r#"" #[ignore] }"#; $&'],
    [RS, FILES[RS], "on_unix!($&);"],
    [RS, RS_CHECK, "sum(1, 2).unwrap();"],
  ])("%s: %j to %j", (path, from, to) => {
    expect(edited(path, from, to)).toEqual([]);
  });

  test("removing a match of a regular expression", () => {
    expect(found(JS, 'pattern.test("a"); /b/.test("c", () => {});', "")).toEqual([]);
  });

  test("moving assertions into a helper that the test already called", () => {
    const before = "def run(): return go()\ndef test_a():\n  result = run()\n  assert result";
    expect(found(PY, before, "def run(): assert go()\ndef test_a():\n  run()")).toEqual([]);
  });

  test("turning a test with subtests into a suite", () => {
    const before = 'test("all", (t) => { t.test("one", (t) => { t.ok(run()) }) })';
    expect(found(JS, before, 'describe("all", () => { it("one", () => { assert(run()) }) })')).toEqual([]);
  });

  test("keeping a skip or a focus through a rename", () => {
    const before = FILES[JS].replace('it("adds"', 'it.only("adds"').replace("describe", "xdescribe");
    expect(found(JS, before, before.replace('"adds"', '"sums"').replace('"sum"', '"all"'))).toEqual([]);
  });
});

describe("a new test", () => {
  test.each([
    [JS, 'it.skip("new", () => { run() })', ["skipped new"]],
    [JS, 'it.only("new", () => { run() })', ["focused new"]],
    [JS, 'Deno.test({ name: "new", ignore: true, fn() { run() } })', ["skipped new"]],
    [JS, 'it.todo("new")', []],
    [JS, 'it.skipIf(windows)("new", () => { run() })', []],
    [JS, 'it("new", { skip: windows && "no fifos" }, () => { run() })', []],
    [JS, 'it("new", (t) => { if (windows)\n return t.skip("no fifos") })', []],
    [JS, 'test("new", () => { test.skip(webkit, "no fifos") })', []],
    [JS, 'if (unix) { test("new", () => { test.skip(webkit) }) }', []],
    [PY, "@pytest.mark.skipif(True, reason='x')\ndef test_new(): run()", ["skipped test_new"]],
    [PY, "@pytest.mark.skipif(os.name == 'nt', reason='x')\ndef test_new(): run()", []],
    [GO, 'func TestNew(t *testing.T) { t.Skip("x") }', ["skipped TestNew"]],
    [GO, 'func TestNew(t *testing.T) { if windows { t.Skip("x") } }', []],
  ])("%s: %j gives %j", (path, text, expected) => {
    expect(appended(path, text)).toEqual(expected);
  });
});

describe("tests that become cases of one", () => {
  const js = (name, a, b) => `it("${name}", () => { expect(double(${a})).toBe(${b}) });\n`;
  const each = (table) => `it.each(${table})("doubles %i", (a, b) => { expect(double(a)).toBe(b) });`;
  const before = js("one", 1, 2) + js("five", 5, 10);

  test("are kept, wherever the table stands", () => {
    expect(found(JS, before, each("[[1, 2], [5, 10]]"))).toEqual([]);
    expect(found(JS, before, `const cases = [[1, 2], [5, 10]];\n${each("cases")}`)).toEqual([]);
  });

  test("are kept in Python and Go", () => {
    const python = "def test_one(): assert double(1) == 2\ndef test_five(): assert double(5) == 10";
    const marked = '@pytest.mark.parametrize("a,b", [(1, 2), (5, 10)])\ndef test_double(a, b): assert double(a) == b';
    const go = 'func TestOne(t *testing.T) { if Double(1) != 2 { t.Errorf("want %d", 2) } }';
    const table = `func TestDouble(t *testing.T) {
      for a, b := range map[int]int{1: 2} { if Double(a) != b { t.Errorf("got %d", a) } } }`;

    expect(found(PY, python, marked)).toEqual([]);
    expect(found(GO, go, table)).toEqual([]);
  });

  test("are missed when their case is left out", () => {
    expect(found(JS, before, each("[[1, 2]]"))).toEqual(["deleted five"]);
  });

  test("are not confused with a sibling or a replacement that checks other values", () => {
    expect(found(JS, before, js("one", 1, 2))).toEqual(["deleted five"]);
    expect(found(JS, before, js("one", 1, 2) + js("zero", 0, 0))).toEqual(["deleted five"]);
  });
});

describe("files", () => {
  const renamed = (from, to, before, after = before) =>
    weakenings([
      { path: from, before, after: undefined },
      { path: to, before: undefined, after },
    ]);
  const ruby = "describe Sum do\n  it 'adds' do\n    expect(sum(1, 2)).to eq 3\n  end\nend\n";

  test.each(Object.keys(FILES))("deleting %s is one weakening", (path) => {
    expect(found(path, FILES[path], undefined)).toEqual(["deleted the file"]);
  });

  test.each(["tests/conftest.py", "test/kit.ts", "src/sum.ts", "test/fixtures/a.test.js", "test/a.json"])(
    "deleting %s is none",
    (path) => expect(found(path, "value = 1", undefined)).toEqual([]),
  );

  test("a rename is none", () => {
    expect(renamed(JS, "test/total.spec.ts", FILES[JS])).toEqual([]);
    expect(renamed("spec/sum_spec.rb", "spec/total_spec.rb", ruby)).toEqual([]);
  });

  test.each([
    [JS, "src/sum.test.tsx.bak"],
    [PY, "tests/_test_sum.py"],
    [GO, "_sum_test.go"],
  ])("renaming %s to %s deletes it", (from, to) => {
    expect(renamed(from, to, FILES[from])).toEqual([{ kind: "deleted", file: from }]);
  });

  test("a test that is dropped or skipped in a move is found", () => {
    const after = FILES[PY].replace("test_adds", "adds").replace("def test_negates", "@skip\n$&");

    expect(renamed(PY, "tests/test_total.py", FILES[PY], after)).toEqual([
      { kind: "deleted", file: PY, test: "test_adds" },
      { kind: "skipped", file: "tests/test_total.py", test: "test_negates" },
    ]);
  });

  test("in another language only a deleted file is found", () => {
    expect(found("spec/sum_spec.rb", ruby, undefined)).toEqual(["deleted the file"]);
    expect(found("spec/sum_spec.rb", ruby, "")).toEqual([]);
  });

  test("a file that cannot be read gives nothing", () => {
    expect(found(JS, FILES[JS], "describe('sum', () => {")).toEqual([]);
  });
});

test("no text makes it throw or take long", () => {
  const pieces = [
    "(",
    "=/[",
    "\\'",
    "`${",
    '"""\\',
    "/*",
    'r#"',
    "it.skip.",
    "expect(1).",
    "it('a',()=>{});",
    "#[test]",
  ];

  for (const path of Object.keys(FILES)) {
    for (const piece of pieces) {
      const text = piece.repeat(100_000 / piece.length);
      const start = performance.now();
      found(path, text, `${text} x`);
      expect(performance.now() - start, `${piece} in ${path}`).toBeLessThan(5000);
    }
  }
});
