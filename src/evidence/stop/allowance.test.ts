import { expect, test } from "vitest";
import { DEFAULT_CONFIG } from "../../config/config.ts";
import { allowanceOf, isSlow, timeForRelated, timeForWhole, timingOf } from "./allowance.ts";

const allowance = (config = {}, isLast = false) => allowanceOf({ ...DEFAULT_CONFIG, ...config }, isLast);
const PERSON = allowance();
const HEADLESS = allowance({}, true);
const STRICT = allowance({ stop: "strict" });
const timed = (expected, more = {}) => ({ expected, isTimed: true, isBuild: false, hasSuite: false, ...more });
const untimed = (more = {}) => timed(0, { isTimed: false, ...more });

test.each([
  ["by default", PERSON, 4300],
  ["with a smaller budget", allowance({ stop: 2000 }), 2000],
  ["where the session is headless", HEADLESS, 30_000],
  ["with nothing in the background", allowance({ background: false }), 30_000],
  ["with a raised budget", allowance({ stop: 120_000 }), 120_000],
  ["with strict", STRICT, Infinity],
])("the patience %s", (_, { patience }, expected) => {
  expect(patience).toBe(expected);
});

test.each([
  ["a quick check gets what is left of the patience", timed(1000), PERSON, 1000, 3300],
  ["one that barely fits is not ended just before its end", timed(3000), PERSON, 1000, 5000],
  ["one that does not fit waits for the background", timed(10_000), PERSON, 0, undefined],
  ["the same runs where nothing could follow", timed(10_000), HEADLESS, 0, 30_000],
  ["an instant one runs after long related tests", timed(200), PERSON, 9000, 800],
  ["but not past the budget", timed(200), PERSON, 29_900, undefined],
  ["an untimed one is tried", untimed(), PERSON, 300, 4000],
  ["but not if it has already needed longer", untimed({ expected: 6000 }), PERSON, 0, undefined],
  ["a build that fits is never ended", timed(2000, { isBuild: true }), PERSON, 0, Infinity],
  ["a build that does not is not begun", timed(10_000, { isBuild: true }), PERSON, 0, undefined],
  ["tests behind a build get the budget", timed(10_000, { isBuild: true, hasSuite: true }), PERSON, 0, Infinity],
  ["unless they can follow it", timed(10_000, { isBuild: true, hasSuite: true, isBuilt: true }), PERSON, 0, undefined],
  ["no person waits for an untimed build", untimed({ isBuild: true }), PERSON, 0, undefined],
  ["a headless session does", untimed({ isBuild: true }), HEADLESS, 0, Infinity],
  ["but not for untimed tests behind it", untimed({ isBuild: true, hasSuite: true }), HEADLESS, 0, undefined],
  ["strict waits for anything", untimed({ isBuild: true, hasSuite: true }), STRICT, 1e6, Infinity],
])("%s", (_, cost, allowed, elapsed, time) => {
  expect(timeForWhole(cost, allowed, elapsed)).toBe(time);
});

test("the related tests leave room for a whole run that fits", () => {
  expect(timeForRelated(timed(28_000), [], HEADLESS)).toEqual({ soon: 2000, until: 2000 });
  expect(timeForRelated(timed(28_000), [], PERSON)).toEqual({ soon: 3800, until: 30_000 });
  expect(timeForRelated(untimed(), [timed(400), timed(1000), timed(1000)], PERSON).soon).toBe(2400);
});

test.each([
  ["passed", { outcome: "passed" }, false],
  ["failed among its tests", { outcome: "failed", tests: { failed: 1 } }, false],
  ["failed before its tests", { outcome: "failed" }, true],
  ["gave way", { outcome: "interrupted" }, true],
])("after a short run that %s, a suite may be slow", (_, receipt, slow) => {
  expect(isSlow(timingOf([{ ...receipt, duration: 200 }], true), PERSON)).toBe(slow);
});
