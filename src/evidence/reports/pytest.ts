import { type Batch, createBatch } from "./batch.ts";
import { countOf, type RunnerReader } from "./runner.ts";
import { type Case, type CaseOutcome, type Counts, isFailure, type Tally } from "./tally.ts";

const HEADING = /^=+ (.+) =+$/;
const SUMMARY = /^(no tests ran|\d+ [a-z]+( [a-z]+)?(, \d+ [a-z]+( [a-z]+)?)*) in \d+\.\d\ds( \([^)]+\))?$/;
const KNOWN_COUNT = /^no|\d (passed|failed|skipped|deselected|xfailed|xpassed|errors?)\b/;
const VERBOSE = /^(?<name>(?:[^\s:]+|[\w.][^:]*\.py)::.+?) (?<word>PASSED|FAILED|ERROR|SKIPPED|XFAIL|XPASS)(?: |$)/;
const WORKER = /^\[gw\d+\] (?:\[[ \d%/]+\] )?(?<word>[A-Z]+) (?<name>[^\s:]+::.+)/;
const LISTED = /^(?:FAILED|ERROR|SUBFAILED(?:\(.*?\)|\[.*?\])) (\S.*)/;
const TITLE = /^_+ (?:ERROR (collecting|at setup of|at teardown of) )?([^_ ].*) _+$/;

const OUTCOMES: Record<string, CaseOutcome> = {
  PASSED: "passed",
  XPASS: "passed",
  FAILED: "failed",
  ERROR: "failed",
  SKIPPED: "skipped",
  XFAIL: "skipped",
};

interface Run {
  section: "unknown" | "progress" | "details" | "list";
  /** Sessions that a failing test ran, whose output is quoted in its details. */
  quoted: number;
  /** The summary counts a test again for its teardown, and for each subtest. */
  repeats: number;
  /** The three places that name tests: the lines of -v, the titles of the details, and the closing list. */
  readonly verbose: Batch;
  readonly titled: Batch;
  readonly listed: Batch;
  /** Lines of the closing list whose heading was cut off. Only a summary after them shows that they are pytest's. */
  readonly unheaded: Batch;
}

function createRun(): Run {
  const batches = { verbose: createBatch(), titled: createBatch(), listed: createBatch(), unheaded: createBatch() };
  return { section: "unknown", quoted: 0, repeats: 0, ...batches };
}

export function pytest(tally: Tally): RunnerReader {
  let run = createRun();

  function finish(summary?: string): void {
    const { verbose, titled, listed, unheaded, repeats } = run;
    run = createRun();
    if (summary === undefined && verbose.cases.length + listed.cases.length === 0) return;

    // A title lacks the file, so it is the last resort.
    const lists = countsOf(summary ?? "").failed > 0 ? [listed, verbose, unheaded] : [listed, verbose];
    const failures = lists.find(({ counts }) => counts.failed > 0) ?? titled;
    for (const found of verbose.cases) if (!isFailure(found.outcome)) tally.name(found);
    for (const found of failures.cases) if (isFailure(found.outcome)) tally.name(found);

    if (summary === undefined) tally.count({ ...verbose.counts, failed: failures.counts.failed });
    else tally.count(countsOf(summary, repeats));
  }

  function summary(text: string): void {
    const counts = SUMMARY.exec(text)?.[1];
    if (counts === undefined || !KNOWN_COUNT.test(counts)) return;

    if (run.quoted > 0) run.quoted -= 1;
    else if (run.section !== "details" || countsOf(counts).failed > 0) finish(counts);
  }

  function heading(title: string): void {
    if (title === "test session starts" && run.section === "details") {
      run.quoted += 1;
    } else if (title === "test session starts") {
      finish();
      run.section = "progress";
    } else if (run.quoted === 0 && (title === "FAILURES" || title === "ERRORS")) {
      if (run.section === "list") finish();
      run.section = "details";
    } else if (run.quoted === 0 && title === "short test summary info") {
      run.section = "list";
    } else {
      summary(title);
    }
  }

  function note(text: string): void {
    if (run.section === "progress" && text.includes("::")) {
      const found = verboseCase(text);
      if (found) run.verbose.addOnce(found);
    } else if (run.section === "details" && run.quoted === 0 && text[0] === "_") {
      const [, stage, name] = TITLE.exec(text) ?? [];
      const outcome = stage === "collecting" ? "broken" : "failed";
      if (name) run.titled.addOnce({ name, outcome });
    } else if (run.section === "list") {
      const found = listedCase(text);
      if (found && !run.listed.addOnce(found)) run.repeats += 1;
    } else if (run.section === "unknown" && (text[0] === "F" || text[0] === "E")) {
      const found = listedCase(text);
      if (found) run.unheaded.addOnce(found);
    }
  }

  return {
    line(text) {
      const first = text[0] ?? "";

      if (first === "=" && text.endsWith("=")) heading(HEADING.exec(text)?.[1] ?? "");
      else if (((first >= "1" && first <= "9") || first === "n") && SUMMARY.test(text)) summary(text);
      else note(text);

      return run.section === "details" && run.titled.cases.length > 0;
    },
    end: () => finish(),
  };
}

function countsOf(summary: string, repeats = 0): Counts {
  return {
    passed: countOf(summary, "passed", "xpassed"),
    failed: Math.max(0, countOf(summary, "failed", "error", "errors") - repeats),
    skipped: countOf(summary, "skipped", "xfailed"),
  };
}

function verboseCase(text: string): Case | undefined {
  const { name, word = "" } = (WORKER.exec(text) ?? VERBOSE.exec(text))?.groups ?? {};
  const outcome = OUTCOMES[word];
  return name && outcome ? { name: name.trimEnd(), outcome } : undefined;
}

/** A dash sets off the message, but a parameter in brackets may hold one too. */
function listedCase(text: string): Case | undefined {
  const rest = LISTED.exec(text)?.[1];
  if (rest === undefined) return undefined;

  const [head = ""] = rest.split(" - ", 1);
  const close = rest.indexOf("] - ");
  const withParameter = close < 0 ? rest : rest.slice(0, close + 1);
  const name = head.includes("[") ? withParameter : head;

  if (name.includes("::")) return { name, outcome: "failed" };
  return text.startsWith("ERROR") && !name.includes(" ") ? { name, outcome: "broken" } : undefined;
}
