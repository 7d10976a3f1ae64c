/** A file's hash is a letter for its kind, and then the id that git would give its bytes as they are on the disk. */

import { createHash, type Hash } from "node:crypto";
import { closeSync, lstatSync, openSync, readlinkSync, readSync, type Stats } from "node:fs";
import { oneWayDigest } from "../basis/digest.ts";
import { OutOfTime } from "../workspace/process.ts";
import { MB } from "../workspace/read.ts";
import { KINDS } from "./kinds.ts";
import { isHurried } from "./repo.ts";

/** Files past this size are data, of which one scan reads only so much. */
export const DATA_BYTES = MB;
const MAX_DATA_BYTES = 128 * MB;
/** Of tracked files it reads more, unless a hook is waiting for it. */
const MAX_TRACKED_DATA_BYTES = 4096 * MB;

/** Longer than one tick of the file system's clock, within which a second write can keep a file's stamp. */
const TICK_MS = 25;

const chunk = Buffer.allocUnsafe(256 * 1024);

export function blobHash(algorithm: string, size: number): Hash {
  return createHash(algorithm).update(`blob ${size}\0`);
}

/** For one scan. It throws when time runs out. */
export function hasher(
  algorithm: string,
  deadline: number,
): (file: string | Buffer, stats: Stats, isTracked: boolean) => string {
  const trackedLimit = isHurried(deadline) ? MAX_DATA_BYTES : MAX_TRACKED_DATA_BYTES;
  let dataBytes = 0;

  function hashLink(file: string | Buffer): string {
    const target = readlinkSync(file, "buffer");
    return KINDS.link + blobHash(algorithm, target.length).update(target).digest("hex");
  }

  function hashFile(file: string | Buffer, { size, mode }: Stats): string {
    const hash = blobHash(algorithm, size);
    const descriptor = openSync(file, "r");
    try {
      for (let read = readSync(descriptor, chunk); read > 0; read = readSync(descriptor, chunk)) {
        hash.update(chunk.subarray(0, read));
      }
    } finally {
      closeSync(descriptor);
    }
    return (mode & 0o100 ? KINDS.executable : KINDS.file) + hash.digest("hex");
  }

  return (file, stats, isTracked) => {
    if (Date.now() > deadline)
      throw new OutOfTime("there was no time to hash every file; the next look goes on from here");
    if (stats.size > DATA_BYTES) {
      if (dataBytes + stats.size > (isTracked ? trackedLimit : MAX_DATA_BYTES)) return unread(file, stats);
      dataBytes += stats.size;
    }

    try {
      return stats.isSymbolicLink() ? hashLink(file) : hashFile(file, stats);
    } catch {
      return unread(file, stats);
    }
  };
}

/** A file that is not read, or cannot be, counts as changed whenever it is touched. */
function unread(file: string | Buffer, stats: Stats): string {
  const age = Date.now() - stats.ctimeMs;
  if (age > -1 && age < TICK_MS) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, TICK_MS - age);

  const { ctimeMs, size, ino } = lstatSync(file, { throwIfNoEntry: false }) ?? stats;
  // Where times are whole seconds, a write may yet come that leaves this stamp as it is.
  const mayBeKept = ctimeMs % 1000 === 0 && Math.abs(Date.now() - ctimeMs) <= 2000;
  const kind = stats.mode & 0o100 ? KINDS.unreadExecutable : KINDS.unread;
  return kind + oneWayDigest(`${ctimeMs} ${size} ${ino} ${mayBeKept ? Math.random() : ""}`);
}
