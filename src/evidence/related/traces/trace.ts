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

/** By source file, the addresses of the functions that ran before any test did. Any test may rest on those. */
export type OnImport = Readonly<Record<string, readonly string[]>>;

export interface Trace {
  readonly version: 1;
  /** The test file's, when it was traced. */
  readonly hash: string;
  /** Set if the file may have tests that it lacks. It then shows what is executed, but not what is not. */
  readonly isPartial?: boolean;
  /** Empty if the runner told of none. */
  readonly tests: readonly TracedTest[];
  /** It is stored in the check's index, and added when the trace is read for ordering. */
  readonly onImport?: OnImport;
  /** By source file and by a definition's address, the places in `tests` of those that executed it. */
  readonly executed: Readonly<Record<string, Readonly<Record<string, readonly number[]>>>>;
}

/** By test file. */
export type Traces = ReadonlyMap<string, Trace>;

/** What is kept once for all the traces of a check. */
interface TraceIndex {
  readonly version: 1;
  /** By test file. */
  readonly traced: Readonly<Record<string, { readonly hash: string; readonly at: number }>>;
  /** By source file and by address, when a function was last seen to run before any test did. */
  readonly onImport: Readonly<Record<string, Readonly<Record<string, number>>>>;
}

/** A stop reads this much in about 0.2 s. */
const MAX_BYTES = 24_000_000;

const recordOf = (check: Check, file: string) => `traces/${digest(`${check.name} ${file}`)}.json`;
const indexNameOf = (check: Check) => `traces/${digest(check.name)}.index.json`;

export function indexOf(evidenceStore: EvidenceStore, check: Check): TraceIndex {
  return evidenceStore.readRecord<TraceIndex>(indexNameOf(check), 1) ?? { version: 1, traced: {}, onImport: {} };
}

export function traceOf(evidenceStore: EvidenceStore, check: Check, file: string): Trace | undefined {
  return evidenceStore.readRecord<Trace>(recordOf(check, file), 1);
}

/** Keeps the traces of one run. What ran on import is forgotten once every file has been traced without it. */
export function keepTraces(
  evidenceStore: EvidenceStore,
  check: Check,
  present: Scan,
  { traces, onImport }: { readonly traces: Traces; readonly onImport: OnImport },
): void {
  const at = Date.now();
  const earlier = indexOf(evidenceStore, check);
  const traced = new Map(Object.entries(earlier.traced).filter(([file, { hash }]) => hash === present.hashOf(file)));
  for (const [file, trace] of traces) {
    evidenceStore.writeRecord(recordOf(check, file), trace);
    traced.set(file, { hash: trace.hash, at });
  }

  const oldest = [...traced.values()].reduce((least, each) => Math.min(least, each.at), at);
  const imported = Object.keys({ ...earlier.onImport, ...onImport }).flatMap((path) => {
    const seen = [
      ...Object.entries(earlier.onImport[path] ?? {}).filter(([, seenAt]) => seenAt >= oldest),
      ...(onImport[path] ?? []).map((address) => [address, at] as const),
    ];
    return seen.length > 0 ? [[path, Object.fromEntries(seen)] as const] : [];
  });
  const index: TraceIndex = { version: 1, traced: Object.fromEntries(traced), onImport: Object.fromEntries(imported) };
  evidenceStore.writeRecord(indexNameOf(check), index);
}

/** Those of as many of the first files as are quick to read. */
export function tracesOf(evidenceStore: EvidenceStore, check: Check, files: readonly string[], present: Scan): Traces {
  const traces = new Map<string, Trace>();
  const imported = Object.entries(indexOf(evidenceStore, check).onImport);
  const onImport = Object.fromEntries(imported.map(([path, seen]) => [path, Object.keys(seen)]));
  let room = MAX_BYTES;
  for (const file of files) {
    const kept = room > 0 ? evidenceStore.find(recordOf(check, file)) : undefined;
    const trace = kept && traceOf(evidenceStore, check, file);
    if (!kept || !trace) continue;

    room -= statOf(kept.path)?.size ?? 0;
    traces.set(file, { onImport, ...trace, isPartial: trace.isPartial || trace.hash !== present.hashOf(file) });
  }
  return traces;
}
