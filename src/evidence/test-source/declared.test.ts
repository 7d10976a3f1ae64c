import { expect, test } from "vitest";
import { changedTests } from "./declared.ts";

const changed = (path, before, after) => changedTests(path, before, after).map(({ name }) => name);

test("every test of a new file is new, under the last part of its name", () => {
  const text = `describe("a", () => { it('isn\\'t', () => {}); it.each<Row>(rows)("row %s", () => {}) });
    Deno.test(function named() {});`;

  expect(changed("a.test.ts", undefined, text)).toEqual(["isn't", "row %s", "named"]);
});

test("formatting and comments change no test", () => {
  const before = `it("a", () => { expect(map(x => x, { "k": 'v' })).toBe(1) })`;
  const after = `it('a', () => {\n  // Why.\n  expect(\n map((x) => x, { k: "v", }),\n).toBe(1);\n});`;
  const python = ["def test_a():\n  assert f('x') == 1", 'def test_a():\n    """Why."""\n    assert (\nf("x") == 1\n)'];

  expect(changed("a.test.ts", before, after)).toEqual([]);
  expect(changed("test_a.py", ...python)).toEqual([]);
});

test.each([
  ["a.test.ts", 'it("test_a", () => f("a b"))', "a b", "a  b"],
  ["a.test.ts", 'it("test_a", () => f((1 + 2) * 3))', "(1 + 2)", "1 + 2"],
  ["a.test.ts", 'it.each([1])("test_a", f)', "[1]", "[1, 2]"],
  ["test_a.py", "@mark.parametrize('a', [1])\ndef test_a(a): f(a)", "[1]", "[1, 2]"],
  ["test_a.py", "def test_a():\n  with f():\n    g()\n    h()", "    h", "  h"],
  ["a.rs", "#[test] fn test_a() { f() } #[test] fn b() {}", "#[test]", "#[test] #[should_panic]"],
])("%s: %j changes with %j to %j", (path, text, from, to) => {
  expect(changed(path, text, text.replace(from, to))).toEqual(["test_a"]);
});

test("a file that is no test's declares none", () => {
  expect(changed("src/a.ts", undefined, 'it("a", () => {})')).toEqual([]);
});
