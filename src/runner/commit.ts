/** Puts a task's work and its plan page on its branch. Each function can be cut short anywhere, and called again. */

import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { planPage, planPath } from "../tasks/pages.ts";
import type { Task } from "../tasks/task.ts";
import { orUndefined } from "../text/errors.ts";
import { plain } from "../text/plain.ts";
import { redact } from "../text/secrets.ts";
import { editTree, moveIndex } from "../tree/write.ts";
import { realPath } from "../workspace/files.ts";
import { git } from "../workspace/git.ts";
import type { Run } from "./context.ts";
import { isAncestor, isOnBranch } from "./git.ts";
import { lastCommit } from "./worktree.ts";

type Place = Pick<Run, "repo" | "task">;

/** The commit has the files of the last look. `as` is the task as its page is to show it. */
export function commitWork(run: Run, as: Task, occasion: string): { commit: string; subject: string } {
  const { files, task } = run;
  const { root } = run.repo.worktree;
  const page = git(root, ["hash-object", "-w", "--stdin"], { input: planPage(as) });
  const tree = editTree(run.repo.worktree, files.latest.tree, (inIndex) => {
    inIndex(["update-index", "--add", "--replace", "--cacheinfo", "100644", page, planPath(as)]);
  });

  const tip = tipOf(run);
  const parent = soundTip(run, tip);
  const changes = files.between(parent, tree);
  const isOnlyPage = (paths: readonly string[]) => paths.every((path) => path.endsWith(`/${task.id}.md`));
  const subject = isOnlyPage(orUndefined(() => files.between(lastCommit(task), tree)) ?? changes)
    ? `Record ${occasion} of task ${task.id}`
    : plain(redact(titleOf(task)), 72);
  const commit =
    changes.length > 0 ? commitTree(root, tree, [parent], `${subject}\n\nHoldstrue-Task: ${task.id}\n`) : parent;

  moveBranch(run, commit, occasion, tip, parent);
  writePage(root, as);
  return { commit, subject };
}

/** The commit to build on: the branch's, unless that has been put somewhere without the task's base. */
export function soundTip({ task, repo }: Run, tip: string | undefined): string {
  const last = lastCommit(task);
  return tip && tip !== last && isAncestor(repo.worktree.root, task.base, tip) ? tip : last;
}

/**
 * The branch, HEAD and the index go from `tip` to a commit, and the files stay. What the branch would lose gets a ref
 * aside. `parent` is the commit's, if that is known.
 */
export function moveBranch(
  run: Place,
  commit: string,
  occasion: string,
  tip: string | undefined,
  parent?: string,
): void {
  const { root } = run.repo.worktree;
  const ref = `refs/heads/${run.task.branch}`;
  if (tip && tip !== parent && !isAncestor(root, tip, commit)) git(root, ["update-ref", asideRef(run.task, tip), tip]);

  git(root, ["update-ref", "-m", `holdstrue: ${occasion}`, ref, commit, tip ?? ""]);
  attachHead(run);
  moveIndex(run.repo.worktree, commit);
}

export function tipOf({ repo, task }: Place): string | undefined {
  return orUndefined(() => git(repo.worktree.root, ["rev-parse", "--verify", `refs/heads/${task.branch}`]));
}

export const asideRef = ({ id }: Pick<Task, "id">, object: string) =>
  `refs/holdstrue/aside/${id}/${object.slice(0, 9)}`;

/** Puts the branch back where an attempt found it. The agent's files stay as they are, and its commits get a ref. */
export function reclaimBranch(run: Run, head: string): void {
  const { root } = run.repo.worktree;
  const ref = `refs/heads/${run.task.branch}`;
  const tip = tipOf(run);
  if (tip && tip !== head) git(root, ["update-ref", asideRef(run.task, tip), tip]);
  if (tip !== head) git(root, ["update-ref", "-m", "holdstrue: only milestones are committed", ref, head]);
  attachHead(run);
}

function attachHead({ repo, task }: Place): void {
  const { worktree } = repo;
  // Only with a message does it reach HEAD's reflog, which `branchEdits` reads.
  const args = ["symbolic-ref", "-m", "holdstrue: back on the branch", "HEAD", `refs/heads/${task.branch}`];
  if (!isOnBranch(worktree, task.branch)) git(worktree.root, args);
}

function titleOf({ request, loop, uncommitted }: Task): string {
  return loop.features.findLast(({ id }) => uncommitted.includes(`feature ${id}`))?.description ?? request.title;
}

export function commitTree(root: string, tree: string, parents: readonly string[], message: string): string {
  const args = ["commit-tree", tree, ...parents.flatMap((parent) => ["-p", parent])];
  const make = (env: Record<string, string>) => git(root, args, { input: message, env });
  const standIn = ["AUTHOR", "COMMITTER"].flatMap((who) => [
    [`GIT_${who}_NAME`, "holdstrue"],
    [`GIT_${who}_EMAIL`, "holdstrue@localhost"],
  ]);
  // Git may not know who the user is.
  return orUndefined(() => make({})) ?? make(Object.fromEntries(standIn));
}

/** The copy in the worktree is only for reading, so it is left out where it cannot be written safely. */
export function writePage(root: string, task: Task): void {
  for (const each of [{ ...task, delivery: undefined }, task]) {
    const path = join(root, planPath(each));
    if (realPath(dirname(path)) !== dirname(path)) continue;

    orUndefined(() => rmSync(path, { force: true }));
    if (each !== task) continue;

    orUndefined(() => {
      mkdirSync(dirname(path), { recursive: true });
      writeFileSync(path, planPage(task));
    });
  }
}

/** Keeps the work as it is under a ref, which is returned, and makes it as it was in `earlier`. */
export function setAside({ files, repo, task }: Run, earlier: string): string {
  const { root } = repo.worktree;
  const { tree } = files.latest;
  const ref = asideRef(task, tree);
  const before = commitTree(root, earlier, [task.base], "The files before a read-only stage\n");
  git(root, ["update-ref", ref, commitTree(root, tree, [before], "What changed during a read-only stage\n")]);
  files.restore(earlier);
  return ref;
}
