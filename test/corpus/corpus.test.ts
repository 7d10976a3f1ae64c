import { readdirSync } from "node:fs";
import { resolve } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { repository } from "../kit/repository.ts";

// CORPUS names a folder with the public runs that docs/internals/public-runs.md lists, each gzipped.
const corpus = resolve(process.env.CORPUS ?? "../shared/corpus");
let report = null;
let cleanUp = null;

beforeAll(() => {
  const keep = (action) => {
    cleanUp = action;
  };
  report = repository({}, { cleanUp: keep }).json("replay", corpus);
});
afterAll(() => cleanUp());

test("every run is read, but for the one damaged row that they have", () => {
  const files = readdirSync(corpus, { recursive: true }).filter((file) => file.endsWith(".gz"));

  expect(report.runs.map(({ path }) => path).sort()).toEqual(files.map((file) => resolve(corpus, file)).sort());
  expect(report.runs.reduce((sum, { skippedRows }) => sum + skippedRows, 0)).toBeLessThanOrEqual(1);
});

test("the shell model understands the calls, and agrees with what the reads printed", () => {
  expect(report.totals.shellUnderstood).toBeGreaterThanOrEqual(0.95);
  expect(report.totals.shell.readsChecked).toBeGreaterThan(report.totals.kinds.read / 3);
  expect(report.runs.flatMap(({ path, disagreements }) => disagreements.map((each) => ({ path, ...each })))).toEqual(
    [],
  );
});

test("our text costs little, and reuse saves more than that in each large format", () => {
  expect(report.totals.viewCost).toBeLessThan(0.01);
  for (const name of ["mini-swe-agent-v1", "mini-swe-agent-v2", "claude-code", "codex"])
    expect(report.formats[name].reuseSaving).toBeGreaterThan(report.formats[name].viewCost);
});

test("collection pays, without forgetting everything or costing any format", () => {
  expect(report.long.collectSaving).toBeGreaterThanOrEqual(0.22);
  expect(report.totals.collectSaving).toBeGreaterThanOrEqual(0.16);
  expect(report.totals.policies.collect.evicted).toBeLessThanOrEqual(0.65);
  expect(
    Object.entries(report.formats).filter(([, { runs, collectSaving }]) => runs >= 20 && collectSaving < -0.01),
  ).toEqual([]);
});
