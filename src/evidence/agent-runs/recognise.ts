import { basename, resolve } from "node:path";
import type { NamedCheck } from "../../config/trust.ts";
import { type ProgramRun, runsIn } from "../../shell/runs.ts";
import { isTestRun } from "../../shell/test-runners.ts";
import type { ShellSurroundings } from "../../shell/words.ts";
import { runsTests } from "../checks/runs-tests.ts";
import { type Matches, matchChecks, type RunnerBehind } from "./matching.ts";
import { type TestLine, testLineOf } from "./test-line.ts";

/** What an agent's command line has to do with the checks. */
export interface Recognised extends Matches {
  /** If it pushes from this worktree: the checks that it does not first have to pass. */
  readonly pushedWithout: readonly string[];
  readonly testLine?: TestLine;
}

export function recognise(
  checks: readonly NamedCheck[],
  command: string,
  cwd: string,
  root: string,
  surroundings: ShellSurroundings,
  runnerBehind: RunnerBehind,
): Recognised {
  const runs = runsIn(command, cwd, surroundings);
  const trusted = checks.filter(({ doubt }) => !doubt);
  const { runsOf, ...matched } = matchChecks(trusted, runs, root, surroundings, runnerBehind);

  const testers = trusted.filter((check) => runsTests(check));
  const ownRuns = (those: readonly NamedCheck[]) => those.flatMap(({ name }) => runsOf.get(name) ?? []);
  const ofTesters = ownRuns(testers);
  const known = runs.filter(({ argv }) => isTestRun(argv));
  const tests = known.length > 0 ? known : runs.filter((run) => ofTesters.includes(run));
  const others = ownRuns(trusted.filter((check) => !testers.includes(check)));
  const found = { ...matched, testLine: testers.length > 0 ? testLineOf(runs, tests, others, root) : undefined };

  const push = runs.findIndex((run) => {
    const folder = pushedFrom(run);
    return folder !== undefined && surroundings.ownerOf(folder) === root;
  });
  if (push < 0) return { ...found, pushedWithout: [] };

  const before = runs.slice(0, push);
  const direct = matchChecks(trusted, before, root, surroundings, runnerBehind).matches.filter(
    ({ partial }) => !partial,
  );
  const isPassedFirst = (name: string) =>
    direct.some(({ check }) => check === name) || before.some((run) => hasHoldstrueRun(run, name));
  return {
    ...found,
    pushedWithout: trusted.flatMap(({ name, when }) => (when === "manual" || isPassedFirst(name) ? [] : name)),
  };
}

/** For a push, the folder that git runs in. */
function pushedFrom({ argv: [program = "", ...args], cwd }: ProgramRun): string | undefined {
  if (basename(program) !== "git" || cwd === undefined) return undefined;

  let folder = cwd;
  while (args[0]?.startsWith("-")) {
    const option = args.shift();
    if (option === "-C") folder = resolve(folder, args.shift() ?? "");
    else if (option === "-c") args.shift();
  }
  return args[0] === "push" && !args.some((arg) => /^(--dry-run|-n|--delete|-d)$/.test(arg)) ? folder : undefined;
}

function hasHoldstrueRun({ argv, masking }: ProgramRun, name: string): boolean {
  const at = argv.findIndex((word, index) => /holdstrue(\.cjs)?$/.test(word) && argv[index + 1] === "check");
  const names = argv.slice(at + 2).filter((word) => !word.startsWith("-"));
  return at >= 0 && !masking && !argv.includes("--related") && (names.length === 0 || names.includes(name));
}
