/** Runs the tests as they were at the start of the work on the code as it is now. */
import { basename, join } from "node:path";
import { groupBy } from "../../../basis/memo.ts";
import type { Check } from "../../../config/config.ts";
import { folderOf } from "../../../tree/paths.ts";
import type { Repo } from "../../../tree/repo.ts";
import { statOf } from "../../../workspace/files.ts";
import type { Starter } from "../../checks/in-copy.ts";
import { unique } from "../../project/files.ts";
import { type Executed, executePicks } from "../../related/part-execution.ts";
import { mergePicks, type TestPick } from "../../related/picks.ts";
import { suitesOf, type TestSuite } from "../../related/suite.ts";
import { hasTestName, isTestData, servesTests } from "../../test-source/paths.ts";
import { findingOf } from "../weakened.ts";
import { findingsByText } from "./by-text.ts";
import type { Doubt } from "./doubt.ts";
import { isUnknown } from "./failed.ts";
import { readFailures } from "./failures.ts";
import { indentOf, titleIn } from "./lines.ts";
import type { TestEdit, TestWork } from "./test-edits.ts";

/** What a check runs of the earlier tests: some, all, or none. */
type Extent = readonly TestPick[] | "whole";

/** `checks` are those that run tests, each with its `earlierFailures`. `concerns` says whether a file is a check's. */
export function doubtsOfTests(
  repo: Repo,
  checks: ReadonlyMap<Check, readonly string[] | "whole">,
  work: TestWork,
  concerns: (check: Check, file: string) => boolean,
): Doubt[] {
  const told = work.weakened.filter(({ kind, mayLiveOn }) => kind !== "focused" && !mayLiveOn);
  const isTold = (file: string, test?: string) =>
    told.some((each) => each.file === file && (each.test === undefined || each.test === test));
  const edits = work.edits.filter(({ file, heads, removed }) => {
    const tests = [...heads, ...removed].flatMap((line) => titleIn(line) ?? []);
    return !isTold(file) && !(tests.length > 0 && tests.every((test) => isTold(file, test)));
  });
  if (edits.length + work.additions.length === 0) return [];

  const testers = [...checks].map(([check, failed]) => ({ check, failed, suites: suitesOf(repo, check) }));
  const has = (suites: readonly TestSuite[], file: string) => suites.some((suite) => suite.has(file));
  const isStray = (file: string) => !testers.some(({ suites }) => has(suites, file));

  return testers.flatMap(({ check, failed, suites }): Doubt[] => {
    const isOwn = (file: string) =>
      !isTestFile(file, work) ||
      has(suites, file) ||
      (isStray(file) && (isUnknown(suites) || !testers.some((each) => isUnknown(each.suites))));
    const own = edits.filter(({ file }) => concerns(check, file) && isOwn(file));
    const hasFailed = failed === "whole" || failed.length > 0;
    const additions = work.additions.filter(({ file }) => hasFailed && concerns(check, file));
    if (own.length + additions.length === 0) return [];

    const isOutOfReach = (file: string) => isTestFile(file, work) && isStray(file) && !isUnknown(suites);
    const run = own.filter(({ file }) => !isOutOfReach(file));
    const byText = (files: readonly string[]) => {
      const isAmong = ({ file }: { file: string }) => files.includes(file);
      const gone = work.weakened.filter((each) => each.mayLiveOn && isAmong(each));
      const isGone = (file: string, test?: string) => gone.some((each) => each.file === file && each.test === test);
      return [...gone.map(findingOf), ...findingsByText(own.filter(isAmong), isGone)];
    };
    const files = unique(own.map(({ file }) => file));
    const extent = widened(extentOf(suites, run, work), failed, additions);

    return [
      {
        check,
        kind: "expectation",
        byText: byText(files),
        state: { earlier: work.earlier, rewritten: work.rewritten },
        start: extent === "whole" ? undefined : starterOf(repo, check, extent),
        isIdle: run.length + additions.length === 0,
        findingsIn(trial, control) {
          const { found, unrun } = readFailures(suites, [...run, ...additions], work, trial, control);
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

    const text = work.past.after.read(file) ?? "";
    const names = own.map(outermostTest).map((name) => (name && text.includes(`${name}(`) ? name : undefined));
    const isNarrow = suites.some((suite) => suite.picksTests && suite.has(file)) && !names.includes(undefined);
    picks.push(isNarrow ? { file, tests: unique(names.flatMap((name) => name ?? [])) } : { file: ofSnapshot });
    if (file === ofSnapshot && own.some(({ heads }) => !heads.some(titleIn)))
      picks.push(...usersOf(file, tests, work).map((user) => ({ file: user })));
  }
  return mergePicks(picks);
}

/** The tests that have failed run too, beside those that were added and may have prepared their way. */
function widened(extent: Extent, failed: readonly string[] | "whole", additions: readonly TestEdit[]): Extent {
  if (additions.length === 0) return extent;
  if (extent === "whole" || failed === "whole") return "whole";
  return mergePicks([...extent, ...[...additions.map(({ file }) => file), ...failed].sort().map((file) => ({ file }))]);
}

/** As a pick names it. A method of a Python class may be inherited, so that it has no one name. */
function outermostTest({ heads, removed }: TestEdit): string | undefined {
  const head = heads.at(-1) ?? "";
  const staysInside = removed.slice(1).every((line) => indentOf(line) !== 0);
  return staysInside && /^(func |(async )?def |@)/.test(head) ? titleIn(head) : undefined;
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
      const own = picks.filter(({ file }) => suite.has(file) && statOf(join(copy.worktree.root, file)));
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
