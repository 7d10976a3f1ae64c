import { streamDecoder } from "../../text/decode.ts";
import { LineSplitter } from "../../text/lines.ts";
import { fileChunks } from "../../workspace/read.ts";

const MAX_LINE = 4_000;
/** Blank lines, and any blank space before XML. The indent of a first line of TAP has a meaning. */
const LEADING_BLANK = /^\s*[\r\n]|^\s+(?=<)/;

/** A file's text in chunks, without leading blank space. The first chunk is not empty. */
export function* chunksOf(path: string): Generator<string, void> {
  const decode = streamDecoder();
  let hasStarted = false;

  for (const bytes of fileChunks(path, "it")) {
    const text: string = hasStarted ? decode(bytes) : decode(bytes).replace(LEADING_BLANK, "");
    hasStarted ||= text !== "";
    if (hasStarted) yield text;
  }
}

/** Lines end in LF, CRLF or CR. Empty ones are dropped, and long ones cut. */
export function forEachLine(chunks: Iterable<string>, onLine: (line: string) => void): void {
  const lines = new LineSplitter(MAX_LINE, (line) => {
    if (line !== "") onLine(line);
  });
  for (const chunk of chunks) lines.add(chunk.replaceAll("\r", "\n"));
  lines.finish();
}
