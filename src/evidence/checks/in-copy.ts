/** Runs checks on other states of the files than the present one, in the worktree's scratch copy. */
import type { Check } from "../../config/config.ts";
import { messageOf } from "../../text/errors.ts";
import { plain } from "../../text/plain.ts";
import type { Repo } from "../../tree/repo.ts";
import { leaveCopy, makeCopy, type WantedState } from "../../tree/scratch/copy.ts";
import { Unfaithful } from "../../tree/scratch/plan.ts";
import { OutOfTime } from "../../workspace/process.ts";
import type { Case } from "../reports/read.ts";
import { obstacleIn } from "./diagnosis.ts";
import { lockCheck } from "./lock.ts";
import { readReports } from "./report-files.ts";
import { type Execution, execute } from "./run.ts";

/** What a run in the copy showed. */
export interface Trial {
  readonly passed: boolean;
  readonly cases: readonly Case[];
  /** How many tests ran, as far as its output says. */
  readonly count: number;
  /** Whether every failure in it has a name. */
  readonly named: boolean;
  /** With the worktree's path in the place of the copy's. */
  readonly log: string;
  /** Why it says nothing. */
  readonly obstacle?: string;
  /** Set if it only lacked time, so that another try may say more. */
  readonly wasCut?: boolean;
}

/** Starts a check or some of its tests. `copy` is the repository with the copy as its worktree. */
export type Starter = (copy: Repo, execution: Execution) => ReturnType<typeof execute>;

/** By default it runs the whole check. */
export type RunInCopy = (check: Check, state: WantedState, execution: Execution, start?: Starter) => Promise<Trial>;

/** No check can have this name. */
const LOCK = "the scratch copy";
const MAX_CASES = 200_000;

/** With none of the project's files. A check that does the same there runs other code than the copy's, as in a container. */
export function emptied(state: WantedState): WantedState {
  return { ...state, rewritten: undefined, earlier: state.present.files.paths.map((path) => [path, ""]) };
}

/** Gives `work` the copy for as long as it takes. */
export async function withCopy<Result>(repo: Repo, signal: AbortSignal, work: (run: RunInCopy) => Promise<Result>) {
  const unlock = await lockCheck(repo.evidenceStore, LOCK, signal, () => undefined);
  try {
    return await work((...args) => runInCopy(repo, ...args));
  } finally {
    if (unlock) leaveCopy(repo);
    unlock?.();
  }
}

async function runInCopy(
  repo: Repo,
  check: Check,
  state: WantedState,
  execution: Execution,
  start?: Starter,
): Promise<Trial> {
  const { signal } = execution;
  const nothing = (obstacle: string, wasCut = signal.aborted): Trial => ({
    passed: false,
    cases: [],
    count: 0,
    named: false,
    log: "",
    obstacle: plain(obstacle, 200),
    wasCut,
  });
  if (signal.aborted) return nothing("it was interrupted");

  const copy = await makeCopy(repo, state, signal).catch((error: unknown) => {
    if (error instanceof OutOfTime) return nothing(error.message, true);
    return nothing(error instanceof Unfaithful ? error.message : `no copy could be made: ${messageOf(error)}`);
  });
  if ("cases" in copy) return copy;

  const printed: Case[] = [];
  const reported: Case[] = [];
  const atHome = (text: string) => text.replaceAll(copy.root, () => repo.worktree.root);
  const into = (cases: Case[]) => (found: Case) =>
    cases.length < MAX_CASES && cases.push({ ...found, name: atHome(found.name) });
  const startedAt = Date.now();
  const inCopy = { ...repo, worktree: { ...repo.worktree, root: copy.root } };
  const how = { ...execution, env: copy.env, onCase: into(printed) };
  const ending = await (start?.(inCopy, how) ??
    execute(repo, copy.root, { ...check, run: copy.moved(check.run) }, how));
  if (copy.hasLeaked(ending.log)) return nothing("the tests load the worktree's own code there");

  const report = readReports(copy.root, check, startedAt, into(reported)).tests;
  const counts = report ?? ending.tests;
  const passed = ending.exitCode === 0 && !counts?.failed;
  const cutShort =
    ending.outcome && (ending.cause ?? (ending.outcome === "timeout" ? "it timed out" : "it was interrupted"));
  return {
    passed,
    cases: report ? reported : printed,
    count: counts ? counts.passed + counts.failed : 0,
    log: atHome(ending.log),
    named: counts !== undefined && counts.failed > 0 && counts.failing.length >= counts.failed,
    obstacle: cutShort ?? (passed ? undefined : obstacleIn(ending.exitCode, ending.log, counts)),
    wasCut: ending.outcome === "interrupted",
  };
}
