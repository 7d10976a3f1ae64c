export interface Counts {
  readonly passed: number;
  readonly failed: number;
  readonly skipped: number;
}

export interface Tests extends Counts {
  /**
   * Names of failing tests, stable from run to run (no timings, no ordinal numbers, no line numbers), with
   * file/suite/package where the runner gives it. At most 200, each at most 300 characters. A test file or package
   * that did not load or compile is listed here by its name and counts in `failed`.
   */
  readonly failing: readonly string[];
}

export interface Case {
  readonly name: string;
  /** `broken` is a file or package that did not load or compile. */
  readonly outcome: "passed" | "failed" | "skipped" | "broken";
}

export type CaseOutcome = Case["outcome"];

/** Naming and counting are separate, since most runners name some tests and count all of them in a summary. */
export interface Tally {
  name(found: Case): void;
  count(counts: Partial<Counts>): void;
}

export const MAX_FAILING = 200;
const MAX_NAME = 300;

export function isFailure(outcome: CaseOutcome): boolean {
  return outcome === "failed" || outcome === "broken";
}

export function joinName(...parts: readonly (string | undefined)[]): string {
  return parts.filter(Boolean).join(" > ");
}

/** A name that is safe to keep. It is copied, because a slice of a string keeps the whole string in memory. */
export function clip(name: string): string {
  return Buffer.from(name.slice(0, MAX_NAME)).toString();
}

export function record(tally: Tally, found: Case): void {
  tally.name(found);
  tally.count({ [isFailure(found.outcome) ? "failed" : found.outcome]: 1 });
}

/** The result is undefined until something is counted, even if that is zero tests. */
export function createTally(onCase?: (found: Case) => void): Tally & { result(): Tests | undefined } {
  const failing = new Set<string>();
  let total: Counts | undefined;

  return {
    name({ name, outcome }) {
      if (name === "") return;

      if (isFailure(outcome) && failing.size < MAX_FAILING) failing.add(clip(name));
      onCase?.({ name: clip(name), outcome });
    },
    count({ passed = 0, failed = 0, skipped = 0 }) {
      total = {
        passed: passed + (total?.passed ?? 0),
        failed: failed + (total?.failed ?? 0),
        skipped: skipped + (total?.skipped ?? 0),
      };
    },
    result: () => total && { ...total, failing: [...failing] },
  };
}
