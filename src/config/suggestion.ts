import { distance } from "fastest-levenshtein";
import { listOf, plain } from "../text/plain.ts";

/** The known name that `name` is most likely a slip for. */
export function nearest(name: string, known: readonly string[]): string | undefined {
  const gap = (candidate: string) => distance(name.toLowerCase(), candidate.toLowerCase());
  return known
    .filter((candidate) => gap(candidate) <= Math.min(2, candidate.length / 2))
    .sort((a, b) => gap(a) - gap(b))[0];
}

/** What to say after a name that is not known. `what` is a plural, such as "checks". */
export function suggestion(name: string, known: readonly string[], what: string): string {
  const near = nearest(name, known);
  if (near !== undefined) return `Did you mean "${plain(near)}"?`;
  return known.length > 0 ? `The ${what} are ${listOf(known, 30)}.` : `There are no ${what}.`;
}
