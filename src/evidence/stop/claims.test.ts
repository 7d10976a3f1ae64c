import { expect, test } from "vitest";
import { claimsIn, isClaimed } from "./claims.ts";

test.each([
  ["I fixed the failing rate. All tests pass now.", "tests"],
  ["The whole suite is green! Anything else you need?", "tests"],
  ["**Tests:** 12/12 passing, no failures", "tests"],
  ["Verified with `npm test`, which passed.", "tests"],
  ["`go test ./...` passes", "tests"],
  ["- ✅ Lint is clean\n- ✅ Typecheck passes\n- The build succeeds", "lint types build"],
  ["All green.", "all"],
  ["Everything’s passing", "all"],
  ["All tests pass, shall I open a PR?", "tests"],
  ["All tests pass — let me know if you need more.", "tests"],
  ["All 12 tests pass, including the 3 new tests.", "tests"],
  ["All tests pass (previously 2 failed).", "tests"],
  ["I updated src/price.js and all tests pass.", "tests"],
  ["I confirmed that the tests pass. The old code fails on zero.", "tests"],
  ["The tests pass. The new test fails without the fix.", "tests"],
  ["Ran `npm test` successfully.", "tests"],
  ["No tests are failing.", "tests"],
  ["Tests: ✅", "tests"],
  ["Tests: 12 passed, 0 failed", "tests"],
  ["All tests pass, except for the slow one.", ""],
  ["Do the tests pass, and is that enough?", ""],
  ["If you set the key, all tests pass.", ""],
  ["I ran test_a.py and all tests pass.", ""],
  ["11 tests pass. 1 test fails.", ""],
  ["Next:\n- Get tests passing\n- [ ] Lint passes", ""],
  ["You said that all tests pass.", ""],
  ["Tests were passing yesterday.", ""],
  ["The tests pass undefined to total().", ""],
  ["The tests should pass now.", ""],
  ["The tests don't pass yet.", ""],
  ["Do the tests pass for you?", ""],
  ["Run it to check that the tests pass.", ""],
  ["The new tests pass.", ""],
  ["`pytest tests/test_a.py` passed", ""],
  ["11 of 12 tests pass", ""],
  ["The tests pass. One old test still fails.", ""],
  ["The test passes a path to the parser.", ""],
  ['It prints "all tests pass" at the end.\n```\n3 tests passed\n```', ""],
  ["The working tree is clean.", ""],
])("%j claims: %s", (message, claims) => {
  expect(claimsIn(message).join(" ")).toBe(claims);
});

test("a claim is about the checks of its kind", () => {
  const among = (claim) =>
    ["unit", "lint:web", "check-types"].filter((name) => isClaimed([claim], name, name === "unit"));

  expect(["tests", "lint", "types", "build"].map(among)).toEqual([["unit"], ["lint:web"], ["check-types"], []]);
  expect(among("all")).toHaveLength(3);
});
