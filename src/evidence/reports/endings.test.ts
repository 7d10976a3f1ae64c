import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { expect, test } from "vitest";
import { endsCleanly, isCutShort, passedPackages } from "./endings.ts";

const SAMPLES = join(import.meta.dirname, "../../../test/reports");
const sample = (file) => stripVTControlCharacters(readFileSync(join(SAMPLES, file), "utf8"));

test.each(["pytest", "vitest", "jest", "node"])(
  "of the runs of %s, only the one that passed ends cleanly",
  (runner) => {
    const files = readdirSync(SAMPLES).filter((file) => file.startsWith(runner));

    expect(files.filter((file) => endsCleanly(runner, sample(file)))).toEqual([`${runner}-pass.txt`]);
  },
);

test.each([
  ["vitest", "   Start at", "     Errors  1 error\n   Start at"],
  ["vitest", / {3}Start at.*/s, ""],
  ["pytest", /^(?=.*2 passed)/m, "!!!!!! KeyboardInterrupt !!!!!!\n"],
  ["node", "cancelled 0", "cancelled 1"],
  ["cargo", /test result: [^\n]*\s*$/, ""],
])("a pass of %s does not end cleanly with %s as %j", (runner, old, fresh) => {
  const passed = sample(`${runner}-pass.txt`);

  expect([passed, passed.replace(old, fresh)].map((log) => endsCleanly(runner, log))).toEqual([true, false]);
});

test("a package has passed if it ran a test, now or earlier", () => {
  const log =
    "ok  \ta\t0.1s\nok  \tb\t(cached)\nok  \tc\t0.1s [no tests to run]\nFAIL\td\t0.1s\n?   \te\t[no test files]";

  expect(passedPackages(log)).toEqual(["a", "b"]);
});

test("no whole run is cut short", () => {
  const whole = readdirSync(SAMPLES).filter((file) => /-pass\.txt$|^go.*verbose/.test(file));

  expect(whole.length).toBeGreaterThan(5);
  expect(whole.filter((file) => isCutShort(sample(file)))).toEqual([]);
});

test.each([
  "=== test session starts ===\ncollected 2 items\n\ntest_calc.py .\n",
  "=== RUN   TestA\nok  \ta\t0.1s\n=== RUN   TestB\n--- PASS: TestB (0.00s)\nPASS\nok  \tb\t0.1s\n",
  '  ●  process.exit called with ""\n',
  "..\n!!!!! _pytest.outcomes.Exit: bye !!!!!\n2 passed in 0.01s\n",
  "running 2 tests\ntest a ... ok\n\nrunning 1 test\ntest b ... ok\n\ntest result: ok. 1 passed; 0 failed\n",
  '  ●  process.exit called with "0"\n',
  "web test:  RUN  v4.1.0 /web\n",
  "TAP version 13\nok 1 - a\n",
])("%j is cut short", (log) => {
  expect(isCutShort(log)).toBe(true);
});
