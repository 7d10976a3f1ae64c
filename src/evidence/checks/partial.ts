import { digest } from "../../basis/digest.ts";
import type { EvidenceStore } from "../../store/evidence-store.ts";

/** An agent's latest run of a check whose exit code proves nothing. It has no basis, so noting it costs no scan. */
interface PartialRun {
  readonly version: 1;
  readonly at: number;
  readonly cause: string;
  /** The longest that such a run has been seen to take. */
  readonly took: number;
}

const fileOf = (check: string) => `partial/${digest(check)}.json`;

export function notePartial(evidenceStore: EvidenceStore, check: string, cause: string, took = 0): void {
  const partial: PartialRun = {
    version: 1,
    at: Date.now(),
    cause,
    took: Math.max(took, longestPartial(evidenceStore, check)),
  };
  evidenceStore.writeRecord(fileOf(check), partial);
}

/** Why a check's latest run was partial, if there has been such a run since `time`. */
export function partialSince(evidenceStore: EvidenceStore, check: string, time: number): string | undefined {
  const partial = evidenceStore.readRecord<PartialRun>(fileOf(check), 1);
  return partial && partial.at >= time ? partial.cause : undefined;
}

export function longestPartial(evidenceStore: EvidenceStore, check: string): number {
  return evidenceStore.readRecord<PartialRun>(fileOf(check), 1)?.took ?? 0;
}
