import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { afterAll, describe, expect, test } from "vitest";
import { readOutput, readReport } from "./read.ts";

const SAMPLES = join(import.meta.dirname, "../../../test/reports");
const scratch = mkdtempSync(join(tmpdir(), "holdstrue-reports-"));
afterAll(() => rmSync(scratch, { recursive: true }));

const sample = (file) => readFileSync(join(SAMPLES, file), "utf8");
const under = (parent, ...names) => names.map((name) => `${parent} > ${name}`);

function output(text, onCase) {
  const reader = readOutput(onCase);
  for (const line of stripVTControlCharacters(text).split("\n")) reader.line(line);
  return reader.result();
}

function report(content, onCase) {
  writeFileSync(join(scratch, "report"), content);
  return readReport(join(scratch, "report"), onCase);
}

function casesOf(file) {
  const cases = [];
  (file.endsWith(".txt") ? output : report)(sample(file), ({ name, outcome }) => cases.push(`${outcome} ${name}`));
  return cases;
}

const CART = ["total > rounds", "parses <a> & #1"];
const PYTEST = ["tests/test_cart.py::TestTotal::test_rounds", "tests/test_cart.py::test_parses[a - b]"];
const PYTEST_NOISY = ["tests/test_cart.py::test_prints[a - b]", "tests/test_cart.py::test_twice"];
const VITEST_NOISY = ["vt/broken.test.js", ...under("vt/cart.test.js", "hooked", "total > deep > rounds", "same")];
const JEST_NOISY = ["total > deep > rounds", "hooked > waits"];
const NODE_NOISY = [...JEST_NOISY, "parent > child"];
const GO = under("example.com/cart", "TestTotal/rounds", "TestParses");
const GO_PACKAGES = ["setup", "slow", ...under("cart", "TestTotal/deep/rounds", "TestOwn")].map(
  (name) => `example.com/shop/${name}`,
);

/** File, passed, failed, skipped, failing. */
const RUNS = [
  ["cargo.txt", 2, 2, 1, under("cart", "parses", "total::rounds")],
  ["cargo-broken.txt", 0, 1, 0, ['cart (test "abort")']],
  ["cargo-crash.txt", 1, 1, 0, ["abort"]],
  ["cargo-pass.txt", 2, 0, 0, []],
  ["cargo-quiet.txt", 2, 2, 1, ["parses", "total::rounds"]],
  ["cargo-targets.txt", 2, 5, 1, [...under("cart", "panics", "prints", "src/lib.rs - one"), "api > prints"]],
  ["go.txt", 0, 2, 0, GO],
  ["go-broken.txt", 0, 1, 0, ["example.com/cart/sub"]],
  ["go-cached.txt", 0, 0, 0, []],
  ["go-failfast.txt", 0, 1, 0, ["example.com/shop/cart > TestTotal/rounds"]],
  ["go-packages.txt", 0, 4, 0, GO_PACKAGES],
  ["go-packages-verbose.txt", 4, 4, 0, GO_PACKAGES],
  ["go-pass.txt", 0, 0, 0, []],
  ["go-verbose.txt", 2, 2, 1, GO],
  ["jest.txt", 2, 2, 1, under("jt/cart.test.js", ...CART)],
  ["jest.xml", 3, 2, 0, ["total deep rounds", "hooked waits"]],
  ["jest-bail.txt", 2, 2, 0, under("jt/cart.test.js", "total > rounds", "parses")],
  ["jest-broken.txt", 2, 3, 1, [...under("jt/cart.test.js", ...CART), "jt/broken.test.js"]],
  ["jest-many.txt", 24, 2, 1, under("jt/cart.test.js", ...JEST_NOISY)],
  ["jest-pass.txt", 2, 0, 0, []],
  ["jest-verbose.txt", 4, 2, 1, under("jt/cart.test.js", ...JEST_NOISY)],
  ["node.xml", 2, 2, 1, under("/project/nt/cart.test.js", ...CART)],
  ["node-20.tap", 2, 2, 1, under("/project/nt/cart.test.js", ...CART)],
  ["node-20-spec.txt", 5, 3, 2, under("nt/cart.test.js", ...NODE_NOISY)],
  ["node-24.txt", 2, 2, 1, under("cart.test.js", ...CART)],
  ["node-broken.tap", 0, 1, 0, ["/project/nt/broken.test.js"]],
  ["node-broken.txt", 0, 1, 0, ["broken.test.js"]],
  ["node-broken.xml", 0, 1, 0, ["nt/broken.test.js"]],
  ["node-noisy.tap", 5, 3, 2, under("/project/nt/cart.test.js", ...NODE_NOISY)],
  ["node-noisy.txt", 5, 3, 2, under("nt/cart.test.js", ...NODE_NOISY)],
  ["node-pass.txt", 2, 0, 0, []],
  ["npm-workspaces.txt", 3, 3, 0, ["x.test.js > rounds"]],
  ["perl.tap", 2, 2, 2, ["total > rounds"]],
  ["perl-bail.tap", 1, 1, 0, ["Bail out!"]],
  ["pnpm.txt", 3, 3, 0, ["a", "b", "c"].map((name) => `packages/${name} > x.test.js > rounds`)],
  ["pytest.txt", 2, 2, 1, PYTEST],
  ["pytest.xml", 2, 2, 1, ["tests.test_cart.TestTotal > test_rounds", "tests.test_cart > test_parses[a - b]"]],
  ["pytest-broken.txt", 0, 1, 0, ["tests/test_broken.py"]],
  [
    "pytest-broken.xml",
    3,
    3,
    2,
    ["other.test_broken", ...under("tests.test_cart", "test_prints[a - b]", "test_twice")],
  ],
  ["pytest-first.txt", 2, 1, 0, [PYTEST[0]]],
  ["pytest-first-uncaptured.txt", 2, 1, 0, [PYTEST[0]]],
  ["pytest-noisy.txt", 3, 2, 2, PYTEST_NOISY],
  ["pytest-pass.txt", 2, 0, 0, []],
  ["pytest-quiet.txt", 2, 2, 1, PYTEST],
  ["pytest-subtests.txt", 0, 1, 0, ["other/test_sub.py::test_each"]],
  ["pytest-unnamed.txt", 3, 3, 2, ["test_twice", "test_prints[a - b]"]],
  ["pytest-verbose.txt", 3, 2, 2, PYTEST_NOISY],
  ["pytest-xdist.txt", 3, 2, 2, PYTEST_NOISY],
  ["tape.tap", 1, 1, 1, ["should be strictly equal"]],
  ["turbo.txt", 3, 3, 0, ["a", "b", "c"].map((name) => `@shop/${name} > x.test.js > rounds`)],
  ["vitest.tap", 2, 2, 1, under("vt/cart.test.js", ...CART)],
  ["vitest.txt", 2, 2, 1, under("vt/cart.test.js", ...CART)],
  ["vitest.xml", 2, 2, 1, under("vt/cart.test.js", ...CART)],
  ["vitest-bail.txt", 1, 1, 0, ["vt/cart.test.mjs > total > rounds"]],
  ["vitest-broken.tap", 5, 5, 2, VITEST_NOISY],
  ["vitest-broken.txt", 2, 3, 1, ["vt/broken.test.js", ...under("vt/cart.test.js", ...CART)]],
  ["vitest-broken.xml", 5, 5, 2, VITEST_NOISY],
  ["vitest-flat.tap", 2, 0, 0, []],
  ["vitest-noisy.txt", 5, 5, 2, VITEST_NOISY],
  ["vitest-pass.txt", 2, 0, 0, []],
  ["vitest-projects.txt", 5, 5, 2, under("unit", ...VITEST_NOISY)],
  ["vitest-verbose.txt", 5, 5, 2, VITEST_NOISY],
].map(([file, passed, failed, skipped, failing]) => [file, { passed, failed, skipped, failing: failing.toSorted() }]);

