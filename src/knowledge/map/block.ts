/** Our lines in AGENTS.md. */
import { decode } from "../../text/decode.ts";
import { lineAt, openForEditing } from "./editable-file.ts";
import { codeIn } from "./markdown.ts";

export const AGENTS_FILE = "AGENTS.md";

export const BEGIN = "<!-- holdstrue: begin -->";
const END = "<!-- holdstrue: end -->";
const MARKER = /(?<=^[ \t\u00a0]*)<!--\s*holdstrue:?\s*(begin|end)\s*-->(?=[ \t\u00a0]*$)/gim;

/** With both markers. */
interface Block {
  readonly start: number;
  readonly end: number;
}

/** The file with `body` in its block, which goes at the end if there is none. The same bytes if it already says that. */
export function withBlock(bytes: Buffer, body: string): Buffer {
  const file = openForEditing(AGENTS_FILE, bytes);
  const block = findBlock(file.text);
  const text = `${BEGIN}\n\n${body}\n\n${END}`;
  if (block) {
    // A formatter may have wrapped the lines.
    const words = (each: Buffer) => decode(each).replace(/\s+/g, "");
    const replaced = file.with([{ ...block, text }]);
    return words(replaced) === words(bytes) ? bytes : replaced;
  }

  const end = file.text.length;
  const gap = end === 0 ? "" : /[\r\n]$/.test(file.text) ? "\n" : "\n\n";
  const extended = file.with([{ start: end, end, text: `${gap}${text}\n` }]);
  if (findBlock(openForEditing(AGENTS_FILE, extended).text)) return extended;

  const line = lineAt(file.text, codeIn(file.text).at(-1)?.start ?? end);
  throw new Error(`${AGENTS_FILE}:${line}: this code block is never closed, and would swallow ours. Close it.`);
}

/** The first and last line of the block. Throws if its markers are damaged. */
export function blockLines(text: string): { first: number; last: number } | undefined {
  const block = findBlock(text);
  return block && { first: lineAt(text, block.start), last: lineAt(text, block.end) };
}

function findBlock(text: string): Block | undefined {
  const code = codeIn(text);
  const [begin, end, extra] = [...text.matchAll(MARKER)]
    .filter(({ index }) => !code.some(({ start, end }) => start <= index && index < end))
    .map(({ 0: whole, 1: word = "", index }) => ({
      begins: /begin/i.test(word),
      start: index,
      end: index + whole.length,
    }));
  const damaged = (marker: Block, cause: string) => new Error(`${AGENTS_FILE}:${lineAt(text, marker.start)}: ${cause}`);

  if (!begin) return undefined;
  if (!begin.begins) throw damaged(begin, `holdstrue's block ends here, but has no start. Put ${BEGIN} above it.`);
  if (!end || end.begins) throw damaged(begin, `holdstrue's block starts here, but has no end. Put ${END} below it.`);
  if (extra) throw damaged(extra, "holdstrue's block has already ended, and there can be only one. Take this one out.");
  return { start: begin.start, end: end.end };
}
