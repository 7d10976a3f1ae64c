/** A person's file, open for edits that leave every other byte as it is. */
import { decodeExactly, markedEncoding } from "../../text/decode.ts";

export interface Splice {
  readonly start: number;
  readonly end: number;
  /** Its line feeds become the file's own line ends. */
  readonly text: string;
}

export interface EditableFile {
  /** With its own line ends. */
  readonly text: string;
  /** The splices must not overlap. */
  with(splices: readonly Splice[]): Buffer;
}

const MARK = "\ufeff";
/** What the decoder gives for one to three bytes that are not UTF-8. */
const REPLACEMENT = "\ufffd";

/** Throws, with the file's `name`, if text that is put into it could not be read back. */
export function openForEditing(name: string, bytes: Buffer): EditableFile {
  const text = decodeExactly(bytes);
  const isCutUtf16 = isUtf16(bytes) && bytes.length % 2 === 1;
  if (text.includes("\0") || isCutUtf16) throw new Error(`${name} is not text, and is unchanged. Save it as UTF-8.`);

  const lineEnd = /\r\n?|\n/.exec(text)?.[0] ?? "\n";
  return {
    text,
    with(splices) {
      const parts: Buffer[] = [];
      let keptFrom = 0;
      for (const splice of splices.toSorted((a, b) => a.start - b.start)) {
        parts.push(bytes.subarray(keptFrom, byteLengthOf(text.slice(0, splice.start), bytes)));
        parts.push(encodedLike(bytes, splice.text.replaceAll("\n", lineEnd)));
        keptFrom = byteLengthOf(text.slice(0, splice.end), bytes);
      }
      return Buffer.concat([...parts, bytes.subarray(keptFrom)]);
    },
  };
}

function isUtf16(file: Buffer): boolean {
  return markedEncoding(file)?.startsWith("utf-16") ?? false;
}

function encodedLike(file: Buffer, text: string): Buffer {
  if (!isUtf16(file)) return Buffer.from(text);

  const littleEndian = Buffer.from(text, "utf16le");
  return markedEncoding(file) === "utf-16be" ? littleEndian.swap16() : littleEndian;
}

/** How many bytes of a file it takes to give `start`, the first part of its text. */
function byteLengthOf(start: string, file: Buffer): number {
  let most = encodedLike(file, markedEncoding(file) ? MARK + start : start).length;
  if (isUtf16(file)) return most;

  // A replacement is encoded in three bytes, but may stand for fewer. Only the decoder knows, so it is asked.
  const replacements = start.split(REPLACEMENT).length - 1;
  let least = most - 2 * replacements;
  while (least < most) {
    const middle = Math.ceil((least + most) / 2);
    if (decodeExactly(file.subarray(0, middle)).length <= start.length) least = middle;
    else most = middle - 1;
  }
  return least;
}

export function lineAt(text: string, offset: number): number {
  return text.slice(0, offset).split(/\r\n?|\n/).length;
}
