import type { NamedCheck } from "../../config/trust.ts";
import { type ProgramRun, runsIn } from "../../shell/runs.ts";
import { isTestRun } from "../../shell/test-runners.ts";
import type { ShellSurroundings } from "../../shell/words.ts";
import { runsTests } from "../checks/runs-tests.ts";
import { type GitCall, gitCallOf } from "./git-calls.ts";
import { type Matches, matchChecks, type RunnerBehind } from "./matching.ts";
import { type TestLine, testLineOf } from "./test-line.ts";

/** What an agent's command line has to do with the checks. */
export interface Recognised extends Matches {
  /** If it pushes from this worktree: the checks that it does not first have to pass. */
  readonly pushedWithout: readonly string[];
  readonly testLine?: TestLine;
  /** Those in this worktree. */
  readonly gitCalls: readonly GitCall[];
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
  const calls = runs
    .map(gitCallOf)
    .map((call) => (call && surroundings.ownerOf(call.folder) === root ? call : undefined));
  const testLine = testers.length > 0 ? testLineOf(runs, tests, others, root) : undefined;
  const found = { ...matched, testLine, gitCalls: calls.filter((call) => call !== undefined) };

  const push = calls.findIndex((call) => call?.verb === "push");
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

function hasHoldstrueRun({ argv, masking }: ProgramRun, name: string): boolean {
  const at = argv.findIndex((word, index) => /holdstrue(\.cjs)?$/.test(word) && argv[index + 1] === "check");
  const names = argv.slice(at + 2).filter((word) => !word.startsWith("-"));
  return at >= 0 && !masking && !argv.includes("--related") && (names.length === 0 || names.includes(name));
}
