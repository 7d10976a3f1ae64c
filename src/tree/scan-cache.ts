/** What the latest scan found, kept so that the next one reads only what has changed. It can be thrown away. */
import type { Tree } from "../basis/tree.ts";
import type { EvidenceStore } from "../store/evidence-store.ts";
import { orUndefined } from "../text/errors.ts";
import type { FileList } from "./file-list.ts";

export interface Scanned {
  /** Undefined if that scan ran out of time. */
  readonly tree: Tree | undefined;
  readonly files: FileList;
  /** One for each path. It is empty for a file that is not there. */
  readonly hashes: readonly string[];
  /** Three for each path: its ctime, size and inode. While they stay the same, so does its hash. */
  readonly stamps: Float64Array;
}

/** The file's first line. After it come the paths and hashes, with a NUL between each two, and then the stamps. */
interface Header {
  readonly version: 2;
  readonly tree: Tree | undefined;
  readonly files: Omit<FileList, "paths">;
  readonly count: number;
  readonly textBytes: number;
}

const FILE = "hashes.bin";

/** A task's runner or a server scans again and again. It reads the file only after another process has written it. */
let latest: { readonly store: string; readonly scanned: Scanned; readonly writtenAt: number | undefined } | undefined;

export function readScanned(store: EvidenceStore): Scanned | undefined {
  const writtenAt = store.find(FILE)?.writtenAt;
  if (latest?.store === store.folders[0] && latest.writtenAt === writtenAt) return latest.scanned;

  const scanned = parse(store.read(FILE) ?? Buffer.alloc(0));
  latest = scanned && { store: store.folders[0], scanned, writtenAt };
  return scanned;
}

function parse(bytes: Buffer): Scanned | undefined {
  const start = bytes.indexOf("\n") + 1;
  const header: Header | undefined = orUndefined(() => JSON.parse(bytes.toString("utf8", 0, start)));
  if (header?.version !== 2) return undefined;

  const { tree, files, count, textBytes } = header;
  if (bytes.length !== start + textBytes + count * 3 * Float64Array.BYTES_PER_ELEMENT) return undefined;

  const stamps = new Float64Array(count * 3);
  bytes.copy(new Uint8Array(stamps.buffer), 0, start + textBytes);
  const texts = bytes.toString("utf8", start, start + textBytes).split("\0");
  return { tree, stamps, files: { ...files, paths: texts.slice(0, count) }, hashes: texts.slice(count, count * 2) };
}

export function writeScanned(store: EvidenceStore, scanned: Scanned): void {
  const { tree, hashes, stamps } = scanned;
  const { paths, ...files } = scanned.files;
  const texts = [Buffer.from(`${paths.join("\0")}\0`), Buffer.from(hashes.join("\0"))];
  const textBytes = texts.reduce((sum, { length }) => sum + length, 0);
  const header: Header = { version: 2, tree, files, count: paths.length, textBytes };

  store.write(
    FILE,
    Buffer.concat([Buffer.from(`${JSON.stringify(header)}\n`), ...texts, new Uint8Array(stamps.buffer)]),
  );
  latest = { store: store.folders[0], scanned, writtenAt: store.find(FILE)?.writtenAt };
}
