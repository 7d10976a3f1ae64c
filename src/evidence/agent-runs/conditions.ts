/** Whether the agent's call of a test runner ran tests as the check would have. */
import { dirname } from "node:path";
import { type OptionKind, readTestArguments } from "../../shell/test-options.ts";
import { findProgram } from "../../workspace/programs.ts";
import type { TestSuite } from "../related/suite.ts";
import { IDLE_VARIABLE } from "./matching.ts";

/** `respelt`: the same, except that `python -m` may have put the folder on the path of only one of them. */
export type Conditions = "same" | "respelt" | "other";

const PYTEST = /^(?<before>.*?)(?:(?<python>python3?) -m )?pytest$/;

export function compareConditions(own: TestSuite, ran: TestSuite): Conditions {
  const mayBeUnbuilt = own.needsBuild && !ran.needsBuild;
  const isAlike = variablesOf(own) === variablesOf(ran) && hasSameOptions(own, ran) && !picksByOperand(own);
  if (mayBeUnbuilt || !isAlike) return "other";
  if (starterOf(own) === starterOf(ran)) return "same";

  const [wanted, given] = [own, ran].map(pythonOf);
  return wanted !== undefined && wanted === given ? "respelt" : "other";
}

/** Whether a test may have failed only for a time limit, or for tests beside it, that the check does not give it. */
export function isStrained(own: TestSuite, ran: TestSuite): boolean {
  const optionsOf = ({ runner, call }: TestSuite, kind: OptionKind) =>
    readTestArguments(runner, call?.args ?? [])
      .of(kind)
      .join();
  const differs = (kind: OptionKind) => optionsOf(own, kind) !== optionsOf(ran, kind);
  const runsOneByOne = ran.runner === "pytest" && optionsOf(ran, "workers") === "";
  return differs("timeLimit") || (differs("workers") && !runsOneByOne);
}

/** The words of a call that are neither its options nor their values. */
export function operandsOf({ runner, call, settings }: TestSuite): string[] {
  const args = call?.args.slice(runner === "cargo" ? 1 : 0) ?? [];
  return readTestArguments(runner, args).rest.filter((word) => !settings.includes(word));
}

/** The options that pick tests by name, and that the agent added. */
export function addedNames(own: TestSuite, ran: TestSuite): string[] {
  const [wanted, given] = [own, ran].map(({ runner, settings }) => readTestArguments(runner, settings).of("names"));
  return wanted?.length ? [] : (given ?? []);
}

/** Such a check runs only some tests of a file, so a failure in that file need not be its own. */
function picksByOperand(own: TestSuite): boolean {
  return operandsOf(own).some((word) => word.includes("::") || (own.runner === "cargo" && !word.startsWith("-")));
}

function variablesOf({ call }: TestSuite): string {
  const deciding = Object.entries(call?.env ?? {}).filter(([name]) => !IDLE_VARIABLE.test(name));
  return JSON.stringify(deciding.sort());
}

/** The agent may add an option that picks tests or limits their time, but not replace one of the check's. */
function hasSameOptions(own: TestSuite, ran: TestSuite): boolean {
  const wanted = readTestArguments(own.runner, own.settings);
  const given = readTestArguments(ran.runner, ran.settings);
  const keeps = (kind: OptionKind) => wanted.of(kind).length === 0 || wanted.of(kind).join() === given.of(kind).join();
  return wanted.rest.join("\0") === given.rest.join("\0") && keeps("names") && keeps("timeLimit");
}

function starterOf({ runner, call }: TestSuite): string {
  const { launcher = [], program = "", packageEnv = {} } = call ?? {};
  const isOfPackage = /^(vitest|jest)$/.test(program) && program === runner && packageEnv.PATH !== undefined;
  const words = [...launcher, isOfPackage ? `node_modules/.bin/${program}` : program];
  return words.map((word) => word.replace(/^\.\//, "")).join(" ");
}

/** Where pytest is taken from: `pytest`, `python` and `python3` in one folder, or behind one launcher, belong together. */
function pythonOf(suite: TestSuite): string | undefined {
  const { before, python = "pytest" } = PYTEST.exec(starterOf(suite))?.groups ?? {};
  if (before !== "") return before;

  const found = findProgram(python);
  return found && dirname(found);
}
