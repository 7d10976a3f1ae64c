/** Orders tests by how likely each is to fail after a change. */
import { posix } from "node:path";
import { groupBy } from "../../basis/memo.ts";
import { type ChangedCode, changeOf, type EditedFile } from "./change.ts";
import { type CodeDefinition, definitionAt, lineageOf, moduleName, testNameOf } from "./definitions.ts";
import { dependantsOf } from "./imports.ts";
import { likenessTo, termsOf } from "./likeness.ts";
import type { TestPick } from "./picks.ts";
import { type Code, reachOf } from "./reach.ts";
import { orderByTraces, type TracedOrder } from "./traces/order.ts";
import type { Traces } from "./traces/trace.ts";
import { type SourceText, wordsOf } from "./words.ts";

/** One test, or a whole file. */
export interface RankedTest extends TestPick {
  readonly score: number;
  /** How strongly names tie it to the change, from 0 to 1. */
  readonly reach: number;
  /** The work that it is: by its time if that is known, and otherwise by the length of its source. */
  readonly size: number;
  /** Set if it comes first for having failed last, whatever the change. */
  readonly hasFailed?: true;
}

/** By path, each test file and whether single tests of it can be run. */
export type TestFiles = ReadonlyMap<string, boolean>;

/** By the definition of a test, or of its file. */
type Scores = ReadonlyMap<CodeDefinition, number>;

/** What each signal adds to a score at most. */
const WEIGHTS = { reach: 1.5, title: 0.5, fileTitle: 0.3, fileName: 0.2, folder: 0.1, words: 0.1, any: 0.03 };
/** What is left of the score of a file whose imports do not lead to the change. They may do so in a way that we miss. */
const UNCONNECTED = 0.25;
/** The share of its best test's score that the rest of a file has. */
const REST = 0.2;
/** Each test of a file that has passed makes the next less likely to fail, by this power of their number. */
const FADING = -0.3;

const UNREAD_SIZE = 20_000;
const MAX_WORDS = 200;
const MAX_MENTIONS = 300;
const MAX_TITLED_FILES = 200;

/** The likeliest first. Every test file is among them, after those of its tests that are likelier than the rest. */
export function rankTests(code: Code, files: TestFiles, edits: readonly EditedFile[], traces: Traces): TracedOrder {
  const sources = new Map(code.sources.map((source) => [source.path, source]));
  const changes = edits.map(({ path, before }) =>
    changeOf(code.outline(sources.get(path) ?? { path, text: "" }), before),
  );
  const changed = changes.flatMap(({ definitions }) => definitions);
  const names = [...new Set(changed.flatMap(lineageOf).flatMap(({ parent, name }) => (parent ? name : [])))];
  const tests = code.sources.filter(({ path }) => files.has(path));

  const reach = byReach(code, files, changed);
  const scores = sum([
    [WEIGHTS.reach, reach],
    [
      WEIGHTS.title,
      byTitle(
        code,
        tests.filter(({ path }) => files.get(path)),
        names,
      ),
    ],
    ...byPath(code, tests, edits, names),
    ...wordListsOf(changes, names).map((words) => [WEIGHTS.words, byWords(code, files, words)] as const),
  ]);

  const connected = dependantsOf(
    changed.map(({ source }) => source),
    code.importersOf,
  );
  const scored = groupBy(scores.keys(), ({ source }) => source);
  const guessed = tests
    .flatMap((source) => candidatesIn(source, scored.get(source) ?? [], scores, reach, connected.has(source)))
    .sort((a, b) => b.score - a.score);
  return orderByTraces(guessed, changed, traces, (file) => sources.get(file)?.text ?? "");
}

function sum(signals: readonly (readonly [weight: number, scores: Scores])[]): Scores {
  const total = new Map<CodeDefinition, number>();
  for (const [weight, scores] of signals)
    for (const [test, score] of scores) total.set(test, (total.get(test) ?? 0) + weight * score);
  return total;
}

