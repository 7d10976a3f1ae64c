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
import { ROOT, unique } from "../project/files.ts";
import type { Case } from "../reports/read.ts";
import { clip, joinName } from "../reports/tally.ts";
import { resultOf } from "./part-result.ts";
import type { PartResult, TestPick } from "./picks.ts";
import { scriptFor } from "./runners/configured.ts";
import type { PartCommand, PartRequest } from "./runners/runner.ts";
import type { TestSuite } from "./suite.ts";
import type { BuildStep } from "./suite-calls.ts";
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

export interface Prepared {
  /** Whether the suite's tests can run now. */
  readonly isReady: boolean;
  /** The part in which the steps ran, if they were begun. Its failure is the check's. */
  readonly ran?: Ran;
}

/**
 * Runs a suite's `builds`. Once begun they are ended only by the check's timeout, so they are not begun if they last took
 * longer than is left before `until`.
 */
export async function prepare(
  repo: Repo,
  { check, builds }: TestSuite,
  running: CheckRunOptions,
  until = Infinity,
): Promise<Prepared> {
  const { evidenceStore } = repo;
  const record = `builds/${digest(JSON.stringify(builds.map(({ call }) => [call.cwd, ...argvOf(call)])))}.json`;
  if (Date.now() + (evidenceStore.readRecord<BuildTime>(record, 1)?.duration ?? 0) > until) return { isReady: false };

  const unlock = await takeTurn(repo, check, running);
  if (!unlock) return { isReady: false };

  try {
    const start = runStartOf(scan(repo));
    const executed = await executeBuilds(repo, check, builds, { ...running, signal: new AbortController().signal });
    const time: BuildTime = { version: 1, duration: executed.duration };
    if (executed.exitCode === 0 || executed.outcome) evidenceStore.writeRecord(record, time);

    const after = scan(repo);
    const command = builds.map(({ call }) => argvOf(call).map(shellQuote).join(" ")).join(" && ");
    const ending = { ...executed, part: NOTHING, by: running.by, command, alone: true };
    const receipt = recordRun(repo, check, start, after, ending);
    return { isReady: receipt.outcome === "passed", ran: { receipt, shared: false, after } };
  } finally {
    unlock();
  }
}

async function executeBuilds(repo: Repo, check: Check, builds: readonly BuildStep[], execution: Execution) {
  let all: Executed = { exitCode: 0, duration: 0, log: "", tests: undefined };
  for (const { call, mayFail } of builds) {
    const step = await executeCall(repo, check, call, { argv: argvOf(call) }, execution);
    all = { ...all, duration: all.duration + step.duration };
    if (step.outcome || (step.exitCode !== 0 && !mayFail)) return withoutTimeout({ ...step, duration: all.duration });
  }
  return all;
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
  const request = { failFast, evidenceStore: repo.evidenceStore };
  let chosen = picks.filter(({ file, tests }) => suite.has(file) && tests?.length !== 0);
  while (chosen.length > 1 && Buffer.byteLength(suite.command(chosen, request).argv.join(" ")) > MAX_ARGUMENT_BYTES)
    chosen = chosen.slice(0, Math.floor(chosen.length * 0.8));

  const files = unique(chosen.map(({ file }) => file));
  const named = new Set<string>();
  const onCase = (found: Case) => {
    for (const { file } of suite.namesFiles ? suite.picksNamed(found.name, files) : []) named.add(file);
    running.onCase?.(found);
  };

  const unlock = await takeTurn(repo, check, running);
  try {
    const start = runStartOf(isFresh(present) ? present : scan(repo));
    const skipped = unlock ? blocked(NOT_BEGUN, "it has none of these tests") : NOT_BEGUN;
    const canRun = unlock && chosen.length > 0;
    const executed = canRun ? await executePicks(repo, suite, chosen, request, { ...running, onCase }) : skipped;

    const after = scan(repo);
    const part = executed.outcome ? NOTHING : resultOf(suite, chosen, { ...executed, named, failFast }, after);
    const command = shown(suite, suite.command(chosen, request));
    const ending = { ...executed, part, by: running.by, command, alone: true };
    return { receipt: recordRun(repo, check, start, after, ending), shared: false, after };
  } finally {
    unlock?.();
  }
}

function takeTurn(repo: Repo, check: Check, running: CheckRunOptions) {
  makeWay(repo);
  return lockCheck(repo.evidenceStore, check.name, running.signal, () => running.onWait?.(check));
}

async function executePicks(
  repo: Repo,
  suite: TestSuite,
  picks: readonly TestPick[],
  request: PartRequest,
  execution: Execution,
): Promise<Executed> {
  const executed = judged(suite, await executePart(repo, suite, suite.command(picks, request), execution));
  const { exitCode, log, duration, tests } = executed;
  if (exitCode && !request.loadsAll && suite.missesOthers?.test(log)) {
    const again = await executePicks(repo, suite, picks, { ...request, loadsAll: true }, execution);
    return { ...again, duration: duration + again.duration };
  }

  const failing = tests?.failing.map((name) => clip(joinName(suite.label, name))) ?? [];
  return { ...executed, tests: tests && { ...tests, failing } };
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
