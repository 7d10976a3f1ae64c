/** Runs the tests as they were at the start of the work on the code as it is now. */
import { basename } from "node:path";
import { groupBy } from "../../../basis/memo.ts";
import type { Check } from "../../../config/config.ts";
import { plain, quote } from "../../../text/plain.ts";
import { folderOf } from "../../../tree/paths.ts";
import type { Repo } from "../../../tree/repo.ts";
import type { Scan } from "../../../tree/scan.ts";
import type { Starter, Trial } from "../../checks/in-copy.ts";
import { unique } from "../../project/files.ts";
import { type Executed, executePicks } from "../../related/part-execution.ts";
import { mergePicks, type TestPick } from "../../related/picks.ts";
import { picksOfEach, suitesOf, type TestSuite } from "../../related/suite.ts";
import { isFailure } from "../../reports/tally.ts";
import { hasTestName, isTestData, servesTests } from "../../test-source/paths.ts";
import type { Weakening } from "../../test-source/weakenings.ts";
import type { Finding } from "../findings.ts";
import type { Past } from "../past.ts";
import { blamer, describeEdit, titlesOf } from "./blame.ts";
import { findingsByText } from "./by-text.ts";
import type { Doubt } from "./doubt.ts";
import { titleIn } from "./lines.ts";
import type { TestEdit, TestEdits } from "./test-edits.ts";

/** All that is known of the work's tests. */
export interface TestWork extends TestEdits {
  readonly past: Past;
  readonly present: Scan;
  readonly weakened: readonly Weakening[];
}

/** What a check runs of the earlier tests: some, all, or none. */
type Extent = readonly TestPick[] | "whole";

const MAX_FAILURES = 200;

/** `checks` are those that run tests. `concerns` says whether a file is a check's. */
export function doubtsOfTests(
  repo: Repo,
  checks: readonly Check[],
  work: TestWork,
  concerns: (check: Check, file: string) => boolean,
): Doubt[] {
  const isTold = (file: string, test?: string) =>
    work.weakened.some((each) => each.file === file && (each.test === undefined || each.test === test));
  const edits = work.edits.filter(({ file, heads }) => !isTold(file, heads.map(titleIn).find(Boolean)));
  if (edits.length === 0) return [];

  const testers = checks.map((check) => ({ check, suites: suitesOf(repo, check) }));
  const has = (suites: readonly TestSuite[], file: string) => suites.some((suite) => suite.has(file));
  const isUnknown = (suites: readonly TestSuite[]) => suites.length === 0 || suites.some((each) => each.needsBuild);
  const isStray = (file: string) => !testers.some(({ suites }) => has(suites, file));

  return testers.flatMap(({ check, suites }): Doubt[] => {
    const isOwn = (file: string) =>
      !isTestFile(file, work) ||
      has(suites, file) ||
      (isStray(file) && (isUnknown(suites) || !testers.some((each) => isUnknown(each.suites))));
    const own = edits.filter(({ file }) => concerns(check, file) && isOwn(file));
    if (own.length === 0) return [];

    const isOutOfReach = (file: string) => isTestFile(file, work) && isStray(file) && !isUnknown(suites);
    const run = own.filter(({ file }) => !isOutOfReach(file));
    const byText = (files: readonly string[]) =>
      findingsByText(
        own.filter(({ file }) => files.includes(file)),
        isTold,
      );
    const files = unique(own.map(({ file }) => file));
    const extent = extentOf(suites, run, work);

    return [
      {
        check,
        kind: "expectation",
        byText: byText(files),
        state: { earlier: work.earlier, rewritten: work.rewritten },
        start: extent === "whole" ? undefined : starterOf(repo, check, extent),
        isIdle: run.length === 0,
        findingsIn(trial, control) {
          const { found, unrun } = blame(suites, run, work, trial, control, isTold);
          return [...found, ...byText(files.filter((file) => isOutOfReach(file) || unrun(file)))];
        },
      },
    ];
  });
}

/** One that is there now, and that a runner would pick by itself. */
function isTestFile(file: string, { present }: TestWork): boolean {
  const isNamed = hasTestName(file) && !isTestData(file);
  return (isNamed || !servesTests(file)) && present.hashOf(file) !== "";
}

/** Any test may read a fixture or a helper, so for those all run. */
function extentOf(suites: readonly TestSuite[], edits: readonly TestEdit[], work: TestWork): Extent {
  const tests = work.present.files.paths.filter((path) => suites.some((suite) => suite.has(path)));
  const picks: TestPick[] = [];

  for (const [file, own] of groupBy(edits, (edit) => edit.file)) {
    const ofSnapshot = file.replace(/__snapshots__\/([^/]+)\.snap$/, "$1");
    if (!tests.includes(ofSnapshot)) return "whole";

    const names = own.map(({ heads }) => outermostTest(heads));
    const isNarrow = suites.some((suite) => suite.picksTests && suite.has(file)) && !names.includes(undefined);
    picks.push(isNarrow ? { file, tests: unique(names.flatMap((name) => name ?? [])) } : { file: ofSnapshot });
    if (file === ofSnapshot && own.some(({ heads }) => !heads.some(titleIn)))
      picks.push(...usersOf(file, tests, work).map((user) => ({ file: user })));
  }
  return mergePicks(picks);
}

