import { type Case, type CaseOutcome, type Counts, clip, isFailure, joinName, record, type Tally } from "./tally.ts";

const MAX_HELD = 10_000;
const ROOM_FOR_FAILURES = 1_000;

/** Cases that wait for the rest of their name, or for proof that a runner printed them. A full batch only counts. */
export interface Batch extends Tally {
  readonly cases: readonly Case[];
  readonly counts: Counts;
  /** Names and counts a case unless it was added this way before, and says whether it was new. */
  addOnce(found: Case): boolean;
}

export function createBatch(): Batch {
  const cases: Case[] = [];
  const counts = { passed: 0, failed: 0, skipped: 0 };
  const seen = new Set<string>();
  const hasRoom = (outcome: CaseOutcome) => cases.length < MAX_HELD + (isFailure(outcome) ? ROOM_FOR_FAILURES : 0);

  const batch: Batch = {
    cases,
    counts,
    name({ name, outcome }) {
      if (name !== "" && hasRoom(outcome)) cases.push({ name: clip(name), outcome });
    },
    count({ passed = 0, failed = 0, skipped = 0 }) {
      counts.passed += passed;
      counts.failed += failed;
      counts.skipped += skipped;
    },
    addOnce(found) {
      const key = `${found.outcome} ${found.name}`;
      if (seen.has(key)) return false;

      if (hasRoom(found.outcome)) seen.add(Buffer.from(key).toString());
      record(batch, found);
      return true;
    },
  };
  return batch;
}

/** Hands a batch on, with `parent` before each name. */
export function pour(batch: Batch, tally: Tally, parent?: string): void {
  for (const { name, outcome } of batch.cases) tally.name({ name: joinName(parent, name), outcome });
  tally.count(batch.counts);
}
