import { readFileSync } from "node:fs";
import { join, relative } from "node:path";
import { decode } from "../text/decode.ts";
import { realPath, statOf } from "../workspace/files.ts";
import { askGitBytes } from "../workspace/git.ts";
import type { Worktree } from "../workspace/repository.ts";
import { isOutside, writeWhole } from "../workspace/user-files.ts";
import { readBlock, removeBlock, writeBlock } from "./formats/marked-block.ts";

export interface CheckoutFile {
  readonly path: string;
  /** The checkout that it is in. */
  readonly root: string;
}

export function isTracked(file: CheckoutFile): boolean {
  const listed = listFiles(file, ["--cached"], [file.path, realPath(file.path)]);
  if (!listed) throw new Error(`git failed in ${file.root}. Check that \`git status\` works there.`);
  return listed.length > 0;
}

/** Whether `git status` shows it as a new file. Around a bare repository git fails, and shows nothing. */
export function isUntracked(file: CheckoutFile): boolean {
  return (
    !isOutside(file) && Boolean(listFiles(file, ["--others", "--exclude-standard"], [realPath(file.path)])?.length)
  );
}

function listFiles({ root }: CheckoutFile, flags: readonly string[], paths: readonly string[]): Buffer | undefined {
  const inside = paths.filter((path) => path.startsWith(`${root}/`)).map((path) => relative(root, path));
  return askGitBytes(root, ["--literal-pathspecs", "ls-files", ...flags, "--", ...inside]);
}

/** The line in an ignore file that hides this file and no other. */
export function patternFor(file: CheckoutFile): string {
  const path = isOutside(file) ? file.path : realPath(file.path);
  return `/${relative(file.root, path).replace(/[\\*?[ ]/g, "\\$&")}`;
}

export function excludesPath({ commonDir }: Worktree): string {
  return join(commonDir, "info", "exclude");
}

/** Rewrites our block in git's list of files that this clone alone ignores. All worktrees share that list. */
export function updateExcludes(worktree: Worktree, update: (patterns: string[]) => string[]): void {
  const path = excludesPath(worktree);
  // Git takes this file as bytes in no encoding. With a character for each byte, the person's own lines stay as they are.
  const text = statOf(path)?.isFile() ? readFileSync(path, "latin1") : "";
  const existing = decode(Buffer.from(readBlock(text), "latin1"))
    .split("\n")
    .filter(Boolean);
  const patterns = [...new Set(update(existing))];

  const block = Buffer.from(`${patterns.join("\n")}\n`).toString("latin1");
  const updated = patterns.length === 0 ? removeBlock(text) : writeBlock(text, block);
  if (updated !== text) writeWhole(path, Buffer.from(updated, "latin1"));
}
