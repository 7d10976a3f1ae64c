import type { Skip } from "./outcome.ts";
import { rangeOf } from "./place.ts";
import type { Remark } from "./read.ts";

/** LEFT is the file before the pull request, RIGHT the file at the commit under review. */
type Side = "LEFT" | "RIGHT";

export interface End {
  readonly side: Side;
  readonly line: number;
}

/** A line of a hunk, with its number on each side that has it. */
export interface Row {
  readonly LEFT?: number;
  readonly RIGHT?: number;
  readonly text: string;
  /** The latest line above it that git would name in a hunk's header. */
  readonly heading?: string;
}

export type RemarkLines = Pick<Remark, "lines" | "quoted" | "above" | "heading">;

/** The lines that git takes for the start of a function. */
export const HEADING = /^[A-Za-z_$]/;

const LINES_ABOVE = 4;

const REMOVED: Skip = { reason: "it is on lines that the pull request removes" };

export function rowsOf(hunk: string): Row[] {
  const rows: Row[] = [];
  let next: { left: number; right: number } | undefined;
  let heading: string | undefined;
  for (const line of hunk.replace(/\n$/, "").split("\n")) {
    const header = /^@@ -(\d+)(?:,\d+)? \+(\d+)(?:,\d+)? @@(.*)/.exec(line);
    if (header) heading = header[3]?.trim() || undefined;
    if (header) next = { left: Number(header[1]), right: Number(header[2]) };
    if (header || !next || line.startsWith("\\")) continue;

    const text = line.slice(1).replace(/\r$/, "");
    rows.push({
      LEFT: line.startsWith("+") ? undefined : next.left++,
      RIGHT: line.startsWith("-") ? undefined : next.right++,
      text,
      heading,
    });
    // The header is of the old side, so it says nothing below a heading that has been removed.
    if (HEADING.test(text)) heading = line.startsWith("-") ? undefined : text;
  }
  return rows;
}

/** A comment's hunk stops at the line that the comment is on. */
export function lastOf(rows: readonly Row[]): End | undefined {
  const row = rows.at(-1);
  if (row?.RIGHT !== undefined) return { side: "RIGHT", line: row.RIGHT };
  if (row?.LEFT !== undefined) return { side: "LEFT", line: row.LEFT };
}

/** Whether a hunk has all the lines that its header counts. GitHub cuts it off after the line of the comment. */
export function isWhole(hunk: string, rows: readonly Row[]): boolean {
  const [, left = "1", right = "1"] = [...hunk.matchAll(/^@@ -\d+(?:,(\d+))? \+\d+(?:,(\d+))? @@/gm)].at(-1) ?? [];
  const count = (side: Side) => rows.filter((row) => row[side] !== undefined).length;
  return count("LEFT") >= Number(left) && count("RIGHT") >= Number(right);
}

/** What a selection in the diff covers of the commit under review. */
export function spanOf(start: End, end: End, rows: readonly Row[]): RemarkLines | Skip {
  const indexOf = ({ side, line }: End) => rows.findIndex((row) => row[side] === line);
  const first = indexOf(start);
  const selected = first < 0 ? [] : rows.slice(first, indexOf(end) + 1);
  const kept = selected.filter((row) => row.RIGHT !== undefined);
  if (end.side === "LEFT" && kept.length < selected.length) return REMOVED;

  const from = start.side === "RIGHT" ? start.line : kept[0]?.RIGHT;
  const to = end.side === "RIGHT" ? end.line : kept.at(-1)?.RIGHT;
  if (from === undefined || to === undefined) {
    return { reason: "it is on the old side of the diff, and no hunk shows where those lines are now" };
  }

  const lines = rangeOf(from, to);
  if ("reason" in lines) return lines;
  if (kept.length !== to - from + 1) return { lines };

  const above = rows.slice(0, first).filter((row) => row.RIGHT !== undefined);
  return {
    lines,
    quoted: kept.map((row) => row.text),
    above: above.slice(-LINES_ABOVE).map((row) => row.text),
    heading: kept[0]?.heading,
  };
}
