import { isUtf8 } from "node:buffer";
import type { Listing } from "../basis/tree.ts";
import { askGitBytes, gitLater } from "./git.ts";
import { readBlobs } from "./git-blobs.ts";

/** Where git is asked, and by when it must have answered. */
export interface Asking {
  readonly cwd: string;
  readonly deadline: number;
}

/** What stands before a blob's id in a listing's hash. */
export const KINDS = { file: "f", executable: "x", link: "l", submodule: "s" };

const KIND_OF_MODE: Readonly<Record<string, string>> = {
  "100755": KINDS.executable,
  "120000": KINDS.link,
  "160000": KINDS.submodule,
};

/** Stands in a path for the start of a name that is not UTF-8. Each character after it is one byte. */
const RAW = "\ufffd";

const LIST_FILES = ["ls-files", "-z", "-t", "--cached", "--others", "--exclude-standard"];

/** Tracked files and untracked ones that are not ignored, each after a letter of `git ls-files -t` and a space. */
export function taggedFiles(asking: Asking): string[] {
  return readTagged(askGitBytes(asking.cwd, LIST_FILES, asking), asking);
}

export async function taggedFilesLater(asking: Asking): Promise<string[]> {
  return readTagged((await gitLater(asking.cwd, LIST_FILES)).stdout, asking);
}

function readTagged(listed: Buffer | undefined, { cwd }: Asking): string[] {
  if (!listed) throw new Error(`git could not list the files in ${cwd}. See what \`git status\` says there.`);
  // A file with a conflict is listed once for each side.
  return entriesOf(listed, " ").filter((entry, index, all) => entry !== all[index - 1]);
}

/** A task's runner asks for its base's at every stage. */
let latest: { readonly key: string; readonly listing: Listing } | undefined;

/** The files of a commit or tree, given by its id. Undefined if git has no such object. */
export function listingOf(commit: string, asking: Asking): Listing | undefined {
  const key = `${asking.cwd} ${commit}`;
  if (latest?.key === key) return latest.listing;

  const listed = askGitBytes(asking.cwd, ["ls-tree", "-r", "-z", "--full-tree", commit], asking);
  if (!listed) return undefined;

  const listing = new Map<string, string>();
  for (const entry of entriesOf(listed, "\t")) {
    const tab = entry.indexOf("\t");
    const id = entry.slice(entry.lastIndexOf(" ", tab) + 1, tab);
    listing.set(entry.slice(tab + 1), (KIND_OF_MODE[entry.slice(0, 6)] ?? KINDS.file) + id);
  }
  latest = { key, listing };
  return listing;
}

export function entriesOf(listed: Buffer, beforePath: string): string[] {
  if (isUtf8(listed)) return listed.toString().split("\0").slice(0, -1);

  const entries = listed.toString("latin1").split("\0").slice(0, -1);
  return entries.map((entry) => {
    const bytes = Buffer.from(entry, "latin1");
    return isUtf8(bytes) ? bytes.toString() : entry.replace(beforePath, beforePath + RAW);
  });
}

/** What the file system calls a listed path. */
export function onDisk(root: string, path: string): string | Buffer {
  if (!path.includes(RAW)) return `${root}/${path}`;

  const [folder, name = ""] = path.split(RAW);
  const bytes = Buffer.from(name, "latin1");
  const isRaw = !isUtf8(bytes) && `${folder}${RAW}${bytes.toString("latin1")}` === path;
  return isRaw ? Buffer.concat([Buffer.from(`${root}/${folder}`), bytes]) : `${root}/${path}`;
}

/** The content of each blob that git has, by the hashes of a listing. */
export function blobsOf(hashes: readonly string[], asking: Asking): (Buffer | undefined)[] {
  const ids = hashes.map((hash) => hash.slice(1));
  return readBlobs(asking.cwd, ids, asking.deadline).map((blob) => (blob.status === "read" ? blob.bytes : undefined));
}
