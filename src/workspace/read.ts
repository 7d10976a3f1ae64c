/** Reads an input without trusting its size. A function with a limit gives at most one byte more: enough to refuse. */

import { closeSync, constants, fstatSync, openSync, type PathLike, readSync, type Stats } from "node:fs";
import { readWhenReady } from "./pipe.ts";

export const KB = 2 ** 10;
export const MB = 2 ** 20;

/** Small, because gzip can make a thousand times as much of a chunk. */
const CHUNK_BYTES = 32 * KB;

/** A pipe that nobody writes to would otherwise never open. */
const WITHOUT_WAITING = constants.O_RDONLY | constants.O_NONBLOCK;

/** A file that is looked for in its usual place. `name` is for the error if it is a pipe or a device. */
export function readFileUpTo(path: string, name: string, limit: number): Buffer {
  return Buffer.concat([...fileChunks(path, name, limit)]);
}

/** A file that a person names. It may be a pipe, or - for stdin. A pipe with no writer is empty. */
export function readArgumentUpTo(path: string, limit: number): Buffer {
  // Stdin may be a terminal or a socket, which could not be opened by that name.
  const isStdin = path === "-" || path === "/dev/stdin";
  const chunks = isStdin ? chunksFrom(0, limit) : fileOrPipeChunks(path, path, limit);
  return Buffer.concat([...chunks]);
}

/** A file of the work tree, which must not be a link. */
export function readTreeFileUpTo(path: PathLike, limit: number): Buffer {
  const chunks = chunksAt(path, constants.O_NOFOLLOW, limit, (stats) => refuseStream(stats, String(path)));
  return Buffer.concat([...chunks]);
}

/** As `readFileUpTo`, for a file that need not fit in memory. Only the last chunk is short. */
export function fileChunks(path: string, name: string, limit = Infinity): Generator<Buffer, void> {
  return chunksAt(path, 0, limit, (stats) => refuseStream(stats, name));
}

/** As `fileChunks`, but a pipe is read too. */
export function fileOrPipeChunks(path: string, name: string, limit = Infinity): Generator<Buffer, void> {
  return chunksAt(path, 0, limit, (stats) => {
    if (isDevice(stats)) throw new Error(`${name} is a device. Give a file.`);
  });
}

/** `length` bytes of a file from `start` on, or as many as it has. */
export function readRange(path: string, start: number, length: number): Buffer {
  const descriptor = openSync(path, WITHOUT_WAITING);
  try {
    const buffer = Buffer.allocUnsafe(length);
    return buffer.subarray(0, readSync(descriptor, buffer, 0, length, start));
  } finally {
    closeSync(descriptor);
  }
}

export function describeSize(bytes: number): string {
  return bytes < MB ? `${bytes / KB} KB` : `${bytes / MB} MB`;
}

function isDevice(stats: Stats): boolean {
  return stats.isCharacterDevice() || stats.isBlockDevice();
}

function refuseStream(stats: Stats, name: string): void {
  if (isDevice(stats) || stats.isFIFO()) throw new Error(`${name} is a pipe or a device. Put a file in its place.`);
}

function* chunksAt(path: PathLike, flags: number, limit: number, vet: (stats: Stats) => void): Generator<Buffer, void> {
  const descriptor = openSync(path, WITHOUT_WAITING | flags);
  try {
    vet(fstatSync(descriptor));
    yield* chunksFrom(descriptor, limit);
  } finally {
    closeSync(descriptor);
  }
}

function* chunksFrom(descriptor: number, limit: number): Generator<Buffer, void> {
  for (let room = limit + 1; room > 0; room -= CHUNK_BYTES) {
    const buffer = Buffer.allocUnsafe(Math.min(room, CHUNK_BYTES));
    const size = fill(descriptor, buffer);
    if (size > 0) yield buffer.subarray(0, size);
    if (size < buffer.length) return;
  }
}

/** Gives how many bytes were read, which is fewer than fit only at the end of the input. */
function fill(descriptor: number, buffer: Buffer): number {
  let filled = 0;
  while (filled < buffer.length) {
    const size = readWhenReady(descriptor, buffer.subarray(filled));
    if (size === 0) break;
    filled += size;
  }
  return filled;
}
