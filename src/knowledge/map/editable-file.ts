/** A person's file, open for edits that leave every other byte as it is. */
import { isUtf8 } from "node:buffer";

export interface Splice {
  readonly start: number;
  readonly end: number;
  /** Its line feeds become the file's own line ends. */
  readonly text: string;
}

export interface EditableFile {
  /** With its own line ends, and no BOM. If it is not Unicode, each byte is a character. */
  readonly text: string;
  /** The splices must not overlap. */
  with(splices: readonly Splice[]): Buffer;
}

export function openForEditing(bytes: Buffer): EditableFile {
  const bom = /^(efbbbf|fffe|feff)?/.exec(bytes.toString("hex", 0, 3))?.[0] ?? "";
  const body = bytes.subarray(bom.length / 2);
  const isWide = bom.length === 4;
  const encoding = isWide ? "utf16le" : isUtf8(body) ? "utf8" : "latin1";
  const inOrder = (part: Buffer) => (bom === "feff" ? Buffer.from(part.subarray(0, part.length & ~1)).swap16() : part);

  const text = inOrder(body).toString(encoding);
  const lineEnd = /\r\n?|\n/.exec(text)?.[0] ?? "\n";
  const byteAt = (offset: number) => bom.length / 2 + Buffer.byteLength(text.slice(0, offset), encoding);
  const encode = (added: string) => inOrder(Buffer.from(added.replaceAll("\n", lineEnd), isWide ? "utf16le" : "utf8"));

  return {
    text,
    with: (splices) =>
      splices
        .toSorted((a, b) => b.start - a.start)
        .reduce(
          (edited, splice) =>
            Buffer.concat([
              edited.subarray(0, byteAt(splice.start)),
              encode(splice.text),
              edited.subarray(byteAt(splice.end)),
            ]),
          bytes,
        ),
  };
}

export function lineAt(text: string, offset: number): number {
  return text.slice(0, offset).split(/\r\n?|\n/).length;
}
