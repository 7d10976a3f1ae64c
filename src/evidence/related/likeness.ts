/** How alike names are, by the terms that they are made of. */
import { groupBy } from "../../basis/memo.ts";

/** `parseURLs` and `test_parse_url` both give `parse` and `url`. */
export function termsOf(name: string): string[] {
  const parts = name.match(/[A-Z]{2,}s?(?![a-z])|[A-Z]?[a-z]+|\d+/g) ?? [];
  const terms = parts.map((part) => part.toLowerCase().replace(/(?<=..[^s])s$/, ""));
  return [...new Set(terms)].filter((term) => term !== "test" && term !== "spec");
}

/** How like some names each item's name is, from 0 to 1. A term counts for less, the more items have it. */
export function likenessTo<Item>(
  names: readonly string[],
  items: readonly Item[],
  nameOf: (item: Item) => string,
): Map<Item, number> {
  const wanted = new Set(names.flatMap(termsOf));
  const named = items.map((item) => ({ item, terms: termsOf(nameOf(item)) }));
  const holders = groupBy(
    named.flatMap(({ terms }) => terms),
    (term) => term,
  );
  const weigh = (terms: readonly string[]) =>
    terms.reduce((sum, term) => sum + Math.log((items.length + 1) / (holders.get(term)?.length ?? 1)) ** 2, 0);

  const whole = weigh([...wanted]);
  const likeness = new Map<Item, number>();
  for (const { item, terms } of named) {
    const shared = weigh(terms.filter((term) => wanted.has(term)));
    if (shared > 0) likeness.set(item, shared / Math.sqrt(whole * weigh(terms)));
  }
  return likeness;
}
