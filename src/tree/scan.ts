/** Looks at every file of a worktree, and reads those whose stamp has changed. */
import { lstatSync, type Stats } from "node:fs";
import { chain, type Difference, type Listing, type Tree } from "../basis/tree.ts";
import { gitSettings } from "../workspace/git-settings.ts";
import { OutOfTime } from "../workspace/process.ts";
import { isSettled } from "../workspace/stamps.ts";
import { type FileList, listFiles, trackingAt } from "./file-list.ts";
import type { Tracking } from "./git-files.ts";
import { hasher } from "./hash.ts";
import { storeListing } from "./listings.ts";
import { indexAmong, onDisk } from "./paths.ts";
import type { Repo } from "./repo.ts";
import { readScanned, type Scanned, writeScanned } from "./scan-cache.ts";

/** The tracked files of a worktree, and the untracked ones that are not ignored, at one moment. */
export interface Scan {
  readonly tree: Tree;
  readonly files: FileList;
  /** Every file that is there, in order of path. In a large worktree it takes time to make. */
  listing(): Listing;
  some(test: (path: string) => boolean): boolean;
  /** Empty for a file that is not there. */
  hashOf(path: string): string;
  /** When it was last touched, by the file system's own clock. Undefined for a file that is not there. */
  timeOf(path: string): number | undefined;
  /** The same for each of `files.paths`, with 0 for a file that is not there. */
  times(): Float64Array;
  /** Undefined for a file that git does not list. */
  trackingOf(path: string): Tracking | undefined;
}

/** A tree with more differences gets a listing of its own. */
const MAX_DELTA = 500;

/** In the place of an inode, it makes a stamp that no file has. */
const UNKNOWN = -1;
const MISSING = { ctimeMs: 0, size: 0, ino: 0 };
const QUIETLY = { throwIfNoEntry: false };

/** A scan under way. It starts with what was known of each listed file. */
interface Table {
  readonly hashes: string[];
  readonly stamps: Float64Array;
  readonly changes: Difference[];
  /** Whether a stamp has changed. */
  isTouched: boolean;
}

/** If time runs out it throws, and keeps what it has. */
export function scan(repo: Repo): Scan {
  const { worktree, evidenceStore, deadline } = repo;
  const earlier = readScanned(evidenceStore);
  const files = listFiles(worktree, deadline, earlier?.files);
  const table = tableFor(files, earlier);
  const { hashes, stamps } = table;

  try {
    update(repo, files, table);
  } catch (error) {
    if (error instanceof OutOfTime && table.isTouched)
      writeScanned(evidenceStore, { tree: undefined, files, hashes, stamps });
    throw error;
  }

  const tree =
    (earlier?.tree && withChanges(earlier.tree, table.changes)) ?? storeListing(evidenceStore, files.paths, hashes);
  const scanned = { tree, files, hashes, stamps };
  if (table.isTouched || files !== earlier?.files || tree !== earlier.tree) writeScanned(evidenceStore, scanned);
  return scanOf(tree, scanned);
}

/** Both lists of paths are sorted, so one pass finds what the earlier scan knew of each. */
function tableFor({ paths }: FileList, earlier: Scanned | undefined): Table {
  if (paths === earlier?.files.paths)
    return { hashes: earlier.hashes.slice(), stamps: earlier.stamps.slice(), changes: [], isTouched: false };

  const table: Table = {
    hashes: paths.map(() => ""),
    stamps: new Float64Array(paths.length * 3),
    changes: [],
    isTouched: false,
  };
  if (!earlier) return table;

  let index = 0;
  for (const [old, path] of earlier.files.paths.entries()) {
    while ((paths[index] ?? path) < path) index++;

    const hash = earlier.hashes[old] ?? "";
    if (paths[index] === path) {
      table.hashes[index] = hash;
      for (let part = 0; part < 3; part++) table.stamps[index * 3 + part] = earlier.stamps[old * 3 + part] ?? 0;
    } else {
      table.changes.push([path, hash, ""]);
    }
  }
  return table;
}

function update({ worktree, deadline }: Repo, { paths }: FileList, table: Table): void {
  const { hashes, stamps, changes } = table;
  const hashFile = hasher(gitSettings(worktree, deadline).objectFormat, deadline);

  for (let index = 0; index < paths.length; index++) {
    if (index % 1024 === 0 && Date.now() > deadline) throw new OutOfTime("there was no time to look at every file");

    const path = paths[index] ?? "";
    const file = onDisk(worktree.root, path);
    const stats = statsOf(file);
    const { ctimeMs, size, ino } = stats ?? MISSING;
    const at = index * 3;
    if (stamps[at] === ctimeMs && stamps[at + 1] === size && stamps[at + 2] === ino) continue;

    // A write after this moment gets a new stamp only if this one is old enough by now.
    const isProof = !stats || isSettled(stats);
    const hash = stats ? hashFile(file, stats) : "";
    if (hash !== hashes[index]) changes.push([path, hashes[index] ?? "", hash]);
    hashes[index] = hash;
    stamps.set([ctimeMs, size, isProof ? ino : UNKNOWN], at);
    table.isTouched = true;
  }
}

/** Undefined for all but a file or a link. */
function statsOf(file: string | Buffer): Stats | undefined {
  try {
    const stats = lstatSync(file, QUIETLY);
    return stats?.isFile() || stats?.isSymbolicLink() ? stats : undefined;
  } catch {
    return undefined;
  }
}

/** Undefined if there are too many. */
function withChanges(tree: Tree, changes: readonly Difference[]): Tree | undefined {
  if (changes.length === 0) return tree;

  const delta = chain(tree.delta, changes);
  return delta.length <= MAX_DELTA ? { base: tree.base, delta } : undefined;
}

function scanOf(tree: Tree, { files, hashes, stamps }: Scanned): Scan {
  const { paths } = files;
  let listing: Map<string, string> | undefined;

  return {
    tree,
    files,
    listing() {
      if (listing) return listing;

      listing = new Map();
      for (const [index, hash] of hashes.entries()) if (hash !== "") listing.set(paths[index] ?? "", hash);
      return listing;
    },
    some: (test) => paths.some((path, index) => hashes[index] !== "" && test(path)),
    hashOf: (path) => hashes[indexAmong(paths, path)] ?? "",
    timeOf: (path) => stamps[indexAmong(paths, path) * 3] || undefined,
    times: () => new Float64Array(paths.length).map((_, index) => stamps[index * 3] ?? 0),
    trackingOf: (path) => trackingAt(files, indexAmong(paths, path)),
  };
}
