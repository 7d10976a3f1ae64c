import { createHash } from "node:crypto";
import { closeSync, openSync, readlinkSync, readSync, type Stats } from "node:fs";
import { join } from "node:path";
import type { Tree } from "../basis/tree.ts";
import type { EvidenceStore } from "../store/evidence-store.ts";
import { orUndefined } from "../text/errors.ts";
import { readText } from "../workspace/files.ts";
import { KINDS } from "../workspace/objects.ts";
import type { Worktree } from "../workspace/repository.ts";

/** What the latest scan found. */
export interface Hashes {
  /** Undefined if that scan ran out of time. */
  readonly tree?: Tree;
  /** As `taggedFiles` gives them. */
  readonly entries: readonly string[];
  readonly hashes: readonly string[];
  /** Three for each entry: its ctime, size and inode. While they stay the same, so does its hash. */
  readonly stamps: Float64Array;
}

const FILE = "hashes.bin";
const FORMAT_VERSION = 1;
const NONE: Hashes = { entries: [], hashes: [], stamps: new Float64Array() };

/** The file is a line of JSON, then the entries and hashes with a NUL between each two, then the stamps. */
export function readHashes(evidenceStore: EvidenceStore): Hashes {
  const bytes = evidenceStore.read(FILE) ?? Buffer.alloc(0);
  const start = bytes.indexOf("\n") + 1;
  const header: { version: number; count: number; size: number; tree?: Tree } | undefined = orUndefined(() =>
    JSON.parse(bytes.toString("utf8", 0, start)),
  );
  if (header?.version !== FORMAT_VERSION) return NONE;

  const { count, size, tree } = header;
  const stamps = new Float64Array(count * 3);
  if (bytes.length !== start + size + stamps.byteLength) return NONE;

  bytes.copy(new Uint8Array(stamps.buffer), 0, start + size);
  const texts = bytes.toString("utf8", start, start + size).split("\0");
  return { tree, stamps, entries: texts.slice(0, count), hashes: texts.slice(count, count * 2) };
}

export function writeHashes(evidenceStore: EvidenceStore, { tree, entries, hashes, stamps }: Hashes): void {
  const texts = Buffer.from([...entries, ...hashes].join("\0"));
  const header = JSON.stringify({ version: FORMAT_VERSION, count: entries.length, size: texts.length, tree });
  evidenceStore.write(FILE, Buffer.concat([Buffer.from(`${header}\n`), texts, new Uint8Array(stamps.buffer)]));
}

const chunk = Buffer.allocUnsafe(256 * 1024);

/** Hashes as git does, so that a file can be compared with a commit's without reading that. */
export function hasherFor({ commonDir }: Worktree, deadline: number): (path: string | Buffer, stats: Stats) => string {
  const algorithm = /^\s*objectformat\s*=\s*sha256/im.test(readText(join(commonDir, "config")) ?? "")
    ? "sha256"
    : "sha1";
  const start = (size: number) => createHash(algorithm).update(`blob ${size}\0`);

  function hashFile(path: string | Buffer, { size, mode }: Stats): string {
    const hash = start(size);
    const descriptor = openSync(path, "r");
    try {
      for (let read = readSync(descriptor, chunk); read > 0; read = readSync(descriptor, chunk)) {
        if (Date.now() > deadline) throw new OutOfTime();
        hash.update(chunk.subarray(0, read));
      }
    } finally {
      closeSync(descriptor);
    }
    return (mode & 0o100 ? KINDS.executable : KINDS.file) + hash.digest("hex");
  }

  return (path, stats) => {
    try {
      if (stats.isFile()) return hashFile(path, stats);
      if (!stats.isSymbolicLink()) return "";

      const target = readlinkSync(path, "buffer");
      return KINDS.link + start(target.length).update(target).digest("hex");
    } catch (error) {
      if (error instanceof OutOfTime) throw error;
      // What cannot be read counts as changed whenever it is touched.
      return `?${stats.ctimeMs}`;
    }
  };
}

export class OutOfTime extends Error {
  constructor() {
    super("there was no time to hash every file; the next look goes on from here");
  }
}
