import { basename, extname } from "node:path";
import { compare, placesOf } from "../basis/compare.ts";
import { addedBy, type Hunk, hunkAt, hunksBetween, shiftAt } from "../basis/hunks.ts";
import { formatRange, type Range } from "../basis/ranges.ts";
import { ABSENT, isOpaque, isSealed, trimmed, type Version } from "../basis/version.ts";
import { filesAddedSince } from "../tree/git-files.ts";
import type { FileState } from "../tree/workspace.ts";
import { askGit } from "../workspace/git.ts";
import { settingsIn } from "./setting.ts";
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

/** Holds lines against a file that is there. Line ends and trailing spaces do not count. */
function follow(cited: string, then: Version, range: Range | undefined, path: string, present: Version): Tested {
  if (then.hash === present.hash) return { status: "current", path, range };

  const { from, to } = range ?? { from: 0, to: then.lines.length + 1 };
  const freshness = compare(
    { kind: "lines", version: framed(then), range: { from: from + 1, to: to + 1 } },
    framed(present),
  );
  const place = placeOf(cited, range);
  if (!range) return freshness.status === "current" ? { status: "current", path } : stale(`${place} has changed`);

  if (freshness.status !== "current") {
    const now = placeAfter(range, hunksBetween(trimmed(then), trimmed(present)));
    const isGone = now.to < now.from;
    const where = placeOf(path, isGone ? { from: now.from, to: now.from } : now);
    const change = { place: where, was: textOf(then, range), now: textOf(present, now) };
    const moved = where === place ? "" : `, and is now at ${where}`;
    return { ...stale(`${place} has ${isGone ? "been removed" : `changed${moved}`}`), change };
  }

  const now = { from: from + freshness.moved, to: to + freshness.moved };
  const how = describeMove(path, then, range, present, now);
  if (how === undefined) return { status: "current", path, range: now };

  // A diff may pair the lines with a copy of them that was added elsewhere.
  const block = trimmed(then).lines.slice(from - 1, to);
  const [before = [], after = []] = [then, present].map((version) => placesOf(block, trimmed(version).lines));
  const copies = after.length > before.length ? after.slice(0, MAX_COPIES) : [];
  const same = copies.find((copy) => describeMove(path, then, range, present, copy) === undefined);
  return same ? { status: "current", path, range: same } : stale(`${place} ${how}, at ${placeOf(path, now)}`);
}

const MAX_COPIES = 20;

const stale = (reason: string) => ({ status: "stale", reason }) as const;

/** Empty if all of it has been removed. */
function placeAfter({ from, to }: Range, hunks: readonly Hunk[]): Range {
  const last = hunkAt(to, hunks);
  return {
    from: hunkAt(from, hunks)?.newStart ?? from + shiftAt(from, hunks),
    to: last ? addedBy(last).to : to + shiftAt(to, hunks),
  };
}

/** Null if any of it may not be shown. */
function textOf({ lines }: Version, { from, to }: Range): string[] | null {
  const own = lines.slice(from - 1, to).map((line) => line.trimEnd());
  return own.some(isSealed) ? null : own;
}

/** What has become of unchanged lines. Undefined if they stand as they stood. */
function describeMove(path: string, then: Version, range: Range, present: Version, now: Range): string | undefined {
  const offset = then.lines.slice(range.from - 1, range.to).findIndex((line) => line.trim() !== "");
  const before = settingsIn(path, then)(range.from + offset);
  const after = settingsIn(path, present)(now.from + offset);
  if (before.isQuoted !== after.isQuoted) return `is ${after.isQuoted ? "now" : "no longer"} in a comment or string`;

  // Of a review's quote, nothing is known but the lines.
  const isBare = then.lines.slice(0, range.from - 1).every((line) => line === "");
  return isBare || before.within.join("\n") === after.within.join("\n") ? undefined : "now stands in another block";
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

export type TestLines = (path: string, range: Range | undefined, then: Version, commit: string | null) => Tested;

/** Holds lines against the present, and follows a file that has been renamed. It reads each file once. */
export function lineTester(factStore: FactStore): TestLines {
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
      return follow(path, then, range, now, present);
    });
    // Where it is not clear which file is the heir, the lines must hold in each.
    return (
      results.find(({ status }) => status !== "current") ?? results[0] ?? { ...stale(`${path} is gone`), isGone: true }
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
