import { closeSync, openSync, readSync } from "node:fs";
import { decoderFor } from "../../text/decode.ts";

const CHUNK = 65_536;
const MAX_LINE = 4_000;

/** A file's text in chunks, without its byte order mark or leading blank space. The first chunk is not empty. */
export function* chunksOf(path: string): Generator<string, void> {
  const file = openSync(path, "r");
  try {
    const buffer = Buffer.alloc(CHUNK);
    let size = readSync(file, buffer);
    const decoder = decoderFor(buffer.subarray(0, size));
    let started = false;

    for (; size > 0; size = readSync(file, buffer)) {
      const decoded = decoder.decode(buffer.subarray(0, size), { stream: true });
      const text: string = started ? decoded : decoded.replace(/^\s*[\r\n]|^\s+(?=<)/, "");
      started ||= text !== "";
      if (started) yield text;
    }
  } finally {
    closeSync(file);
  }
}

/** Lines end in LF, CRLF or CR. Blank ones are dropped, and long ones cut. */
export function* linesOf(chunks: Iterable<string>): Generator<string, void> {
  let rest = "";
  for (const chunk of chunks) {
    const lines = (rest + chunk).split(/[\r\n]+/);
    rest = (lines.pop() ?? "").slice(0, MAX_LINE);
    for (const line of lines) if (line !== "") yield line.slice(0, MAX_LINE);
  }
  if (rest !== "") yield rest;
}
