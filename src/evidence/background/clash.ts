import { relative } from "node:path";
import { isWithin } from "../../basis/paths.ts";
import { shellQuote } from "../../shell/quote.ts";
import { runsIn } from "../../shell/runs.ts";
import { isTestRun } from "../../shell/test-runners.ts";
import { filesOnDisk } from "../../tree/content.ts";
import type { Repo } from "../../tree/repo.ts";
import { realPath } from "../../workspace/files.ts";
import { hooksOf } from "../../workspace/git-hooks.ts";
import { gitCallOf } from "../agent-runs/git-calls.ts";
import { matchChecks } from "../agent-runs/matching.ts";
import { builds } from "../project/builds.ts";
import { trace } from "../project/trace.ts";
import { surroundingsOf } from "../surroundings.ts";

/** These take no port, database or lock, whatever their arguments are called. */
const HARMLESS = /^(git|gh|ls|cat|head|tail|grep|rg|find|wc|du|tree|echo|printf|mkdir|test|which)$/;
/** These write only to a cache, and so are no builds to `builds`. A running check compiles into the same cache. */
const COMPILES = /^(cargo (check|clippy|run|doc|bench)|go build)( |$)/;

/**
 * Whether an agent's command could want a port, a database or a lock that a running check has: it runs tests, a check,
 * a build, an install or one of the project's tasks. `holdstrue check` sees to that itself, and may share the run.
 */
export function mayClash(repo: Repo, command: string, cwd: string): boolean {
  const { root } = repo.worktree;
  const surroundings = surroundingsOf(repo);
  const all = runsIn(command, cwd, surroundings);
  // Git's hooks often run the tests.
  const gitCalls = all.flatMap((run) => gitCallOf({ ...run, cwd }) ?? []);
  if (gitCalls.some(({ verb }) => hooksOf(repo.worktree, verb, repo).length > 0)) return true;

  const runs = all.filter(
    ({ argv }) =>
      !HARMLESS.test(argv[0] ?? "") && !argv.slice(0, 3).some((word) => /(^|\/)holdstrue(\.cjs)?$/.test(word)),
  );
  if (matchChecks(repo.config.checks, runs, root, surroundings).matches.length > 0) return true;

  const files = filesOnDisk(root);
  return runs.some((run) => {
    const folder = realPath(run.cwd ?? cwd);
    const own = { run: run.argv.map(shellQuote).join(" "), cwd: isWithin(folder, root) ? relative(root, folder) : "" };
    const { steps } = trace(own, files);
    return (
      isTestRun(run.argv) ||
      COMPILES.test(run.argv.join(" ")) ||
      steps.some(({ argv, task }) => task !== undefined || isTestRun(argv)) ||
      builds(own, files)
    );
  });
}
