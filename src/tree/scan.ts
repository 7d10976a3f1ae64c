import { lstatSync, type Stats } from "node:fs";
import { chain, type Difference, type Listing, type Tree } from "../basis/tree.ts";
import { onDisk, taggedFiles, taggedFilesLater } from "../workspace/objects.ts";
import { worktreeAt } from "../workspace/repository.ts";
import { isSettled } from "../workspace/stamps.ts";
import { type Hashes, hasherFor, OutOfTime, readHashes, writeHashes } from "./hashes.ts";
import { storeListing } from "./listings.ts";
import { asking, type Repo } from "./repo.ts";

/** The tracked files of a worktree, and the untracked ones that are not ignored, at one moment. */
export interface Scan {
  readonly tree: Tree;
  /** When each was last touched, by the file system's own clock. */
  readonly times: readonly number[];
  listing(): Listing;
  some(test: (path: string) => boolean): boolean;
  touchedAfter(time: number): string[];
  /** Undefined for a file that is not there. */
  timeOf(path: string): number | undefined;
  /** `sparse`: git keeps it out of this worktree. Undefined for a file that git does not list. */
  trackingOf(path: string): "tracked" | "untracked" | "sparse" | undefined;
}

type Stamp = Pick<Stats, "ctimeMs" | "size" | "ino">;

/** A tree with more differences gets a listing of its own. */
const MAX_DELTA = 500;
const MISSING: Stamp = { ctimeMs: -1, size: -1, ino: -1 };
const QUIETLY = { throwIfNoEntry: false };

const pathOf = (entry: string) => entry.slice(2);

/** Looks at every file, and reads those whose stamp has changed. If time runs out it throws, and keeps what it has. */
export function scan(repo: Repo): Scan {
  return complete(repo, taggedFiles(asking(repo)), readHashes(repo.evidenceStore), []);
}

/** As `scan`, but quicker in a large worktree: it looks at the files that it knows while git is listing them. */
export async function scanAlongside(repo: Repo): Promise<Scan> {
  const listing = taggedFilesLater(asking(repo));
  const earlier = readHashes(repo.evidenceStore);
  const untouched = earlier.entries.map(
    (entry, index) =>
      earlier.hashes[index] !== "" && hasStamp(earlier, index, statsOf(onDisk(repo.worktree.root, pathOf(entry)))),
  );
  return complete(repo, await listing, earlier, untouched);
}

function hasStamp({ stamps }: Hashes, index: number, { ctimeMs, size, ino }: Stamp = MISSING): boolean {
  return stamps[index * 3] === ctimeMs && stamps[index * 3 + 1] === size && stamps[index * 3 + 2] === ino;
}

function stampAt({ stamps }: Hashes, index: number): Stamp {
  return { ctimeMs: stamps[index * 3] ?? 0, size: stamps[index * 3 + 1] ?? 0, ino: stamps[index * 3 + 2] ?? 0 };
}

/** `untouched` says which of the earlier entries have just been seen to have their stamps. */
function complete(repo: Repo, entries: string[], earlier: Hashes, untouched: readonly boolean[]): Scan {
  const { worktree, evidenceStore, deadline } = repo;
  const earlierIndex = indexer(earlier.entries);
  const hash = hasherFor(worktree, deadline);
  const hashes: string[] = [];
  const [stamps, times, origins]: [number[], number[], number[]] = [[], [], []];
  let same = earlier.tree !== undefined;

  try {
    for (const entry of entries) {
      if (hashes.length % 1024 === 0 && Date.now() > deadline) throw new OutOfTime();

      const next = (origins.at(-1) ?? -1) + 1;
      const origin = earlier.entries[next] === entry ? next : (earlierIndex(pathOf(entry)) ?? -1);
      const file = untouched[origin] ? undefined : onDisk(worktree.root, pathOf(entry));
      const stats = file ? statsOf(file) : undefined;
      const stamp = file ? (stats ?? MISSING) : stampAt(earlier, origin);
      const unchanged = hasStamp(earlier, origin, stamp);
      const settled = unchanged || !stats || isSettled(stats);

      const found = unchanged ? (earlier.hashes[origin] ?? "") : file && stats ? hash(file, stats) : "";
      if (found === "" && stats?.isDirectory()) addNested(repo, entries, entry);
      same &&= unchanged && entry === earlier.entries[hashes.length];
      hashes.push(found);
      origins.push(origin);
      stamps.push(settled ? stamp.ctimeMs : 0, stamp.size, stamp.ino);
      times.push(found === "" ? 0 : stamp.ctimeMs);
    }
  } catch (error) {
    const done = { entries: entries.slice(0, hashes.length), hashes, stamps: Float64Array.from(stamps) };
    if (error instanceof OutOfTime && !same)
      writeHashes(evidenceStore, { ...together(done, earlier), tree: undefined });
    throw error;
  }

  if (same && earlier.tree && entries.length === earlier.entries.length) return presentOf(earlier.tree, earlier, times);

  const found = { entries, hashes, stamps: Float64Array.from(stamps) };
  const delta = earlier.tree && chain(earlier.tree.delta, changesFrom(earlier, found, origins));
  const small = earlier.tree && delta && delta.length <= MAX_DELTA ? { base: earlier.tree.base, delta } : undefined;
  const tree = small ?? storeListing(evidenceStore, listingOf(found));
  writeHashes(evidenceStore, { ...found, tree });
  return presentOf(tree, found, times);
}

