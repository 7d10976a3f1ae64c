import type { Check } from "../../config/config.ts";
import type { Repo } from "../../tree/repo.ts";
import { safe } from "../checks/capture.ts";
import type { Ending } from "../checks/record.ts";
import { type Execution, execute } from "../checks/run.ts";
import { ROOT } from "../project/files.ts";
import type { Case } from "../reports/read.ts";
import { clip, isFailure, joinName, MAX_FAILING } from "../reports/tally.ts";
import type { TestPick } from "./picks.ts";
import { scriptFor } from "./runners/configured.ts";
import type { PartCommand, PartRequest } from "./runners/runner.ts";
import type { TestSuite } from "./suite.ts";
import type { BuildStep } from "./suite-calls.ts";
import { type ExactCall, settersOf } from "./suite-launch.ts";

export type Executed = Omit<Ending, "by" | "command" | "alone">;

export async function executeBuilds(repo: Repo, check: Check, builds: readonly BuildStep[], execution: Execution) {
  let all: Executed = { exitCode: 0, duration: 0, log: "", tests: undefined };
  for (const { call, mayFail } of builds) {
    const step = await executeCall(repo, check, call, { argv: argvOf(call) }, execution);
    all = { ...all, duration: all.duration + step.duration };
    if (step.outcome || (step.exitCode !== 0 && !mayFail)) return withoutTimeout({ ...step, duration: all.duration });
  }
  return all;
}

export async function executePicks(
  repo: Repo,
  suite: TestSuite,
  picks: readonly TestPick[],
  request: PartRequest,
  execution: Execution,
): Promise<Executed> {
  const run = (own: Execution) =>
    executePart(repo, suite, suite.command(picks, request), { ...own, endWith: suite.endWith });
  const isCut = request.failFast && suite.runner === "go";
  const executed = judged(suite, await (isCut ? untilFailingPackage(run, execution) : run(execution)));
  const { outcome, exitCode, log, duration, tests } = executed;
  // A runner that is ended may report the tests that it was running as failing.
  if (outcome) return { ...executed, tests: undefined };

  if (exitCode && !request.loadsAll && suite.missesOthers?.test(log)) {
    const again = await executePicks(repo, suite, picks, { ...request, loadsAll: true }, execution);
    return { ...again, duration: duration + again.duration };
  }

  const failing = tests?.failing.map((name) => clip(joinName(suite.label, name))) ?? [];
  return { ...executed, tests: tests && { ...tests, failing } };
}

/** Go lets the packages that it has begun run on. When it is ended, it reports them as failing, which is left out. */
async function untilFailingPackage(run: (execution: Execution) => Promise<Executed>, execution: Execution) {
  const cut = new AbortController();
  const signal = AbortSignal.any([execution.signal, cut.signal]);
  const failing: string[] = [];
  const onCase = (found: Case) => {
    if (signal.aborted) return;

    execution.onCase?.(found);
    if (!isFailure(found.outcome)) return;

    failing.push(safe(found.name));
    queueMicrotask(() => cut.abort());
  };

  const executed = await run({ ...execution, signal, onCase });
  if (failing.length === 0 || executed.outcome !== "interrupted") return executed;

  const log = /^[\s\S]*?^FAIL\t.*\n/m.exec(executed.log)?.[0] ?? executed.log;
  const tests = { passed: 0, skipped: 0, failed: failing.length, failing: failing.slice(0, MAX_FAILING) };
  return { ...executed, outcome: undefined, exitCode: 1, log, tests };
}

/** Only a test that is named can fail a part, since a part can also end badly for being one. */
function judged({ call, broken }: TestSuite, executed: Executed): Executed {
  const { outcome, exitCode, log, tests } = executed;
  if (outcome || !call || exitCode === 0 || tests?.failing.length) return withoutTimeout(executed);

  const name = broken?.exec(log)?.[1];
  if (name === undefined) return blocked(executed, `it ended with exit code ${exitCode} and named no failing test`);
  return { ...executed, tests: { passed: 0, skipped: 0, ...tests, failed: 1, failing: [name] } };
}

function withoutTimeout(executed: Executed): Executed {
  return executed.outcome === "timeout" ? blocked(executed, "it took longer than the check's timeout") : executed;
}

export function blocked(executed: Executed, cause: string): Executed {
  return { ...executed, outcome: "blocked", cause };
}

export function executePart(
  repo: Repo,
  { check, call }: TestSuite,
  command: PartCommand,
  execution: Execution,
): Promise<Executed> {
  if (call) return executeCall(repo, check, call, command, execution);
  return execute(
    repo,
    repo.worktree.root,
    { ...check, run: scriptFor(check.related ?? ""), args: command.argv },
    execution,
  );
}

/** The variables go in as arguments of `env`, so that they are set inside a sandbox, as the check's own would be. */
function executeCall(repo: Repo, { timeout }: Check, call: ExactCall, command: PartCommand, execution: Execution) {
  const { root } = repo.worktree;
  const words = [...settersOf({ ...call.packageEnv, ...call.env, ...command.env }), ...command.argv];
  const args = words.map((word) => word.replaceAll(ROOT, () => root));
  return execute(repo, root, { run: 'env "$@"', args, cwd: call.startIn, timeout }, execution);
}

export function argvOf({ launcher, program, args }: ExactCall): string[] {
  return [...launcher, program, ...args];
}
