/** A file's hash is a letter for its kind, and then the id that git would give its bytes as they are on the disk. */
import { createHash } from "node:crypto";
import { closeSync, lstatSync, openSync, readlinkSync, readSync, type Stats } from "node:fs";
import { oneWayDigest } from "../basis/digest.ts";
import { OutOfTime } from "../workspace/process.ts";
import { MB } from "../workspace/read.ts";
import { KINDS } from "./kinds.ts";

/** A larger file is never read. */
const MAX_HASHED_BYTES = 16 * MB;
/** Files past this size are data. One scan reads only so much of those, and then no more. */
const DATA_BYTES = MB;
const MAX_DATA_BYTES_A_SCAN = 128 * MB;

/** Longer than one tick of the file system's clock, within which a second write can keep a file's stamp. */
const TICK_MS = 25;

const chunk = Buffer.allocUnsafe(256 * 1024);

/** For one scan. It throws when time runs out. */
export function hasher(algorithm: string, deadline: number): (file: string | Buffer, stats: Stats) => string {
  const start = (size: number) => createHash(algorithm).update(`blob ${size}\0`);
  let room = MAX_DATA_BYTES_A_SCAN;

  function hashLink(file: string | Buffer): string {
    const target = readlinkSync(file, "buffer");
    return KINDS.link + start(target.length).update(target).digest("hex");
  }

  function hashFile(file: string | Buffer, { size, mode }: Stats): string {
    const hash = start(size);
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

  return (file, stats) => {
    if (Date.now() > deadline)
      throw new OutOfTime("there was no time to hash every file; the next look goes on from here");
    if (stats.size > DATA_BYTES) {
      if (stats.size > Math.min(MAX_HASHED_BYTES, room)) return unread(file, stats);
      room -= stats.size;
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
  return KINDS.unread + oneWayDigest(`${ctimeMs} ${size} ${ino} ${mayBeKept ? Math.random() : ""}`);
}
