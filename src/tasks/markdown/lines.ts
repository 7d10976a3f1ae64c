import { isUtf8 } from "node:buffer";
import { decode } from "../../text/decode.ts";
import { plain, withoutControls } from "../../text/plain.ts";
import { describeSize, KB } from "../../workspace/read.ts";
import { opensKnownSection } from "./headings.ts";

export interface Line {
  /** `name:line`, to start an error with. */
  readonly at: string;
  readonly text: string;
  /** Whether it is part of a fenced block. */
  readonly code?: boolean;
}

export const MAX_REQUEST_BYTES = 256 * KB;
const FENCE = /^\s*(?:(?:[-*+]|\d{1,3}[.)])\s+)?(`{3,}(?=[^`]*$)|~{3,})/;

export function linesOf(source: { name: string; bytes: Buffer }): Line[] {
  const name = plain(source.name, Infinity);
  if (source.bytes.length > MAX_REQUEST_BYTES) {
    throw new Error(
      `${name}:1: the task is over ${describeSize(MAX_REQUEST_BYTES)}. Move logs and data to files, and name those.`,
    );
  }

  // In valid UTF-8, a replacement character is one that the writer put there.
  const valid = isUtf8(source.bytes);
  const decoded = decode(source.bytes).split("\n");
  const broken = decoded.findIndex((text) => text.includes("\0") || (!valid && text.includes("\ufffd")));
  if (broken >= 0) {
    throw new Error(`${name}:${broken + 1}: this is binary, or text in another encoding. Save the task as UTF-8 text.`);
  }

  // Text pasted from a terminal or a web page brings colour codes, no-break spaces and an indent.
  const texts = decoded.map((text) => withoutControls(text).replaceAll("\u00a0", " "));
  const margin = texts.reduce((least, text) => (text.trim() ? Math.min(least, text.search(/\S/)) : least), Infinity);
  return texts.map((text, index) => ({ at: `${name}:${index + 1}`, text: text.slice(margin) }));
}

/** Marks fenced code, and takes out comments. */
export function visible(lines: readonly Line[]): Line[] {
  const shown: Line[] = [];
  const lastCloser = lines.findLastIndex(({ text }) => text.includes("-->"));
  let comment: Line[] | undefined;

  for (let index = 0, line = lines[0]; line !== undefined; line = lines[++index]) {
    const fence = comment ? undefined : FENCE.exec(line.text)?.[1];
    if (fence !== undefined) {
      const block = fenced(lines, index, fence);
      for (const each of block) shown.push({ ...each, code: true });
      index += block.length - 1;
      continue;
    }

    let { text } = line;
    if (comment) {
      const end = text.indexOf("-->");
      // The end that lies ahead belongs to this later comment.
      if (text.slice(0, end < 0 ? undefined : end).includes("<!--")) refuseSwallowing(comment.splice(0), "comment");
      comment.push(line);
      if (end < 0) continue;

      text = text.slice(end + 3);
      comment = undefined;
    }

    text = text.replace(/`[^`]*`|<!--.*?(?:-->|$)/gs, (found) => {
      if (found.startsWith("`")) return found;
      if (found.endsWith("-->")) return "";
      if (index < lastCloser) comment = [line];
      return comment ? "" : found;
    });
    if (text === line.text || text.trim() !== "") shown.push({ ...line, text });
  }

  const endless = shown.findIndex(({ text, code }) => !code && text.replace(/`[^`]*`/g, "").includes("<!--"));
  if (endless >= 0) refuseSwallowing(shown.slice(endless), "comment");
  return shown;
}

function fenced(lines: readonly Line[], start: number, fence: string): Line[] {
  const marks = (text: string) => text.trimStart().startsWith(fence);
  const closes = (text: string) => marks(text) && /^(`+|~+)$/.test(text.trim());

  let end = start + 1;
  while (end < lines.length && !closes(lines[end]?.text ?? "")) end++;

  // A block that holds the start of another was closed by that other's end.
  const block = lines.slice(start, end + 1);
  const next = block.findIndex(({ text }, index) => index > 0 && marks(text) && !closes(text));
  if (end === lines.length) refuseSwallowing(block, "code block", fence);
  else if (next > 0) refuseSwallowing(block.slice(0, next), "code block", fence);
  return block;
}

function refuseSwallowing([first, ...rest]: readonly Line[], what: string, closer = "-->"): void {
  const heading = rest.find(({ text }) => opensKnownSection(text));
  if (first === undefined || heading === undefined) return;

  const hidden = plain(heading.text.trim(), 40);
  throw new Error(`${first.at}: this ${what} is not closed, and hides "${hidden}". Close it with ${plain(closer)}.`);
}
