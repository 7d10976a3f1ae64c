/** The words, numbers and strings among tokens. Punctuation is much the same in every test. */
export function termsOf(texts: readonly string[]): string[] {
  return texts.filter((text) => /^["\w$\u00c0-\uffff]/.test(text));
}

/** Each term with the one before it, so that order counts for something. */
export function phrasesOf(texts: readonly string[]): Set<string> {
  return new Set(termsOf(texts).map((term, index, terms) => `${terms[index - 1] ?? ""} ${term}`));
}

/** How much of `part` is in `whole`, from 0 to 1. */
export function share(part: ReadonlySet<string>, whole: ReadonlySet<string>): number {
  let found = 0;
  for (const each of part) if (whole.has(each)) found++;
  return found / Math.max(part.size, 1);
}

const ALIKE = 0.55;
const MAX_STEPS = 3_000_000;

/** Pairs things whose phrases are much the same, the most alike first. Undefined when there is too much to compare. */
export function pairAlike<Thing>(
  olds: readonly Thing[],
  news: readonly Thing[],
  describe: (thing: Thing) => ReadonlySet<string>,
): Map<Thing, Thing> | undefined {
  const holders = new Map<string, { thing: Thing; size: number }[]>();
  for (const thing of olds.length > 0 ? news : []) {
    const phrases = describe(thing);
    const holder = { thing, size: phrases.size };
    for (const phrase of phrases) append(holders, phrase, holder);
  }

  const candidates: { old: Thing; now: Thing; score: number }[] = [];
  let steps = 0;
  for (const old of olds) {
    const phrases = describe(old);
    const shared = new Map<{ thing: Thing; size: number }, number>();
    for (const phrase of phrases) {
      for (const holder of holders.get(phrase) ?? []) {
        if (++steps > MAX_STEPS) return undefined;
        shared.set(holder, (shared.get(holder) ?? 0) + 1);
      }
    }

    for (const [{ thing, size }, count] of shared) {
      const score = (2 * count) / (phrases.size + size);
      if (score >= ALIKE) candidates.push({ old, now: thing, score });
    }
  }

  const pairs = new Map<Thing, Thing>();
  const taken = new Set<Thing>();
  for (const { old, now } of candidates.sort((a, b) => b.score - a.score)) {
    if (pairs.has(old) || taken.has(now)) continue;
    pairs.set(old, now);
    taken.add(now);
  }
  return pairs;
}

export function append<Key, Value>(lists: Map<Key, Value[]>, key: Key, value: Value): void {
  const list = lists.get(key);
  if (list) list.push(value);
  else lists.set(key, [value]);
}
