import { distance } from "fastest-levenshtein";
import { listOf, plain } from "../basis/plain.ts";

/** What to say after a name that is not known. `what` is a plural, such as "checks". */
export function suggestion(name: string, known: readonly string[], what: string): string {
  const gap = (candidate: string) => distance(name.toLowerCase(), candidate.toLowerCase());
  const [near] = known.filter((candidate) => gap(candidate) <= 2).sort((a, b) => gap(a) - gap(b));
  if (near !== undefined) return `Did you mean "${plain(near)}"?`;
  return known.length > 0 ? `The ${what} are ${listOf(known, 30)}.` : `There are no ${what}.`;
}
