import { type Assertions, assertionsIn, countAssertions } from "./assertions.ts";
import { go } from "./go.ts";
import { javascript } from "./javascript.ts";
import { type Block, Skip, type TestLanguage } from "./language.ts";
import { hasTestName, isTestData, mayDeclareTests } from "./paths.ts";
import { python } from "./python.ts";
import { rust } from "./rust.ts";
import { scan, spell } from "./scan.ts";

/** A file, a suite or a test, in its place. */
export interface TestScope {
  readonly file: string;
  /** Empty for a file. */
  readonly name: string;
  /** Undefined for a file. */
  readonly parent: TestScope | undefined;
  /** Stands for the file and the names of all that is around it, and its own. */
  readonly address: string;
  /** A `Skip`: the strongest of its own and those around it. */
  readonly skip: number;
  /** Whether it or anything around it is focused. */
  readonly focused: boolean;
}

export interface Declared extends TestScope, Assertions {
  /** As the runner would print its last part. A parametrised test's is the pattern that its names are made from. */
  readonly name: string;
  /** Whether it stands for several cases, from a table or a loop around it. */
  readonly parametrised: boolean;
  /** Its cases and body as tokens, free of formatting and comments. */
  readonly body: readonly string[];
}

export interface TestFile {
  readonly tests: readonly Declared[];
  /** The file, its suites and its tests, each before what it holds. */
  readonly scopes: readonly TestScope[];
  /** The whole file as tokens. */
  readonly texts: readonly string[];
  /** How many assertions stand outside its tests. */
  readonly helperAssertions: number;
}

const NO_TESTS: TestFile = { tests: [], scopes: [], texts: [], helperAssertions: 0 };
const MAX_ADDRESS = 1000;

/** Tests that are new in `after`, or whose body differs other than in formatting and comments. */
export function changedTests(path: string, before: string | undefined, after: string): Declared[] {
  const keyOf = ({ name, body }: Declared) => [name, ...body].join("\0");
  const known = new Set(readTests(path, before)?.tests.map(keyOf));
  return readTests(path, after)?.tests.filter((test) => !known.has(keyOf(test))) ?? [];
}

/** Undefined when the text cannot be read, which says nothing of its tests. */
export function readTests(file: string, text: string | undefined): TestFile | undefined {
  const language = languageOf(file);
  if (language === undefined || text === undefined) return NO_TESTS;

  const tokens = scan(text, language.lexerRules());
  if (tokens === undefined) return undefined;

  const { assertion } = language;
  const tests: Declared[] = [];
  const scopes: TestScope[] = [];
  let helperAssertions = countAssertions(tokens, assertion);

  function place(block: Block, parent: TestScope | undefined): void {
    const scope = scopeOf(block, parent, file);
    const tokens = block.body && [...(block.extras ?? []), ...block.body];
    const test = tokens && {
      ...scope,
      ...assertionsIn(tokens, assertion),
      body: spell(tokens),
      parametrised: block.parametrised ?? false,
    };

    scopes.push(test ?? scope);
    if (test) tests.push(test);
    if (tokens && !(parent && isTest(parent))) helperAssertions -= countAssertions(tokens, assertion);
    for (const child of block.children) place(child, test ?? scope);
  }

  place({ name: "", ...language.read(tokens, text) }, undefined);
  return { tests, scopes, texts: spell(tokens), helperAssertions };
}

export function isTest(scope: TestScope): scope is Declared {
  return "body" in scope;
}

function scopeOf({ name, skip, focused = false }: Block, parent: TestScope | undefined, file: string): TestScope {
  return {
    file,
    name,
    parent,
    address: `${parent?.address.slice(0, MAX_ADDRESS) ?? file}\0${name}`,
    skip: Math.max(skip, parent?.skip ?? Skip.never),
    focused: focused || (parent?.focused ?? false),
  };
}

function languageOf(path: string): TestLanguage | undefined {
  if (!mayDeclareTests(path) || isTestData(path)) return undefined;
  if (path.endsWith(".go")) return hasTestName(path) ? go : undefined;
  if (path.endsWith(".py")) return python;
  return path.endsWith(".rs") ? rust : javascript;
}
