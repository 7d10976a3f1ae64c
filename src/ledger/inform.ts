import { compare } from "../basis/compare.ts";
import { type Hunk, hunksBetween, placeOf, touches } from "../basis/hunks.ts";
import { merge, type Range } from "../basis/ranges.ts";
import { isOpaque, type Version } from "../basis/version.ts";
import type { Author } from "./author.ts";
import { type Observation, rebase } from "./observation.ts";

/** A file that a context has seen, and that has changed since Inform last considered it. */
export interface Outdated {
  readonly name: string;
  readonly observation: Observation;
  /** The versions that the observation names, and the present one. */
  readonly seen: Version;
  readonly told: Version;
  readonly present: Version;
  readonly author: Author;
  /** For `other`, the agent that made all of the change, if that is sure. */
  readonly maker?: string;
  /** The context's own call that was running, if any. */
  readonly during?: string;
}

export interface News extends Outdated {
  /** From `told` to `present`. */
  readonly hunks: readonly Hunk[];
  readonly ranges: readonly Range[];
  /** Whether a change that the context was asked to keep has been taken back. */
  readonly undone: boolean;
}

export interface HeadMove {
  readonly before: string;
  readonly after: string;
  readonly author: Author;
}

/** What a context should hear of one file: nothing, unless lines that it has seen are no longer as it believes. */
export function inform(outdated: Outdated): News | undefined {
  const { observation, seen, told, present, author } = outdated;
  if (present.hash === observation.believed) return undefined;
  if (present.hash === seen.hash)
    return author === "other" ? { ...outdated, hunks: [], ranges: [], undone: true } : undefined;

  const { spans, stale } = rebase(observation, seen, told);
  const starts = new Set(
    merge(spans).flatMap((range) => {
      const freshness = compare({ kind: "lines", version: told, range }, present);
      return freshness.status === "stale" ? freshness.hunks.map(({ oldStart }) => oldStart) : [];
    }),
  );

  // That stale lines have changed again is news only if the context must keep the change.
  const again = (hunk: Hunk) => author === "other" && stale.some((range) => touches(hunk, range, told.lines.length));
  const hunks = hunksBetween(told, present).filter(
    (hunk) => told.lines.length === 0 || isOpaque(told) || starts.has(hunk.oldStart) || again(hunk),
  );
  if (hunks.length === 0) return undefined;
  return { ...outdated, hunks, ranges: merge(hunks.map((hunk) => placeOf(hunk, present.lines.length))), undone: false };
}
