/** Finds a cited file in the worktree, also under a new name. */
import { basename, extname } from "node:path";
import { ABSENT, isOpaque, type Version } from "../basis/version.ts";
import { filesAddedSince } from "../tree/git-files.ts";
import type { FileState } from "../tree/workspace.ts";
import { askGit } from "../workspace/git.ts";
import type { FactStore } from "./store.ts";

/** A file of this worktree as it is now. Undefined if it cannot be read, or if the path leads out of the worktree. */
export function readInside({ repo, workspace }: FactStore, path: string) {
  const file = workspace.locate(`${repo.worktree.root}/${path}`);
  return file !== undefined && workspace.rootOf(file) === repo.worktree.root ? workspace.read(file) : undefined;
}

const MAX_CANDIDATES = 300;
const BACKUP = /\.(orig|bak|backup|old|rej|tmp)$|~$/;
/** As for git, a file that keeps half of its lines under a new name is the same file. */
const MIN_SIMILARITY = 0.5;

/** `version` is undefined if it cannot be read. */
interface FoundFile {
  readonly path: string;
  readonly version: Version | undefined;
}

/** Gives the file itself, or else those added since `commit` that it may have become. It reads each file once. */
export function fileFollower(factStore: FactStore) {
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

  return (path: string, then: Version, commit: string | null, mayBeRenamed = true): FoundFile[] => {
    const isGone = presentOf(path, then)?.hash === ABSENT.hash;
    const paths = !isGone ? [path] : mayBeRenamed ? successors(path, then, commit) : [];
    return paths.map((each) => ({ path: each, version: presentOf(each, then) }));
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
