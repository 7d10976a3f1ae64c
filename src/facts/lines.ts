import { basename, extname } from "node:path";
import { compare } from "../basis/compare.ts";
import { formatRange, type Range } from "../basis/ranges.ts";
import { ABSENT, isOpaque, trimmed, type Version } from "../basis/version.ts";
import { filesAddedSince } from "../tree/git-files.ts";
import type { FileState } from "../tree/workspace.ts";
import { askGit } from "../workspace/git.ts";
import type { Tested } from "./state.ts";
import type { FactStore } from "./store.ts";

/** A file of this worktree as it is now. Undefined if it cannot be read, or if the path leads out of the worktree. */
export function readInside({ repo, workspace }: FactStore, path: string) {
  const file = workspace.locate(`${repo.worktree.root}/${path}`);
  return file !== undefined && workspace.rootOf(file) === repo.worktree.root ? workspace.read(file) : undefined;
}

export function placeOf(path: string, range: Range | undefined): string {
  return range ? `${path}:${formatRange(range)}` : path;
}

/** Where lines are now, if they are as they were. Line ends and trailing spaces do not count. */
function follow(then: Version, range: Range | undefined, present: Version): { range?: Range } | undefined {
  if (present.hash === ABSENT.hash) return undefined;
  if (then.hash === present.hash) return { range };

  const { from, to } = range ?? { from: 0, to: then.lines.length + 1 };
  const freshness = compare(
    { kind: "lines", version: framed(then), range: { from: from + 1, to: to + 1 } },
    framed(present),
  );
  if (freshness.status !== "current") return undefined;
  return { range: range && { from: from + freshness.moved, to: to + freshness.moved } };
}

/** With a line before and after it, a range at a file's edge claims nothing about what is added beyond that. */
function framed(version: Version): Version {
  const { hash, sealed, lines } = trimmed(version);
  return { hash: `${hash} framed`, sealed, lines: ["\0start", ...lines, "\0end"] };
}

const MAX_CANDIDATES = 300;
const BACKUP = /\.(orig|bak|backup|old|rej|tmp)$|~$/;
/** As for git, a file that keeps half of its lines under a new name is the same file. */
const MIN_SIMILARITY = 0.5;

/** Holds lines against the present, and follows a file that has been renamed. It reads each file once. */
export function lineTester(
  factStore: FactStore,
): (path: string, range: Range | undefined, then: Version, commit: string | null) => Tested {
  const fileStates = new Map<string, FileState | undefined>();
  const added = new Map<string | null, string[]>();

  function presentOf(path: string, then: Version): Version | undefined {
    if (!fileStates.has(path)) fileStates.set(path, readInside(factStore, path));
    const fileState = fileStates.get(path);
    return (isOpaque(then) && fileState?.asBinary) || fileState?.version;
  }

  /** The files that a missing one may have become, the likeliest first. */
  function successors(path: string, then: Version, commit: string | null): string[] {
    const { worktree, deadline } = factStore.repo;
    const files =
      added.get(commit) ??
      filesAddedSince(worktree.root, commit ?? undefined, deadline).filter((file) => !BACKUP.test(file));
    added.set(commit, files);

    const likeness = (other: string) =>
      Number(basename(other) === basename(path)) * 2 + Number(extname(other) === extname(path));
    return files
      .toSorted((a, b) => likeness(b) - likeness(a))
      .slice(0, MAX_CANDIDATES)
      .filter(
        (other) =>
          similarity(then, presentOf(other, then) ?? ABSENT) >= MIN_SIMILARITY && !stoodBeside(factStore, other, path),
      );
  }

  return (path, range, then, commit) => {
    const paths = presentOf(path, then)?.hash === ABSENT.hash ? successors(path, then, commit) : [path];
    const results = paths.map((now): Tested => {
      const present = presentOf(now, then);
      if (!present) return { status: "unknown", reason: `${now} cannot be read` };

      const found = follow(then, range, present);
      return found
        ? { status: "current", path: now, ...found }
        : { status: "stale", reason: `${placeOf(path, range)} has changed` };
    });
    // Where it is not clear which file is the heir, the lines must hold in each.
    return (
      results.find(({ status }) => status !== "current") ?? results[0] ?? { status: "stale", reason: `${path} is gone` }
    );
  };
}

/** A file that was committed while the other still existed is its sibling, and not its new name. */
function stoodBeside({ repo }: FactStore, file: string, other: string): boolean {
  const addedIn = askGit(
    repo.worktree.root,
    ["log", "-1", "--no-show-signature", "--no-renames", "--diff-filter=A", "--format=%H", "--", `:(literal)${file}`],
    repo,
  );
  return Boolean(addedIn) && askGit(repo.worktree.root, ["cat-file", "-e", `${addedIn}:${other}`], repo) !== undefined;
}

function similarity(a: Version, b: Version): number {
  const linesOf = ({ lines }: Version) => new Set(lines.map((line) => line.trim()).filter(Boolean));
  const one = linesOf(a);
  const other = linesOf(b);
  return [...one].filter((line) => other.has(line)).length / Math.max(1, one.size, other.size);
}
