import type { ToolCall } from "../../session/event.ts";
import { selectLines } from "../../shell/cuts.ts";
import { type Effect, INSPECT } from "../../shell/effects.ts";
import { CUT, type RecordedResult } from "./recording.ts";

/** What a native read showed, without the host's numbers. */
export interface Page {
  readonly from: number;
  readonly lines: readonly string[];
  /** Into how many pieces the file's newlines cut it: after a final newline comes an empty piece, which is no line. */
  readonly pieces?: number;
  /** What the host puts after a line that it shortened. */
  readonly ellipsis?: RegExp;
}

/** Every host that shortens lines does so at this length. */
const LONG_LINE = 2000;

/** The number of pieces says how many lines there are only if the last piece is on the page. */
export function numberPage(call: ToolCall, page: Page): Pick<RecordedResult, "output" | "fileLines"> {
  const { from, pieces, ellipsis } = page;
  const last = from + page.lines.length - 1;
  const lines = last === pieces && page.lines.at(-1) === "" ? page.lines.slice(0, -1) : page.lines;

  const numbered = lines.map((line, index) => {
    const shortened = ellipsis?.test(line.slice(LONG_LINE)) && line.length >= LONG_LINE;
    return `${from + index}\t${shortened ? `${line.slice(0, LONG_LINE)}\n${CUT}` : line}`;
  });
  if (pieces !== undefined && lastAskedFor(call, pieces) > last) numbered.push(CUT);
  return { output: numbered.join("\n"), fileLines: last === pieces ? from + lines.length - 1 : undefined };
}

export function lastAskedFor(call: ToolCall, fileLines: number): number {
  const effect = "effects" in call ? call.effects[0] : undefined;
  return effect?.kind === "read" ? (selectLines(effect.cuts, fileLines).at(-1)?.to ?? 0) : 0;
}

/** The first unbroken run of lines that start with `number`, whose first group is the number. */
export function numberedRun(text: string, number: RegExp): Page | undefined {
  const lines: string[] = [];
  let from: number | undefined;
  for (const line of text.split("\n")) {
    const match = number.exec(line);
    if (!match && from !== undefined) break;
    if (!match) continue;

    from ??= Number(match[1]);
    lines.push(line.slice(match[0].length));
  }
  return from === undefined ? undefined : { from, lines };
}

/** For a read that was answered with something else than lines, such as a picture. */
export function withoutLines(call: ToolCall, effect: Effect = INSPECT): ToolCall {
  return "effects" in call ? { ...call, effects: [effect] } : call;
}

/** Puts `CUT` in place of each `marker`, which has no groups. */
export function markCuts(text: string, marker: RegExp): string {
  const parts = text.split(marker);
  if (parts.length === 1) return text;
  return parts.flatMap((part, index) => [...(index > 0 ? [CUT] : []), ...(part === "" ? [] : [part])]).join("\n");
}

export function cutShort(text: string): string {
  if (text === CUT || text.endsWith(`\n${CUT}`)) return text;
  return text === "" || text.endsWith("\n") ? text + CUT : `${text}\n${CUT}`;
}
