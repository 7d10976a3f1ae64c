import { join } from "node:path";
import { orUndefined } from "../text/errors.ts";
import { differencesInGit } from "../tree/git-files.ts";
import { readText } from "../workspace/files.ts";
import { git, gitBytes } from "../workspace/git.ts";

/** The paths that differ between two commits or trees. */
export function changedBetween(root: string, before: string, after: string): string[] {
  const differences = differencesInGit(root, before, after);
  if (!differences) throw new Error(`git could not compare ${before} with ${after} in ${root}.`);
  return differences.map(([path]) => path);
}

export function isAncestor(cwd: string, earlier: string, later: string): boolean {
  return orUndefined(() => git(cwd, ["merge-base", "--is-ancestor", earlier, later])) !== undefined;
}

/** Tells, of these ids, which the repository has the object of. */
export function presentAmong(cwd: string, ids: readonly string[]): (id: string) => boolean {
  const lines = git(cwd, ["cat-file", "--batch-check=%(objectname)"], { input: ids.map((id) => `${id}\n`).join("") });
  const present = new Set(lines.split("\n"));
  return (id) => present.has(id);
}

export function readBlob(cwd: string, name: string): Buffer | undefined {
  return orUndefined(() => gitBytes(cwd, ["cat-file", "blob", name]));
}

/** Where a branch is, and the worktree that has it checked out. */
export function branchAt(cwd: string, branch: string): { at?: string; checkedOutIn?: string } {
  const format = "--format=%(objectname)%00%(worktreepath)";
  const [at, checkedOutIn] = git(cwd, ["for-each-ref", format, `refs/heads/${branch}`]).split("\0");
  return { at: at || undefined, checkedOutIn: checkedOutIn || undefined };
}

export function checkedOut(branch: string, worktree: string): string {
  return `${branch} is checked out in ${worktree}. To let go of it, run \`git switch --detach\` there`;
}

/** It starts no git. */
export function isOnBranch({ gitDir }: { readonly gitDir: string }, branch: string): boolean {
  return readText(join(gitDir, "HEAD"))?.trim() === `ref: refs/heads/${branch}`;
}
