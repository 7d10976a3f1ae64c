import { closeSync, openSync, readSync } from "node:fs";
import { statOf } from "../../workspace/files.ts";

const MAX_BYTES = 4 * 1024 * 1024;

export function sizeOf(path: string | undefined): number | undefined {
  const stats = path === undefined ? undefined : statOf(path);
  return stats?.isFile() ? stats.size : undefined;
}

/** The complete lines that a file has gained since `offset`. `skipped` says that there were too many to read. */
export function linesSince(
  path: string,
  offset: number,
  size: number,
): { lines: string[]; offset: number; skipped: boolean } {
  const start = Math.max(offset, size - MAX_BYTES);
  const buffer = Buffer.allocUnsafe(size - start);
  const descriptor = openSync(path, "r");
  try {
    const read = buffer.subarray(0, readSync(descriptor, buffer, 0, buffer.length, start));
    const end = read.lastIndexOf("\n") + 1;
    return { lines: read.toString("utf8", 0, end).split("\n"), offset: start + end, skipped: start > offset };
  } finally {
    closeSync(descriptor);
  }
}

/** The last line of a file that has `text` near its start. */
export function lastLineWith(path: string | undefined, text: string): string | undefined {
  // The windows overlap, so that a line which one cuts is whole in the next.
  for (let end = sizeOf(path) ?? 0; path !== undefined && end > 0; end -= MAX_BYTES / 2) {
    const line = linesSince(path, 0, end).lines.findLast((each) => each.slice(0, 200).includes(text));
    if (line !== undefined) return line;
  }
  return undefined;
}
