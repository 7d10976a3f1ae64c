/** Finds out whether a failure is older than the work, where no receipt says: it runs those tests on the starting files. */
import type { Hashed } from "../../basis/tree.ts";
import type { NamedCheck } from "../../config/trust.ts";
import type { Repo } from "../../tree/repo.ts";
import type { Scan } from "../../tree/scan.ts";
import type { WantedState } from "../../tree/scratch/copy.ts";
import { isLockFile } from "../../tree/snapshots/rebuilt.ts";
import { errorsIn, failureOf, gistOf } from "../checks/diagnosis.ts";
import { emptied, type RunInCopy, type Starter, type Trial, withCopy } from "../checks/in-copy.ts";
import type { Receipt } from "../checks/receipt.ts";
import { fromRoot } from "../checks/record.ts";
import { pastOf } from "../findings/past.ts";
import { executePicks } from "../related/part-execution.ts";
import { picksOfFailures, suitesOf } from "../related/suite.ts";
import { isFailure } from "../reports/tally.ts";
import type { Look } from "../text.ts";
import type { Start } from "./start.ts";
import { type SessionName, updateWork, workOf } from "./work.ts";

const KEPT = 20;
const QUICK_MS = 4000;

/** What has been found out before of the same failure. */
export function knownAge({ evidenceStore }: Repo, name: SessionName, start: Start, receipt: Receipt): Look["earlier"] {
  const key = keyOf(start, receipt);
  return workOf(evidenceStore, name).ages?.find(([each]) => each === key)?.[1] ?? undefined;
}

const keyOf = ({ at, commit }: Start, receipt: Receipt) => `${at} ${commit} ${failureOf(receipt)} ${receipt.errors}`;

/** Each failure is tried once, whatever comes of that. */
export async function findAges(
  repo: Repo,
  name: SessionName,
  looks: readonly Look[],
  { start, present, until }: { readonly start: Start; readonly present: Scan; readonly until: number },
): Promise<void> {
  const { commit } = start;
  const ages = [...(workOf(repo.evidenceStore, name).ages ?? [])];
  const failures = looks.flatMap(({ standing: { check, status, receipt }, earlier }) => {
    const isOpen = status === "failed" && check.when === "stop" && !earlier && receipt?.outcome === "failed";
    return isOpen && !ages.some(([key]) => key === keyOf(start, receipt)) ? { check, receipt } : [];
  });
  if (failures.length === 0 || commit === undefined || until <= Date.now()) return;

  const signal = AbortSignal.timeout(Math.ceil(until - Date.now()));
  const earlier = pastOf(repo, start, present).changes.map(([path, before]): Hashed => [path, before]);
  await withCopy(repo, signal, async (run) => {
    for (const { check, receipt } of failures) {
      const age = await ageOf(
        repo,
        check,
        receipt,
        { present, earlier, commit },
        { run, signal, until, startedAt: start.at },
      );
      ages.push([keyOf(start, receipt), age ?? null]);
    }
  });
  updateWork(repo.evidenceStore, name, { ages: ages.slice(-KEPT) });
}

interface Enquiry {
  readonly run: RunInCopy;
  readonly signal: AbortSignal;
  readonly until: number;
  /** When the work began. */
  readonly startedAt: number;
}

async function ageOf(
  repo: Repo,
  check: NamedCheck,
  receipt: Receipt,
  state: WantedState,
  { run, signal, until, startedAt }: Enquiry,
): Promise<Look["earlier"]> {
  const { present, earlier } = state;
  const own = failingPicks(repo, check, receipt, present);
  if (own?.files.some((file) => earlier.some(([path, hash]) => path === file && hash === ""))) return "different";

  // A part may print its errors otherwise than the whole check does.
  const isWhole = !receipt.part && receipt.duration < (own ? QUICK_MS : until - Date.now());
  if (!isWhole && !own) return undefined;

  const ageIn = async (each: WantedState, limit: AbortSignal) =>
    ageBy(repo, receipt, await run(check, each, { signal: limit }, isWhole ? undefined : own?.start));
  const age = await ageIn(state, signal);
  // The copy has today's packages and ignored files, which this very work may have changed.
  const isAsThen = (receipt.usedChangedAt ?? 0) < startedAt && !earlier.some(([path]) => isLockFile(path));
  if (age !== "same" || !isAsThen) return age === "same" ? undefined : age;

  // A run that takes far longer is not the same run.
  const limit = AbortSignal.any([signal, AbortSignal.timeout(2 * receipt.duration + QUICK_MS)]);
  const isFaithful = (await ageIn(emptied(state), limit)) !== "same";
  return isFaithful && !signal.aborted ? "same" : undefined;
}

/** Of the first suite that has some of a run's failing tests, and needs no build. */
function failingPicks(repo: Repo, check: NamedCheck, { tests }: Receipt, present: Scan) {
  for (const suite of suitesOf(repo, check)) {
    const picks = suite.needsBuild ? [] : picksOfFailures(suite, tests?.failing ?? [], present);
    const request = { failFast: false, evidenceStore: repo.evidenceStore };
    const start: Starter = (copy, execution) => executePicks(copy, suite, picks, request, execution);
    if (picks.length > 0) return { files: picks.map(({ file }) => file), start };
  }
  return undefined;
}

/** A test may fail in the copy for what that lacks, so only the very same errors show that it is old. */
function ageBy({ worktree }: Repo, { errors, gist, tests }: Receipt, trial: Trial): Look["earlier"] {
  if (trial.obstacle !== undefined) return undefined;
  if (trial.passed) return "different";
  if (!tests?.failing.length) return gistOf(trial.log) === gist ? "same" : undefined;

  const then = errorsIn(fromRoot(worktree.root, trial.log));
  const failed = trial.cases.flatMap(({ name, outcome }) => (isFailure(outcome) ? fromRoot(worktree.root, name) : []));
  const haveFailed = tests.failing.every((name) => failed.some((each) => name.endsWith(each)));
  return haveFailed && errors.length > 0 && errors.every((error) => then.includes(error)) ? "same" : undefined;
}
