import { SaxesParser } from "saxes";
import { type Case, type CaseOutcome, joinName, record, type Tally } from "./tally.ts";

type Attributes = Readonly<Record<string, string | undefined>>;

interface TestCase {
  readonly attributes: Attributes;
  outcome: CaseOutcome;
  message?: string;
  isTodo?: boolean;
}

/** Runners copy terminal codes from a test's output into their reports, though XML forbids them. */
const HARMLESS = /disallowed character\.|malformed character entity/;
const NOT_RUN = ["notrun", "disabled", "skipped"];

/** Counts the test cases, not the suites' totals, which runners reckon in different ways. */
export function readJunit(chunks: Iterable<string>, tally: Tally): void {
  const parser = new SaxesParser();
  const suites: string[] = [];
  let depth = 0;
  let test: TestCase | undefined;
  let previous: Case | undefined;

  parser.on("opentag", ({ name, attributes }) => {
    if (depth === 0 && name !== "testsuites" && name !== "testsuite") {
      throw new Error(`it is not JUnit XML: its root is <${name}>, not <testsuites> or <testsuite>`);
    }
    depth += 1;

    if (name === "testsuite") suites.push(attributes.name ?? "");
    else if (name === "testcase")
      test = { attributes, outcome: NOT_RUN.includes(attributes.status ?? "") ? "skipped" : "passed" };
    else if (test) addDetail(test, name, attributes);
    else if (name === "failure" || name === "error") record(tally, { name: joinName(...suites), outcome: "broken" });
  });

  parser.on("closetag", ({ name }) => {
    depth -= 1;
    if (depth === 0) tally.count({});
    if (name === "testsuite") suites.pop();
    if (name !== "testcase" || !test) return;

    // pytest writes a failed test a second time if its teardown fails too.
    const found = caseOf(test, suites);
    const isRepeat = found.name === previous?.name && test.message?.startsWith("failed on teardown");
    if (!isRepeat) record(tally, found);
    previous = found;
    test = undefined;
  });

  parser.on("error", ({ message }) => {
    if (!HARMLESS.test(message)) throw new Error(`it is not well-formed XML: ${message}`);
  });
  for (const chunk of chunks) parser.write(chunk);

  parser.on("error", () => {
    throw new Error("it is cut off: the XML ends before its root element closes");
  });
  parser.close();
}

function addDetail(test: TestCase, element: string, { type, message }: Attributes): void {
  if (element === "failure" || element === "error") {
    test.outcome = "failed";
    test.message ??= message;
  } else if (element === "skipped") {
    test.isTodo = type === "todo";
    if (test.outcome === "passed") test.outcome = "skipped";
  }
}

function caseOf({ attributes, outcome, message, isTodo }: TestCase, suites: readonly string[]): Case {
  const name = oneLine(attributes.name);
  const group = oneLine(attributes.classname);
  const file = oneLine(attributes.file);

  const namesFile =
    file === name ||
    file.endsWith(`/${name}`) ||
    (group === name && suites.at(-1) === name && /\.[cm]?[jt]sx?$/.test(name));
  if (outcome === "failed" && name !== "" && (namesFile || message === "collection failure"))
    return { name, outcome: "broken" };

  const groups = groupsOf(name, group, suites).filter((each) => each !== file);
  return { name: joinName(file, ...groups, name), outcome: isTodo ? "skipped" : outcome };
}

/** A class name is steadier than a suite's, which can hold a time. node:test gives "test", or the innermost suite. */
function groupsOf(name: string, group: string, suites: readonly string[]): readonly string[] {
  if (group === name) return [];
  return group === "" || group === "test" || group === suites.at(-1) ? suites.map(oneLine) : [group];
}

function oneLine(text = ""): string {
  return text.replace(/[\r\n]+/g, " ").trim();
}
