/** The files that checks have written after a stop. No call was running then, so they would pass for a person's work. */
import { join } from "node:path";
import { isWithin } from "../basis/paths.ts";
import { readRecord, writeRecord } from "../workspace/record.ts";
import { type Worktree, worktreeAt } from "../workspace/repository.ts";
import { lagOf, ReadCache } from "../workspace/stamps.ts";

interface BackgroundWrites {
  readonly version: 1;
  /** When checks ran, the latest last. One that has not ended has the time by which it must. */
  readonly spans: readonly (readonly [from: number, to: number])[];
  /** The checks' own files, each with the start of the first run in which that was sure. */
  readonly files: readonly (readonly [path: string, since: number])[];
}

const MAX_SPANS = 200;
const MAX_FILES = 20_000;

const pathOf = ({ gitDir }: Worktree) => join(gitDir, "holdstrue", "background-writes.json");

const read = (path: string) => readRecord<BackgroundWrites>(path, 1) ?? { spans: [], files: [] };

/** Adds a run, or tells more of the one that began at `from`. Only the background run writes this. */
export function noteBackgroundWrites(worktree: Worktree, from: number, to: number, paths: readonly string[]): void {
  const { spans, files } = read(pathOf(worktree));
  const earlier = spans
    .filter(([start]) => start !== from)
    .map(([start, end]) => [start, Math.min(end, from)] as const);
  const known = new Set(files.map(([path]) => path));
  const record: BackgroundWrites = {
    version: 1,
    spans: [...earlier, [from, to] as const].slice(-MAX_SPANS),
    files: [...files, ...paths.filter((path) => !known.has(path)).map((path) => [path, from] as const)].slice(
      -MAX_FILES,
    ),
  };
  writeRecord(pathOf(worktree), record);
}

const records = new ReadCache<{ spans: BackgroundWrites["spans"]; since: Map<string, number> }>();

/** Tells whether a check in the background gave a file the content that it got at a time. In doubt, none did. */
export function backgroundWritesIn(root: string): (file: string, at: number) => boolean {
  const worktree = worktreeAt(root);
  if (!worktree) return () => false;

  const path = pathOf(worktree);
  const { spans, since } = records.get([path], () => {
    const { spans, files } = read(path);
    return { spans, since: new Map(files) };
  });
  return (file, at) => {
    const first = isWithin(file, root) ? since.get(file.slice(root.length + 1)) : undefined;
    return first !== undefined && spans.some(([from, to]) => from >= first && at + lagOf(at) >= from && at <= to + 1);
  };
}
