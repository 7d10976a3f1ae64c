/** Finds the one run of tests on an agent's command line, where all results in the line's output must be that run's. */
import { relative } from "node:path";
import { isWithin } from "../../basis/paths.ts";
import { parseOptions } from "../../shell/options.ts";
import { shellQuote } from "../../shell/quote.ts";
import type { ProgramRun } from "../../shell/runs.ts";
import { runnerIn } from "../../shell/test-options.ts";
import { realPath } from "../../workspace/files.ts";

/** One program's run, written as a check would have it. */
export interface LoneCommand {
  readonly command: string;
  /** From the worktree's root. */
  readonly cwd: string;
}

export interface TestLine extends LoneCommand {
  /** Whether the line exits with 0 only if the runner itself does. */
  readonly showsExit: boolean;
  /** Whether nothing else on the line could write files. */
  readonly alone: boolean;
}

/** These print no test's result, write no file, and leave what the tests run on as it is. */
const BYSTANDER = /^(echo|printf|true|:|set|exit|pwd|ls|sleep|test|\[|git (status|diff|log|add))( |$)/;
/** The same, but they may write files, which a look afterwards shows. */
const TOOL =
  /^((npx|uv run) )?(tee|tsc|eslint|prettier|biome|ruff|black|mypy|gofmt|golangci-lint|go (build|vet|fmt|tool cover)|cargo (build|check|clippy|fmt))( |$)/;
const UNEXPANDED = /\$[\w({@*]|`/;

/** `tests` are the line's runs that may run tests, and `checks` those of checks that run none. */
export function testLineOf(
  runs: readonly ProgramRun[],
  tests: readonly ProgramRun[],
  checks: readonly ProgramRun[],
  root: string,
): TestLine | undefined {
  const [run, ...more] = tests;
  const lone = run && more.length === 0 && run.masking !== "background" ? loneCommandOf(run, root) : undefined;
  if (!run || !lone || UNEXPANDED.test(lone.command)) return undefined;

  const others = runs.filter((each) => each !== run);
  const isQuiet = (each: ProgramRun) => BYSTANDER.test(each.argv.join(" ")) || onlyDropsLines(each);
  if (!others.every((each) => isQuiet(each) || checks.includes(each) || TOOL.test(each.argv.join(" "))))
    return undefined;

  const alone = others.every((each) => isQuiet(each) && !each.isRedirected);
  return { ...lone, showsExit: !run.masking && runnerIn(run.argv) !== undefined, alone };
}

/** Undefined for a run outside the worktree. */
export function loneCommandOf({ argv, variables, cwd }: ProgramRun, root: string): LoneCommand | undefined {
  const folder = cwd && realPath(cwd);
  if (!folder || !isWithin(folder, root)) return undefined;

  const words = argv.map((word) => (isWithin(word, root) ? `./${relative(folder, word)}` : word));
  const settings = variables.map((each) => each.replace(/(?<==).*/s, shellQuote));
  return { command: [...settings, ...words.map(shellQuote)].join(" "), cwd: relative(root, folder) };
}

/** Whether it reads only its pipe, and passes lines on whole or not at all. */
function onlyDropsLines({ argv: [program, ...args], masking }: ProgramRun): boolean {
  if (masking !== "piped") return false;
  if (program === "cat") return args.length === 0;
  if (program === "head" || program === "tail") {
    const options = parseOptions(args, "-n --lines");
    return options.only("-#", "-n", "--lines") && options.operands.length === 0;
  }
  if (program !== "grep" && program !== "egrep") return false;

  const options = parseOptions(args, "-e -A -B -C -m");
  const isPlain = options.only(..."-e -A -B -C -m -v -i -w -a -E -F -P --line-buffered".split(" "));
  return isPlain && options.operands.length === (options.has("-e") ? 0 : 1);
}
