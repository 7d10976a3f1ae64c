import { createBatch, pour } from "./batch.ts";
import { countOf, type RunnerReader } from "./runner.ts";
import type { Case, Tally } from "./tally.ts";

const START = /^ RUN {2}v\d+\.\d/;
const SECTION = /^⎯+ Failed (Suites|Tests) (\d{1,9}) ⎯/;
const FAILURE = /^ FAIL {2}.* [>[] /;
const VERBOSE = /^ ([✓↓□]) (.+)/;
const GAVE_UP = /^(npm error |npm ERR! |\sELIFECYCLE\s|No test files found)/;

export function vitest(tally: Tally): RunnerReader {
  let failures = createBatch();
  /** Failures whose heading was cut off. Only a summary after them shows that they are vitest's. */
  let unheaded = createBatch();
  let section: string | undefined;
  let running = false;
  let failedSuites = 0;
  let afterFiles = false;
  let hasFailedFiles = false;

  function finish(summary?: string): void {
    if (summary !== undefined) {
      const cutOff = hasFailedFiles ? unheaded.cases : [];
      for (const found of [...cutOff, ...failures.cases]) tally.name(found);
      failedSuites += cutOff.filter(({ outcome }) => outcome === "broken").length;
      tally.count({
        passed: countOf(summary, "passed", "expected fail"),
        failed: countOf(summary, "failed") + failedSuites,
        skipped: countOf(summary, "skipped", "todo"),
      });
    } else if (failures.cases.length > 0) {
      pour(failures, tally);
    }
    failures = createBatch();
    unheaded = createBatch();
    section = undefined;
    running = false;
    failedSuites = 0;
  }

  function heading(text: string): void {
    const [, kind, count] = SECTION.exec(text) ?? [];
    if (kind === "Suites") failedSuites = Number(count);
    section = kind ?? section;
  }

  function indented(text: string): void {
    if (afterFiles && text.startsWith("      Tests  ")) {
      finish(text);
    } else if (START.test(text)) {
      finish();
      running = true;
    } else if (section && text.startsWith(" FAIL  ")) {
      failures.addOnce(failureOf(text.slice(" FAIL  ".length), section));
    } else if (!running && FAILURE.test(text)) {
      unheaded.addOnce(failureOf(text.slice(" FAIL  ".length), "Suites"));
    } else if (running && !section && text.includes(" > ")) {
      const [, mark, rest] = VERBOSE.exec(text) ?? [];
      if (rest)
        tally.name({ name: nameOf(rest.replace(/ \d+ms\b.*/, "")), outcome: mark === "✓" ? "passed" : "skipped" });
    }
  }

  return {
    line(text) {
      if (running && !section && GAVE_UP.test(text)) finish();
      else if (text[0] === "⎯") heading(text);
      else if (text[0] === " ") indented(text);

      afterFiles = text.startsWith(" Test Files  ");
      if (afterFiles) hasFailedFiles = countOf(text, "failed") > 0;
      return running || section !== undefined;
    },
    end: () => finish(),
  };
}

/** A file that did not load is printed as "file [ file ]". */
function failureOf(text: string, section: string): Case {
  const bracket = section === "Suites" && text.endsWith(" ]") ? text.lastIndexOf(" [ ") : -1;
  if (bracket < 0) return { name: nameOf(text), outcome: "failed" };
  return { name: nameOf(text.slice(0, bracket)), outcome: "broken" };
}

/** A project's label is "|unit|", or " unit " in colour. A file may be followed by a line and a column. */
function nameOf(text: string): string {
  return text.replace(/^(?:\|([^|]+)\|| (\S.*?) ) /, "$1$2 > ").replace(/^((?:[^>]+> )?\S+\.\w+):\d+:\d+ > /, "$1 > ");
}
