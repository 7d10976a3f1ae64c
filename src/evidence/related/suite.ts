import { memo } from "../../basis/memo.ts";
import type { Check } from "../../config/config.ts";
import { filesOnDisk, type ProjectFiles } from "../../tree/content.ts";
import { isUnicode } from "../../tree/paths.ts";
import type { Repo } from "../../tree/repo.ts";
import type { Scan } from "../../tree/scan.ts";
import { snapshot } from "../project/files.ts";
import { mergePicks, type TestPick } from "./picks.ts";
import { cargo } from "./runners/cargo.ts";
import { configured } from "./runners/configured.ts";
import { go } from "./runners/go.ts";
import { jest, vitest } from "./runners/javascript.ts";
import { node } from "./runners/node.ts";
import { pytest } from "./runners/pytest.ts";
import type { ReadCall, RunnerModel } from "./runners/runner.ts";
import { type BuildStep, runnerCallsOf } from "./suite-calls.ts";
import type { ExactCall } from "./suite-launch.ts";

/** One runner's call behind a check. It reads each file once, so it serves for one state of the files. */
export interface TestSuite extends RunnerModel {
  readonly check: Check;
  readonly cwd: string;
  /** Undefined for a `related` command with `{files}`. */
  readonly call?: ExactCall;
  /** The earlier steps of the check that write what these tests may use. */
  readonly builds: readonly BuildStep[];
  readonly needsBuild: boolean;
  /** What the whole check's output has before the names of these tests, in a workspace. */
  readonly label?: string;
}

/** Each pattern is tried on a program and its arguments, joined by spaces. */
const RUNNERS: readonly [command: RegExp, read: ReadCall][] = [
  [/^(vitest|node (-\S+ )*\S*\/vitest(\.mjs)?)( |$)/, vitest],
  [/^(jest|(react-scripts|craco) test|node (-\S+ )*\S*\/jest(\.js)?)( |$)/, jest],
  [/^(node|tsx) (.* )?--test( |$)/, node],
  [/^py\.?test( |$)/, pytest],
  [/^((rich)?go test|gotestsum)( |$)/, go],
  [/^cargo (test|t)( |$)/, cargo],
];

const readerOf = (argv: readonly string[]) => RUNNERS.find(([command]) => command.test(argv.join(" ")))?.[1];

export function suitesOf({ config, worktree }: Pick<Repo, "config" | "worktree">, check: Check): TestSuite[] {
  return suitesIn(check, filesOnDisk(worktree.root), config.sandbox !== undefined);
}

/** The suites of a check, in its order. A call that a part could not repeat faithfully is none. */
export function suitesIn(check: Check, project: ProjectFiles, isSandboxed = false): TestSuite[] {
  const suiteOf = (model: RunnerModel, cwd: string, builds: readonly BuildStep[], call?: ExactCall): TestSuite => {
    const has = memo((path: string) => isUnicode(path) && model.has(path));
    return { ...model, has, check, cwd, call, builds, needsBuild: builds.length > 0 };
  };
  if (check.related?.includes("{files}")) return [suiteOf(configured(check.cwd), check.cwd, [])];

  const files = snapshot(project);
  const command = { run: check.related ?? check.run, cwd: check.cwd };
  const isRunner = (argv: readonly string[]) => readerOf(argv) !== undefined;
  return runnerCallsOf(command, files, isRunner, isSandboxed).flatMap(({ call, builds, label }) => {
    const read = readerOf([call.name, ...call.args]);
    const own = call.name === "node" && read !== node ? withoutNode(call) : call;
    const model = read?.(own, files);
    return model ? [{ ...suiteOf(model, call.cwd, builds, own), label }] : [];
  });
}

/** In `node --expose-gc node_modules/.bin/jest`, Node is the launcher. */
function withoutNode(call: ExactCall): ExactCall {
  const script = call.args.findIndex((arg) => !arg.startsWith("-"));
  const program = call.args[script] ?? "";
  const launcher = [...call.launcher, call.program, ...call.args.slice(0, script)];
  return { ...call, launcher, program, name: program.replace(/.*\/|\.m?js$/g, ""), args: call.args.slice(script + 1) };
}

/** The tests of a suite that these names, from `Tests.failing`, stand for. */
export function picksOfFailures(suite: TestSuite, failing: readonly string[], present: Scan): TestPick[] {
  return mergePicks(picksOfEach(suite, failing, present.files.paths).flat());
}

export function picksOfEach(suite: TestSuite, names: readonly string[], files: readonly string[]): TestPick[][] {
  const paths = names.length > 0 ? files.filter((path) => suite.has(path)) : [];
  const label = `${suite.label ?? ""} > `;
  return names.map((name) => suite.picksNamed(name.startsWith(label) ? name.slice(label.length) : name, paths));
}
