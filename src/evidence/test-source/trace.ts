import { type Declared, isTest, type TestFile } from "./declared.ts";
import { append, pairAlike, phrasesOf, share, termsOf } from "./likeness.ts";

export interface Revision {
  readonly path: string;
  readonly before: TestFile;
  readonly after: TestFile;
}

export interface TestTrace {
  /** For a test as it is now, what it was before. */
  readonly origins: ReadonlyMap<Declared, Declared>;
  /** Tests from before, of which nothing is left. */
  readonly lost: ReadonlySet<Declared>;
}

/** How many times in all a file is searched for what is left of a test from another. */
const MAX_SEARCHES = 100_000;

const bodyOf = (test: Declared) => test.body.join("\0");

/** Ways to know a test again, the surest first. */
const KEYS: readonly ((test: Declared) => string | undefined)[] = [
  (test) => `${test.address}\0${bodyOf(test)}`,
  (test) => `${test.file}\0${test.name}\0${bodyOf(test)}`,
  (test) => `${test.name}\0${bodyOf(test)}`,
  (test) => test.address,
  (test) => bodyOf(test) || undefined,
  (test) => `${test.file}\0${test.name}`,
  (test) => `${test.parent?.name}\0${test.name}`,
  (test) => test.name,
];

/** Follows each test through moves, renames, splits and merges. */
export function trace(revisions: readonly Revision[]): TestTrace {
  const origins = new Map<Declared, Declared>();
  const lost = new Set(revisions.flatMap(({ before }) => before.tests));
  const tests = revisions.flatMap(({ after }) => after.tests);
  const unexplained = (among: readonly Declared[]) => among.filter((test) => !origins.has(test));

  function pair(pairs: Iterable<[Declared, Declared]>): void {
    for (const [old, now] of pairs) {
      origins.set(now, old);
      lost.delete(old);
    }
  }

  const pairByBody = (olds: readonly Declared[], news: readonly Declared[]) =>
    pairAlike(
      olds.filter((test) => lost.has(test)),
      unexplained(news),
      ({ body }) => phrasesOf(body),
    );

  for (const key of KEYS) pair(pairEqual([...lost], unexplained(tests), key));

  for (const { before, after } of revisions) {
    const pairs = pairByBody(before.tests, after.tests);
    if (pairs) pair(pairs);
    // With too many renamed to compare, only a fall in their number shows a loss.
    else if (after.tests.length >= before.tests.length) for (const test of before.tests) lost.delete(test);
  }
  pair(pairByBody([...lost], tests) ?? []);

  const gains = new Map(revisions.map((revision) => [revision.path, gainOf(revision, origins)]));
  const everywhere = [...gains.values()]
    .filter(({ phrases }) => phrases.size > 0)
    .slice(0, MAX_SEARCHES / Math.max(lost.size, 1));
  for (const test of lost) {
    const own = gains.get(test.file);
    if (livesOn(test, own ? [own, ...everywhere] : everywhere)) lost.delete(test);
  }
  for (const revision of revisions) for (const test of groupsThatRemain(revision, lost)) lost.delete(test);

  return { origins, lost };
}

/** Tests that have become suites, or that hold a subtest which remains. */
function groupsThatRemain({ before, after }: Revision, lost: TestTrace["lost"]): Declared[] {
  const suites = new Set(after.scopes.map(({ parent }) => parent && !isTest(parent) && parent.address));
  const holders = new Set(before.tests.filter((test) => !lost.has(test)).map(({ parent }) => parent));
  return before.tests.filter((test) => suites.has(test.address) || holders.has(test));
}

function pairEqual(
  olds: readonly Declared[],
  news: readonly Declared[],
  keyOf: (typeof KEYS)[number],
): [Declared, Declared][] {
  const waiting = new Map<string, Declared[]>();
  for (const old of olds.toReversed()) {
    const key = keyOf(old);
    if (key !== undefined) append(waiting, key, old);
  }

  return news.flatMap((now): [Declared, Declared][] => {
    const key = keyOf(now);
    const old = key === undefined ? undefined : waiting.get(key)?.pop();
    return old ? [[old, now]] : [];
  });
}

/** What a file has gained, in which a test may live on without being one test of its own. */
interface Gain {
  /** Of new tests, and what is new in the others. */
  readonly phrases: ReadonlySet<string>;
  /** The terms of new or changed tests that run over cases, and of what stands outside tests, where tables may be. */
  readonly cases: ReadonlySet<string>;
}

function gainOf({ before, after }: Revision, origins: TestTrace["origins"]): Gain {
  const phrases = new Set<string>();
  const cases = new Set<string>();
  const outside = termsOutsideTests(after);
  const known = termsOutsideTests(before);
  const hasNewTable = [...outside].some(([term, count]) => isLiteral(term) && count > (known.get(term) ?? 0));

  for (const test of after.tests) {
    const origin = origins.get(test);
    const isSame = origin !== undefined && bodyOf(origin) === bodyOf(test);
    const loops = test.parametrised || test.body.some((text) => /^(for|forEach)$/.test(text));
    if (loops && (!isSame || hasNewTable)) for (const term of termsOf(test.body)) cases.add(bare(term));
    if (isSame) continue;

    const had = phrasesOf(origin?.name === test.name ? origin.body : []);
    const gained = [...phrasesOf(test.body)].filter((phrase) => !had.has(phrase));
    const hasGrown = origin?.name !== test.name || test.body.length >= origin.body.length * 1.25;
    for (const phrase of hasGrown ? phrasesOf(test.body) : gained) phrases.add(phrase);
  }

  if (cases.size > 0) for (const [term, count] of outside) if (count > 0) cases.add(bare(term));
  return { phrases, cases };
}

function termsOutsideTests({ texts, tests }: TestFile): Map<string, number> {
  const counts = new Map<string, number>();
  const add = (term: string, count: number) => counts.set(term, (counts.get(term) ?? 0) + count);

  for (const term of termsOf(texts)) add(term, 1);
  for (const { name, body } of tests) for (const term of [`"${name}"`, ...termsOf(body)]) add(term, -1);
  return counts;
}

const isLiteral = (term: string) => /^["\d]/.test(term);
const bare = (term: string) => term.replace(/^"|"$/g, "");

function livesOn({ body }: Declared, gains: readonly Gain[]): boolean {
  const phrases = phrasesOf(body);
  const terms = new Set(termsOf(body).map(bare));
  // The wording of a failure is seldom kept when cases come to share it.
  const values = new Set(
    termsOf(body)
      .filter((term) => isLiteral(term) && !/%[-+#]?[a-z]/.test(term))
      .map(bare),
  );

  return gains.some(
    (gain) =>
      share(phrases, gain.phrases) >= 0.8 ||
      (share(terms, gain.cases) >= 0.7 && (values.size === 0 || share(values, gain.cases) >= 0.8)),
  );
}
