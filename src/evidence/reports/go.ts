import { type Batch, createBatch, pour } from "./batch.ts";
import { indentOf, type RunnerReader } from "./runner.ts";
import { type CaseOutcome, record, type Tally } from "./tally.ts";

const RESULT = /^--- (PASS|FAIL|SKIP): ((?:Test|Example|Fuzz)\S*) \(\d+\.\d+s\)$/;
const PACKAGE = /^(ok {2}|FAIL)\t(\S+)(?:\t(?:\d+\.\d+s|\(cached\))| (\[(?:build|setup) failed\]))/;
const OUTCOMES: Record<string, CaseOutcome> = { PASS: "passed", FAIL: "failed", SKIP: "skipped" };
const MAX_DEPTH = 32;

/** A result whose subtests may still follow. */
interface Open {
  readonly name: string;
  readonly outcome: CaseOutcome;
  readonly failedBefore: number;
  hasSubtests: boolean;
}

export function go(tally: Tally): RunnerReader {
  const open: Open[] = [];
  let batch = createBatch();
  let verbose = false;
  let running = false;

  /** A test with subtests counts only for a failure that none of them explains. */
  function closeTo(depth: number): void {
    for (const test of open.splice(depth).reverse()) {
      const failedAlone = test.outcome === "failed" && batch.counts.failed === test.failedBefore;
      if (failedAlone || !test.hasSubtests) record(batch, test);
    }
  }

  /** A result can follow a test's own output on the same line. */
  function result(text: string): void {
    const [, word = "", name] = RESULT.exec(text.slice(Math.max(0, text.lastIndexOf("--- ")))) ?? [];
    const outcome = OUTCOMES[word];
    if (name === undefined || outcome === undefined) return;

    const depth = name.includes("/") ? indentOf(text) / 4 : 0;
    const parent = open[depth - 1];
    const isPlaced = depth === 0 ? !text.startsWith("    ") : parent && name.startsWith(`${parent.name}/`);
    if (!isPlaced || depth > MAX_DEPTH) return;

    closeTo(depth);
    if (parent) parent.hasSubtests = true;
    open.push({ name, outcome, failedBefore: batch.counts.failed, hasSubtests: false });
  }

  function finish(name?: string): void {
    pour(batch, tally, name);
    batch = createBatch();
    verbose = false;
    running = false;
  }

  function packageResult(text: string): void {
    const [, word, name, unbuilt] = PACKAGE.exec(text) ?? [];
    if (name === undefined) return;

    if (unbuilt) {
      record(tally, { name, outcome: "broken" });
      return;
    }

    closeTo(0);
    if (word === "FAIL" && batch.counts.failed === 0) record(tally, { name, outcome: "failed" });
    // In a package that passed, a failure can only be text that a test printed.
    if (word !== "FAIL" && batch.counts.failed > 0) batch = withoutFailures(batch);
    finish(name);
  }

  return {
    line(text) {
      if (text[4] === "\t") {
        packageResult(text);
      } else if (text.endsWith("s)")) {
        result(text);
      } else if (text.startsWith("=== RUN   ")) {
        verbose = true;
        running = true;
      } else if (text === "PASS" || text === "FAIL") {
        running = false;
      }
      return running;
    },
    end() {
      closeTo(0);
      if (verbose) finish();
    },
  };
}

function withoutFailures({ cases, counts }: Batch): Batch {
  const batch = createBatch();
  for (const found of cases) if (found.outcome !== "failed") batch.name(found);
  batch.count({ ...counts, failed: 0 });
  return batch;
}
