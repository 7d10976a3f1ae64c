/** Line numbers, from 1, with both ends included. */
export interface Range {
  readonly from: number;
  readonly to: number;
}

export function overlaps(a: Range, b: Range): boolean {
  return a.from <= b.to && b.from <= a.to;
}

/** The same lines as the fewest ranges, in order. */
export function merge(ranges: readonly Range[]): Range[] {
  const merged: Range[] = [];
  for (const { from, to } of ranges.toSorted((a, b) => a.from - b.from)) {
    const last = merged.at(-1);
    if (last && from <= last.to + 1) merged[merged.length - 1] = { from: last.from, to: Math.max(last.to, to) };
    else merged.push({ from, to });
  }
  return merged;
}

/** Cuts `holes` out of `ranges`. Each piece keeps the other properties of the range that it came from. */
export function subtract<T extends Range>(ranges: readonly T[], holes: readonly Range[]): T[] {
  const ordered = merge(holes);
  return ranges.flatMap((range) => {
    const pieces: T[] = [];
    let from = range.from;
    const first = firstIndex(ordered, (hole) => hole.to >= range.from);
    for (const hole of ordered.slice(
      first,
      firstIndex(ordered, (hole) => hole.from > range.to),
    )) {
      if (hole.from > from) pieces.push({ ...range, from, to: hole.from - 1 });
      from = hole.to + 1;
    }
    if (from <= range.to) pieces.push({ ...range, from });
    return pieces;
  });
}

/** By binary search, the first item of which a test is true, if it is true of all later ones. Otherwise the length. */
export function firstIndex<T>(items: readonly T[], test: (item: T) => boolean): number {
  let low = 0;
  let high = items.length;
  while (low < high) {
    const middle = (low + high) >> 1;
    const item = items[middle];
    if (item !== undefined && test(item)) high = middle;
    else low = middle + 1;
  }
  return low;
}

export function covers(ranges: readonly Range[], wanted: readonly Range[]): boolean {
  return subtract(wanted, ranges).length === 0;
}

export function rangesOf(lines: readonly number[]): Range[] {
  return merge(lines.map((line) => ({ from: line, to: line })));
}

export function linesOf({ from, to }: Range): number[] {
  return Array.from({ length: Math.max(0, to - from + 1) }, (_, index) => from + index);
}

export function countLines(ranges: readonly Range[]): number {
  return ranges.reduce((sum, { from, to }) => sum + to - from + 1, 0);
}

export function formatRange({ from, to }: Range): string {
  return from === to ? `${from}` : `${from}-${to}`;
}
