/** Runs some of a suite's tests, and the steps that they need. */
import { digest } from "../../basis/digest.ts";
import type { Check } from "../../config/config.ts";
import { shellQuote } from "../../shell/quote.ts";
import type { Repo } from "../../tree/repo.ts";
import { type Scan, scan } from "../../tree/scan.ts";
import { runStartOf } from "../../tree/touched.ts";
import { makeWay } from "../background/control.ts";
import { lockCheck } from "../checks/lock.ts";
import { recordRun } from "../checks/record.ts";
import { type CheckRunOptions, isFresh, type Ran } from "../checks/run.ts";
import { unique } from "../project/files.ts";
import type { Case } from "../reports/read.ts";
import { argvOf, blocked, type Executed, executeBuilds, executePicks } from "./part-execution.ts";
import { resultOf } from "./part-result.ts";
import { mergePicks, type PartResult, type TestPick } from "./picks.ts";
import type { PartCommand, PartRequest } from "./runners/runner.ts";
import type { TestSuite } from "./suite.ts";
import type { BuildStep } from "./suite-calls.ts";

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

/** The suites of one check share their earlier steps, which need to run only once. */
const done = new WeakSet<BuildStep>();

/**
 * Runs a suite's `builds`. Once begun they are ended only by the check's timeout, so they are not begun if they last took
 * longer than is left before `until`.
 */
export async function prepare(
  repo: Repo,
  suite: TestSuite,
  running: CheckRunOptions,
  until = Infinity,
): Promise<Prepared> {
  const { evidenceStore } = repo;
  const { check } = suite;
  const builds = suite.builds.filter((step) => !done.has(step));
  if (builds.length === 0) return { isReady: true };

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
    const isReady = receipt.outcome === "passed";
    if (isReady) for (const step of builds) done.add(step);
    return { isReady, ran: { receipt, shared: false, after } };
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
  const request = { failFast, evidenceStore: repo.evidenceStore };
  let chosen = picks.filter(({ file, tests }) => suite.has(file) && tests?.length !== 0);
  while (chosen.length > 1 && Buffer.byteLength(suite.command(chosen, request).argv.join(" ")) > MAX_ARGUMENT_BYTES)
    chosen = chosen.slice(0, Math.floor(chosen.length * 0.8));

  const unlock = await takeTurn(repo, check, running);
  try {
    const start = runStartOf(isFresh(present) ? present : scan(repo));
    const skipped = unlock ? blocked(NOT_BEGUN, "it has none of these tests") : NOT_BEGUN;
    const canRun = unlock && chosen.length > 0;
    const { after, ...ended } = canRun
      ? await runPicks(repo, suite, chosen, request, running)
      : { ...skipped, part: NOTHING, command: shown(suite, suite.command(chosen, request)), after: scan(repo) };
    const ending = { ...ended, by: running.by, alone: true };
    return { receipt: recordRun(repo, check, start, after, ending), shared: false, after };
  } finally {
    unlock?.();
  }
}

async function runPicks(
  repo: Repo,
  suite: TestSuite,
  picks: readonly TestPick[],
  request: PartRequest,
  running: CheckRunOptions,
): Promise<Executed & { part: PartResult; command: string; after: Scan }> {
  const files = unique(picks.map(({ file }) => file));
  const named = new Set<string>();
  const onCase = (found: Case) => {
    for (const { file } of suite.namesFiles ? suite.picksNamed(found.name, files) : []) named.add(file);
    running.onCase?.(found);
  };

  const executed = await executePicks(repo, suite, picks, request, { ...running, onCase });
  const after = scan(repo);
  const part = executed.outcome ? NOTHING : resultOf(suite, picks, { ...executed, ...request, named }, after);

  const mayLackOthers = ({ file, tests }: TestPick) =>
    tests && part.failed.some((failed) => failed.file === file && failed.tests) && suite.sharesState?.(file);
  const whole = suite.picksTests ? picks.filter(mayLackOthers).map(({ file }) => ({ file })) : [];
  if (whole.length === 0) return { ...executed, part, command: shown(suite, suite.command(picks, request)), after };

  const again = await runPicks(repo, suite, mergePicks([...whole, ...picks]), request, running);
  return { ...again, duration: executed.duration + again.duration };
}

function takeTurn(repo: Repo, check: Check, running: CheckRunOptions) {
  makeWay(repo);
  return lockCheck(repo.evidenceStore, check.name, running.signal, () => running.onWait?.(check));
}

function shown({ check, call }: TestSuite, { argv }: PartCommand): string {
  const words = argv.map(shellQuote).join(" ");
  return call ? words : (check.related ?? "").replace(/(["']?)\{files\}\1/g, () => words);
}
