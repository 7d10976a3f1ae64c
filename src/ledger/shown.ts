import { linesOf, type Range, rangesOf } from "../basis/ranges.ts";
import { showsLine, type Version } from "../basis/version.ts";

/** The lines that a read asked for. */
export interface Asked {
  readonly version: Version;
  readonly ranges: readonly Range[];
  readonly separator?: string;
}

export interface ProvenLines {
  readonly ranges: readonly Range[];
  readonly whole: boolean;
  /** The first line of the output that the proof did not use. */
  readonly next: number;
}

/** A fragment of unnumbered lines with fewer characters than this could be other output that looks the same. */
const MIN_FRAGMENT_CHARACTERS = 60;

/**
 * Which of the lines asked for stand in the output, from its line `start` on. A host cuts the middle or one end of
 * long output, so what counts is the whole block, or else an unbroken run from its first line and one up to its last.
 */
export function proveShown(asked: Asked, output: readonly string[], start: number): ProvenLines {
  return verbatim(asked, output, start) ?? lineByLine(asked, output, start);
}

/** The usual case, found without a look at each line: the output starts with just what was asked for. */
function verbatim(
  { version, ranges, separator }: Asked,
  output: readonly string[],
  start: number,
): ProvenLines | undefined {
  const expected = ranges.flatMap(({ from, to }) => {
    const lines = version.lines.slice(from - 1, to);
    return separator === undefined ? lines : lines.map((line, index) => from + index + separator + line);
  });
  const next = start + expected.length;
  return output.slice(start, next).join("\n") === expected.join("\n") ? { ranges, whole: true, next } : undefined;
}

function lineByLine({ version, ranges, separator }: Asked, output: readonly string[], start: number): ProvenLines {
  const lines = ranges.flatMap(linesOf);
  const textOf = (line: number) => version.lines[line - 1] ?? "";
  // Hosts trim the blank lines around a result.
  const visible = (line: number) => separator !== undefined || textOf(line).trim() !== "";
  const first = lines.findIndex(visible);
  const block = lines.slice(first, lines.findLastIndex(visible) + 1);
  if (first < 0) return { ranges, whole: true, next: start };

  const matches = (index: number, at: number) => {
    const line = block[index];
    const shown = output[at];
    if (line === undefined || shown === undefined) return false;

    const text = separator === undefined ? shown : withoutNumber(shown, line, separator);
    return text !== undefined && showsLine(line === 1 ? text.replace(/^\uFEFF/, "") : text, textOf(line));
  };
  const telling = (fragment: readonly number[]) =>
    separator !== undefined ||
    fragment.reduce((sum, line) => sum + textOf(line).trim().length, 0) >= MIN_FRAGMENT_CHARACTERS;

  const head = longestRun(start, output.length, block.length, (at, step) => matches(step, at + step));
  if (head.length === block.length) return { ranges, whole: true, next: head.at + head.length };

  const prefix = telling(block.slice(0, head.length)) ? block.slice(0, head.length) : [];
  const rest = prefix.length > 0 ? head.at + head.length : start;
  const tail = longestRun(
    rest,
    output.length,
    block.length - prefix.length - 1,
    (at, step) => at - step >= rest && matches(block.length - 1 - step, at - step),
  );
  const end = block.slice(block.length - tail.length);
  const suffix = telling(end) ? end : [];
  return { ranges: rangesOf([...prefix, ...suffix]), whole: false, next: suffix.length > 0 ? tail.at + 1 : rest };
}

/** Keeps the search quick in a file of equal lines, at the price of proving less. */
const MAX_COMPARISONS = 300_000;

function longestRun(from: number, to: number, limit: number, matches: (at: number, step: number) => boolean) {
  let best = { at: from, length: 0 };
  let comparisons = 0;
  for (const at of linesOf({ from, to: to - 1 })) {
    let length = 0;
    while (length < limit && matches(at, length)) length++;
    if (length > best.length) best = { at, length };

    comparisons += length;
    if (length === limit || comparisons > MAX_COMPARISONS) break;
  }
  return best;
}

function withoutNumber(shown: string, line: number, separator: string): string | undefined {
  const text = shown.trimStart();
  if (text.trimEnd() === `${line}${separator}`.trimEnd()) return "";

  const prefix = `${line}${separator}`;
  return text.startsWith(prefix) ? text.slice(prefix.length) : undefined;
}
