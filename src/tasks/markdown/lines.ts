import { isUtf8 } from "node:buffer";
import { decode } from "../../text/decode.ts";
import { plain, withoutControls } from "../../text/plain.ts";
import { describeSize, KB } from "../../workspace/read.ts";

export interface Line {
  /** `name:line`, to start an error with. */
  readonly at: string;
  readonly text: string;
  /** Whether it is part of a fenced block. */
  readonly code?: boolean;
}

export const MAX_REQUEST_BYTES = 256 * KB;

export function linesOf(source: { name: string; bytes: Buffer }): Line[] {
  const name = plain(source.name, Infinity);
  if (source.bytes.length > MAX_REQUEST_BYTES) {
    throw new Error(
      `${name}:1: the task is over ${describeSize(MAX_REQUEST_BYTES)}. Move logs and data to files, and name those.`,
    );
  }

  // The decoder gives a replacement character for bytes that are no text. In valid UTF-8, the writer put it there.
  const decoded = decode(source.bytes).split("\n");
  const isValid = isUtf8(source.bytes);
  const broken = decoded.findIndex((text) => text.includes("\0") || (!isValid && text.includes("\ufffd")));
  if (broken >= 0) {
    throw new Error(`${name}:${broken + 1}: this is binary, or text in another encoding. Save the task as UTF-8 text.`);
  }

  // Text pasted from a terminal or a web page brings colour codes, no-break spaces and an indent.
  const texts = decoded.map((text) => withoutControls(text).replaceAll("\u00a0", " "));
  const indents = texts.filter((text) => text.trim() !== "").map((text) => text.search(/\S/));
  const margin = indents.reduce((least, indent) => Math.min(least, indent), Infinity);
  return texts.map((text, index) => ({ at: `${name}:${index + 1}`, text: text.slice(margin) }));
}
