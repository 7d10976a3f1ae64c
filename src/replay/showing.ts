import { splitLines } from "../basis/version.ts";
import { CUT, type RecordedResult } from "../hosts/recordings/recording.ts";
import { selectLines } from "../shell/cuts.ts";
import type { Read } from "../shell/effects.ts";
import { isKnown, isSameLine, type ShadowFile } from "./shadow-file.ts";

/** The lines of one file that a recorded result shows, by number. */
export interface Showing {
  readonly read: Read;
  readonly lines: ReadonlyMap<number, string>;
  /** Whether the file has no lines after the last of them. */
  readonly ends: boolean;
}

export interface Interpretation {
  readonly showings: readonly Showing[];
  /** Whether the output itself, by its numbers or its length, could have proved the shell model wrong. */
  readonly checked: boolean;
  readonly disagreement?: string;
}

export interface Recorded {
  readonly reads: readonly Read[];
  readonly result: RecordedResult;
  /** Whether the reads are all that printed. */
  readonly pure: boolean;
  readonly native: boolean;
}

/** Longer files are not followed. */
const MAX_LINES = 200_000;
/** No more blank lines than this are thought to have been trimmed from the ends of a result. */
const MAX_TRIMMED = 5;
/** Native tools stop here unless told otherwise. */
const NATIVE_LIMIT = 2000;
/** At the end of a pipe, a complaint comes with exit code 0. */
const COMPLAINT = /^(\S*\/)?(cat|sed|head|tail|nl|awk|\w*sh)(:\d+)?: /;

const NOTHING: Interpretation = { showings: [], checked: false };

/** Says which lines of which files a result shows, where that is certain. */
export function interpret(recorded: Recorded, fileOf: (read: Read) => ShadowFile): Interpretation {
  const { reads, result, pure } = recorded;
  const rows = splitLines(result.output.replaceAll("\r\n", "\n"));
  const [read] = reads;
  if (!read || result.status === "refused" || (pure && result.status === "failed")) return NOTHING;
  if (rows.length === 0 || [rows[0], rows.at(-1)].some((row = "") => COMPLAINT.test(row))) return NOTHING;

  if (reads.every(({ separator }) => separator !== undefined))
    return reads.length === 1 ? oneNumbered(read, rows, recorded) : severalNumbered(reads, rows);
  if (!pure) return NOTHING;
  return reads.length === 1 ? oneBare(read, rows, result, fileOf(read)) : severalBare(reads, rows);
}

function numbered(row: string, separator = ""): [line: number, text: string] | undefined {
  const [start = "", digits] = /^ *(\d+)/.exec(row) ?? [];
  const line = Number(digits);
  const rest = row.slice(start.length);
  const fits = rest.startsWith(separator) || rest === separator.trimEnd();
  return line > 0 && line <= MAX_LINES && fits ? [line, rest.slice(separator.length)] : undefined;
}

const isFromEnd = ({ cuts }: Read) => cuts.some(({ kind }) => kind !== "spans");

/** The first `count` lines that a read shows of a file with `total` lines. */
function linesAsked({ cuts }: Read, count: number, total = MAX_LINES): number[] {
  const lines: number[] = [];
  for (const { from, to } of selectLines(cuts, total))
    for (let line = from; line <= to && lines.length < count; line++) lines.push(line);
  return lines;
}

function oneNumbered(read: Read, rows: readonly string[], { result, pure, native }: Recorded): Interpretation {
  // A line beside a cut may have lost a part.
  const whole = rows.filter((row, index) => ![row, rows[index - 1], rows[index + 1]].includes(CUT));
  const lines = new Map(whole.map((row) => numbered(row, read.separator)).filter((pair) => pair !== undefined));
  const shown = [...lines.keys()];
  const last = shown.at(-1);
  if (last === undefined)
    return pure && !native && !rows.includes(CUT)
      ? { showings: [], checked: true, disagreement: "its lines are not numbered" }
      : NOTHING;
  if (!pure || whole.length < rows.length) return { showings: [{ read, lines, ends: false }], checked: false };

  const asked = linesAsked(read, shown.length + 1, isFromEnd(read) ? last : MAX_LINES);
  const stopsShort = asked.length > shown.length && !isFromEnd(read);
  if (native) {
    // A read that holdstrue answered with a pointer has just one line.
    const ends =
      result.fileLines === undefined
        ? stopsShort && shown.length > 1 && shown.length < NATIVE_LIMIT
        : last >= result.fileLines;
    // Some tools count the end of the last line as one more.
    if (ends && lines.get(last) === "") lines.delete(last);
    return { showings: [{ read, lines, ends }], checked: false };
  }

  const agrees = rows.length === shown.length && shown.every((line, index) => line === asked[index]);
  if (agrees || read.cuts.some(({ kind }) => kind === "allButLast"))
    return { showings: [{ read, lines, ends: stopsShort }], checked: agrees };
  return {
    showings: [],
    checked: true,
    disagreement: `it shows ${rows.length} lines from ${shown[0]} to ${last}, which were not those expected`,
  };
}

