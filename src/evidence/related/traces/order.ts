/** Reorders ranked tests by what each is known to execute, and by how long it takes. */
import { groupBy, memo } from "../../../basis/memo.ts";
import { total, WORK_PER_MS } from "../batches.ts";
import { addressOf, type CodeDefinition, isCallable, lineageOf } from "../definitions.ts";
import type { RankedTest } from "../score.ts";
import { wordsOf } from "../words.ts";
import type { Trace, Traces } from "./trace.ts";

export interface TracedOrder {
  readonly ranked: readonly RankedTest[];
  /** False if the traces show that no test executes the change, so that none is worth a long wait. */
  readonly mayBeTested: boolean;
  /** Whether most test files have a trace. */
  readonly isTraced: boolean;
}

/** Some tests, each with its share of the chance that one of them fails. */
type Chances = readonly (readonly [RankedTest, number])[];

/** Each test that executes a function and passes makes the next less likely to fail, by this power of their number. */
const FADING = -1.5;
/** A test costs at least this, so that the quickest do not outrank all that are nearer to the change. */
const LEAST_MS = 30;
/** The weight, beside a traced function's, of a changed import, constant or type. They often only serve that function. */
const UNTRACED = 0.25;
/** What is left of the score of a test that has no chance by the traces. */
const BESIDES = 0.001;
const MAX_TESTS = 2000;

/** `guessed` is the order by the text alone, with every test file in it. */
export function orderByTraces(
  guessed: readonly RankedTest[],
  changed: readonly CodeDefinition[],
  traces: Traces,
  textOf: (file: string) => string,
): TracedOrder {
  if (traces.size === 0) return { ranked: guessed, mayBeTested: true, isTraced: false };

  const byFile = groupBy(guessed, ({ file }) => file);
  const tracedIn = memo((file: string) => tracedTests(byFile.get(file) ?? [], traces.get(file), textOf(file)));
  const executing = (definition: CodeDefinition) => {
    const address = addressOf(definition);
    return [...traces].flatMap(([file, { executed }]) => {
      const places = executed[definition.source.path] ?? {};
      return Object.hasOwn(places, address) ? (places[address] ?? []).flatMap((at) => tracedIn(file)[at] ?? []) : [];
    });
  };
  const runsOnImport = (definition: CodeDefinition) =>
    [...traces.values()].some(({ onImport }) => onImport?.[definition.source.path]?.includes(addressOf(definition)));
  // A file of which no function was ever seen may run in another thread or process, where no trace follows.
  const isSeen = memo((path: string) => [...traces.values()].some(({ executed }) => Object.hasOwn(executed, path)));

  const weighted: [weight: number, Chances][] = [];
  let untraced = 0;
  for (const definition of changed.filter(({ source }) => !byFile.has(source.path))) {
    const around = lineageOf(definition).filter((each) => each === definition || each.kind === "function");
    const tests = around.map(executing).find((some) => some.length > 0) ?? [];
    if (tests.length > 0) weighted.push([1, fading(tests)]);
    if (runsOnImport(definition)) untraced += 1;
    else if (tests.length === 0 && (!isCallable(definition) || !isSeen(definition.source.path))) untraced += UNTRACED;
  }

  const all = guessed.map((test) => withTime(test, traces));
  const known = new Set([...traces].flatMap(([file, { isPartial }]) => (isPartial ? [] : file)));
  const unknown = all.filter(({ file }) => !known.has(file));
  const unknownShare = 1 - known.size / byFile.size;
  const changedTests = changed.filter(({ source }) => byFile.has(source.path));
  const inChangedFiles = all.filter(({ file }) => changedTests.some(({ source }) => source.path === file));
  weighted.push(
    [untraced, fading(all, ({ score }) => score)],
    [changedTests.length, byScore(inChangedFiles)],
    [changed.length * unknownShare, byScore(unknown)],
  );
  const mayBeTested = weighted.some(([weight]) => weight > 0);
  return { ranked: merged(all, weighted), mayBeTested, isTraced: unknownShare < 0.5 };
}

const keyOf = ({ file, tests = [] }: RankedTest) => [file, ...tests].join("\0");

/**
 * In the order of the file's trace, with a gap for each that has left the file. A test that the text did not single out
 * has the score of its file.
 */
function tracedTests(
  guessed: readonly RankedTest[],
  trace: Trace | undefined,
  text: string,
): (RankedTest | undefined)[] {
  const whole = guessed.find(({ tests }) => !tests);
  if (!whole || !trace) return [];

  const named = new Map(guessed.map((test) => [test.tests?.[0], test]));
  const words = trace.isPartial ? new Set(wordsOf(text)) : undefined;
  return trace.tests.map(({ name, duration }) => {
    if (words && !wordsOf(name ?? "").every((word) => words.has(word))) return undefined;

    const pick = name === undefined ? {} : { tests: [name] };
    return { ...(named.get(name) ?? whole), ...pick, size: duration * WORK_PER_MS };
  });
}

function withTime(test: RankedTest, traces: Traces): RankedTest {
  const [name] = test.tests ?? [];
  const own = traces.get(test.file)?.tests.filter((each) => name === undefined || each.name === name) ?? [];
  return own.length > 0 ? { ...test, size: total(own.map(({ duration }) => duration)) * WORK_PER_MS } : test;
}

/** Of the tests that execute one function, those come first that the text ties most closely to it for their time. */
const scoreForTime = ({ score, size }: RankedTest) => score / (size + LEAST_MS * WORK_PER_MS);

function fading(tests: readonly RankedTest[], worth = scoreForTime): Chances {
  const sorted = tests.toSorted((a, b) => worth(b) - worth(a)).slice(0, MAX_TESTS);
  return sorted.map((test, index) => [test, (index + 1) ** FADING]);
}

function byScore(tests: readonly RankedTest[]): Chances {
  return tests.map((test) => [test, test.score ** 3]);
}

/** As in the order by text, the cube of a score stands for a chance. */
function merged(all: readonly RankedTest[], weighted: readonly (readonly [number, Chances])[]): RankedTest[] {
  const chances = new Map(all.map((test) => [keyOf(test), { test, chance: (BESIDES * test.score) ** 3 }]));
  for (const [weight, some] of weighted.filter(([each]) => each > 0)) {
    const whole = total(some.map(([, share]) => share));
    for (const [test, share] of some) {
      const chance = (chances.get(keyOf(test))?.chance ?? 0) + (weight * share) / whole;
      chances.set(keyOf(test), { test, chance });
    }
  }
  return [...chances.values()]
    .map(({ test, chance }) => ({ ...test, score: Math.cbrt(chance) }))
    .sort((a, b) => b.score - a.score);
}
