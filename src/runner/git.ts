import { existsSync } from "node:fs";
import { join } from "node:path";
import { oneWayDigest } from "../basis/digest.ts";
import { MAINLINES } from "../evidence/stop/start.ts";
import type { Task } from "../tasks/task.ts";
import { orUndefined } from "../text/errors.ts";
import { differencesInGit } from "../tree/git-files.ts";
import { readText } from "../workspace/files.ts";
import { askGit, git, gitBytes } from "../workspace/git.ts";
import type { Worktree } from "../workspace/repository.ts";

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

/** Equal for two diffs that take out and put in the very same lines, wherever in their files those stand. */
export function diffDigest(root: string, before: string, after: string): string {
  const flags = ["-r", "-p", "-U0", "--binary", "--no-renames", "--no-ext-diff", "--no-textconv"];
  const patch = gitBytes(root, ["diff-tree", ...flags, before, after])
    .toString("latin1")
    .replace(/\n$/, "");
  return oneWayDigest(patch.replace(/(?<=^|\n)(index|@@) [^\n]*/g, "$1"));
}

/** Merges two commits without a worktree. Undefined where git cannot, as before 2.38. */
export function tryMerge(cwd: string, ours: string, theirs: string): { tree: string; conflicts: string[] } | undefined {
  const args = ["merge-tree", "--write-tree", "-z", "--name-only", "--no-messages", ours, theirs];
  const [tree, ...paths] = orUndefined(() => git(cwd, args, { exitCodes: [0, 1] }))?.split("\0") ?? [];
  return tree ? { tree, conflicts: paths.filter(Boolean) } : undefined;
}

export const trailerOf = ({ id }: Pick<Task, "id">) => `Holdstrue-Task: ${id}`;

/** The refs of the branch that a task began from, here and on each remote. If that is not known, of the usual mainlines. */
export function baseRefs(cwd: string, { baseBranch }: Pick<Task, "baseBranch">): string[] {
  const names = baseBranch === undefined ? MAINLINES : [baseBranch];
  const patterns = names.flatMap((name) => [`refs/heads/${name}`, `refs/remotes/*/${name}`]);
  return git(cwd, ["for-each-ref", "--format=%(refname)", ...patterns])
    .split("\n")
    .filter(Boolean);
}

/**
 * The latest commits of the base branch that these commits have: several, where that branch has gone different ways here and
 * on a remote. None, if the task's base has them all.
 */
export function laterBases(cwd: string, task: Task, tips: readonly string[]): string[] {
  const shared = baseRefs(cwd, task).flatMap((ref) => askGit(cwd, ["merge-base", ref, ...tips]) ?? []);
  // The base branch may have taken in the task's own work.
  const hasOwnWork = (commit: string) =>
    git(cwd, ["rev-list", "-1", "-F", `--grep=${trailerOf(task)}`, `${task.base}..${commit}`]) !== "";
  const others = [...new Set(shared)].filter((commit) => !hasOwnWork(commit));
  const isAnyLater = others.some((commit) => !isAncestor(cwd, commit, task.base));
  return isAnyLater ? git(cwd, ["merge-base", "--independent", ...others]).split("\n") : [];
}

/** By the file that git has while it is in the middle of each. */
const UNDER_WAY = {
  "rebase-merge": "rebase",
  "rebase-apply": "rebase",
  BISECT_LOG: "bisect",
  MERGE_HEAD: "merge",
  CHERRY_PICK_HEAD: "cherry-pick",
  REVERT_HEAD: "revert",
};

/** Its files then have what is half brought in, which would pass for the task's own change. */
export function assertGitIsAtRest({ root, gitDir }: Worktree): void {
  const [, operation] = Object.entries(UNDER_WAY).find(([name]) => existsSync(join(gitDir, name))) ?? [];
  if (operation) throw new Error(`A git ${operation} is under way in ${root}. Finish or abort it first.`);
}

export function isUnderWay({ gitDir }: Worktree, verb: string): boolean {
  return Object.entries(UNDER_WAY).some(([name, each]) => each === verb && existsSync(join(gitDir, name)));
}
