/** Reads an input without trusting its size. Each function gives at most one byte past the limit: enough to refuse. */
import { closeSync, constants, fstatSync, openSync, readSync, type Stats } from "node:fs";
import { codeOf } from "../text/errors.ts";

export const KB = 2 ** 10;
export const MB = 2 ** 20;

const CHUNK_BYTES = 64 * KB;
const PIPE_WAIT_MS = 5;

/** A file that is looked for in its usual place. `name` is for the error if it is a pipe or a device. */
export function readFileUpTo(path: string, name: string, limit: number): Buffer {
  return readOpened(path, limit, (stats) => {
    if (isDevice(stats) || stats.isFIFO()) throw new Error(`${name} is a pipe or a device. Put a file in its place.`);
  });
}

/** A file that a person names. It may be a pipe, or - for stdin. A pipe with no writer is empty. */
export function readArgumentUpTo(path: string, limit: number): Buffer {
  // Stdin may be a terminal or a socket, which could not be opened by that name.
  if (path === "-" || path === "/dev/stdin") return readUpTo(0, limit);

  return readOpened(path, limit, (stats) => {
    if (isDevice(stats)) throw new Error(`${path} is a device. Give a file.`);
  });
}

export function describeSize(bytes: number): string {
  return bytes < MB ? `${bytes / KB} KB` : `${bytes / MB} MB`;
}

function isDevice(stats: Stats): boolean {
  return stats.isCharacterDevice() || stats.isBlockDevice();
}

function readOpened(path: string, limit: number, vet: (stats: Stats) => void): Buffer {
  // A pipe that nobody writes to would otherwise never open.
  const descriptor = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
  try {
    vet(fstatSync(descriptor));
    return readUpTo(descriptor, limit);
  } finally {
    closeSync(descriptor);
  }
}

function readUpTo(descriptor: number, limit: number): Buffer {
  const buffer = Buffer.allocUnsafe(CHUNK_BYTES);
  const chunks: Buffer[] = [];
  for (let room = limit + 1; room > 0; ) {
    const size = readWhenReady(descriptor, buffer.subarray(0, room));
    if (size === 0) break;

    chunks.push(Buffer.from(buffer.subarray(0, size)));
    room -= size;
  }
  return Buffer.concat(chunks);
}

function readWhenReady(descriptor: number, buffer: Buffer): number {
  for (;;) {
    try {
      return readSync(descriptor, buffer);
    } catch (error) {
      if (codeOf(error) !== "EAGAIN") throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, PIPE_WAIT_MS);
    }
  }
}
