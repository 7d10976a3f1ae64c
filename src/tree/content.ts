/** The text of a worktree's files: as they are, and as they were. */
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { Hashed } from "../basis/tree.ts";
import { decode } from "../text/decode.ts";
import { orUndefined } from "../text/errors.ts";
import { redact } from "../text/secrets.ts";
import { statOf } from "../workspace/files.ts";
import { readBlobs } from "../workspace/git-blobs.ts";
import { gitSettings } from "../workspace/git-settings.ts";
import { blobHash } from "./hash.ts";
import { isPlainFile } from "./kinds.ts";
import type { Repo } from "./repo.ts";

/** Paths are from the worktree's root, which is "". */
export interface ProjectFiles {
  /** Its text with LF line ends. Undefined if there is no such file. */
  read(path: string): string | undefined;
  /** The names of the files and folders in a folder. */
  list(folder: string): readonly string[];
}

/** No script, config or test that is written by hand is larger. A larger file is read as empty. */
export const MAX_TEXT_BYTES = 2 * 1024 * 1024;

const KEPT_FOLDER = "saved";
const MAX_KEPT_AT_ONCE = 1000;
const MAX_KEPT_BYTES = 16 * 1024 * 1024;
const MAX_KEPT = 2000;

export function filesOnDisk(root: string): ProjectFiles {
  return {
    read(path) {
      const stats = statOf(join(root, path));
      if (!stats?.isFile()) return undefined;
      return stats.size > MAX_TEXT_BYTES ? "" : orUndefined(() => decode(readFileSync(join(root, path))));
    },
    list: (folder) => orUndefined(() => readdirSync(join(root, folder))) ?? [],
  };
}

/** Keeps uncommitted files, which git will not have when they are wanted. Of one with a secret, only the redacted text. */
export function keepTexts({ evidenceStore, worktree }: Repo, files: readonly Hashed[]): void {
  let room = MAX_KEPT_BYTES;
  for (const [path, hash] of files.filter(([, each]) => isPlainFile(each)).slice(0, MAX_KEPT_AT_ONCE)) {
    const file = join(worktree.root, path);
    const size = statOf(file)?.size ?? 0;
    const bytes = size > MAX_TEXT_BYTES ? Buffer.alloc(0) : size <= room && orUndefined(() => readFileSync(file));
    if (!bytes) continue;

    const text = decode(bytes);
    const safe = redact(text);
    evidenceStore.write(`${KEPT_FOLDER}/${hash}`, safe === text ? bytes : safe);
    room -= bytes.length;
  }
  if (files.length > 0) evidenceStore.remove(...evidenceStore.latest(KEPT_FOLDER).slice(MAX_KEPT));
}

/** The very bytes that had this hash, if they were kept. */
export function keptBytes({ evidenceStore, worktree, deadline }: Repo, hash: string): Buffer | undefined {
  const bytes = evidenceStore.read(`${KEPT_FOLDER}/${hash}`);
  const id = bytes && blobHash(gitSettings(worktree, deadline).objectFormat, bytes.length).update(bytes).digest("hex");
  return id === hash.slice(1) ? bytes : undefined;
}

/** The redacted text of each, from git or from what was kept. Undefined where it cannot be had. */
export function earlierTexts(
  { evidenceStore, worktree, deadline }: Repo,
  files: readonly Hashed[],
): (string | undefined)[] {
  const wanted = files.map(([path, hash]) => ({ name: isPlainFile(hash) ? hash.slice(1) : "none", path }));

  return readBlobs(worktree, wanted, deadline).map((blob, index) => {
    if (blob.status === "large") return "";

    const bytes = blob.status === "read" ? blob.bytes : evidenceStore.read(`${KEPT_FOLDER}/${files[index]?.[1]}`);
    return bytes && (bytes.length > MAX_TEXT_BYTES ? "" : redact(decode(bytes)));
  });
}