const OUTPUTS = RUNS.filter(([file]) => !file.endsWith(".xml"));
const REPORTS = RUNS.filter(([file]) => !file.endsWith(".txt"));
const sorted = (tests) => ({ ...tests, failing: tests?.failing.toSorted() });

test("every sample is read", () => {
  expect([...RUNS.map(([file]) => file), "README.md"].sort()).toEqual(readdirSync(SAMPLES).sort());
});

describe("a run's output", () => {
  test.each(OUTPUTS)("%s gives its counts and failing names", (file, tests) => {
    expect(sorted(output(sample(file)))).toEqual(tests);
  });

  test.each(OUTPUTS)("%s and any run after it are summed", (file, first) => {
    for (const [next, second] of OUTPUTS) {
      expect(sorted(output(sample(file) + sample(next))), next).toEqual({
        passed: first.passed + second.passed,
        failed: first.failed + second.failed,
        skipped: first.skipped + second.skipped,
        failing: [...new Set([...first.failing, ...second.failing])].sort(),
      });
    }
  });

  test("lines that only look like results are not recognised", () => {
    const lines = [
      "src/a.ts(3,1): error TS2304: Cannot find name 'x'.",
      "✖ 3 problems (3 errors, 0 warnings)",
      "✔ Built (12ms)",
      "FAIL src/a.ts",
      "  ● rule",
      "ok",
      "not ok 1 - fake",
      "--- FAIL: TestFake (0.00s)",
      "FAILED tests/a.py::test_a",
      "12 files in 0.35s",
      "running 3 tests",
      "error: could not compile `cart` (lib) due to 1 previous error",
    ];

    for (const line of lines) expect(output(line), line).toBeUndefined();
    expect(output(lines.join("\n"))).toBeUndefined();
  });

  test("a run that was killed keeps the failures that it had named", () => {
    const before = (file, text) => output(sample(file).split(text)[0])?.failing;

    expect(before("pytest-verbose.txt", "test_twice")).toEqual([PYTEST_NOISY[0]]);
    expect(before("go-verbose.txt", "=== RUN   TestParses")).toEqual(["TestTotal/rounds"]);
    expect(before("cargo.txt", "test total::is_empty")).toEqual(["cart > parses"]);
    expect(before("vitest.tap", "    not ok 3")).toEqual(["vt/cart.test.js > total > rounds"]);
  });

  test.each([
    ["pytest.txt", "FAILED tests/test_cart.py::test_parses", { passed: 2, failed: 2, failing: [PYTEST[1]] }],
    ["pytest-broken.txt", "ERROR tests/", { failed: 1, failing: ["tests/test_broken.py"] }],
    ["vitest.txt", " FAIL  vt/cart.test.js > parses", { failed: 2, failing: under("vt/cart.test.js", CART[1]) }],
    ["vitest-broken.txt", " FAIL  vt/broken", { failed: 3, failing: expect.arrayContaining(["vt/broken.test.js"]) }],
    ["cargo.txt", "failures:\n    parses", { passed: 2, failed: 2, failing: ["parses", "total::rounds"] }],
  ])("the tail of %s from %j has the counts, and the failures that are left", (file, start, tests) => {
    const text = stripVTControlCharacters(sample(file));

    expect(output(text.slice(text.indexOf(start)))).toMatchObject(tests);
  });

  test.each(OUTPUTS.filter(([file]) => /^(vitest|jest|pytest)\b.*txt$/.test(file) && !/noisy/.test(file)))(
    "no tail of %s names a failure that the whole does not",
    (file, { failing }) => {
      const lines = sample(file).split("\n");
      const named = lines.flatMap((_, start) => output(lines.slice(start).join("\n"))?.failing ?? []);

      expect(failing).toEqual(expect.arrayContaining(named));
    },
  );

  test("names are capped in number and length, and counts are not", () => {
    const failures = Array.from({ length: 20_000 }, (_, index) => `--- FAIL: Test${index}${"x".repeat(400)} (0.00s)`);
    const tests = output(`${failures.join("\n")}\n${sample("go.txt")}`);

    expect(tests.failed).toBe(20_002);
    expect(tests.failing.map((name) => name.length)).toEqual(Array(200).fill(300));
  });
});

