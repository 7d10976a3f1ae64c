import { createBatch } from "./batch.ts";
import { indentOf, type RunnerReader } from "./runner.ts";
import { type Case, type CaseOutcome, joinName, record, type Tally } from "./tally.ts";

const MARKS = "▶✔✖﹣⚠";
const DURATION = / \(\d+(?:\.\d+)?ms\)( # |$)/;
const TOTAL = /^ℹ (pass|fail|cancelled|skipped|todo|duration_ms) (\d{1,12})(?:\.\d+)?$/;
const LOCATION = /^test at (.+):\d+:\d+$/;
const MAX_DEPTH = 32;

interface Entry {
  readonly title: string;
  readonly outcome: CaseOutcome;
  readonly timed: boolean;
}

function createRun() {
  return {
    batch: createBatch(),
    suites: [] as { title: string; failedBefore: number }[],
    totals: new Map<string, number>(),
    /** The file of each failure, which only the recap after the summary gives. */
    files: new Map<Case, string>(),
  };
}

/** The default reporter of node:test. */
export function nodeSpec(tally: Tally): RunnerReader {
  let run = createRun();
  let location: string | undefined;

  /** Other tools print the same marks, so only a run with a summary counts. */
  function finish(): void {
    const { batch, totals, files } = run;
    const total = (...words: string[]) => words.reduce((sum, word) => sum + (totals.get(word) ?? 0), 0);
    run = createRun();
    if (!totals.has("duration_ms")) return;

    // The summary counts a test beside its subtests, and the tree shows an empty suite as a test: take the lesser.
    const failed = total("fail", "cancelled") > 0 || files.size > 0 ? Math.max(batch.counts.failed, 1) : 0;
    for (const found of batch.cases)
      if (failed > 0 || found.outcome !== "failed") tally.name(located(found, files.get(found)));
    tally.count({
      passed: Math.min(batch.counts.passed, total("pass")),
      failed,
      skipped: Math.min(batch.counts.skipped, total("skipped", "todo")),
    });
  }

  function recap({ title }: Entry, file: string): void {
    const matches = ({ name, outcome }: Case) =>
      outcome === "failed" && (name === title || name.endsWith(` > ${title}`));
    const found = run.batch.cases.find((each) => matches(each) && !run.files.has(each));
    if (found) run.files.set(found, file);
  }

  function branch(mark: string, { title, outcome, timed }: Entry, depth: number): void {
    const { batch, suites } = run;
    if (depth > suites.length || depth > MAX_DEPTH || (!timed && depth === 0 && mark !== "▶")) return;

    const [closed] = suites.splice(depth);
    const name = joinName(...suites.map((suite) => suite.title), title);

    if (mark === "▶" && !timed) suites.push({ title, failedBefore: batch.counts.failed });
    else if (closed?.title !== title) record(batch, { name, outcome });
    else if (outcome === "failed" && batch.counts.failed === closed.failedBefore) record(batch, { name, outcome });
  }

  function marked(text: string, indent: number): void {
    const mark = text.charAt(indent);
    const entry = entryOf(mark, text.slice(indent + 2));

    if (run.totals.has("duration_ms")) {
      if (location !== undefined && entry.outcome === "failed") recap(entry, location);
      if (location !== undefined || indent > 0 || text === "✖ failing tests:") return;
      finish();
    }
    branch(mark, entry, indent / 2);
  }

  function total(text: string): void {
    const [, word, count] = TOTAL.exec(text) ?? [];
    if (word === undefined) return;

    if (run.totals.has("duration_ms")) finish();
    run.totals.set(word, Number(count));
  }

  return {
    line(text) {
      const indent = indentOf(text);
      if (text[0] === "ℹ") total(text);
      else if (text[indent + 1] === " " && MARKS.includes(text.charAt(indent))) marked(text, indent);

      location = text[0] === "t" ? LOCATION.exec(text)?.[1] : undefined;
      return false;
    },
    end: finish,
  };
}

function entryOf(mark: string, text: string): Entry {
  const duration = DURATION.exec(text);
  const title = text.slice(0, duration?.index);
  const timed = duration !== null;

  if (mark === "﹣" || mark === "⚠" || duration?.[1]) return { title, timed, outcome: "skipped" };
  return { title, timed, outcome: mark === "✖" ? "failed" : "passed" };
}

/** A file that did not load is shown as a test that has the file's name. */
function located(found: Case, file: string | undefined): Case {
  if (file === undefined) return found;
  if (found.name === file || found.name.endsWith(`/${file}`)) return { name: file, outcome: "broken" };
  return { ...found, name: joinName(file, found.name) };
}
