import { type Fields, parseJson, textAt } from "../../hosts/payload.ts";
import { CUT } from "../../hosts/recordings/recording.ts";
import { span } from "../../shell/cuts.ts";
import { absolute, type Effect, OPAQUE } from "../../shell/effects.ts";
import { markCuts } from "./output.ts";
import type { Native } from "./run.ts";

/** Reads a call of `str_replace_editor`. `text` is its output, with any cut by the harness already marked. */
export type Editor = (input: Fields, text: string, size: number) => Native;

export const EDITOR = /^(str_replace_editor|str_replace_based_edit_tool|file_editor)$/;
export const CLIPPED = /<response clipped>(?:<NOTE>.*?<\/NOTE>)?/;

const LISTING = /^Here's the files and directories up to .*\n/;
const VIEW = /^(?:NOTE: We only show up to .*\n)?Here's the result of running `cat -n` on .*\n/;
const OUTLINE = /^<NOTE>This file is too large to display entirely.*\n/;
const DONE = /^(File created successfully|The file .* has been edited|Last edit to .* undone)/;
const REFUSED =
  /^(ERROR:|\[An error occurred|usage: |No replacement was|File already exists|Invalid `|Parameter `|Unrecognized command|Ran into |The (path|parent directory|`view_range`) )/;

/**
 * The editor that SWE-agent and OpenHands share, for one run. It numbers the empty text after a file's last newline
 * as if it were a line, and that line is taken off wherever the run shows that it is the last.
 */
export function createEditor(): Editor {
  const lastNumbers = new Map<string, number>();

  const view = (path: string, input: Fields, text: string, size: number): Pick<Native, "effects" | "result"> => {
    if (LISTING.test(text)) {
      const output = markCuts(text.replace(LISTING, ""), CLIPPED);
      return {
        effects: (cwd) => [{ kind: "search", cwd, paths: [absolute(cwd, path)], closed: false }],
        result: { size, output, status: "ok" },
      };
    }

    const { from, to } = rangeOf(input.view_range);
    const effects = (cwd: string): Effect[] => [
      { kind: "read", path: absolute(cwd, path), cuts: [span(from, to)], separator: "\t" },
    ];
    if (OUTLINE.test(text)) return { effects, result: { size, output: outline(text), status: "ok" } };
    if (!VIEW.test(text)) {
      const [, count] = /(?:number of lines in the file: `|range of lines of the file: \[1, )(\d+)/.exec(text) ?? [];
      if (count !== undefined) lastNumbers.set(path, Number(count));
      const refused = REFUSED.test(text);
      return { effects, result: { size, output: refused ? text : CUT, status: refused ? "refused" : "unknown" } };
    }

    const lines = numberedLines(text.replace(VIEW, ""), /^ *(\d+)(?:\t|$)/);
    const last = lines.at(-1) ?? CUT;
    const number = Number.parseInt(last, 10);
    const atEnd = last !== CUT && (to === undefined || number === lastNumbers.get(path));
    const phantom = atEnd && last === `${number}\t`;
    if (atEnd) lastNumbers.set(path, number);

    const output = (phantom ? lines.slice(0, -1) : lines).join("\n");
    return { effects, result: { size, output, status: "ok", fileLines: atEnd ? number - Number(phantom) : undefined } };
  };

  return (input, text, size) => {
    const path = textAt(input, "path");
    const command = textAt(input, "command") ?? "str_replace_editor";
    const call = { kind: "native", tool: command, input, path } as const;
    if (path !== undefined && command === "view") return { ...call, ...view(path, input, text, size) };

    const status = DONE.test(text) ? "ok" : REFUSED.test(text) ? "refused" : "unknown";
    if (path !== undefined && status !== "refused") lastNumbers.delete(path);
    return {
      ...call,
      effects: (cwd) => [path === undefined ? OPAQUE : change(input, absolute(cwd, path))],
      result: { size, output: markCuts(text, CLIPPED), status },
    };
  };
}

function change(input: Fields, path: string): Effect {
  if (input.command === "create") return { kind: "write", path, content: textAt(input, "file_text") };

  const old = input.command === "str_replace" ? textAt(input, "old_str") : undefined;
  if (old === undefined) return { kind: "touch", path };
  return { kind: "edit", path, old, new: textAt(input, "new_str") ?? "", all: false };
}

function rangeOf(given: unknown): { from: number; to?: number } {
  const range = typeof given === "string" ? parseJson(given) : given;
  const [from = 1, to = -1] = Array.isArray(range)
    ? range.flatMap((end) => (typeof end === "object" ? [] : Number(end)))
    : [];
  return { from: Math.max(1, from || 1), to: to >= 1 ? to : undefined };
}

/** A long Python file is shown without the bodies of its functions. */
function outline(text: string): string {
  const body = text.replace(OUTLINE, "").replace(/^ *\d+ \.\.\. eliding lines \d+-\d+ \.\.\.$/gm, CUT);
  return numberedLines(body, /^ *(\d+)(?: |$)/).join("\n");
}

/**
 * Each line as its number, a tab and its text. `numbering` captures the number. The editor clips a file before it
 * numbers the lines, so no number after that point is right.
 */
export function numberedLines(text: string, numbering: RegExp): string[] {
  const [kept = "", ...clipped] = text.split(CLIPPED);
  const lines = clipped.length > 0 ? kept.split("\n").with(-1, CUT) : kept.split("\n");
  return lines.flatMap((line) => {
    const number = numbering.exec(line);
    if (number) return [`${Number(number[1])}\t${line.slice(number[0].length)}`];
    return line === CUT ? [CUT] : [];
  });
}
