import { expect, test } from "vitest";
import { enoughAfter, limitOf, nextStep } from "./steps.ts";

const filesWith = (scores, folder = "a") =>
  scores.map((score, index) => ({ file: `${folder}/${index}`, score, reach: 0, size: 4000 }));
const flat = (count) => Array(count).fill(0.1);

/** Runs a ranking on a made-up clock, where a start takes 500 ms and a file 100. A folder is a suite. */
function play(ranked, aims = {}, timeOf = (batch) => 500 + 100 * batch.length) {
  const done = [];
  const suiteOf = (file) => file.split("/")[0];
  let waiting = ranked;
  let now = 0;
  for (;;) {
    const step = nextStep(
      { ranked, waiting, done, suiteOf },
      { soon: 4000, until: 30_000, enough: enoughAfter([]), ...aims },
      now,
    );
    if (!step) return { now, waiting, batches: done.map(({ batch }) => batch.map(({ file }) => file)) };

    const duration = Math.min(timeOf(step.batch), limitOf(step, now));
    done.push({ ...step, duration });
    waiting = waiting.filter((each) => !step.batch.includes(each));
    now += duration;
  }
}

test("the first batch has only the tests that stand out, and later ones grow", () => {
  const { batches } = play(filesWith([1, 0.5, ...flat(100)]), { soon: 30_000 });
  const sizes = batches.map((batch) => batch.length);

  expect(batches[0]).toEqual(["a/0", "a/1"]);
  expect(sizes.slice(0, 4)).toEqual([2, 8, 20, 60]);
  expect(new Set(batches.flat()).size).toBe(102);
});

test("what failed last joins the first batch, and a whole file waits for its likeliest tests", () => {
  const failed = { file: "a/failed", score: 0, reach: 0, size: 0, hasFailed: true };
  const [whole] = filesWith([0.9]);
  const { batches } = play([failed, { ...whole, tests: ["one"], score: 1 }, whole]);
  expect(batches).toEqual([["a/failed", "a/0"], ["a/0"]]);
});

test("it widens until `soon`, and ends there once the tests that stand out have run", () => {
  const { now, waiting } = play(filesWith([1, ...flat(100)]));

  expect(now).toBeGreaterThan(3000);
  expect(now).toBeLessThanOrEqual(4000);
  expect(waiting.length).toBeGreaterThan(0);
});

test("where none stands out it goes on, until all have run or the time is up", () => {
  expect(play(filesWith(flat(100))).waiting).toEqual([]);

  const { now } = play(filesWith(flat(1000)));
  expect(now).toBeGreaterThan(28_000);
  expect(now).toBeLessThanOrEqual(30_000);
});

test("an order by traces goes on only until those that stand out have run", () => {
  const ranked = filesWith(Array.from({ length: 300 }, (_, index) => (index + 1) ** -0.5));
  const waits = [true, false].map((isTraced) => play(ranked, { isTraced, soon: 1000 }).now);

  expect(waits.map((wait) => wait < 6000)).toEqual([true, false]);
});

test("a runner that is slow to start gets its first batch, and no other unless that was too little", () => {
  const ranked = filesWith([1, ...flat(100)]);

  expect(play(ranked, {}, () => 9000)).toMatchObject({ now: 9000, batches: [["a/0"]] });
  expect(play(ranked, { soon: 0 }).batches).toEqual([["a/0"]]);
  expect(play(filesWith(flat(100)), { soon: 0, enough: 0 }).batches).toHaveLength(1);
});

test("a test that never ends leaves time for the others", () => {
  const hangs = (batch) => (batch.some(({ file }) => file === "a/0") ? Infinity : 500);
  const { now, waiting } = play(filesWith(flat(20)), {}, hangs);

  expect(waiting).toEqual([]);
  expect(now).toBeLessThan(30_000);
});

test("suites take turns by their likeliest test", () => {
  const ranked = [...filesWith([1, 0.1], "a"), ...filesWith([0.8], "b")].sort((a, b) => b.score - a.score);
  expect(play(ranked).batches).toEqual([["a/0"], ["b/0"], ["a/1"]]);
});

test("less is enough for a check most of whose runs would have gone on", () => {
  expect(enoughAfter([0.1, 0.1])).toBe(enoughAfter([]));
  expect(enoughAfter([0.99, 0.95, 0.9, 0.2, 0.1])).toBe(enoughAfter([]));
  expect(enoughAfter([0.5, 0.4, 0.3, 0.2, 0.1])).toBe(0.3);
});
