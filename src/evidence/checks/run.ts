import { join } from "node:path";
import type { Check } from "../../config/config.ts";
import { shellQuote } from "../../shell/quote.ts";
import { messageOf } from "../../text/errors.ts";
import type { Repo } from "../../tree/repo.ts";
import { type Scan, scan } from "../../tree/scan.ts";
import { runStartOf } from "../../tree/touched.ts";
import { statOf } from "../../workspace/files.ts";
import { withoutRepository } from "../../workspace/git-process.ts";
import { type Launch, runInGroup } from "../../workspace/process-group.ts";
import { makeWay } from "../background/control.ts";
import type { Case } from "../reports/read.ts";
import { isBuild } from "./built.ts";
import { Capture } from "./capture.ts";
import { lockCheck } from "./lock.ts";
import { hasVerdict, type Receipt, type Runner, receiptsOf } from "./receipt.ts";
import { type Ending, recordRun } from "./record.ts";
import { judge } from "./standing.ts";

/** Set for a check's own processes, to the worktree's root. */
export const RUNNING_VARIABLE = "HOLDSTRUE_CHECKING";

/** An edit since the scan before a run counts as made during it, and spoils it. So an older scan is made again. */
const FRESH_SCAN_MS = 500;

export interface Execution {
  /** When it aborts, the run ends with no verdict. */
  readonly signal: AbortSignal;
  readonly onOutput?: Launch["onOutput"];
  readonly onCase?: (found: Case) => void;
  readonly env?: NodeJS.ProcessEnv;
  readonly endWith?: Launch["endWith"];
  /** Whether it only reads, so that the background run need not give way to it. */
  readonly onlyReads?: boolean;
}

export interface CheckRunOptions extends Execution {
  readonly by: Runner;
  /** `because` names the files whose change during a first run calls for this second one. */
  readonly onStart?: (check: Check, because: readonly string[]) => void;
  /** Called if another process is running the check. */
  readonly onWait?: (check: Check) => void;
}

export interface Ran {
  readonly receipt: Receipt;
  /** Whether it is the receipt of another caller's run. */
  readonly shared: boolean;
  /** The files as the run left them. */
  readonly after: Scan;
}

/**
 * Runs a trusted check, or takes the result of a run that ended on these same files after `wantedAt`. Undefined if it
 * was interrupted before it began. `latest` spares a scan, if the caller has just made one.
 */
export async function runCheck(
  repo: Repo,
  check: Check,
  wantedAt: number,
  running: CheckRunOptions,
  latest?: Scan,
): Promise<Ran | undefined> {
  let hasWaited = false;
  const unlock = await lockCheck(repo.evidenceStore, check.name, running.signal, () => {
    hasWaited = true;
    // The background run has only some of a build's tests, so there is no result to share.
    if (isBuild(repo, check)) makeWay(repo);
    running.onWait?.(check);
  });
  if (!unlock) return undefined;

  try {
    const before = latest && !hasWaited && isFresh(latest) ? latest : scan(repo);
    const shared = othersReceipt(repo, check, before, wantedAt);
    if (shared) return { receipt: shared, shared: true, after: before };

    const first = await runOnce(repo, check, before, running);
    const { suspected, disturbed } = first.receipt;
    // Whether these files were its own or someone's edit, a second run settles it.
    const isUnsettled = hasVerdict(first.receipt) && suspected.length > 0 && suspected.length === disturbed.length;
    return isUnsettled ? await runOnce(repo, check, first.after, running, suspected) : first;
  } finally {
    unlock();
  }
}

export function isFresh({ endedAt }: Scan): boolean {
  return Date.now() - endedAt < FRESH_SCAN_MS;
}

function othersReceipt(repo: Repo, check: Check, present: Scan, wantedAt: number): Receipt | undefined {
  const isRecent = (receipt: Receipt) => hasVerdict(receipt) && receipt.startedAt + receipt.duration >= wantedAt;
  if (!receiptsOf(repo.evidenceStore, check.name).some(isRecent)) return undefined;

  const { status, receipt } = judge(repo, present).standingOf(check);
  // What blocked another caller, such as its sandbox, may not block this one.
  return receipt && (status === "passed" || status === "failed") && isRecent(receipt) ? receipt : undefined;
}

async function runOnce(
  repo: Repo,
  check: Check,
  before: Scan,
  running: CheckRunOptions,
  because: readonly string[] = [],
): Promise<Ran> {
  running.onStart?.(check, because);
  const start = runStartOf(before);
  const ending = await execute(repo, repo.worktree.root, check, running);
  const after = scan(repo);
  const receipt = recordRun(repo, check, start, after, { ...ending, by: running.by, command: check.run, alone: true });
  return { receipt, shared: false, after };
}

/** Runs a check's or probe's command in a checkout. */
export async function execute(
  { config, worktree, evidenceStore, variables }: Repo,
  root: string,
  check: Pick<Check, "run" | "cwd" | "timeout"> & Pick<Launch, "args">,
  { signal, onOutput, onCase, env, endWith, onlyReads }: Execution,
): Promise<Omit<Ending, "by" | "command" | "alone">> {
  const cwd = join(root, check.cwd);
  const blocked = (cause: string) =>
    ({ outcome: "blocked", cause, exitCode: null, duration: 0, log: "", tests: undefined }) as const;
  if (!statOf(cwd)?.isDirectory()) return blocked(`its folder ${check.cwd} is missing`);

  if (!onlyReads) makeWay({ evidenceStore });

  const capture = new Capture(onCase);
  const ending = new AbortController();
  const end = (outcome: "timeout" | "interrupted") => ending.abort(outcome);
  const interrupt = () => end("interrupted");
  const timer = setTimeout(() => end("timeout"), check.timeout);
  if (signal.aborted) interrupt();
  signal.addEventListener("abort", interrupt);

  // As in a step of CI, any line of several can fail it.
  const script = check.run.includes("\n") ? `set -e; ${check.run}` : check.run;
  // A sandbox may not pass variables on.
  const marked = `export ${RUNNING_VARIABLE}=${shellQuote(worktree.root)}; ${script}`;
  const startedAt = performance.now();
  try {
    const exitCode = await runInGroup({
      script: config.sandbox ? `${config.sandbox} bash -o pipefail -c ${shellQuote(marked)} bash "$@"` : script,
      args: check.args,
      entersSandbox: config.sandbox !== undefined,
      cwd,
      env: { ...withoutRepository(process.env), ...variables, ...env, PWD: cwd, [RUNNING_VARIABLE]: worktree.root },
      signal: ending.signal,
      endWith,
      onOutput(chunk) {
        capture.add(chunk);
        return onOutput?.(chunk);
      },
    });
    const outcome = exitCode === null && ending.signal.aborted ? ending.signal.reason : undefined;
    const duration = outcome === "timeout" ? check.timeout : performance.now() - startedAt;
    return { ...capture.finish(), exitCode, outcome, duration };
  } catch (error) {
    return blocked(`it could not be started: ${messageOf(error)}`);
  } finally {
    clearTimeout(timer);
    signal.removeEventListener("abort", interrupt);
  }
}
