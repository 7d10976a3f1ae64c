/** Makes a part of the agent's own run of some of a check's tests. */
import type { Check } from "../../config/config.ts";
import { filesOnDisk } from "../../tree/content.ts";
import { folderOf, within } from "../../tree/paths.ts";
import type { Repo } from "../../tree/repo.ts";
import type { Scan } from "../../tree/scan.ts";
import type { RunStart } from "../../tree/touched.ts";
import { type Ending, recordRun } from "../checks/record.ts";
import { upFrom } from "../project/files.ts";
import { mergePicks, type TestPick } from "../related/picks.ts";
import { suitesOf, type TestSuite } from "../related/suite.ts";
import { clip, joinName } from "../reports/tally.ts";
import { suitesBehind } from "./agent-suites.ts";
import { type Conditions, compareConditions, isStrained } from "./conditions.ts";
import { passedPicks, type Shown, staysInProject } from "./passes.ts";
import type { TestLine } from "./test-line.ts";

export interface AgentRun extends Omit<Shown, "hasPassed">, Pick<Ending, "by" | "command" | "duration"> {
  readonly start: RunStart;
  readonly present: Scan;
  /** Of the whole line. */
  readonly code: number;
}

type Finding = Pick<Ending, "outcome" | "cause" | "part" | "tests">;

interface Failure {
  readonly name: string;
  readonly picks: readonly TestPick[];
}

const MAX_SUSPECTS = 5;
const IMPORT_FAILED = /ModuleNotFound|ImportErr|No module named/;
const SKIPS_FILES = /collect_ignore|pytest_ignore_collect/;

export function creditParts(repo: Repo, checks: readonly Check[], line: TestLine, run: AgentRun): void {
  const suites = checks[0] ? suitesBehind(repo, checks[0], line) : [];
  for (const ran of suites.filter((each) => staysInProject(each, run.present))) {
    const own = suites.length === 1 ? run : labelledFailuresOf(ran, run);
    if (own) creditSuite(repo, checks, line, ran, own);
  }
}

/** In the output of several suites, only a failure with its package's label is known to be one suite's. */
function labelledFailuresOf({ label }: TestSuite, run: AgentRun): AgentRun | undefined {
  const failing = run.tests?.failing.filter((name) => label !== undefined && hasLabel(name, label)) ?? [];
  return failing.length > 0 ? { ...run, tests: { passed: 0, skipped: 0, failed: failing.length, failing } } : undefined;
}

function hasLabel(name: string, label: string): boolean {
  return name.startsWith(`${label} > `);
}

/** A failure's name as the whole check would give it. */
function nameIn({ label }: TestSuite, name: string): string {
  return label === undefined || hasLabel(name, label) ? name : clip(joinName(label, name));
}

function creditSuite(repo: Repo, checks: readonly Check[], line: TestLine, ran: TestSuite, run: AgentRun): void {
  const { start, present, by, command, duration, code, log } = run;
  const shown = { ...run, hasPassed: line.showsExit && code === 0 };
  const ending = { by, command, duration, log, alone: line.alone, exitCode: line.showsExit ? code : null };
  for (const check of checks) {
    // Go runs each test in its package's folder, wherever it is started.
    const suites = suitesOf(repo, check).filter(
      ({ runner, cwd }) => runner === ran.runner && (cwd === ran.cwd || runner === "go"),
    );
    const findings = suites.flatMap((own) => findingFor(repo, own, ran, shown, present) ?? []);
    const finding = findings.find(({ outcome }) => outcome !== "blocked") ?? findings[0];
    if (finding) recordRun(repo, check, start, present, { ...ending, ...finding, chained: !line.alone });
  }
}

/** A failure that may not be the check's gives a part that is `blocked`, which only says what to run first. */
function findingFor(repo: Repo, own: TestSuite, ran: TestSuite, shown: Shown, present: Scan): Finding | undefined {
  const { tests } = shown;
  const conditions = compareConditions(own, ran);
  const chosen = conditions === "other" ? [] : passedPicks(own, ran, shown, present);
  const passed = chosen.filter(({ file }) => own.has(file));

  const failures = failuresOf(own, ran, shown, present);
  const sure = isStrained(own, ran)
    ? []
    : failures.filter((failure) => isOwnFailure(repo, own, conditions, failure, shown.log));
  const picksOf = (some: readonly Failure[]) => mergePicks(some.flatMap(({ picks }) => picks));

  if (tests && sure.length > 0) {
    const failed = Math.max(sure.length, tests.failed - (tests.failing.length - sure.length));
    const counts = { ...tests, failed, failing: sure.map(({ name }) => nameIn(own, name)) };
    return { outcome: "failed", part: { passed, failed: picksOf(sure) }, tests: counts };
  }

  const suspects = tests?.failed && failures.length === 0 ? fewFilesOf(own, ran, present) : picksOf(failures);
  if (suspects.length > 0) {
    const cause = "its failure may not be the check's";
    return { outcome: "blocked", cause, part: { passed: [], failed: suspects }, tests: undefined };
  }
  if (passed.length === 0) return undefined;

  // The counts must not take in tests that are not the check's.
  const isAllCounted = passed.length === chosen.length && tests?.failed === 0 && tests.passed > 0;
  return { outcome: "passed", part: { passed, failed: [] }, tests: isAllCounted ? tests : undefined };
}

/** Those in files that the check has too. A name is looked up among the files that ran, or a namesake could be taken. */
function failuresOf(own: TestSuite, ran: TestSuite, { tests }: Shown, present: Scan): Failure[] {
  if (!tests?.failing.length) return [];

  const files = present.files.paths.filter((path) => ran.has(path));
  return tests.failing
    .map((name) => ({ name, picks: ran.picksNamed(name, files).filter(({ file }) => own.has(file)) }))
    .filter(({ picks }) => picks.length > 0);
}

/** Where the names of the failing tests are cut off: the files that ran, if they are few and all the check's. */
function fewFilesOf(own: TestSuite, ran: TestSuite, present: Scan): TestPick[] {
  const files = present.files.paths.filter((path) => ran.has(path));
  return files.length <= MAX_SUSPECTS && files.every((file) => own.has(file)) ? files.map((file) => ({ file })) : [];
}

function isOwnFailure(
  { worktree }: Repo,
  own: TestSuite,
  conditions: Conditions,
  failure: Failure,
  log: string,
): boolean {
  const namesTest = failure.picks.every(({ tests }) => tests);
  if (conditions === "other" || own.missesOthers?.test(log)) return false;
  if (conditions === "respelt" && (!namesTest || IMPORT_FAILED.test(log))) return false;
  // A package alone is also what is left when the name of its failing test is cut off.
  if (own.runner === "go") return namesTest;
  if (own.runner !== "pytest") return true;

  // pytest runs a file that it is given, even if a conftest.py hides that from the check.
  const files = filesOnDisk(worktree.root);
  const folders = failure.picks.flatMap(({ file }) => upFrom(folderOf(file)));
  return !folders.some((folder) => SKIPS_FILES.test(files.read(within(folder, "conftest.py")) ?? ""));
}
