/** The calls of test runners that an agent's command leads to. They are found as a check's are. */
import type { Check } from "../../config/config.ts";
import type { ProgramRun } from "../../shell/runs.ts";
import { runnerIn } from "../../shell/test-options.ts";
import { filesOnDisk } from "../../tree/content.ts";
import type { Repo } from "../../tree/repo.ts";
import { snapshot } from "../project/files.ts";
import { type TracedCall, trace } from "../project/trace.ts";
import { suitesOf, type TestSuite } from "../related/suite.ts";
import { type LoneCommand, loneCommandOf } from "./test-line.ts";

const MANAGER = /^(npm|pnpm|yarn|bun)$/;

export function suitesBehind(repo: Repo, check: Check, { command, cwd }: LoneCommand): TestSuite[] {
  return suitesOf(repo, { ...check, run: command, cwd, related: undefined });
}

/**
 * The test runner that gets these last arguments of a package script's run, if they change nothing else. Any other
 * program on their way may read them, as a shell script reads `$1`.
 */
export function runnerBehind(repo: Repo, check: Check, run: ProgramRun, args: readonly string[]): string | undefined {
  const { root } = repo.worktree;
  const lone = loneCommandOf(run, root);
  if (!lone) return undefined;

  const files = snapshot(filesOnDisk(root));
  const own = trace(check, files).steps;
  const isOwnWith = (added: readonly string[], step: TracedCall) =>
    own.some(({ argv, cwd }) => cwd === step.cwd && [...argv, ...added].join("\0") === step.argv.join("\0"));
  const handsOn = ({ argv, next }: TracedCall) => MANAGER.test(argv[0] ?? "") && next.length > 0;

  const { steps } = trace({ run: lone.command, cwd: lone.cwd }, files);
  const changed = steps.filter((step) => !isOwnWith([], step) && !handsOn(step));
  const runners = new Set(changed.map((step) => (isOwnWith(args, step) ? runnerIn(step.argv)?.runner : undefined)));
  return runners.size === 1 ? [...runners][0] : undefined;
}
