/** The calls of test runners that an agent's command leads to. They are found as a check's are. */
import type { Check } from "../../config/config.ts";
import type { ProgramRun } from "../../shell/runs.ts";
import type { Repo } from "../../tree/repo.ts";
import { suitesOf, type TestSuite } from "../related/suite.ts";
import { type LoneCommand, loneCommandOf } from "./test-line.ts";

export function suitesBehind(repo: Repo, check: Check, { command, cwd }: LoneCommand): TestSuite[] {
  return suitesOf(repo, { ...check, run: command, cwd, related: undefined });
}

/** The test runner that gets these last arguments of a script's run, if one does. */
export function runnerBehind(repo: Repo, check: Check, run: ProgramRun, args: readonly string[]): string | undefined {
  const lone = loneCommandOf(run, repo.worktree.root);
  const suites = lone ? suitesBehind(repo, check, lone) : [];
  const reached = suites.filter(({ call }) => call?.args.slice(-args.length).join("\0") === args.join("\0"));
  const [runner, ...others] = new Set(reached.map((suite) => suite.runner));
  return others.length === 0 ? runner : undefined;
}
