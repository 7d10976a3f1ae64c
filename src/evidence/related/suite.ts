import { memo } from "../../basis/memo.ts";
import type { Check } from "../../config/config.ts";
import { filesOnDisk } from "../../tree/content.ts";
import { isUnicode } from "../../tree/paths.ts";
import type { Repo } from "../../tree/repo.ts";
import type { Scan } from "../../tree/scan.ts";
import { snapshot } from "../project/files.ts";
import { mergePicks } from "./part-result.ts";
import type { TestPick } from "./picks.ts";
import { cargo } from "./runners/cargo.ts";
import { configured } from "./runners/configured.ts";
import { go } from "./runners/go.ts";
import { jest, vitest } from "./runners/javascript.ts";
import { node } from "./runners/node.ts";
import { pytest } from "./runners/pytest.ts";
import type { ReadCall, RunnerModel } from "./runners/runner.ts";
import { runnerCallsOf } from "./suite-calls.ts";
import type { ExactCall } from "./suite-launch.ts";

/** One runner's call behind a check. It reads each file once, so it serves for one state of the files. */
export interface TestSuite extends RunnerModel {
  readonly check: Check;
  readonly cwd: string;
  /** Undefined for the check's `related` command. */
  readonly call?: ExactCall;
  /** The earlier steps of the check that write what these tests may use. */
  readonly builds: readonly ExactCall[];
  readonly needsBuild: boolean;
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

/** The suites of a check, in its order. A call that a part could not repeat faithfully is none. */
export function suitesOf({ worktree }: Pick<Repo, "worktree">, check: Check): TestSuite[] {
  const suiteOf = (model: RunnerModel, cwd: string, builds: readonly ExactCall[], call?: ExactCall): TestSuite => {
    const has = memo((path: string) => isUnicode(path) && model.has(path));
    return { ...model, has, check, cwd, call, builds, needsBuild: builds.length > 0 };
  };
  if (check.related !== undefined) return [suiteOf(configured(check.cwd), check.cwd, [])];

  const files = snapshot(filesOnDisk(worktree.root));
  return runnerCallsOf(check, files, (argv) => readerOf(argv) !== undefined).flatMap(({ call, builds }) => {
    const read = readerOf([call.name, ...call.args]);
    const own = call.name === "node" && read !== node ? withoutNode(call) : call;
    const model = read?.(own, files);
    return model ? [suiteOf(model, call.cwd, builds, own)] : [];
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
  const paths = failing.length > 0 ? present.files.paths.filter((path) => suite.has(path)) : [];
  return mergePicks(failing.flatMap((name) => suite.picksNamed(name, paths)));
}