function statsOf(file: string | Buffer): Stats | undefined {
  try {
    return lstatSync(file, QUIETLY);
  } catch {
    return undefined;
  }
}

/** The files of a submodule or nested repository count. Those of another worktree of this repository do not. */
function addNested(repo: Repo, entries: string[], entry: string): void {
  const folder = pathOf(entry).replace(/\/$/, "");
  const nested = worktreeAt(`${repo.worktree.root}/${folder}`);
  if (!nested || nested.commonDir === repo.worktree.commonDir) return;

  for (const inner of taggedFiles({ ...asking(repo), cwd: nested.root }))
    entries.push(`${inner.slice(0, 2)}${folder}/${pathOf(inner)}`);
}

function indexer(entries: readonly string[]): (path: string) => number | undefined {
  let indexes: Map<string, number> | undefined;
  return (path) => {
    indexes ??= new Map(entries.map((entry, index) => [pathOf(entry), index]));
    return indexes.get(path);
  };
}

/** The entries of `fresh`, then those of `old` that it lacks. */
function together(fresh: Hashes, old: Hashes): Hashes {
  const indexOf = indexer(fresh.entries);
  const isLacking = old.entries.map((entry) => indexOf(pathOf(entry)) === undefined);
  return {
    entries: [...fresh.entries, ...old.entries.filter((_, index) => isLacking[index])],
    hashes: [...fresh.hashes, ...old.hashes.filter((_, index) => isLacking[index])],
    stamps: Float64Array.from([...fresh.stamps, ...old.stamps.filter((_, index) => isLacking[Math.floor(index / 3)])]),
  };
}

function listingOf({ entries, hashes }: Hashes): Listing {
  const listing = new Map<string, string>();
  hashes.forEach((hash, index) => {
    if (hash !== "") listing.set(pathOf(entries[index] ?? ""), hash);
  });
  return listing;
}

/** `origins` has, for each fresh entry, its index among the old ones. */
function changesFrom(old: Hashes, fresh: Hashes, origins: readonly number[]): Difference[] {
  const kept = new Uint8Array(old.entries.length);
  const changes: Difference[] = [];
  origins.forEach((origin, index) => {
    const [before = "", after = ""] = [old.hashes[origin], fresh.hashes[index]];
    kept[origin] = 1;
    if (before !== after) changes.push([pathOf(fresh.entries[index] ?? ""), before, after]);
  });
  old.entries.forEach((entry, index) => {
    if (!kept[index]) changes.push([pathOf(entry), old.hashes[index] ?? "", ""]);
  });
  return changes;
}

function presentOf(tree: Tree, found: Hashes, times: readonly number[]): Scan {
  const { entries, hashes } = found;
  const indexOf = indexer(entries);
  let listing: Listing | undefined;

  return {
    tree,
    times,
    listing: () => {
      listing ??= listingOf(found);
      return listing;
    },
    some: (test) => entries.some((entry, index) => hashes[index] !== "" && test(pathOf(entry))),
    touchedAfter: (time) => entries.filter((_, index) => (times[index] ?? 0) > time).map(pathOf),
    timeOf: (path) => times[indexOf(path) ?? -1] || undefined,
    trackingOf: (path) => {
      const tag = entries[indexOf(path) ?? -1]?.charAt(0);
      return tag === undefined ? undefined : tag === "?" ? "untracked" : tag === "S" ? "sparse" : "tracked";
    },
  };
}
