import { isUtf8 } from "node:buffer";
import { lstatSync, readdirSync, readFileSync } from "node:fs";
import { basename, dirname } from "node:path";
import { digest } from "../basis/digest.ts";
import { ABSENT, opaqueVersion, type Version, versionOf } from "../basis/version.ts";
import { isHarmlessSed } from "../shell/sed-script.ts";
import { orUndefined } from "../text/errors.ts";
import { realPath, statOf } from "../workspace/files.ts";
import { MAX_BLOB_BYTES } from "../workspace/git-blobs.ts";
import { type Git, gitOf } from "../workspace/git-queries.ts";
import { runProgram } from "../workspace/process.ts";
import { findWorktree, type Worktree, worktreeAt } from "../workspace/repository.ts";
import { isSettled, MISSING_STAMP, stampOf } from "../workspace/stamps.ts";
import { ignoreRules } from "./ignored.ts";

export interface Snapshot {
  readonly version: Version;
  /** Empty for a missing file, and undefined for one that is binary or very large. Never stored. */
  readonly text: string | undefined;
  /** While a file's stamp equals this one, so does its content. */
  readonly stamp: string;
  /** When the file, or for a missing one its folder, was last changed. */
  readonly changedAt: number;
}

/** Files and git, as the ledger sees them. A `file` is a real, absolute path in a worktree of the repository. */
export interface Workspace {
  readonly home: string;
  /** The file that a path names, or undefined if it lies outside the repository's worktrees. */
  locate(path: string): string | undefined;
  /** The root of the worktree that holds a file or folder. */
  rootOf(path: string): string | undefined;
  /** As `rootOf`, but undefined inside a submodule or nested repository, which this repository's git cannot see. */
  ownerOf(path: string): string | undefined;
  typeOf(path: string): "file" | "folder" | "link" | undefined;
  list(folder: string): readonly string[] | undefined;
  stamp(file: string): string;
  changedAt(path: string): number;
  /** Whether none of these was touched after `time`. False if finding out would use up the time. */
  unchangedSince(paths: readonly string[], time: number): boolean;
  /** Undefined when the file cannot be read. If it has the lines of `expected`, that is its version. */
  read(file: string, expected?: Version): Snapshot | undefined;
  /** The version that a file would have with this content. */
  versionAt(file: string, content: string | Buffer | undefined): Version;
  isIgnored(file: string): boolean;
  /** Whether none of its content may be kept. */
  isSecret(file: string): boolean;
  /** A workspace that keeps its files' earlier versions itself gives them here, and the store keeps none. */
  recall?(hash: string): Version;
  git(root: string): Git;
  /** What `sed` makes of a text, if that can be found out safely. */
  sed(text: string, scripts: readonly string[], flags: readonly string[]): string | undefined;
}

const MAX_TEXT_BYTES = 2 * 1024 * 1024;
const SED_TIME_MS = 400;
const ENV_FILE = /^\.env(?!.*\.(example|sample|template|dist)$)(\..+)?$/;

/** Opens the worktrees that share `commonDir`. Nothing that it starts runs past `deadline`. */
export function openWorkspace({ commonDir }: Worktree, home: string, deadline: number): Workspace {
  const worktrees = new Map<string, Worktree | undefined>();
  const gits = new Map<string, Git>();
  const rules = new Map<string, (file: string) => boolean>();

  /** A submodule or nested repository counts as part of the worktree around it. */
  function worktreeOf(path: string): Worktree | undefined {
    if (!worktrees.has(path)) {
      const here = worktreeAt(path);
      const above = () => (path === dirname(path) ? undefined : worktreeOf(dirname(path)));
      worktrees.set(path, here?.commonDir === commonDir ? here : above());
    }
    return worktrees.get(path);
  }

  function isIgnored(file: string): boolean {
    const worktree = worktreeOf(dirname(file));
    if (!worktree) return true;

    const ignored = rules.get(worktree.root) ?? ignoreRules(worktree, home);
    rules.set(worktree.root, ignored);
    return ignored(file);
  }

  const isSecret = (file: string) => isIgnored(file) || ENV_FILE.test(basename(file));

  function decode(file: string, bytes: Buffer, expected?: Version): Pick<Snapshot, "version" | "text"> {
    if (bytes.length > MAX_TEXT_BYTES || bytes.includes(0))
      return { version: opaqueVersion(digest(bytes)), text: undefined };

    // Latin-1 keeps different bytes different, where UTF-8 would replace them all with one character.
    const utf8 = isUtf8(bytes);
    const text = bytes.toString(utf8 ? "utf8" : "latin1");
    if (expected && text === `${expected.lines.join("\n")}\n`) return { version: expected, text };
    return {
      version: versionOf(text, isSecret(file), utf8 ? text : bytes),
      text,
    };
  }

  return {
    home,
    isIgnored,
    isSecret,
    rootOf: (path) => worktreeOf(path)?.root,
    ownerOf: (path) => {
      const worktree = findWorktree(path);
      return worktree?.commonDir === commonDir ? worktree.root : undefined;
    },
    stamp: (file) => stampOf(statOf(file)),
    changedAt,
    unchangedSince: (paths, time) =>
      paths.every((path) => Date.now() < deadline && (statOf(path)?.ctimeMs ?? 0) <= time),
    typeOf,
    list: (folder) => orUndefined(() => readdirSync(folder)),
    versionAt: (file, content) => (content === undefined ? ABSENT : decode(file, Buffer.from(content)).version),

    locate(path) {
      const file = realPath(path);
      return !/\/\.(git|\.)(\/|$)/.test(file) && (worktreeOf(dirname(file)) ?? worktreeOf(file)) ? file : undefined;
    },

    read(file, expected) {
      const stats = statOf(file);
      if (!stats?.isFile())
        return { version: ABSENT, text: "", stamp: MISSING_STAMP, changedAt: changedAt(dirname(file)) };

      const found = { stamp: isSettled(stats) ? stampOf(stats) : "", changedAt: stats.ctimeMs };
      if (stats.size > MAX_BLOB_BYTES)
        return { ...found, version: opaqueVersion(digest(stampOf(stats))), text: undefined };

      const bytes = orUndefined(() => readFileSync(file));
      return bytes && { ...found, ...decode(file, bytes, expected) };
    },

    git(root) {
      const worktree = worktreeOf(root);
      if (!worktree) throw new Error(`${root} is no worktree of this repository`);

      const git = gits.get(root) ?? gitOf(worktree, deadline);
      gits.set(root, git);
      return git;
    },

    sed(text, scripts, flags) {
      // Only GNU sed has --sandbox, which refuses a script that opens files or runs commands.
      const guard = scripts.every(isHarmlessSed) ? [] : ["--sandbox"];
      const args = [...guard, ...flags, ...scripts.flatMap((script) => ["-e", script])];
      const run = { cwd: commonDir, input: text, deadline: Math.min(deadline, Date.now() + SED_TIME_MS) };
      const ended = orUndefined(() => runProgram("sed", args, run));
      return ended?.status === 0 ? ended.stdout.toString() : undefined;
    },
  };
}

function typeOf(path: string): ReturnType<Workspace["typeOf"]> {
  const stats = orUndefined(() => lstatSync(path, { throwIfNoEntry: false }));
  if (stats?.isSymbolicLink()) return "link";
  return stats?.isDirectory() ? "folder" : stats && "file";
}

function changedAt(path: string): number {
  return statOf(path)?.ctimeMs ?? (path === dirname(path) ? 0 : changedAt(dirname(path)));
}
