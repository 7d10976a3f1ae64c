import type { Check } from "../../config/config.ts";
import { coveredBy } from "../../tree/coverage.ts";
import { changesBetween } from "../../tree/listings.ts";
import { coverageOf } from "../../tree/patterns.ts";
import type { Repo } from "../../tree/repo.ts";
import type { Scan } from "../../tree/scan.ts";
import { movedSince, type RunStart, writtenSince } from "../../tree/touched.ts";
import { gitOf } from "../../workspace/git-queries.ts";
import type { PartResult } from "../related/picks.ts";
import type { Tests } from "../reports/read.ts";
import { noteUsed, USED_VERSION, type Used } from "../used/used.ts";
import { besidesInputs } from "./behind.ts";
import { remadeOutput } from "./built.ts";
import { safe } from "./capture.ts";
import { errorsIn, excerptOf, gistOf, obstacleIn } from "./diagnosis.ts";
import { hasExitedEarly } from "./early-exit.ts";
import { sortMoves } from "./outputs.ts";
import {
  definitionOf,
  newReceiptId,
  type Outcome,
  type Receipt,
  type Runner,
  receiptsOf,
  saveReceipt,
  usedFile,
} from "./receipt.ts";
import { readReports } from "./report-files.ts";

export interface Ending {
  readonly by: Runner;
  readonly command: string;
  readonly part?: PartResult;
  readonly duration: number;
  readonly chained?: boolean;
  readonly exitCode: number | null;
  /** Where the exit code does not decide it. */
  readonly outcome?: Outcome;
  readonly cause?: string;
  readonly log: string;
  readonly tests: Tests | undefined;
  /** Whether nothing ran with the check that could have written files. */
  readonly alone: boolean;
  /** Whether commands before and after it could have moved a folder away and back. */
  readonly mayMove?: boolean;
}

/** More than enough to name, and to know again in the next run. */
const MAX_PATHS = 2000;

/** Makes and keeps the receipt of a run that has ended, given the files as it left them. */
export function recordRun(repo: Repo, check: Check, runStart: RunStart, present: Scan, ending: Ending): Receipt {
  const { evidenceStore, worktree } = repo;
  const { by, duration, exitCode, log, alone, part } = ending;
  const extent = part ? "parts" : "receipts";
  const changed = changesBetween(evidenceStore, runStart.tree, present.tree);
  if (!changed) throw new Error("the list of files from before the run has gone");

  const previous = receiptsOf(evidenceStore, check.name, extent).find(
    ({ outcome }) => !/interrupted|blocked/.test(outcome),
  );
  const touched = [...writtenSince(runStart, present), ...movedSince(runStart, present, ending.mayMove ?? false)];
  const moves = { changed, touched, alone, inBackground: by.kind === "background" };
  const writes = sortMoves(repo, check, present, moves, previous);
  const behind = besidesInputs(repo, check);
  const covers = coveredBy(coverageOf(check, behind));

  const { used, changedAt, doubtful } = noteUsed(repo, check, present, {
    startedAt: runStart.startedAt,
    isPart: part !== undefined,
    alone,
    earlier: previous && evidenceStore.readRecord<Used>(usedFile(previous.id), USED_VERSION),
  });

  const report = ending.outcome || part ? {} : readReports(worktree.root, check, runStart.startedAt);
  const shortLog = fromRoot(worktree.root, log);
  const counts = report.tests ?? ending.tests;
  const tests = counts && { ...counts, failing: counts.failing.map((name) => fromRoot(worktree.root, name)) };
  const obstacle = ending.outcome || exitCode === 0 ? undefined : obstacleIn(exitCode, log, tests);
  const outcome = ending.outcome ?? (exitCode === 0 ? "passed" : obstacle === undefined ? "failed" : "blocked");

  const receipt: Receipt = {
    version: 1,
    id: newReceiptId(evidenceStore, check.name, extent),
    check: check.name,
    definition: definitionOf(check),
    command: safe(ending.command),
    part,
    by,
    inLentSandbox: repo.isSandboxLent,
    startedAt: runStart.startedAt,
    duration: Math.round(duration),
    chained: ending.chained,
    built: (alone && !part && remadeOutput(repo, check, present, runStart.startedAt)) || undefined,
    exitCode,
    outcome,
    cause: ending.cause ?? obstacle,
    tests,
    isCutShort: (outcome === "passed" && !report.tests && hasExitedEarly(repo, check, present, ending)) || undefined,
    reportProblem: report.problem,
    excerpt: outcome === "passed" ? "" : excerptOf(shortLog),
    gist: gistOf(log),
    errors: errorsIn(shortLog),
    branch: gitOf(worktree, repo.deadline).head().branch,
    tree: present.tree,
    behind,
    usedChangedAt: changedAt,
    disturbed: [...doubtful, ...writes.disturbed.filter(covers)].slice(0, MAX_PATHS),
    suspected: [...doubtful, ...writes.suspected.filter(covers)].slice(0, MAX_PATHS),
    created: writes.created?.slice(0, MAX_PATHS),
    rewritten: writes.rewritten.filter(covers).slice(0, MAX_PATHS),
  };
  if (!saveReceipt(evidenceStore, receipt, log, used))
    throw new Error(`The receipt could not be kept. Make ${evidenceStore.folders[0]} writable, or free some space.`);

  return receipt;
}

/** With every path in it from the worktree's root. */
export function fromRoot(root: string, text: string): string {
  return text.replaceAll(`file://${root}/`, "").replaceAll(`${root}/`, "");
}
