import { diffArrays } from "diff";
import { firstIndex, overlaps, type Range, subtract } from "./ranges.ts";
import { seal, type Version } from "./version.ts";

/** One place where two versions differ. Where a count is 0, the start is the line that follows the place. */
export interface Hunk {
  readonly oldStart: number;
  readonly removed: number;
  readonly newStart: number;
  readonly added: number;
}

/** Past this many differing lines a diff gets slow, and the region counts as replaced. */
const MAX_EDITS = 1000;
const MAX_REMEMBERED = 64;

const remembered = new Map<string, readonly Hunk[]>();

export function hunksBetween(before: Version, after: Version): readonly Hunk[] {
  if (before.hash === after.hash) return [];

  const key = `${before.hash}:${after.hash}`;
  const known = remembered.get(key);
  if (known) return known;

  const hunks =
    before.sealed === after.sealed
      ? diffLines(before.lines, after.lines)
      : diffLines(before.lines.map(seal), after.lines.map(seal));
  if (remembered.size >= MAX_REMEMBERED) remembered.clear();
  remembered.set(key, hunks);
  return hunks;
}

function diffLines(before: readonly string[], after: readonly string[]): Hunk[] {
  const shortest = Math.min(before.length, after.length);
  let start = 0;
  while (start < shortest && before[start] === after[start]) start++;
  let end = 0;
  while (end < shortest - start && before[before.length - 1 - end] === after[after.length - 1 - end]) end++;

  const matches = commonLines(before.slice(start, before.length - end), after.slice(start, after.length - end));
  matches.push([before.length - end - start, after.length - end - start]);

  const hunks: Hunk[] = [];
  let oldNext = 0;
  let newNext = 0;
  for (const [oldIndex, newIndex] of matches) {
    const removed = oldIndex - oldNext;
    const added = newIndex - newNext;
    if (removed + added > 0)
      hunks.push({ oldStart: start + oldNext + 1, removed, newStart: start + newNext + 1, added });
    [oldNext, newNext] = [oldIndex + 1, newIndex + 1];
  }
  return hunks;
}

/** Index pairs of a longest common subsequence. Lines found on one side only are left out first, to keep it quick. */
function commonLines(before: string[], after: string[]): [number, number][] {
  const shared = (lines: string[], other: Set<string>) =>
    lines.flatMap((text, index) => (other.has(text) ? [{ text, index }] : []));
  const left = shared(before, new Set(after));
  const right = shared(after, new Set(before));
  if (left.length === 0) return [];

  const texts = (lines: { text: string }[]) => lines.map(({ text }) => text);
  const pairs: [number, number][] = [];
  let leftAt = 0;
  let rightAt = 0;
  for (const part of diffArrays(texts(left), texts(right), { maxEditLength: MAX_EDITS }) ?? []) {
    for (let step = 0; step < part.count; step++) {
      const from = part.added ? undefined : left[leftAt++];
      const to = part.removed ? undefined : right[rightAt++];
      if (from && to) pairs.push([from.index, to.index]);
    }
  }
  return pairs;
}

export function removedBy(hunk: Hunk): Range {
  return { from: hunk.oldStart, to: hunk.oldStart + hunk.removed - 1 };
}

export function addedBy(hunk: Hunk): Range {
  return { from: hunk.newStart, to: hunk.newStart + hunk.added - 1 };
}

/** Where a hunk is in the new version, which has `total` lines. A deletion is at the line that follows it. */
export function placeOf(hunk: Hunk, total: number): Range {
  const line = Math.max(1, Math.min(hunk.newStart, total));
  return hunk.added > 0 ? addedBy(hunk) : { from: line, to: line };
}

/**
 * Whether a hunk makes a range of the old version, which has `total` lines, untrue. An insertion does so inside the
 * range, at its end if that was the end of the file, and anywhere if the range was the whole file.
 */
export function touches(hunk: Hunk, range: Range, total: number): boolean {
  if (hunk.removed > 0) return overlaps(removedBy(hunk), range);

  const last = range.to === total ? total + 1 : range.to;
  const first = range.from === 1 && range.to === total ? 1 : range.from + 1;
  return first <= hunk.oldStart && hunk.oldStart <= last;
}

function firstEndingAfter(line: number, hunks: readonly Hunk[]): number {
  return firstIndex(hunks, (hunk) => hunk.oldStart + hunk.removed > line);
}

/** The hunk that removes or replaces an old line. */
export function hunkAt(line: number, hunks: readonly Hunk[]): Hunk | undefined {
  const hunk = hunks[firstEndingAfter(line, hunks)];
  return hunk && hunk.oldStart <= line ? hunk : undefined;
}

/** The hunks in an old range or right beside it. An empty range is a place between two lines. */
export function hunksBeside({ from, to }: Range, hunks: readonly Hunk[]): Hunk[] {
  return hunks.slice(
    firstEndingAfter(from - 1, hunks),
    firstIndex(hunks, (hunk) => hunk.oldStart > to + 1),
  );
}

/** How far the hunks above an old line have moved it. */
export function shiftAt(line: number, hunks: readonly Hunk[]): number {
  const above = hunks[firstEndingAfter(line, hunks) - 1];
  return above ? above.newStart + above.added - (above.oldStart + above.removed) : 0;
}

/** The pieces of an old range that no hunk removed, at their new lines, each with how far it moved. */
export function carry(range: Range, hunks: readonly Hunk[]): (Range & { moved: number })[] {
  const removed = hunksBeside(range, hunks)
    .filter((hunk) => hunk.removed > 0)
    .map(removedBy);
  return subtract([range], removed).flatMap((piece) => {
    const breaks = hunksBeside(piece, hunks)
      .map((hunk) => hunk.oldStart)
      .filter((line) => piece.from < line && line <= piece.to);
    return [piece.from, ...breaks].map((from, index) => {
      const moved = shiftAt(from, hunks);
      return { from: from + moved, to: (breaks[index] ?? piece.to + 1) - 1 + moved, moved };
    });
  });
}
