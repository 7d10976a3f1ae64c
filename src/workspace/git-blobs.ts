import { askGit, askGitBytes } from "./git.ts";
import { inBatches } from "./git-process.ts";

/** No larger blob is read. It would use up the time. */
export const MAX_BLOB_BYTES = 16 * 1024 * 1024;

export type Blob =
  | { readonly status: "read"; readonly id: string; readonly bytes: Buffer }
  | { readonly status: "large"; readonly id: string }
  | { readonly status: "missing" };

/** The blobs with these ids or names, such as `HEAD:a.txt`. One that a blobless clone has not fetched is `missing`. */
export function readBlobs(cwd: string, names: readonly string[], deadline?: number): Blob[] {
  const oneLineEach = names.map((name) => name.replaceAll("\n", "?"));
  return inBatches(oneLineEach).flatMap((batch) => readBatch(cwd, batch, deadline));
}

function readBatch(cwd: string, names: readonly string[], deadline: number | undefined): Blob[] {
  const described = askGit(cwd, ["cat-file", "--batch-check"], { lines: names, deadline });
  // Some versions of git give up at the first blob that they may not fetch.
  if (described === undefined)
    return names.length === 1 ? [{ status: "missing" }] : names.flatMap((name) => readBatch(cwd, [name], deadline));

  const found = described.split("\n").map((line) => {
    const [, id, size] = /^([0-9a-f]+) blob (\d+)$/.exec(line) ?? [];
    return id === undefined ? undefined : { id, size: Number(size) };
  });
  const wanted = found.flatMap((blob) => (blob && blob.size <= MAX_BLOB_BYTES ? blob.id : []));
  const output = wanted.length > 0 ? askGitBytes(cwd, ["cat-file", "--batch"], { lines: wanted, deadline }) : undefined;

  let position = 0;
  return found.map((blob): Blob => {
    if (blob && blob.size > MAX_BLOB_BYTES) return { status: "large", id: blob.id };
    if (!blob || !output) return { status: "missing" };

    // Each comes as a line that describes it, its bytes and a line feed.
    const start = output.indexOf("\n", position) + 1;
    position = start + blob.size + 1;
    return { status: "read", id: blob.id, bytes: output.subarray(start, start + blob.size) };
  });
}
