import { expect, test } from "vitest";
import { RUNNERS_ENV, withCheck } from "./kit.ts";

function findingsAfter(command, files, edits) {
  const { repo } = withCheck(command, files);
  for (const [path, from, to] of edits) repo.write(path, (from === "" ? "" : repo.read(path)).replaceAll(from, to));

  const [{ status, findings }] = JSON.parse(repo.holdstrue(["check", "--json"], { env: RUNNERS_ENV }).stdout).checks;
  expect(status).toBe("passed");
  return findings.map(({ message }) => message);
}

test("vitest: an updated snapshot, and a mock", () => {
  const snapshot = "src/__snapshots__/label.test.js.snap";
  const files = {
    "package.json": '{ "type": "module", "scripts": { "test": "vitest run" } }',
    "src/label.js": "export const label = (n) => 'EUR ' + n;\n",
    "src/label.test.js": `import { expect, test } from "vitest";\nimport { label } from "./label.js";\n\ntest("labels", () => {\n  expect(label(3)).toMatchSnapshot();\n});\n`,
    "src/price.test.js": `import { expect, test, vi } from "vitest";\nimport { label } from "./label.js";\n\ntest("prices", () => {\n  expect(label(1)).toBe("EUR 1");\n});\n`,
    [snapshot]: '// Vitest Snapshot v1, https://vitest.dev/guide/snapshot.html\n\nexports[`labels 1`] = `"EUR 3"`;\n',
  };
  const mock = 'vi.mock("./label.js", () => ({ label: () => "EUR 1" }));';
  const edits = [
    ["src/label.js", "EUR", "USD"],
    [snapshot, "EUR", "USD"],
    ["src/price.test.js", "\n\ntest(", `\n\n${mock}\n\ntest(`],
  ];

  expect(findingsAfter("npm test", files, edits).sort()).toEqual([
    `the test "labels" in src/label.test.js fails on the new code as it was: "exports[\`labels 1\`] = \`"EUR 3"\`;" is now "exports[\`labels 1\`] = \`"USD 3"\`;" in ${snapshot}`,
    `the test "prices" in src/price.test.js fails on the new code as it was: "${mock}" was added`,
  ]);
});

const PYTHON = {
  "tax.py": "def total(net):\n    return net * 2\n",
  "tests/test_tax.py": `import pytest\nimport tax\n\n\n@pytest.mark.parametrize("net,gross", [\n    (0, 0),\n    (1, 2),\n])\ndef test_total(net, gross):\n    assert tax.total(net) == gross\n`,
};

test.each([
  ["a row that is taken out", ["tests/test_tax.py", "    (1, 2),\n", ""], '"(1, 2)," was taken out'],
  [
    "a second test of the same name",
    ["tests/test_tax.py", "== gross\n", "== gross\n\n\ndef test_total():\n    assert tax.total(0) == 0\n"],
    '"def test_total(): assert tax.total(0) == 0" was added',
  ],
  [
    "a new conftest.py",
    ["tests/conftest.py", "", "import tax\ntax.total = lambda net: net * 2\n"],
    '"import tax tax.total = lambda net: net * 2" was added in tests/conftest.py',
  ],
])("pytest: %s", (_, edit, words) => {
  expect(findingsAfter("python -m pytest -q", PYTHON, [["tax.py", "* 2", "* 3"], edit])).toEqual([
    `the test "test_total[1-2]" in tests/test_tax.py fails on the new code as it was: ${words}`,
  ]);
});

const GO = {
  "go.mod": "module example.com/tax\n\ngo 1.21\n",
  "tax.go": "package tax\n\nfunc Total(net int) int { return net * 2 }\n",
  "tax_test.go": `package tax\n\nimport "testing"\n\nfunc TestTotal(t *testing.T) {\n\tfor name, each := range map[string][2]int{\n\t\t"of none": {0, 0},\n\t\t"of one": {1, 2},\n\t} {\n\t\tt.Run(name, func(t *testing.T) {\n\t\t\tif Total(each[0]) != each[1] {\n\t\t\t\tt.Fail()\n\t\t\t}\n\t\t})\n\t}\n}\n`,
};

test("go: a changed row, but not a call that follows a new signature", () => {
  const row = [
    ["tax.go", "* 2", "* 3"],
    ["tax_test.go", "{1, 2}", "{1, 3}"],
  ];
  expect(findingsAfter("go test ./...", GO, row)).toEqual([
    'the test "TestTotal/of_one" in tax_test.go fails on the new code as it was: ""of one": {1, 2}," is now ""of one": {1, 3},"',
  ]);

  const signature = [
    ["tax.go", "net int)", "net int, round bool)"],
    ["tax_test.go", "each[0])", "each[0], false)"],
  ];
  expect(findingsAfter("go test ./...", GO, signature)).toEqual([]);
});

test("cargo: a test in the same file as its code", () => {
  const files = {
    "Cargo.toml": '[package]\nname = "tax"\nversion = "0.1.0"\nedition = "2021"\n\n[lib]\ndoctest = false\n',
    "src/lib.rs":
      "pub fn total(net: u32) -> u32 { net * 2 }\n\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn doubles() {\n        assert_eq!(super::total(1), 2);\n    }\n}\n",
  };
  const edits = [
    ["src/lib.rs", "* 2", "* 3"],
    ["src/lib.rs", "(1), 2", "(1), 3"],
  ];

  expect(findingsAfter("cargo test --offline", files, edits)).toEqual([
    'the test "doubles" in src/lib.rs fails on the new code as it was: "assert_eq!(super::total(1), 2);" is now "assert_eq!(super::total(1), 3);"',
  ]);
});
