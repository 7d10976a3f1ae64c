/** What a push would give a remote that it does not have yet. */
import { git, gitBytes } from "../../workspace/git.ts";
import { readBlobs } from "../../workspace/git-blobs.ts";
import type { Worktree } from "../../workspace/repository.ts";
import { readBlob } from "../git.ts";

export interface NewFile {
  readonly id: string;
  readonly path: string;
}

export interface NewObjects {
  /** Without the log's own. */
  readonly commits: readonly string[];
  readonly files: readonly NewFile[];
  /** The commits of the remote's that these build on. */
  readonly known: readonly string[];
}

const without = (published: readonly string[]) => published.map((commit) => `^${commit}`);

/** `published` are commits that the remote has. */
export function newObjects(root: string, logCommit: string, published: readonly string[]): NewObjects {
  const input = `${[logCommit, ...without(published)].join("\n")}\n`;
  const lines = git(root, ["rev-list", "--objects", "--boundary", "--stdin"], { input }).split("\n");
  const named = lines.flatMap((line) => {
    const [, id, path] = /^(\w+) (.+)$/s.exec(line) ?? [];
    return id && path ? { id, path } : [];
  });

  const types = git(root, ["cat-file", "--batch-check=%(objecttype)"], {
    input: named.map(({ id }) => `${id}\n`).join(""),
  }).split("\n");
  // The log's own files are no work, and each tree of the work lies in a folder that is named by its id.
  const own = gitBytes(root, ["ls-tree", logCommit]).toString();
  const files = named
    .filter(({ id }, index) => types[index] === "blob" && !own.includes(`blob ${id}`))
    .map(({ id, path }) => ({ id, path: path.replace(/^[\da-f]{40,64}\//, "") }));

  return {
    files,
    commits: lines.filter((line) => /^\w+$/.test(line) && line !== logCommit),
    known: lines.filter((line) => line.startsWith("-")).map((line) => line.slice(1)),
  };
}

/** Each of the commits up to `tips` that the remote lacks, as its short id and its subject. The latest comes first. */
export function unpublished(root: string, tips: readonly string[], published: readonly string[]): string[] {
  if (tips.length === 0) return [];

  const input = `${[...tips, ...without(published)].join("\n")}\n`;
  return git(root, ["log", "--format=%h %s", "--stdin"], { input }).split("\n").filter(Boolean);
}

/** So that not all are in memory at once. */
const FILES_AT_ONCE = 50;

/** As git stores them. One that is too large to read has no bytes. */
export function* contentsOf(worktree: Worktree, files: readonly NewFile[]): Generator<[NewFile, Buffer | undefined]> {
  for (let from = 0; from < files.length; from += FILES_AT_ONCE) {
    const some = files.slice(from, from + FILES_AT_ONCE);
    const blobs = readBlobs(
      worktree,
      some.map(({ id }) => ({ name: id })),
    );
    for (const [index, file] of some.entries()) {
      const blob = blobs[index];
      yield [file, blob && "bytes" in blob ? blob.bytes : readBlob(worktree.root, file.id)];
    }
  }
}
