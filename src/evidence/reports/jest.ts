import { createBatch } from "./batch.ts";
import { countOf, indentOf, type RunnerReader } from "./runner.ts";
import { joinName, type Tally } from "./tally.ts";

const FILE = /^ ?(PASS|FAIL) +(\S.*)/;
const MEASURES = / \(\d[\d.]* (m?s|MB)\b[^)]{0,40}\)$/;
const RESULT = /^(?:([✓√✕×])|○ skipped|✎ todo) (.+)/;
const MAX_DEPTH = 32;

export function jest(tally: Tally): RunnerReader {
  let batch = createBatch();
  let file: { name: string; failed: boolean } | undefined;
  /** The suites around a line of the tree that follows a file's name. Undefined once that tree has ended. */
  let suites: string[] | undefined;
  let afterSuites = false;

  function finish(summary: string): void {
    const broken = batch.cases.filter(({ outcome }) => outcome === "broken").length;
    const failed = countOf(summary, "failed") + broken;

    // Failures beyond the summary's count were printed by something that ran before jest.
    let strays = batch.counts.failed - failed;
    for (const found of batch.cases) {
      if (found.outcome === "failed" && strays > 0) strays -= 1;
      else tally.name(found);
    }
    tally.count({ passed: countOf(summary, "passed"), failed, skipped: countOf(summary, "skipped", "todo") });
    batch = createBatch();
    file = undefined;
  }

  function startFile(text: string): void {
    const [, word, rest] = FILE.exec(text) ?? [];
    if (rest === undefined) return;

    const name = rest.replace(MEASURES, "").replace(/ +/g, " ").replace(/^\.\//, "");
    file = { name, failed: word === "FAIL" };
    suites = [];
  }

  function failure(title: string): void {
    if (!file?.failed || title === "Console" || title.startsWith(" ")) return;

    if (title === "Test suite failed to run") batch.addOnce({ name: file.name, outcome: "broken" });
    else batch.addOnce({ name: joinName(file.name, ...title.split(" › ")), outcome: "failed" });
  }

  function branch(text: string, around: string[]): void {
    const indent = indentOf(text);
    const [, mark, title] = RESULT.exec(text.slice(indent)) ?? [];
    around.splice(Math.min(indent / 2 - 1, MAX_DEPTH));

    if (title === undefined) {
      around.push(text.slice(indent));
    } else if (mark !== "✕" && mark !== "×") {
      const name = joinName(file?.name, ...around, title.replace(MEASURES, ""));
      batch.name({ name, outcome: mark ? "passed" : "skipped" });
    }
  }

  return {
    line(text) {
      if (suites && (!text.startsWith("  ") || text[2] === "●")) suites = undefined;

      const initial = text[0] === " " ? text[1] : text[0];
      if (suites) branch(text, suites);
      else if (initial === "P" || initial === "F") startFile(text);
      else if (file && text.startsWith("  ● ")) failure(text.slice("  ● ".length));
      else if (afterSuites && text.startsWith("Tests: ")) finish(text);

      afterSuites = initial === "T" && text.startsWith("Test Suites: ");
      return false;
    },
    // Many tools print "FAIL name", so only jest's summary shows that the lines before it were jest's.
    end() {},
  };
}
