/** What the tests of a file executed when they were last traced. It only orders tests, and rules none out. */
import { digest } from "../../../basis/digest.ts";
import type { Check } from "../../../config/config.ts";
import type { EvidenceStore } from "../../../store/evidence-store.ts";
import type { Scan } from "../../../tree/scan.ts";
import { statOf } from "../../../workspace/files.ts";

export interface TracedTest {
  /** As a pick has it. Undefined where the whole file runs as one. */
  readonly name?: string;
  readonly duration: number;
}

export interface Trace {
  readonly version: 1;
  /** The test file's, when it was traced. */
  readonly hash: string;
  readonly tracedAt: number;
  /** Set if the file may have tests that it lacks. It then shows what is executed, but not what is not. */
  readonly isPartial?: boolean;
  /** Empty if the runner told of none. */
  readonly tests: readonly TracedTest[];
  /** By source file, the addresses of the functions that ran before any test did. Any test may rest on those. */
  readonly onImport?: Readonly<Record<string, readonly string[]>>;
  /** By source file and by a definition's address, the places in `tests` of those that executed it. */
  readonly executed: Readonly<Record<string, Readonly<Record<string, readonly number[]>>>>;
}

/** By test file. */
export type Traces = ReadonlyMap<string, Trace>;

/** A stop reads this much in about 0.2 s. */
const MAX_BYTES = 24_000_000;

const recordOf = (check: Check, file: string) => `traces/${digest(`${check.name} ${file}`)}.json`;

export function traceOf(evidenceStore: EvidenceStore, check: Check, file: string): Trace | undefined {
  return evidenceStore.readRecord<Trace>(recordOf(check, file), 1);
}

export function keepTrace(evidenceStore: EvidenceStore, check: Check, file: string, trace: Trace): void {
  evidenceStore.writeRecord(recordOf(check, file), trace);
}

/** Those of as many of the first files as are quick to read. */
export function tracesOf(evidenceStore: EvidenceStore, check: Check, files: readonly string[], present: Scan): Traces {
  const traces = new Map<string, Trace>();
  let room = MAX_BYTES;
  for (const file of files) {
    const kept = room > 0 ? evidenceStore.find(recordOf(check, file)) : undefined;
    const trace = kept && traceOf(evidenceStore, check, file);
    if (!kept || !trace) continue;

    room -= statOf(kept.path)?.size ?? 0;
    traces.set(file, trace.hash === present.hashOf(file) ? trace : { ...trace, isPartial: true });
  }
  return traces;
}
