/** The folders that git looks into. While each has the names that it had, git would list the files that it listed. */
import { type Dirent, lstatSync, readdirSync, type Stats, statfsSync } from "node:fs";
import { oneWayDigest } from "../basis/digest.ts";
import { orUndefined } from "../text/errors.ts";
import { statOf } from "../workspace/files.ts";
import { isSettled } from "../workspace/stamps.ts";

export interface Folder {
  readonly path: string;
  readonly ctime: number;
  readonly mtime: number;
  /** Only where a change of its names is sure to change its ctime. Without it, they must be read again. */
  readonly inode?: number;
  /** A digest of the names in it. Missing if they may not be those that git saw. */
  readonly names?: string;
  /** The names of the folders in it, and `.gitignore` and `.git` if it has them. */
  readonly inside: readonly string[];
}

export const RULES = ".gitignore";
export const REPOSITORY = ".git";

/** Linux's numbers for ext4, XFS, Btrfs, tmpfs, overlayfs, ZFS and F2FS. */
const LOCAL_FILE_SYSTEMS = [0xef53, 0x58465342, 0x9123683e, 0x01021994, 0x794c7630, 0x2fc12fc1, 0xf2f52010];

/** The names in a folder. Git takes no notice of a pipe or a socket. */
export interface Entries {
  /** Links too. */
  readonly files: readonly string[];
  readonly folders: readonly string[];
}

/**
 * Gives a folder as it is now, and undefined if it is gone. If it is as it was `earlier`, it is that very value, and has
 * no entries.
 */
export type FolderReader = (path: string, earlier?: Folder) => { folder: Folder; entries?: Entries } | undefined;

export function folderReader(root: string): FolderReader {
  const byDevice = new Map<number, boolean>();

  /** On FAT, a share or a container's mount, a new file may leave its folder's time as it was. */
  function keepsTimes(folder: string, { dev, ctimeMs }: Stats): boolean {
    // APFS keeps nanoseconds, and the others that a Mac mounts do not.
    if (process.platform !== "linux") return !Number.isInteger(ctimeMs);

    const keeps = byDevice.get(dev) ?? LOCAL_FILE_SYSTEMS.includes(orUndefined(() => statfsSync(folder).type) ?? 0);
    byDevice.set(dev, keeps);
    return keeps;
  }

  return (path, earlier) => {
    const folder = `${root}/${path}`;
    const stats = orUndefined(() => lstatSync(folder, { throwIfNoEntry: false }));
    if (!stats?.isDirectory()) return undefined;

    const { ctimeMs: ctime, mtimeMs: mtime, ino } = stats;
    if (earlier?.ctime === ctime && earlier.inode === ino) return { folder: earlier };

    const inode = isSettled(stats) && keepsTimes(folder, stats) ? ino : undefined;
    const entries = entriesIn(folder);
    const names = oneWayDigest(entries.map((entry) => entry.name + markOf(entry)).join("\0"));
    // Its names had to be read, and nothing is new.
    if (earlier?.ctime === ctime && earlier.inode === inode && earlier.names === names) return { folder: earlier };

    const namesOf = (test: (entry: Dirent) => boolean) => entries.filter(test).map(({ name }) => name);
    const inside = namesOf((entry) => entry.isDirectory() || entry.name === RULES || entry.name === REPOSITORY);
    const files = namesOf((entry) => entry.isFile() || entry.isSymbolicLink());
    return {
      folder: { path, ctime, mtime, inode, names, inside },
      entries: { files, folders: namesOf((entry) => entry.isDirectory()) },
    };
  };
}

export function entriesIn(folder: string): Dirent[] {
  return orUndefined(() => readdirSync(folder, { withFileTypes: true })) ?? [];
}

export function isCheckout(folder: string): boolean {
  return statOf(`${folder}/${REPOSITORY}`) !== undefined;
}

/** Of Python or conda. */
export function isEnvironment(folder: string): boolean {
  return ["pyvenv.cfg", "conda-meta"].some((name) => statOf(`${folder}/${name}`));
}

function markOf(entry: Dirent): string {
  if (entry.isDirectory()) return "/";
  if (entry.isFile()) return "";
  return entry.isSymbolicLink() ? "/link" : "/other";
}