/** The test or file that would be run for a definition in a test file. */
function testOf(definition: CodeDefinition, files: TestFiles): CodeDefinition {
  const { parent, source } = definition;
  return !parent || (files.get(source.path) && testNameOf(definition)) ? definition : testOf(parent, files);
}

function byReach(code: Code, files: TestFiles, changed: readonly CodeDefinition[]): Scores {
  const scores = new Map<CodeDefinition, number>();
  for (const [definition, strength] of reachOf(code, changed)) {
    if (!files.has(definition.source.path)) continue;

    const test = testOf(definition, files);
    scores.set(test, Math.max(strength, scores.get(test) ?? 0));
  }
  return scores;
}

function byTitle(code: Code, files: readonly SourceText[], names: readonly string[]): Scores {
  const tests = files
    .slice(0, MAX_TITLED_FILES)
    .flatMap((source) => code.outline(source).definitions.filter(testNameOf));
  return likenessTo(names, tests, ({ name }) => name);
}

function byPath(
  code: Code,
  tests: readonly SourceText[],
  edits: readonly EditedFile[],
  names: readonly string[],
): [number, Scores][] {
  const files = tests.map((source) => code.outline(source).file);
  const paths = edits.map(({ path }) => path);
  const stemOf = (path: string) => (path.endsWith(".go") ? posix.basename(path, ".go") : moduleName(path));
  return [
    [WEIGHTS.fileTitle, likenessTo(names, files, ({ source }) => stemOf(source.path))],
    [WEIGHTS.fileName, likenessTo(paths.map(stemOf), files, ({ source }) => stemOf(source.path))],
    [
      WEIGHTS.folder,
      likenessTo([...paths.map(posix.dirname), ...paths.map(stemOf)], files, ({ source }) =>
        posix.dirname(source.path),
      ),
    ],
  ];
}

/** A test of an option, a keyword or a message shares words with the code for it, even where no name leads there. */
function wordListsOf(changes: readonly ChangedCode[], names: readonly string[]): string[][] {
  const functions = changes.flatMap(({ definitions }) => definitions).filter(({ parent }) => parent);
  return [
    names.flatMap(termsOf),
    changes.flatMap(({ lines }) => lines.flatMap(wordsOf)),
    functions.flatMap(({ source, start, end }) => wordsOf(source.text.slice(start, end))),
  ].map((words) => [...new Set(words)].slice(0, MAX_WORDS));
}

function byWords(code: Code, files: TestFiles, words: readonly string[]): Scores {
  return sum(
    words.map((word) => {
      const all = code.find(word).filter(({ source }) => files.has(source.path));
      const mentions = all.length > MAX_MENTIONS ? [] : all;
      const tests = new Map(
        mentions.map(({ source, at }) => [testOf(definitionAt(code.outline(source), at), files), 1]),
      );
      return [1 / Math.sqrt(tests.size * words.length), tests];
    }),
  );
}

function candidatesIn(
  { path: file, text }: SourceText,
  scored: readonly CodeDefinition[],
  scores: Scores,
  reach: Scores,
  isConnected: boolean,
): RankedTest[] {
  const whole = scored.find(({ parent }) => !parent);
  const ofFile = (some: Scores) => (whole && some.get(whole)) ?? 0;
  const trust = isConnected ? 1 : UNCONNECTED;
  const base = WEIGHTS.any + ofFile(scores);

  const tests = scored
    .flatMap((test) => {
      const name = testNameOf(test);
      const score = trust * (base + (scores.get(test) ?? 0));
      return name ? { file, tests: [name], score, reach: reach.get(test) ?? 0, size: test.end - test.start } : [];
    })
    .sort((a, b) => b.score - a.score)
    .map((test, index) => ({ ...test, score: test.score * (index + 1) ** FADING }));

  const score = (trust * base + REST * (tests[0]?.score ?? 0)) * (tests.length + 1) ** FADING;
  const strongest = scored.reduce((most, test) => Math.max(most, reach.get(test) ?? 0), 0);
  return [
    ...tests.filter((test) => test.score > score),
    { file, score, reach: strongest, size: text.length || UNREAD_SIZE },
  ];
}
