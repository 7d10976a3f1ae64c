import { type Batch, createBatch, pour } from "./batch.ts";
import { countOf, type RunnerReader } from "./runner.ts";
import { type CaseOutcome, joinName, record, type Tally } from "./tally.ts";

const TARGET = /^ {5}Running .*[/\\]([\w-]+)-[0-9a-f]{16}(?:\.exe)?\)?$|^ {3}Doc-tests (\S+)$/;
const START = /^running (\d{1,9}) tests?$/;
const RESULT = /^test (.+?) \.\.\. (ok|FAILED|ignored)\b/;
const SUMMARY = /^test result: (ok|FAILED)\. \d+ passed; /;
const UNBUILT = /^error: could not compile `([^`]+)` (\((?:test "[^"]+"|[^)]* test)\))/;
const OUTCOMES: Record<string, CaseOutcome> = { ok: "passed", FAILED: "failed", ignored: "skipped" };

/** One test binary, from "running 5 tests" to its summary. */
interface Run {
  /** Undefined if its start was cut off. */
  readonly size: number | undefined;
  readonly progress: Batch;
  /** The names under the latest "failures:". The last such list follows all that the tests printed. */
  listed?: Batch;
}

export function cargo(tally: Tally): RunnerReader {
  let target: string | undefined;
  let run: Run | undefined;

  /** Other programs print "failures:" too, so only a run whose start was seen claims the lines after it. */
  const isQuoting = () => run?.listed !== undefined && run.size !== undefined;

  function finish(): void {
    if (run && run.progress.cases.length > 0) pour(run.progress, tally, target);
    run = undefined;
    target = undefined;
  }

  function summary(text: string, { size, progress, listed }: Run): void {
    if (size !== undefined && countOf(text, "passed", "failed", "ignored", "measured") !== size) return;

    const failed = countOf(text, "failed");
    const others = progress.cases.filter(({ outcome }) => outcome !== "failed");
    const failures = failed > 0 ? (listed?.cases ?? []) : [];
    for (const { name, outcome } of [...others, ...failures]) tally.name({ name: joinName(target, name), outcome });
    tally.count({ passed: countOf(text, "passed"), failed, skipped: countOf(text, "ignored") });
    run = undefined;
    target = undefined;
  }

  function inRun(text: string, current: Run): void {
    if (text.startsWith("test result: ")) {
      summary(text, current);
    } else if (text === "failures:" || text === "successes:") {
      current.listed = createBatch();
    } else if (current.listed) {
      if (/^ {4}\S/.test(text)) current.listed.name({ name: nameOf(text.slice(4)), outcome: "failed" });
    } else if (text.includes("error: test failed, to rerun pass ")) {
      record(tally, { name: target ?? "", outcome: "failed" });
      finish();
    } else {
      const [, name, word = ""] = RESULT.exec(text) ?? [];
      const outcome = OUTCOMES[word];
      if (name && outcome) record(current.progress, { name: nameOf(name), outcome });
    }
  }

  function between(text: string): void {
    const [, size] = START.exec(text) ?? [];
    const [, binary, library] = TARGET.exec(text) ?? [];
    const [, crate, kind] = UNBUILT.exec(text) ?? [];

    if (binary ?? library) {
      finish();
      target = binary ?? library;
    } else if (size) {
      if (run) finish();
      run = { size: Number(size), progress: createBatch() };
    } else if (crate) {
      record(tally, { name: `${crate} ${kind}`, outcome: "broken" });
    }
  }

  return {
    line(text) {
      if (!run && (text === "failures:" || SUMMARY.test(text))) run = { size: undefined, progress: createBatch() };
      if (run) inRun(text, run);
      if (!isQuoting() && (text[0] === "r" || text[0] === "e" || text[5] === "R" || text[3] === "D")) between(text);
      return isQuoting();
    },
    end: finish,
  };
}

function nameOf(text: string): string {
  return text.replace(/ - (should panic|compile fail|compile)$/, "").replace(/(?: -)? \(line \d+\)$/, "");
}
