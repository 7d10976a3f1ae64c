import { isUtf8 } from "node:buffer";
import { lstatSync, readdirSync, readFileSync } from "node:fs";
import { basename, dirname } from "node:path";
import { digest } from "../basis/digest.ts";
import { ABSENT, opaqueVersion, type Version, versionOf } from "../basis/version.ts";
import { isHarmlessSed } from "../shell/sed-script.ts";
import { decodeExactly, markedEncoding } from "../text/decode.ts";
import { orUndefined } from "../text/errors.ts";
import { realPath, statOf } from "../workspace/files.ts";
import { MAX_BLOB_BYTES } from "../workspace/git-blobs.ts";
import { type Git, gitOf } from "../workspace/git-queries.ts";
import { runProgram } from "../workspace/process.ts";
import { findWorktree, type Worktree, worktreeAt } from "../workspace/repository.ts";
import { isSettled, MISSING_STAMP, stampOf } from "../workspace/stamps.ts";
import { backgroundWritesIn } from "./background-writes.ts";
import { MAX_TEXT_BYTES } from "./content.ts";
import { listedByGit } from "./git-files.ts";
import { ignoreTest } from "./ignored.ts";

/** One file as it was read. */
export interface FileState {
  readonly version: Version;
  /** Empty for a missing file, and undefined for one that is binary or very large. Never stored. */
  readonly text: string | undefined;
  /** For a UTF-16 file, its version as binary content, which is how a stored fact may cite it. */
  readonly asBinary?: Version;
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
  /**
   * Whether no file of a worktree has been written since a call began, and none has come or gone since it ended. False
   * if finding out would use up the time.
   */
  isUntouchedSince(root: string, startedAt: number, endedAt: number): boolean;
  /** Undefined when the file cannot be read. If it has the lines of `expected`, that is its version. */
  read(file: string, expected?: Version): FileState | undefined;
  /** The version that a file would have with this content. */
  versionAt(file: string, content: string | Buffer | undefined): Version;
  isIgnored(file: string): boolean;
  /** Whether none of its content may be kept. */
  isSecret(file: string): boolean;
  /** Whether a check in the background gave a file the content that it got at a time. */
  isBackgroundWrite?(file: string, at: number): boolean;
  /** A workspace that keeps its files' earlier versions itself gives them here, and the store keeps none. */
  recall?(hash: string): Version;
  git(root: string): Git;
  /** What `sed` makes of a text, if that can be found out safely. */
  sed(text: string, scripts: readonly string[], flags: readonly string[]): string | undefined;
}

const SED_TIME_MS = 400;
const ENV_FILE = /^\.env(?!.*\.(example|sample|template|dist)$)(\..+)?$/;

export function isEnvFile(path: string): boolean {
  return ENV_FILE.test(basename(path));
}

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

    const ignored = rules.get(worktree.root) ?? ignoreTest(worktree, deadline);
    rules.set(worktree.root, ignored);
    return ignored(file);
  }

  const isSecret = (file: string) => isIgnored(file) || isEnvFile(file);

  function contentOf(
    file: string,
    bytes: Buffer,
    expected?: Version,
  ): Pick<FileState, "version" | "text" | "asBinary"> {
    const { text, encoding } = textIn(bytes) ?? {};
    if (text === undefined) return { version: opaqueVersion(digest(bytes)), text };
    if (encoding === "utf-16")
      return { version: versionOf(text, isSecret(file)), text, asBinary: opaqueVersion(digest(bytes)) };

    if (expected && text === `${expected.lines.join("\n")}\n`) return { version: expected, text };
    return { version: versionOf(text, isSecret(file), encoding === "utf8" ? text : bytes), text };
  }

  return {
    home,
    isIgnored,
    isSecret,
    isBackgroundWrite(file, at) {
      const root = worktreeOf(dirname(file))?.root;
      return root !== undefined && backgroundWritesIn(root)(file, at);
    },
    rootOf: (path) => worktreeOf(path)?.root,
    ownerOf: (path) => {
      const worktree = findWorktree(path);
      return worktree?.commonDir === commonDir ? worktree.root : undefined;
    },
    stamp: (file) => stampOf(statOf(file)),
    changedAt,
    isUntouchedSince: (root, startedAt, endedAt) =>
      orUndefined(() => isUntouchedSince(root, startedAt, endedAt, (Date.now() + deadline) / 2)) ?? false,
    typeOf,
    list: (folder) => orUndefined(() => readdirSync(folder)),
    versionAt: (file, content) => (content === undefined ? ABSENT : contentOf(file, Buffer.from(content)).version),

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
      return bytes && { ...found, ...contentOf(file, bytes, expected) };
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

/** It goes by times alone, which is enough for a nudge: at worst, a touched file keeps one from being sent. */
function isUntouchedSince(root: string, startedAt: number, endedAt: number, deadline: number): boolean {
  const files = listedByGit(root, deadline).map(({ path }) => `${root}/${path}`);
  const isOlder = (time: number) => (path: string) => Date.now() < deadline && (statOf(path)?.ctimeMs ?? 0) <= time;

  // A deletion shows only in its folder's time, which the call's own temporary files move too.
  const folders = [...new Set(files.map((file) => dirname(file)))];
  return files.every(isOlder(startedAt)) && folders.every(isOlder(endedAt));
}

/** A file's text for comparing it with another. Undefined if it is binary or very large. */
export function textIn(bytes: Buffer): { text: string; encoding: "utf8" | "utf-16" | "latin1" } | undefined {
  if (bytes.length > MAX_TEXT_BYTES) return undefined;

  // Bytes that are not Unicode are kept one to a character. Decoding would make two different edits look the same.
  const encoding = isUtf8(bytes) ? "utf8" : "latin1";
  const wide = encoding === "utf8" ? undefined : wideText(bytes);
  if (wide !== undefined) return { text: wide, encoding: "utf-16" };
  return bytes.includes(0) ? undefined : { text: bytes.toString(encoding), encoding };
}

/** The text of a file that a byte-order mark declares as UTF-16, if all of it is. */
function wideText(bytes: Buffer): string | undefined {
  const text = markedEncoding(bytes)?.startsWith("utf-16") ? decodeExactly(bytes) : undefined;
  return text === undefined || /[\0\ufffd]/.test(text) ? undefined : text;
}

function typeOf(path: string): ReturnType<Workspace["typeOf"]> {
  const stats = orUndefined(() => lstatSync(path, { throwIfNoEntry: false }));
  if (stats?.isSymbolicLink()) return "link";
  return stats?.isDirectory() ? "folder" : stats && "file";
}

function changedAt(path: string): number {
  return statOf(path)?.ctimeMs ?? (path === dirname(path) ? 0 : changedAt(dirname(path)));
}