/** As a pick names it. A method of a Python class may be inherited, so that it has no one name. */
function outermostTest(heads: readonly string[]): string | undefined {
  const head = heads.at(-1) ?? "";
  return /^(func |(async )?def |@)/.test(head) ? titleIn(head) : undefined;
}

/** The other test files that may use the helpers in one. */
function usersOf(file: string, tests: readonly string[], { past }: TestWork): string[] {
  if (file.endsWith(".go")) return tests.filter((each) => folderOf(each) === folderOf(file));

  const stem = basename(file).replace(/\.\w+$/, "");
  const isImported = (line: string) => line.includes(stem) && /\b(import|from|require|mod)\b/.test(line);
  return tests.filter((each) => past.after.read(each)?.split("\n").some(isImported));
}

/** The copy's own files say which tests there are. */
function starterOf({ evidenceStore }: Repo, check: Check, picks: readonly TestPick[]): Starter {
  return async (copy, execution) => {
    const runs: Executed[] = [];
    for (const suite of suitesOf(copy, check)) {
      const own = picks.filter(({ file }) => suite.has(file));
      if (own.length > 0)
        runs.push(await executePicks(copy, suite, own, { failFast: false, evidenceStore }, execution));
    }

    const worst = runs.find(({ outcome }) => outcome) ?? runs.find(({ exitCode }) => exitCode !== 0) ?? runs[0];
    const none = {
      outcome: "blocked",
      cause: "it has no such tests",
      exitCode: null,
      duration: 0,
      tests: undefined,
    } as const;
    return { ...(worst ?? none), log: runs.map(({ log }) => log).join("\n") };
  };
}

/** A test counts only if it does not fail in the same copy as it is now. A file that does not load says nothing. */
function blame(
  suites: readonly TestSuite[],
  edits: readonly TestEdit[],
  { present }: TestWork,
  trial: Trial,
  control: Trial,
  isTold: (file: string, test?: string) => boolean,
): { found: Finding[]; unrun: (file: string) => boolean } {
  const failuresOf = ({ cases }: Trial) => cases.filter(({ outcome }) => isFailure(outcome));
  const editOf = blamer(edits, trial.log);
  const failures = failuresOf(trial).slice(0, MAX_FAILURES);
  if (failures.length === 0) {
    // Where tests are counted, what has failed with none named is a compiler or a linter.
    const edit = !trial.passed && control.passed && control.count === 0 ? editOf() : undefined;
    const found = edit
      ? [finding(edit, `the tests as they were fail on the new code: ${describeEdit(edit, undefined)}`)]
      : [];
    return { found, unrun: () => !trial.passed && !edit };
  }

  const failsAnyway = new Set(failuresOf(control).map(({ name }) => name));
  const isControlBlind = !control.passed && failsAnyway.size === 0;
  const names = failures.map(({ name }) => name);
  const picks = suites.map((suite) => picksOfEach(suite, names, present));
  const placed = failures.map(({ name, outcome }, index) => {
    const files = picks.flatMap((each) => each[index] ?? []).map(({ file }) => file);
    const isRun = outcome === "failed" && !failsAnyway.has(name) && !isControlBlind;
    return { name, files: files.length > 0 ? files : filesIn(name, edits), isRun };
  });

  const isParent = (name: string) =>
    names.some((other) => other.startsWith(`${name}/`) || other.startsWith(`${name} > `));
  const blamed = placed.flatMap(({ name, files: [own], isRun }) => {
    const edit = isRun && !isParent(name) ? editOf(name, own) : undefined;
    const file = own ?? edit?.file ?? "";
    return edit && !titlesOf(name).some((title) => isTold(file, title.replace(/\[.*/s, "")))
      ? { name, file, edit }
      : [];
  });
  const found = [...groupBy(blamed, ({ edit }) => edit)].flatMap(([edit, [first, ...others]]) => {
    if (!first) return [];

    const title = titlesOf(first.name)
      .slice(first.file.endsWith(".go") ? 1 : -1)
      .join("/");
    const subject = `the test ${quote(title)} in ${plain(first.file)}${others.length > 0 ? ` and ${others.length} more` : ""}`;
    const verb = others.length > 0 ? "fail on the new code as they were" : "fails on the new code as it was";
    return finding(edit, `${subject} ${verb}: ${describeEdit(edit, first.file)}`);
  });

  const unrun = placed.filter(({ isRun }) => !isRun);
  const hasFinding = (file: string) => found.some((each) => each.file === file);
  return {
    found,
    unrun: (file) =>
      !hasFinding(file) && unrun.some(({ files }) => files.length === 0 || files.includes(file) || !hasTestName(file)),
  };
}

function filesIn(name: string, edits: readonly TestEdit[]): string[] {
  return unique(edits.map(({ file }) => file)).filter((file) => name.includes(basename(file)));
}

const finding = ({ file }: TestEdit, message: string): Finding => ({ kind: "expectation", file, message });
