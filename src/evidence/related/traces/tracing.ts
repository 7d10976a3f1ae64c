/**
 * Runs a suite's tests only to note what each executes. Tracing slows tests and may upset them, so it is a run of its
 * own, and their results count for nothing.
 */
import { createInterface } from "node:readline";
import { PassThrough } from "node:stream";
import { orUndefined } from "../../../text/errors.ts";
import type { Repo } from "../../../tree/repo.ts";
import type { Scan } from "../../../tree/scan.ts";
import { executePart } from "../part-execution.ts";
import { TRACE_MARK } from "../runners/trace-plugins.ts";
import type { TestSuite } from "../suite.ts";
import { TraceReader } from "./reader.ts";
import { indexOf, keepTraces, type Trace } from "./trace.ts";

interface Tracing {
  readonly signal: AbortSignal;
  /** Called just before each batch. */
  readonly onStart: () => void;
  /** Says of a run that was ended whether its batch is not to be tried again for now. */
  readonly isGivenUp: () => boolean;
}

/** A run that gives way loses only the batch that it had in hand. */
const BATCH_FILES = 15;
/** As the code changes, tests come to execute other parts of it. */
const LASTS_MS = 24 * 60 * 60 * 1000;

/** The suite's test files that have no trace, or have changed since, and then those whose trace is old. */
export function filesToTrace({ evidenceStore }: Repo, suite: TestSuite, present: Scan): string[] {
  const files = suite.tracing ? [...present.listing().keys()].filter(suite.has) : [];
  const { traced } = indexOf(evidenceStore, suite.check);
  const ageOf = (file: string) => {
    const trace = traced[file];
    return trace?.hash === present.hashOf(file) ? Math.abs(Date.now() - trace.at) : Number.MAX_SAFE_INTEGER;
  };
  return files
    .map((file) => ({ file, age: ageOf(file) }))
    .filter(({ age }) => age > LASTS_MS)
    .sort((a, b) => b.age - a.age)
    .map(({ file }) => file);
}

export async function traceSuite(repo: Repo, suite: TestSuite, present: Scan, tracing: Tracing): Promise<void> {
  const { signal, onStart, isGivenUp } = tracing;
  const { evidenceStore, worktree } = repo;
  const files = filesToTrace(repo, suite, present);

  while (suite.tracing && files.length > 0 && !signal.aborted) {
    const batch = files.splice(0, BATCH_FILES);
    const reader = new TraceReader(worktree.root, present, suite.picksTests);
    const output = new PassThrough();
    const lines = createInterface({ input: output }).on("line", (line) => {
      const at = line.indexOf(TRACE_MARK);
      if (at >= 0) reader.add(orUndefined(() => JSON.parse(line.slice(at + TRACE_MARK.length))));
    });

    const onOutput = (chunk: Buffer) => void output.write(chunk);
    onStart();
    const execution = { signal, onOutput, endWith: suite.endWith };
    const { exitCode } = await executePart(repo, suite, suite.tracing(batch, evidenceStore), execution);
    await new Promise((resolve) => {
      lines.once("close", resolve);
      output.end();
    });
    if (signal.aborted && !isGivenUp()) return;

    const traces = batch.map((file) => {
      const trace = reader.traceOf(file);
      return [file, { ...trace, isPartial: !hasRunWhole(trace, exitCode) }] as const;
    });
    keepTraces(evidenceStore, suite.check, present, { traces: new Map(traces), onImport: reader.onImport() });
  }
}

/** Every runner ends with 1 if a test fails, but also if a file does not load. With 5, pytest has found no test. */
function hasRunWhole({ tests }: Trace, exitCode: number | null): boolean {
  return exitCode === 0 || exitCode === 5 || (exitCode === 1 && tests.length > 0);
}
