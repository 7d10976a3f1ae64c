/** Runs some of a suite's tests, and the steps that they need. */
import { digest } from "../../basis/digest.ts";
import type { Check } from "../../config/config.ts";
import { shellQuote } from "../../shell/quote.ts";
import type { Repo } from "../../tree/repo.ts";
import { type Scan, scan } from "../../tree/scan.ts";
import { runStartOf } from "../../tree/touched.ts";
import { makeWay } from "../background/control.ts";
import { lockCheck } from "../checks/lock.ts";
import { type Ending, recordRun } from "../checks/record.ts";
import { type CheckRunOptions, type Execution, execute, isFresh, type Ran } from "../checks/run.ts";
import { ROOT } from "../project/files.ts";
import type { Case } from "../reports/read.ts";
import { resultOf } from "./part-result.ts";
import type { PartResult, TestPick } from "./picks.ts";
import { scriptFor } from "./runners/configured.ts";
import type { PartCommand } from "./runners/runner.ts";
import { picksOfFailures, type TestSuite } from "./suite.ts";
import type { ExactCall } from "./suite-launch.ts";

type Executed = Omit<Ending, "by" | "command" | "alone">;

interface BuildTime {
  readonly version: 1;
  readonly duration: number;
}

/** Below what Linux allows for one argument, and macOS for all. */
const MAX_ARGUMENT_BYTES = 100_000;

const NOTHING: PartResult = { passed: [], failed: [] };
const NOT_BEGUN: Executed = { outcome: "interrupted", exitCode: null, duration: 0, log: "", tests: undefined };

/**
 * Runs a suite's `builds`, and says whether they passed. Once begun they are ended only by the check's timeout, so they
 * are not begun if they last took longer than is left before `until`. The files must be scanned again after it.
 */
export async function prepare(
  repo: Repo,
  suite: TestSuite,
  running: CheckRunOptions,
  until = Infinity,
): Promise<boolean> {
  const { evidenceStore } = repo;
  const { check, builds } = suite;
  const record = `builds/${digest(JSON.stringify(builds.map((call) => [call.cwd, ...argvOf(call)])))}.json`;
  const unlock = await takeTurn(repo, check, running);
  if (!unlock) return false;

  try {
    const startedAt = Date.now();
    if (startedAt + (evidenceStore.readRecord<BuildTime>(record, 1)?.duration ?? 0) > until) return false;

    const toTheEnd = { ...running, signal: new AbortController().signal };
    for (const call of builds) {
      const { exitCode } = await executeCall(repo, check, call, { argv: argvOf(call) }, toTheEnd);
      if (exitCode !== 0) return false;
    }

    const time: BuildTime = { version: 1, duration: Date.now() - startedAt };
    evidenceStore.writeRecord(record, time);
    return true;
  } finally {
    unlock();
  }
}

/**
 * Runs those of the picks that the suite has, and records that as a part of the check. Picks past what fits on a command
 * line are left out, and so are in neither list of the result.
 */
export async function runPart(
  repo: Repo,
  check: Check,
  suite: TestSuite,
  picks: readonly TestPick[],
  { failFast }: { readonly failFast: boolean },
  running: CheckRunOptions,
  present: Scan,
): Promise<Ran> {
  const { evidenceStore } = repo;
  const commandFor = (some: readonly TestPick[]) => suite.command(some, { failFast, evidenceStore });
  let chosen = picks.filter(({ file, tests }) => suite.has(file) && tests?.length !== 0);
  while (chosen.length > 1 && Buffer.byteLength(commandFor(chosen).argv.join(" ")) > MAX_ARGUMENT_BYTES)
    chosen = chosen.slice(0, Math.floor(chosen.length * 0.8));

  const command = commandFor(chosen);
  const unlock = await takeTurn(repo, check, running);
  try {
    const start = runStartOf(isFresh(present) ? present : scan(repo));
    const named = new Set<string>();
    const unnamed = new Set(chosen.map(({ file }) => file));
    const onCase = (found: Case) => {
      for (const { file } of suite.namesFiles ? suite.picksNamed(found.name, [...unnamed]) : []) named.add(file);
      running.onCase?.(found);
    };

    const nothing = unlock ? blocked({ ...NOT_BEGUN }, "it has none of these tests") : NOT_BEGUN;
    const executed =
      unlock && chosen.length > 0 ? await executePart(repo, suite, command, { ...running, onCase }) : nothing;
    const after = scan(repo);
    const ending = judged(suite, executed);

    const failing = ending.tests?.failing ?? [];
    const failed = picksOfFailures(suite, failing, after);
    const isExplained =
      failing.length > 0 &&
      failing.length >= (ending.tests?.failed ?? 0) &&
      failing.every((name) => picksOfFailures(suite, [name], after).length > 0);
    const isComplete = ending.exitCode === 0 || (!failFast && isExplained && suite.call !== undefined);
    const part = ending.outcome ? NOTHING : resultOf(suite, chosen, { failed, named, isComplete });

    const receipt = recordRun(repo, check, start, after, {
      ...ending,
      part,
      by: running.by,
      command: shown(suite, command),
      alone: true,
    });
    return { receipt, shared: false, after };
  } finally {
    unlock?.();
  }
}

function takeTurn(repo: Repo, check: Check, running: CheckRunOptions) {
  makeWay(repo);
  return lockCheck(repo.evidenceStore, check.name, running.signal, () => running.onWait?.(check));
}

/** Only a test that is named can fail a part, since a part can also end badly for being one. */
function judged({ call, broken }: TestSuite, executed: Executed): Executed {
  const { outcome, exitCode, log, tests } = executed;
  if (outcome === "timeout") return blocked(executed, "it took longer than the check's timeout");
  if (outcome || !call || exitCode === 0 || tests?.failing.length) return executed;

  const name = broken?.exec(log)?.[1];
  if (name === undefined) return blocked(executed, `it ended with exit code ${exitCode} and named no failing test`);
  return { ...executed, tests: { passed: 0, skipped: 0, ...tests, failed: 1, failing: [name] } };
}

function blocked(executed: Executed, cause: string): Executed {
  return { ...executed, outcome: "blocked", cause };
}

function executePart(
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
  const variables = Object.entries({ ...call.packageEnv, ...call.env, ...command.env });
  const words = [...variables.map(([name, value]) => `${name}=${value}`), ...command.argv];
  const args = words.map((word) => word.replaceAll(ROOT, () => root));
  return execute(repo, root, { run: 'env "$@"', args, cwd: call.startIn, timeout }, execution);
}

function argvOf({ launcher, program, args }: ExactCall): string[] {
  return [...launcher, program, ...args];
}

function shown({ check, call }: TestSuite, { argv }: PartCommand): string {
  const words = argv.map(shellQuote).join(" ");
  return call ? words : (check.related ?? "").replace(/(["']?)\{files\}\1/g, () => words);
}
