/** Reads files out of git, as a checkout would write them: with their line ends converted and their filters run. */
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { orUndefined } from "../text/errors.ts";
import { askGit, askGitBytes } from "./git.ts";
import { untrustedFilters } from "./git-filters.ts";
import { inBatches } from "./git-process.ts";
import { gitSettings } from "./git-settings.ts";
import type { Worktree } from "./repository.ts";

/** No larger blob is read. It would use up the time. */
export const MAX_BLOB_BYTES = 16 * 1024 * 1024;

/** What one answer from git may hold. */
const MAX_ANSWER_BYTES = 64 * 1024 * 1024;

const LFS_POINTER = /^version https:\S+\/spec\/v1\noid sha256:([0-9a-f]{64})\nsize (\d+)\n/;

export interface WantedBlob {
  /** An id, or a name such as `HEAD:a.txt`. */
  readonly name: string;
  /** From the worktree's root, the path whose attributes apply. Without one, the blob comes as git stores it. */
  readonly path?: string;
}

export type Blob =
  /** `unfiltered`: these are the bytes as git stores them, since its filter is not trusted or would fetch. */
  | { readonly status: "read" | "unfiltered"; readonly bytes: Buffer }
  | { readonly status: "large"; readonly id: string }
  /** There is no such blob, or a blobless clone has not fetched it. */
  | { readonly status: "missing" };

interface Stored extends WantedBlob {
  readonly size: number;
}

export function readBlobs(worktree: Worktree, wanted: readonly WantedBlob[], deadline?: number): Blob[] {
  const names = wanted.map(({ name }) => name.replaceAll("\n", "?"));
  const described = inBatches(names).flatMap((batch) => describe(worktree.root, batch, deadline));
  const stored = described.map((blob, index) => blob && { ...blob, path: wanted[index]?.path });

  const small = stored.filter((blob) => blob !== undefined).filter(({ size }) => size <= MAX_BLOB_BYTES);
  const unfiltered = withoutFilter(worktree, small, deadline);
  const isFiltered = ({ path }: Stored) => path !== undefined && !path.includes("\n") && !unfiltered.has(path);
  const contents = new Map([
    ...contentsOf(worktree.root, small.filter(isFiltered), true, deadline),
    ...contentsOf(
      worktree.root,
      small.filter((blob) => !isFiltered(blob)),
      false,
      deadline,
    ),
  ]);

  return stored.map((blob): Blob => {
    if (blob && blob.size > MAX_BLOB_BYTES) return { status: "large", id: blob.name };

    const bytes = blob && contents.get(blob);
    if (!bytes) return { status: "missing" };
    if (!unfiltered.has(blob.path ?? "")) return { status: "read", bytes };

    return fromLfs(worktree, bytes) ?? { status: "unfiltered", bytes };
  });
}

/** If these bytes are a pointer of Git LFS: its content's id and size, and where this clone would keep that. */
export function lfsContentOf(
  { commonDir }: Worktree,
  pointer: Buffer,
): { id: string; size: number; path: string } | undefined {
  const [, id, size] = LFS_POINTER.exec(pointer.toString("latin1", 0, 300)) ?? [];
  if (id === undefined) return undefined;
  return { id, size: Number(size), path: join(commonDir, "lfs", "objects", id.slice(0, 2), id.slice(2, 4), id) };
}

/** What a pointer of Git LFS stands for, if this clone has fetched that. */
function fromLfs(worktree: Worktree, pointer: Buffer): Blob | undefined {
  const content = lfsContentOf(worktree, pointer);
  if (!content) return undefined;
  if (content.size > MAX_BLOB_BYTES) return { status: "large", id: content.id };

  const bytes = orUndefined(() => readFileSync(content.path));
  return bytes && { status: "read", bytes };
}

/** The id and size of each that git has here. */
function describe(root: string, names: readonly string[], deadline: number | undefined): (Stored | undefined)[] {
  const answer = askGit(root, ["cat-file", "--batch-check"], { lines: names, deadline });
  // Some versions of git give up at the first blob that they may not fetch.
  if (answer === undefined)
    return names.length === 1 ? [undefined] : names.flatMap((name) => describe(root, [name], deadline));

  return answer.split("\n").map((line) => {
    const [, id, size] = /^([0-9a-f]+) blob (\d+)$/.exec(line) ?? [];
    return id === undefined ? undefined : { name: id, size: Number(size) };
  });
}

/** The paths that have a filter which may not run. That of Git LFS fetches what it lacks. */
function withoutFilter(worktree: Worktree, blobs: readonly Stored[], deadline: number | undefined): Set<string> {
  const found = new Set<string>();
  if (Object.keys(gitSettings(worktree, deadline).drivers).length === 0) return found;

  const barred = ["filter.lfs", ...untrustedFilters(worktree, deadline)];
  for (const paths of inBatches(blobs.map(({ path }) => path).filter((path) => path !== undefined))) {
    // Each has three fields: its path, the attribute's name and its value.
    const fields = askGit(worktree.root, ["check-attr", "-z", "filter", "--", ...paths], { deadline })?.split("\0");
    for (const [index, path] of paths.entries())
      if (!fields || barred.includes(`filter.${fields[index * 3 + 2]}`)) found.add(path);
  }
  return found;
}

function contentsOf(
  root: string,
  blobs: readonly Stored[],
  isFiltered: boolean,
  deadline: number | undefined,
): [Stored, Buffer][] {
  if (blobs.length === 0) return [];

  const lines = blobs.map(({ name, path }) => (isFiltered ? `${name} ${path}` : name));
  const size = blobs.reduce((sum, blob) => sum + blob.size, 0);
  const fits = blobs.length === 1 || (size <= MAX_ANSWER_BYTES && inBatches(lines).length === 1);
  // Git gives a filtered blob's size as it is stored, so a line that no file has must tell where each begins.
  const mark = `holdstrue-${Math.random()}-${Math.random()}`;
  const args = ["cat-file", `--batch=${mark}`, ...(isFiltered ? ["--filters"] : [])];
  const output = fits ? askGitBytes(root, args, { lines, deadline }) : undefined;

  if (!output) {
    const half = Math.ceil(blobs.length / 2);
    const halves = blobs.length > 1 ? [blobs.slice(0, half), blobs.slice(half)] : [];
    return halves.flatMap((some) => contentsOf(root, some, isFiltered, deadline));
  }

  let start = mark.length + 1;
  return blobs.map((blob, index) => {
    const end = index === blobs.length - 1 ? output.length - 1 : output.indexOf(`\n${mark}\n`, start);
    const bytes = output.subarray(start, end);
    start = end + mark.length + 2;
    return [blob, bytes];
  });
}