function severalNumbered(reads: readonly Read[], rows: readonly string[]): Interpretation {
  if (reads.some(isFromEnd) || rows.includes(CUT)) return NOTHING;

  let next = 0;
  const showings = reads.map((read): Showing => {
    const asked = linesAsked(read, rows.length);
    const lines = new Map<number, string>();
    while (next < rows.length && !numbered(rows[next] ?? "", read.separator)) next++;
    for (const line of asked) {
      const [number, text = ""] = numbered(rows[next] ?? "", read.separator) ?? [];
      if (number !== line) break;
      lines.set(line, text);
      next++;
    }
    return { read, lines, ends: false };
  });
  // If one printed nothing, another's lines may have been taken for its own.
  return showings.every(({ lines }) => lines.size > 0) ? { showings, checked: false } : NOTHING;
}

function oneBare(read: Read, all: readonly string[], result: RecordedResult, file: ShadowFile): Interpretation {
  const cut = all.indexOf(CUT);
  const rows = cut < 0 ? all : all.slice(0, Math.max(0, cut - 1));
  const slots = file.slots();
  if (rows.length === 0 || (isFromEnd(read) && (file.open || file.blurredAt > 0))) return NOTHING;

  const asked = linesAsked(read, rows.length + MAX_TRIMMED + 1, isFromEnd(read) ? slots.length : MAX_LINES);
  const spare = asked.length - rows.length;
  if (spare < 0 && isFromEnd(read)) return NOTHING;
  if (spare < 0)
    return {
      showings: [],
      checked: true,
      disagreement: `it shows ${rows.length} lines, and ${asked.length} were expected`,
    };

  const linesAt = (offset: number) => new Map(rows.map((row, index) => [asked[index + offset] ?? 0, row]));
  const confirms = (lines: Map<number, string>) => {
    const known = [...lines].flatMap(([line, text]) => {
      const slot = slots[line - 1];
      return slot && isKnown(slot) ? [isSameLine(slot.text, text)] : [];
    });
    return known.length > 0 && known.every(Boolean);
  };

  // Where blank lines may have been trimmed from the start, only lines that are known can place the rest.
  const offsets = Array.from({ length: result.trimmed ? Math.min(spare, MAX_TRIMMED) + 1 : 1 }, (_, offset) => offset);
  const placed = offsets.map(linesAt).find(confirms);
  const lines = placed ?? (offsets.length === 1 || asked[0] === 1 ? linesAt(0) : undefined);
  // Lines counted from the end are placed by a length that may have changed.
  if (!lines || (isFromEnd(read) && !placed)) return NOTHING;

  const ends = cut < 0 && result.status === "ok" && !isFromEnd(read) && spare > (result.trimmed ? MAX_TRIMMED : 0);
  const isRange = linesAsked(read, MAX_TRIMMED + rows.length + 2).length <= rows.length + MAX_TRIMMED;
  const gapless = asked[rows.length] === (asked[rows.length - 1] ?? 0) + 1;
  return {
    showings: [{ read, lines, ends: ends && gapless }],
    checked: placed !== undefined || (isRange && spare === 0),
  };
}

function severalBare(reads: readonly Read[], rows: readonly string[]): Interpretation {
  const asked = reads.map((read) => linesAsked(read, rows.length + 1));
  const exact = asked.flat().length === rows.length && !rows.includes(CUT);
  if (!exact || reads.some((read) => isFromEnd(read) || read.separator !== undefined)) return NOTHING;

  let next = 0;
  const showings = reads.map((read, index): Showing => {
    const lines = new Map((asked[index] ?? []).map((line) => [line, rows[next++] ?? ""]));
    return { read, lines, ends: false };
  });
  return { showings, checked: true };
}
