/** Which tests the agent's call is known to have passed, by what it chose and by what is left of its output. */
import { hasPathBelow } from "../../tree/paths.ts";
import type { Scan } from "../../tree/scan.ts";
import { locate, unique } from "../project/files.ts";
import type { TestPick } from "../related/picks.ts";
import { picksOfFailures, type TestSuite } from "../related/suite.ts";
import { endsCleanly, passedPackages } from "../reports/endings.ts";
import type { Tests } from "../reports/read.ts";
import { addedNames, operandsOf } from "./conditions.ts";

export interface Shown {
  readonly log: string;
  readonly tests: Tests | undefined;
  /** The tests that the output names as passed. */
  readonly passing: readonly string[];
  /** Whether the runner itself is known to have exited with 0. */
  readonly hasPassed: boolean;
}

/** A pattern of `go test -run` that JavaScript reads alike, and that leaves out no subtest. */
const GO_PATTERN = /^--?run=((?:[\w|^$]|\.\*?|\^?\([\w|]+\))+)$/;

export function passedPicks(own: TestSuite, ran: TestSuite, shown: Shown, present: Scan): TestPick[] {
  const names = addedNames(own, ran);
  if (ran.runner === "go") return passedInGo(ran, names, shown.log, present);

  const { log, tests, hasPassed, passing } = shown;
  const { passed = 0, failed = 0, skipped = 0 } = tests ?? {};
  const isClean = failed === 0 && (passed > 0 || skipped === 0) && (hasPassed || endsCleanly(ran.runner, log));
  if (!isClean) return [];
  if (names.length > 0) return ran.runner === "pytest" ? picksOfFailures(ran, passing.filter(hasOneCase), present) : [];
  if (ran.runner === "cargo")
    return operandsOf(ran).length > 0 ? [] : picksOfFailures(ran, modulesOf(passing), present);

  const files = present.files.paths.filter((path) => ran.has(path));
  return ran.runner === "pytest" ? files.flatMap(chosenByPytest(ran)) : files.map((file) => ({ file }));
}

/** Whether each operand is a file or folder of the project's. Of a test anywhere else, pytest may print a name like ours. */
export function staysInProject(ran: TestSuite, present: Scan): boolean {
  const isThere = (path: string | undefined) =>
    path !== undefined && (present.hashOf(path) !== "" || hasPathBelow(present.files.paths, path));
  return ran.runner !== "pytest" || nodeIdsOf(ran).every(({ path }) => isThere(path));
}

function nodeIdsOf(ran: TestSuite) {
  return operandsOf(ran).map((operand) => {
    const [path = "", test] = operand.split(/::(.*)/s);
    return { path: locate(ran.cwd, path), test };
  });
}

/** One case of a test with parameters says nothing of the others. */
function hasOneCase(test: string): boolean {
  return !test.includes("[");
}

function chosenByPytest(ran: TestSuite): (file: string) => TestPick[] {
  const nodeIds = nodeIdsOf(ran);
  return (file) => {
    const named = nodeIds.filter(({ path }) => path === file);
    if (named.length === 0 || named.some(({ test }) => test === undefined)) return [{ file }];

    const tests = named.flatMap(({ test }) => (test && hasOneCase(test) ? test : []));
    return tests.length > 0 ? [{ file, tests }] : [];
  };
}

function passedInGo(ran: TestSuite, names: readonly string[], log: string, present: Scan): TestPick[] {
  const picks = picksOfFailures(ran, passedPackages(log), present);
  if (names.length === 0) return picks;

  const pattern = GO_PATTERN.exec(names.at(-1) ?? "")?.[1];
  if (pattern === undefined) return [];

  return picks.flatMap(({ file }) => {
    const tests = ran.testsIn?.(file).filter((test) => new RegExp(pattern).test(test));
    return tests?.length ? [{ file, tests }] : [];
  });
}

/** The tests of one module are in one file, which is then looked for once. */
function modulesOf(names: readonly string[]): string[] {
  return unique(names.filter((name) => !name.includes(".rs - ")).map((name) => name.replace(/\w+$/, "")));
}
