import { closeSync, constants, fstatSync, openSync, readSync } from "node:fs";
import { StringDecoder } from "node:string_decoder";
import { setTimeout as sleep } from "node:timers/promises";
import { createGunzip } from "node:zlib";
import { messageOf } from "../text/errors.ts";

/** Small, because gzip can make a thousand times as much of it. */
const READ_BYTES = 32 * 1024;
const INFLATE_BYTES = 128 * 1024;
const PIPE_WAIT_MS = 5;

const REASONS: Readonly<Record<string, string>> = {
  ENOENT: "it does not exist",
  ENOTDIR: "it does not exist",
  EACCES: "permission to read it is denied",
  EPERM: "permission to read it is denied",
  EISDIR: "it is a folder",
  ELOOP: "it is a circle of links",
  ENXIO: "it is a socket or device, not a file",
};

/** By their first bytes, in hex. */
const ARCHIVES = { zip: "504b0304", zstd: "28b52ffd", xz: "fd377a585a00", bzip2: "425a68" };

/** One short clause, without the path. */
export function reasonOf(error: unknown): string {
  const code = codeOf(error);
  if (code !== undefined) return REASONS[code] ?? `it cannot be read (${code})`;
  return messageOf(error);
}

function codeOf(error: unknown): string | undefined {
  return error instanceof Error && "code" in error ? String(error.code) : undefined;
}

/** A file's text in pieces, unzipped and decoded. `onBreak` hears that a gzip stream ended before its end. */
export async function* readText(
  path: string,
  onBytes: (count: number) => void,
  onBreak: () => void,
): AsyncGenerator<string> {
  let decode: ((bytes: Buffer) => string) | undefined;
  for await (const bytes of unzipped(readBytes(path, onBytes), onBreak)) {
    decode ??= decoderFor(bytes);
    yield decode(bytes);
  }
}

async function* readBytes(path: string, onBytes: (count: number) => void): AsyncGenerator<Buffer> {
  // A pipe that nobody writes to would otherwise never open.
  const file = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
  try {
    const stats = fstatSync(file);
    if (stats.isCharacterDevice() || stats.isBlockDevice()) throw new Error("it is a device, not a file");

    for (let bytes = await fill(file); bytes.length > 0; bytes = await fill(file)) {
      onBytes(bytes.length);
      yield bytes;
    }
  } finally {
    closeSync(file);
  }
}

/** Short only at the end of the file. */
async function fill(file: number): Promise<Buffer> {
  const buffer = Buffer.allocUnsafe(READ_BYTES);
  let length = 0;
  while (length < buffer.length) {
    try {
      const count = readSync(file, buffer, length, buffer.length - length, null);
      if (count === 0) break;
      length += count;
    } catch (error) {
      if (codeOf(error) !== "EAGAIN") throw error;
      await sleep(PIPE_WAIT_MS);
    }
  }
  return buffer.subarray(0, length);
}

async function* unzipped(source: AsyncIterable<Buffer>, onBreak: () => void): AsyncGenerator<Buffer> {
  let inflater: ReturnType<typeof createInflater> | undefined;
  let first = true;
  try {
    for await (const bytes of source) {
      if (first && bytes.toString("hex", 0, 2) === "1f8b") inflater = createInflater();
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

function decoderFor(start: Buffer): (bytes: Buffer) => string {
  const hex = start.toString("hex", 0, 8);
  const [archive] = Object.entries(ARCHIVES).find(([, magic]) => hex.startsWith(magic)) ?? [];
  if (archive) throw new Error(`it is compressed with ${archive}, and only gzip is read`);
  if (start.toString("latin1", 257, 263).replace("\0", " ") === "ustar ") throw new Error("it is a tar archive");

  const wide = /^(fffe(?!0000)|((?!00)..00){2})/.test(hex) ? "le" : /^(feff|(00(?!00)..){2})/.test(hex) ? "be" : "";
  if (wide) {
    const decoder = new TextDecoder(`utf-16${wide}`);
    return (bytes) => decoder.decode(bytes, { stream: true });
  }

  // A crash can leave NULs among the rows of a log.
  const opensAsJson = /^\s*[[{]\s*["{]/.test(start.toString("utf8", 0, 100));
  if (start.includes(0) && !opensAsJson) throw new Error("it is binary, not JSON");

  const decoder = new StringDecoder("utf8");
  return (bytes) => decoder.write(bytes);
}
