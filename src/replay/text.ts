/** The text of a recording's file, which may be gzipped. */
import { createGunzip } from "node:zlib";
import { streamDecoder } from "../text/decode.ts";
import { codeOf, messageOf } from "../text/errors.ts";
import { fileOrPipeChunks, KB } from "../workspace/read.ts";

const INFLATE_BYTES = 128 * KB;

const REASONS: Readonly<Record<string, string>> = {
  ENOENT: "it does not exist",
  ENOTDIR: "it does not exist",
  EACCES: "permission to read it is denied",
  EPERM: "permission to read it is denied",
  EISDIR: "it is a folder",
  ELOOP: "it is a circle of links",
  ENXIO: "it is a socket or device, not a file",
};

/** What a file starts with, in hex. The others are known only so that they can be refused by name. */
const GZIP = "1f8b";
const OTHER_COMPRESSIONS = { zip: "504b0304", zstd: "28b52ffd", xz: "fd377a585a00", bzip2: "425a68" };
/** "ustar", and then a NUL or a space. */
const TAR_MARK = { offset: 257, hex: /^7573746172(00|20)/ };

/** One short clause, without the path. */
export function reasonOf(error: unknown): string {
  const code = codeOf(error);
  if (code !== undefined) return REASONS[code] ?? `it cannot be read (${code})`;
  return messageOf(error);
}

/** A file's text in pieces, unzipped and decoded. `onBreak` hears that a gzip stream ended before its end. */
export async function* readText(
  path: string,
  onBytes: (count: number) => void,
  onBreak: () => void,
): AsyncGenerator<string> {
  const decode = streamDecoder();
  let isFirst = true;

  for await (const bytes of unzipped(counting(fileOrPipeChunks(path, "it"), onBytes), onBreak)) {
    const text = decode(bytes);
    if (isFirst) refuseIfNotText(bytes, text);
    isFirst = false;
    yield text;
  }
}

function* counting(chunks: Iterable<Buffer>, onBytes: (count: number) => void): Generator<Buffer> {
  for (const chunk of chunks) {
    onBytes(chunk.length);
    yield chunk;
  }
}

async function* unzipped(source: Iterable<Buffer>, onBreak: () => void): AsyncGenerator<Buffer> {
  let inflater: ReturnType<typeof createInflater> | undefined;
  let first = true;
  try {
    for (const bytes of source) {
      if (first && bytes.toString("hex", 0, 2) === GZIP) inflater = createInflater();
      first = false;

      yield* inflater ? await inflater.take(bytes) : [bytes];
      if (inflater?.broken()) break;
    }
    if (inflater) yield* await inflater.take();
    if (inflater?.broken()) onBreak();
  } finally {
    inflater?.close();
  }
}

/** Fed by hand: a piped stream that fails throws away the output that it has not yet handed over. */
function createInflater() {
  const gunzip = createGunzip({ chunkSize: INFLATE_BYTES });
  const output: Buffer[] = [];
  let wake = () => {};
  gunzip.on("data", (bytes: Buffer) => output.push(bytes));
  gunzip.on("error", () => wake());
  gunzip.on("close", () => wake());

  return {
    /** With no bytes, ends the stream. */
    async take(bytes?: Buffer): Promise<Buffer[]> {
      await new Promise<void>((resolve) => {
        wake = resolve;
        if (gunzip.destroyed) resolve();
        else if (bytes) gunzip.write(bytes, () => resolve());
        else gunzip.end();
      });
      return output.splice(0);
    },
    broken: () => gunzip.errored !== null,
    close: () => gunzip.destroy(),
  };
}

function refuseIfNotText(start: Buffer, text: string): void {
  const hexAt = (offset: number) => start.toString("hex", offset, offset + 8);
  for (const [name, mark] of Object.entries(OTHER_COMPRESSIONS)) {
    if (hexAt(0).startsWith(mark)) throw new Error(`it is compressed with ${name}, and only gzip is read`);
  }
  if (TAR_MARK.hex.test(hexAt(TAR_MARK.offset))) throw new Error("it is a tar archive");

  // A crash can leave NULs among the rows of a log.
  const opensAsJson = /^\s*[[{]\s*["{]/.test(text.slice(0, 100));
  if (text.includes("\0") && !opensAsJson)
    throw new Error("it is not JSON: it is binary, or UTF-16 with no byte-order mark");
}