describe("onCase", () => {
  test.each([
    ["cargo.txt", "cart > adds"],
    ["go-verbose.txt", "example.com/cart > TestAdds"],
    ["jest.txt", "jt/cart.test.js > total > is empty"],
    ["node-20.tap", "total > is empty"],
    ["node-24.txt", "total > is empty"],
    ["vitest.tap", "vt/cart.test.js > total > is empty"],
    ["vitest.xml", "vt/cart.test.js > total > is empty"],
  ])("hears of each test in %s once", (file, name) => {
    const cases = casesOf(file);

    expect(cases.map((each) => each.split(" ")[0]).sort()).toEqual(["failed", "failed", "passed", "passed", "skipped"]);
    expect(cases).toContain(`passed ${name}`);
  });

  test.each(RUNS.filter(([file]) => file.includes("broken")))("hears of the file that did not load in %s", (file) => {
    expect(casesOf(file).filter((each) => each.startsWith("broken "))).toHaveLength(1);
  });
});

describe("a report file", () => {
  const utf16 = (text) => Buffer.from(text, "utf16le");

  test.each(REPORTS)("%s gives its counts and failing names, however it was saved", (file, tests) => {
    const text = sample(file);
    const marked = `\ufeff${text}`;
    const forms = [text, marked, `\n${text}`, text.replaceAll("\n", "\r\n"), utf16(marked), utf16(marked).swap16()];

    for (const form of forms) expect(sorted(report(form))).toEqual(tests);
  });

  test.each(REPORTS)("%s is refused when it is cut off at any line before its last test", (file) => {
    const text = sample(file);
    const end = file.endsWith(".xml")
      ? text.lastIndexOf("</")
      : Math.max(...[...text.matchAll(/^ *(not )?ok \d/gm)].map(({ index }) => index));
    const cuts = [...text.slice(0, end).matchAll(/\n/g)].map(({ index }) => index + 1);

    for (const cut of [...cuts, end])
      expect(() => report(text.slice(0, cut)), text.slice(0, cut)).toThrow(/^it is cut off[^\n]*$/);
  });

  test("TAP in colour reads like plain TAP", () => {
    const text = sample("vitest.tap");

    expect(report(text.replaceAll("not ok", "\u001b[31mnot ok\u001b[39m"))).toEqual(report(text));
  });

  test("a character that spans two chunks, and terminal codes in a message, do no harm", () => {
    const text = sample("vitest.xml")
      .replace("AssertionError: 2", `\u001b[31m&#27;${"é❯".repeat(50_000)}`)
      .replace("rounds", "röunds");

    expect(report(text).failing[0]).toBe("vt/cart.test.js > total > röunds");
  });

  test.each([
    ["", "it is empty"],
    ['{"tests": 3}', "it is neither JUnit XML nor TAP"],
    [sample("go-pass.txt"), "it is neither JUnit XML nor TAP"],
    ["<coverage/>", "its root is <coverage>"],
    ["<testsuite></testcase>", "it is not well-formed XML"],
  ])("%j is refused with the cause", (content, cause) => {
    expect(() => report(content)).toThrow(cause);
  });
});
