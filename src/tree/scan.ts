/** Looks at every file of a worktree, and reads those whose stamp has changed. */
import { lstatSync, type Stats } from "node:fs";
import { chain, type Difference, type Hashed, type Listing, type Tree } from "../basis/tree.ts";
import { type GitSettings, gitSettings } from "../workspace/git-settings.ts";
import { OutOfTime } from "../workspace/process.ts";
import { isSettled } from "../workspace/stamps.ts";
import { type FileList, trackingAt } from "./file-list.ts";
import { FileTable } from "./file-table.ts";
import type { Tracking } from "./git-files.ts";
import { DATA_BYTES, hasher } from "./hash.ts";
import { KINDS } from "./kinds.ts";
import { listAnew } from "./list-anew.ts";
import { updatedList } from "./list-update.ts";
import { storeListing } from "./listings.ts";
import { indexAmong, onDisk } from "./paths.ts";
import type { Repo } from "./repo.ts";
import { readScanned, rememberScanned, type Scanned, writeScanned } from "./scan-cache.ts";
import { stampsAhead } from "./second-thread.ts";

/** The tracked files of a worktree, and the untracked ones that are not ignored, at one moment. */
export interface Scan {
  readonly tree: Tree;
  readonly files: FileList;
  readonly startedAt: number;
  readonly endedAt: number;
  /** Every file that is there, in order of path. In a large worktree it takes time to make. */
  listing(): Listing;
  some(test: (path: string) => boolean): boolean;
  links(): string[];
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
interface Progress {
  table: FileTable;
  /** It is the earlier scan's own, until a row must change. */
  isTableShared: boolean;
  readonly changes: Difference[];
  newRows: number;
  /** Whether a file was hashed that another process might not read, and so would give another hash. */
  hasNewData: boolean;
}

const latestScans = new WeakMap<Repo["evidenceStore"], Scan>();

/** For the steps of one event, between which nothing is run: the latest scan since `repo` was opened, or a new one. */
export function latestScan(repo: Repo): Scan {
  return latestScans.get(repo.evidenceStore) ?? scan(repo);
}

/** If time runs out it throws, and keeps what it has. */
export function scan(repo: Repo): Scan {
  const { worktree, evidenceStore, deadline } = repo;
  const startedAt = Date.now();
  const earlier = readScanned(evidenceStore);
  const settings = gitSettings(worktree, deadline);
  const { files, isAnew } = listFiles(repo, settings, earlier?.files);
  const progress = startFrom(earlier, files);

  try {
    lookAtEach(repo, settings, files, progress);
  } catch (error) {
    if (error instanceof OutOfTime && progress.newRows > 0)
      writeScanned(evidenceStore, { tree: undefined, files, table: progress.table });
    throw error;
  }

  const { table, changes, newRows, hasNewData } = progress;
  const tree =
    (earlier?.tree && withChanges(earlier.tree, changes)) ?? storeListing(evidenceStore, hashedFiles(files, table));
  const scanned = { tree, files, table };
  if (isAnew || hasNewData || tree.base !== earlier?.tree?.base) writeScanned(evidenceStore, scanned);
  else if (newRows > 0 || files !== earlier.files) rememberScanned(evidenceStore, scanned, newRows);

  const present = scanOf(tree, files, table, startedAt);
  latestScans.set(evidenceStore, present);
  return present;
}

/** Git lists them only when something has changed whose effect we cannot tell. */
function listFiles(
  { worktree, deadline }: Repo,
  settings: GitSettings,
  earlier: FileList | undefined,
): { files: FileList; isAnew: boolean } {
  const key = JSON.stringify([settings.excludesFile, settings.ignoreCase]);
  const updated = earlier?.settings === key ? updatedList(worktree, settings, deadline, earlier) : undefined;
  return { files: updated ?? listAnew(worktree, deadline, key, earlier), isAnew: !updated };
}

function startFrom(earlier: Scanned | undefined, { paths }: FileList): Progress {
  const isSameList = paths === earlier?.files.paths;
  const progress: Progress = {
    table: isSameList ? earlier.table : new FileTable(paths.length),
    isTableShared: isSameList,
    changes: [],
    newRows: 0,
    hasNewData: false,
  };
  if (!earlier || isSameList) return progress;

  // Both lists are sorted, so they share long runs of paths.
  const oldPaths = earlier.files.paths;
  let index = 0;
  for (let old = 0; old < oldPaths.length; ) {
    const path = oldPaths[old] ?? "";
    // The paths before this one are new.
    while (index < paths.length && (paths[index] ?? "") < path) index++;

    let shared = 0;
    while (old + shared < oldPaths.length && oldPaths[old + shared] === paths[index + shared]) shared++;
    if (shared > 0) progress.table.copyRows(index, earlier.table, old, shared);
    else progress.changes.push([path, earlier.table.hashAt(old), ""]);
    index += shared;
    old += Math.max(1, shared);
  }
  return progress;
}

function lookAtEach({ worktree, deadline }: Repo, settings: GitSettings, files: FileList, progress: Progress): void {
  const { paths } = files;
  const hashFile = hasher(settings.objectFormat, deadline);
  const stampAhead = stampsAhead(worktree.root, paths);

  for (let index = 0; index < paths.length; index++) {
    if (index % 1024 === 0 && Date.now() > deadline) throw new OutOfTime("there was no time to look at every file");

    const ahead = stampAhead?.(index);
    if (ahead && progress.table.hasStamp(index, ahead)) continue;

    const path = paths[index] ?? "";
    const file = onDisk(worktree.root, path);
    const stats = statsOf(file);
    if (progress.table.hasStamp(index, stats ?? MISSING)) continue;

    // A write after this moment gets a new stamp only if this one is old enough by now.
    const stamp =
      !stats || isSettled(stats) ? (stats ?? MISSING) : { ctimeMs: stats.ctimeMs, size: stats.size, ino: UNKNOWN };
    const before = progress.table.hashAt(index);
    const hash = stats ? hashFile(file, stats, trackingAt(files, index) !== "untracked") : "";
    if (hash !== before) progress.changes.push([path, before, hash]);

    if (progress.isTableShared) progress.table = new FileTable(paths.length, progress.table.bytes);
    progress.isTableShared = false;
    progress.newRows++;
    progress.hasNewData ||= stamp.size > DATA_BYTES;
    progress.table.set(index, stamp, hash);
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

function hashedFiles({ paths }: FileList, table: FileTable): Hashed[] {
  return paths.map((path, index): Hashed => [path, table.hashAt(index)]).filter(([, hash]) => hash !== "");
}

function scanOf(tree: Tree, files: FileList, table: FileTable, startedAt: number): Scan {
  const { paths } = files;
  let listing: Listing | undefined;

  return {
    tree,
    files,
    startedAt,
    endedAt: Date.now(),
    listing() {
      listing ??= new Map(hashedFiles(files, table));
      return listing;
    },
    some: (test) => paths.some((path, index) => table.has(index) && test(path)),
    links: () => paths.filter((_, index) => table.isOfKind(index, KINDS.link)),
    hashOf: (path) => table.hashAt(indexAmong(paths, path)),
    timeOf: (path) => table.timeAt(indexAmong(paths, path)) || undefined,
    times: () => new Float64Array(paths.length).map((_, index) => table.timeAt(index)),
    trackingOf: (path) => trackingAt(files, indexAmong(paths, path)),
  };
}
