/** The names of the tests in a check's latest run. They are too many for the log, so they stay in the worktree. */
import { digest } from "../basis/digest.ts";
import type { Check } from "../config/config.ts";
import type { Receipt } from "../evidence/checks/receipt.ts";
import { readReports } from "../evidence/checks/report-files.ts";
import type { Case } from "../evidence/reports/read.ts";
import type { Repo } from "../tree/repo.ts";

interface Kept {
  readonly version: 1;
  readonly receipt: string;
  readonly cases: readonly Case[];
}

const fileOf = (check: string) => `cases/${digest(check)}.json`;

/** Those in the check's report count, if it wrote one. */
export function keepCases(
  { evidenceStore, worktree }: Repo,
  check: Check,
  { id, startedAt }: Receipt,
  printed: readonly Case[],
): void {
  const reported: Case[] = [];
  const { tests } = readReports(worktree.root, check, startedAt, (found) => reported.push(found));
  const kept: Kept = { version: 1, receipt: id, cases: tests ? reported : printed };
  evidenceStore.writeRecord(fileOf(check.name), kept);
}

export function casesOf(
  { evidenceStore }: Repo,
  check: string,
  receipt: string | undefined,
): readonly Case[] | undefined {
  const kept = evidenceStore.readRecord<Kept>(fileOf(check), 1);
  return kept && kept.receipt === receipt ? kept.cases : undefined;
}

/** A runner puts the file and suites before a test's name, and parameters or subtests after it. */
export function outcomeOf(test: string, cases: readonly Case[]): "passed" | "failed" | "was skipped" | "did not run" {
  const isIt = (name: string) => {
    const at = name.lastIndexOf(test);
    return (
      at >= 0 &&
      /(^|[>›] |::|\S\.|^\S+[./]\S+ )$/.test(name.slice(0, at)) &&
      /^($|\[|\/)/.test(name.slice(at + test.length))
    );
  };
  const outcomes = new Set(cases.flatMap(({ name, outcome }) => (isIt(name) ? outcome : [])));
  if (outcomes.has("failed") || outcomes.has("broken")) return "failed";
  if (outcomes.has("skipped")) return "was skipped";
  return outcomes.has("passed") ? "passed" : "did not run";
}
