import { stripVTControlCharacters } from "node:util";
import { cargo } from "./cargo.ts";
import { chunksOf, forEachLine } from "./file-text.ts";
import { go } from "./go.ts";
import { jest } from "./jest.ts";
import { readJunit } from "./junit.ts";
import { nodeSpec } from "./node-spec.ts";
import { pytest } from "./pytest.ts";
import type { RunnerReader } from "./runner.ts";
import { type Case, createTally, joinName, type Tally, type Tests } from "./tally.ts";
import { tap } from "./tap.ts";
import { vitest } from "./vitest.ts";

export type { Case, Tests } from "./tally.ts";

export interface OutputReader {
  line(text: string): void;
  /** Call it after the last line: it ends any run that is still open, and may call `onCase`. */
  result(): Tests | undefined;
}

const RUNNERS = [vitest, pytest, cargo, go, tap, jest, nodeSpec];

/** How pnpm -r and turbo announce a package's task, whose lines then start with "label task: " or "label:task: ". */
const TASK =
  /^(?<pnpm>[\w@./-]{1,200}) [\w:.-]{1,80}(?=\$ )|^(?<turbo>[\w@./-]{1,200}):[\w:.-]{1,80}(?=: cache (?:miss|hit|bypass))/;
const MAX_TASKS = 1_000;

/**
 * Takes a run's merged stdout+stderr line by line. The caller has stripped terminal codes and line ends, and cut
 * lines at 4,000 characters. Undefined if no runner's output was recognised. `onCase` hears of each test that the
 * output names, which for most runners is every failure, and the others only in a verbose run.
 */
export function readOutput(onCase?: (found: Case) => void): OutputReader {
  const tally = createTally(onCase);
  const plain = anyRunner(tally);
  const tasks = new Map<string, RunnerReader>();

  function startTask(text: string): void {
    const match = TASK.exec(text);
    if (!match || tasks.size >= MAX_TASKS) return;

    const label = match.groups?.pnpm ?? match.groups?.turbo;
    const name = (found: Case) => tally.name({ ...found, name: found.name && joinName(label, found.name) });
    tasks.get(match[0])?.end();
    tasks.set(match[0], anyRunner({ name, count: tally.count }));
  }

  return {
    line(text) {
      if (text.includes("$ ") || text.includes(": cache ")) startTask(text);

      const colon = tasks.size > 0 ? text.indexOf(": ") : -1;
      const task = colon > 0 ? tasks.get(text.slice(0, colon)) : undefined;
      if (task) task.line(text.slice(colon + 2));
      else plain.line(text);
    },
    result() {
      for (const runner of [plain, ...tasks.values()]) runner.end();
      return tally.result();
    },
  };
}

function anyRunner(tally: Tally): RunnerReader {
  const runners = RUNNERS.map((create) => create(tally));
  let owner: RunnerReader | undefined;

  return {
    line(text) {
      if (!owner) owner = runners.find((runner) => runner.line(text));
      else if (!owner.line(text)) owner = undefined;
      return owner !== undefined;
    },
    end() {
      for (const runner of runners) runner.end();
    },
  };
}

/**
 * A report file, JUnit XML or TAP, told apart by content; read in chunks, synchronously. Throws an Error with a
 * one-line cause if it is neither, or is cut off; `onCase` may have been called by then.
 */
export function readReport(path: string, onCase?: (found: Case) => void): Tests {
  const tally = createTally(onCase);
  const rest = chunksOf(path);

  try {
    const first = rest.next().value;
    if (first === undefined) throw new Error("it is empty");

    const read = first.startsWith("<") ? readJunit : readTap;
    read(startingWith(first, rest), tally);
  } finally {
    rest.return();
  }

  const tests = tally.result();
  if (!tests) throw new Error("it is neither JUnit XML nor TAP");
  return tests;
}

function* startingWith(first: string, rest: Iterable<string>): Generator<string> {
  yield first;
  yield* rest;
}

function readTap(chunks: Iterable<string>, tally: Tally): void {
  const reader = tap(tally);
  forEachLine(chunks, (line) => reader.line(stripVTControlCharacters(line)));
  reader.end();

  if (reader.isCutOff()) throw new Error("it is cut off: the TAP has no plan, or fewer tests than its plan");
}
