import { join } from "node:path";
import type { Check } from "../../config/config.ts";
import { shellQuote } from "../../shell/quote.ts";
import { messageOf } from "../../text/errors.ts";
import type { Repo } from "../../tree/repo.ts";
import { type Scan, scan } from "../../tree/scan.ts";
import { statOf } from "../../workspace/files.ts";
import { withoutRepository } from "../../workspace/git-process.ts";
import { type Launch, runInGroup } from "../../workspace/process-group.ts";
import type { Case } from "../reports/read.ts";
import { Capture } from "./capture.ts";
import { takeTurn } from "./lock.ts";
import { hasVerdict, type Receipt, type Runner, receiptsOf } from "./receipt.ts";
import { type Ending, recordRun, runStartOf } from "./record.ts";
import { judge } from "./standing.ts";

/** Set for a check's own processes, to the worktree's root. */
export const RUNNING_VARIABLE = "HOLDSTRUE_CHECKING";

export interface Execution {
  /** When it aborts, the run ends with no verdict. */
  readonly signal: AbortSignal;
  readonly onOutput?: Launch["onOutput"];
  readonly onCase?: (found: Case) => void;
  readonly env?: NodeJS.ProcessEnv;
}

export interface Running extends Execution {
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
}

/**
 * Runs a trusted check, or takes the result of a run that ended on these same files after `wantedAt`. Undefined if it
 * was interrupted before it began.
 */
export async function runCheck(repo: Repo, check: Check, wantedAt: number, running: Running): Promise<Ran | undefined> {
  const release = await takeTurn(repo.evidenceStore, check.name, running.signal, () => running.onWait?.(check));
  if (!release) return undefined;

  try {
    const before = scan(repo);
    const isRecent = (receipt: Receipt) => hasVerdict(receipt) && receipt.startedAt + receipt.duration >= wantedAt;
    const others = receiptsOf(repo.evidenceStore, check.name).some(isRecent)
      ? judge(repo, before).standingOf(check)
      : undefined;
    // What blocked another caller, such as its sandbox, may not block this one.
    if (others?.receipt && /passed|failed/.test(others.status) && isRecent(others.receipt))
      return { receipt: others.receipt, shared: true };

    const first = await runOnce(repo, check, before, running);
    // Whether these files were its own or someone's edit, a second run settles it.
    const unsettled =
      hasVerdict(first) && first.suspected.length > 0 && first.suspected.length === first.disturbed.length;
    return {
      receipt: unsettled ? await runOnce(repo, check, scan(repo), running, first.suspected) : first,
      shared: false,
    };
  } finally {
    release();
  }
}

async function runOnce(
  repo: Repo,
  check: Check,
  before: Scan,
  running: Running,
  because: readonly string[] = [],
): Promise<Receipt> {
  running.onStart?.(check, because);
  const runStart = runStartOf(before);
  const ending = await execute(repo, repo.worktree.root, check, running);
  return recordRun(repo, check, runStart, scan(repo), { ...ending, by: running.by, command: check.run, alone: true });
}

/** Runs a check's or probe's command in a checkout. */
export async function execute(
  { config, worktree }: Repo,
  root: string,
  check: Pick<Check, "run" | "cwd" | "timeout">,
  { signal, onOutput, onCase, env }: Execution,
): Promise<Omit<Ending, "by" | "command" | "alone">> {
  const cwd = join(root, check.cwd);
  const blocked = (cause: string) =>
    ({ outcome: "blocked", cause, exitCode: null, duration: 0, log: "", tests: undefined }) as const;
  if (!statOf(cwd)?.isDirectory()) return blocked(`its folder ${check.cwd} is missing`);

  const capture = new Capture(onCase);
  const ending = new AbortController();
  const end = (outcome: "timeout" | "interrupted") => ending.abort(outcome);
  const interrupt = () => end("interrupted");
  const timer = setTimeout(() => end("timeout"), check.timeout);
  if (signal.aborted) interrupt();
  signal.addEventListener("abort", interrupt);

  // As in a step of CI, any line of several can fail it.
  const script = check.run.includes("\n") ? `set -e; ${check.run}` : check.run;
  const startedAt = performance.now();
  try {
    const exitCode = await runInGroup({
      script: config.sandbox ? `${config.sandbox} bash -o pipefail -c ${shellQuote(script)}` : script,
      cwd,
      env: { ...withoutRepository(process.env), ...env, PWD: cwd, [RUNNING_VARIABLE]: worktree.root },
      signal: ending.signal,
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
