import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { expect, test } from "vitest";
import { endsCleanly, passedPackages } from "./endings.ts";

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
