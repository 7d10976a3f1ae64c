/** A task's log can move on elsewhere. Its worktree here must then follow, before anything looks at it. */

import type { Database } from "../store/database.ts";
import { EvidenceStore } from "../store/evidence-store.ts";
import { behindOf, noteBehind, noteCaughtUp, worktreePath } from "../tasks/log.ts";
import { isPlanPage, planPath } from "../tasks/pages.ts";
import type { Task } from "../tasks/task.ts";
import { orUndefined } from "../text/errors.ts";
import { listOf } from "../text/plain.ts";
import type { Repo } from "../tree/repo.ts";
import { editTree, moveIndex } from "../tree/write.ts";
import { git } from "../workspace/git.ts";
import type { Worktree } from "../workspace/repository.ts";
import { branchEdits, takeBranchEdits } from "./branch-edits.ts";
import { asideRef, commitTree, moveBranch, writePage } from "./commit.ts";
import type { Run } from "./context.ts";
import { TaskFiles } from "./files.ts";
import { branchAt, checkedOut, isAncestor, isOnBranch, presentAmong, trailerOf } from "./git.ts";
import { pinnedRepo } from "./pins.ts";
import { mendSpoilt } from "./preflight/probe.ts";
import { findWorktreeOf, logTip, openWorktree } from "./worktree.ts";

/** The task's worktree with its files as the log last saw them. `repo` is the user's own. */
export async function enterWorktree(database: Database, repo: Repo, task: Task): Promise<Repo> {
  const isBehind = behindOf(database, task.id) !== undefined;
  if (isBehind) assertFilesAreHere(database, repo, task);

  const isNew = isBehind && !findWorktreeOf(database, task, repo.worktree);
  const worktree = await openWorktree(database, task, repo.worktree, repo.home);
  mendSpoilt({ ...repo, worktree, evidenceStore: new EvidenceStore(worktree) });
  if (isNew) {
    // What the branch has beyond the log's commits, a person has put there.
    const shared = orUndefined(() => git(worktree.root, ["merge-base", "HEAD", logTip(task)]));
    noteCaughtUp(database, task.id);
    noteBehind(database, task.id, shared);
  }

  const remark = catchUpWorktree(database, repo, task);
  if (remark) throw new Error(`${remark} Run the command again.`);

  const edits = branchEdits(worktree, task);
  if (edits) takeBranchEdits(repoIn(worktree, repo, task), task, edits);
  return { ...repo, worktree, evidenceStore: new EvidenceStore(worktree) };
}

/** A runner commits on the branch, which would change what another checkout of it has. */
export function assertBranchIsFree(worktree: Worktree, { branch }: Task): void {
  const { root } = worktree;
  const { checkedOutIn } = isOnBranch(worktree, branch) ? {} : branchAt(root, branch);
  if (checkedOutIn && checkedOutIn !== root) throw new Error(`${checkedOut(branch, checkedOutIn)}.`);
}

function assertFilesAreHere(database: Database, repo: Repo, task: Task): void {
  const { root } = repo.worktree;
  const { id, base, work = base, branch } = task;
  const isHere = presentAmong(root, [base, work]);
  if (isHere(base) && (isHere(work) || withoutPage(repo, task) === work)) return;

  const again = worktreePath(database, id) ? "" : `, or fetch its branch ${branch}`;
  throw new Error(
    `The files of task ${id} are not in this clone. Run \`holdstrue sync\` where it last ran and here${again}.`,
  );
}

/** Where only the branch has come, the work is its last commit but for the plan page. */
function withoutPage(repo: Repo, task: Task): string | undefined {
  return orUndefined(() =>
    editTree(repo.worktree, logTip(task), (inIndex) => {
      inIndex(["update-index", "--force-remove", planPath(task)]);
    }),
  );
}

/** Writes the tree of the task's work to git again, from its branch or its worktree, if either has it. */
export function recallWork(database: Database, user: Repo, task: Task): void {
  const worktree = withoutPage(user, task) === task.work ? undefined : findWorktreeOf(database, task, user.worktree);
  if (worktree) new TaskFiles(repoIn(worktree, user, task), task.base).look();
}

/** With the task's checks where this machine trusts those. They say which files are leftovers. */
export function repoIn(worktree: Worktree, user: Repo, task: Task): Repo {
  return {
    ...(orUndefined(() => pinnedRepo(user, task)) ?? user),
    worktree,
    evidenceStore: new EvidenceStore(worktree),
  };
}

/** Edits by hand stay, unless the same files have changed elsewhere. It then returns where those edits are kept. */
export function catchUpWorktree(database: Database, user: Repo, task: Task): string | undefined {
  const behind = behindOf(database, task.id);
  const worktree = behind && findWorktreeOf(database, task, user.worktree);
  if (!behind || !worktree) return undefined;
  assertFilesAreHere(database, user, task);

  const { root } = worktree;
  const repo = repoIn(worktree, user, task);
  const head = git(root, ["rev-parse", "HEAD"]);
  const files = new TaskFiles(repo, head);
  const found = files.latest.tree;
  const target = task.work ?? task.base;
  const keepsEdits = behind.tree !== undefined;
  const from = keepsEdits && presentAmong(root, [behind.tree])(behind.tree) ? behind.tree : found;
  const differing = (tree: string) => new Set(files.between(found, tree).filter((path) => !isPlanPage(path)));
  const edited = differing(from === found ? head : from);
  const wrong = differing(target);
  const lost = files.between(from, target).filter((path) => edited.has(path) && wrong.has(path));

  const aside = asideRef(task, found);
  if (lost.length > 0) git(root, ["update-ref", aside, commitTree(root, found, [head], "The files before a sync\n")]);
  const displaced = files.apply(from, target);
  const left = followWithHead({ repo, task }, !keepsEdits);
  writePage(root, task);
  noteCaughtUp(database, task.id);

  const remarks = [
    lost.length > 0 &&
      keepsEdits &&
      `Task ${task.id} has changed ${listOf(lost)} elsewhere, so your edits there are undone, and kept as ${aside}.`,
    left &&
      keepsEdits &&
      `${task.branch} has moved on without your commits. They are kept as ${left}, and their files stay in the worktree.`,
    displaced.length > 0 && `Ignored files stood in the way, and are now ${displaced.join(", ")}.`,
  ];
  return remarks.filter(Boolean).join(" ") || undefined;
}

/** Returns the ref that has a person's commits, if the branch had to leave those. */
function followWithHead(place: Pick<Run, "repo" | "task">, isForced: boolean): string | undefined {
  const { task } = place;
  const { root } = place.repo.worktree;
  const commit = logTip(task);
  if (!presentAmong(root, [commit])(commit)) return undefined;

  const { at, checkedOutIn } = branchAt(root, task.branch);
  const isOwn = at && !isAncestor(root, at, commit) && !isRunners(root, at, task);
  if (checkedOutIn === root && isOwn && !isForced && !task.delivery && isAncestor(root, commit, at)) return undefined;

  if (checkedOutIn === root) moveBranch(place, commit, "sync", at);
  else moveIndex(place.repo.worktree, commit);
  if (task.delivery || checkedOutIn !== root) git(root, ["update-ref", "--no-deref", "HEAD", commit]);
  return checkedOutIn === root && isOwn ? asideRef(task, at) : undefined;
}

function isRunners(root: string, commit: string, task: Task): boolean {
  return git(root, ["log", "-1", "--format=%B", commit]).includes(trailerOf(task));
}
