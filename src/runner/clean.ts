/** Removes a task's worktree, but only if it has nothing that is nowhere else. */
import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { Database } from "../store/database.ts";
import { noteWorktree, worktreePath } from "../tasks/log.ts";
import { isPlanPage, planPath } from "../tasks/pages.ts";
import { isOver, type Task } from "../tasks/task.ts";
import { messageOf, orUndefined } from "../text/errors.ts";
import { listOf } from "../text/plain.ts";
import type { Repo } from "../tree/repo.ts";
import { isRebuilt } from "../tree/snapshots/rebuilt.ts";
import { hasSnapshots, openSnapshots, snapshotsFolder } from "../tree/snapshots/store.ts";
import { forgetWorktree } from "../tree/snapshots/upkeep.ts";
import { git } from "../workspace/git.ts";
import { type Worktree, worktreeAt } from "../workspace/repository.ts";
import { repoIn } from "./arrival.ts";
import { commitTree } from "./commit.ts";
import { removeFreshCheckout } from "./delivery/fresh.ts";
import { TaskFiles } from "./files.ts";
import { baseRefs, changedBetween } from "./git.ts";
import { keptOffIn, strayFiles } from "./made.ts";
import { mendSpoilt } from "./preflight/probe.ts";

export interface Cleaning {
  readonly task: string;
  readonly worktree: string;
  /** Why it was left, if it was. */
  readonly kept?: string;
}

/** Undefined if the task has no worktree. `repo` is the user's own, and the caller has the task's lock. */
export function cleanUp(database: Database, repo: Repo, task: Task): Cleaning | undefined {
  const root = worktreePath(database, task.id);
  if (root === undefined) return undefined;
  if (!existsSync(root)) return void noteWorktree(database, task.id, undefined);

  try {
    const kept = remove(repo, task, root);
    if (!kept) noteWorktree(database, task.id, undefined);
    return { task: task.id, worktree: root, kept };
  } catch (error) {
    return { task: task.id, worktree: root, kept: messageOf(error) };
  }
}

function remove(repo: Repo, task: Task, root: string): string | undefined {
  const worktree = worktreeAt(root);
  if (!isOver(task)) return "the task is not over";
  if (worktree?.commonDir !== repo.worktree.commonDir) return "it is no longer a worktree of this repository";
  if (root === repo.worktree.root) return "you are in it";

  const head = git(root, ["rev-parse", "HEAD"]);
  const own = repoIn(worktree, repo, task);
  // A runner may have been killed in the middle of either.
  mendSpoilt(own);
  removeFreshCheckout(worktree);

  const { changed, leftOut, present } = new TaskFiles(own, head).latest;
  if (changed.length > 0) return `it has work that is untracked or not committed: ${listOf(changed)}`;

  const strays = [...strayFiles(own, present, (path) => !isRebuilt(path, false)), ...keptOffIn(own, leftOut)];
  if (strays.length > 0) return `it has ignored files that neither the set-up nor a check made: ${listOf(strays)}`;
  if (!isMerged(worktree, task, head)) return "it has commits that are merged into no other branch";

  // What is left differs only by our own doing. Git then looks for itself, and is not forced.
  const pages = [planPath({ ...task, delivery: undefined }), planPath(task)];
  for (const path of [...leftOut, ...pages]) rmSync(join(root, path), { force: true });
  git(root, ["checkout-index", "--all", "--quiet"], { exitCodes: [0, 1] });
  git(repo.worktree.root, ["worktree", "remove", root]);

  // What this leaves of the worktree's snapshots goes with age.
  const snapshots = snapshotsFolder(worktree.commonDir, repo.home);
  if (hasSnapshots(snapshots)) orUndefined(() => forgetWorktree(openSnapshots(snapshots), root));
  return undefined;
}

function isMerged({ root }: Worktree, task: Task, head: string): boolean {
  const { base, branch } = task;
  const refs = git(root, ["for-each-ref", "--format=%(refname)", "--contains", head, "refs/heads"]).split("\n");
  const own = `refs/heads/${branch}`;
  const changed = changedBetween(root, base, head).filter((path) => !isPlanPage(path));
  if (refs.some((ref) => ref !== "" && (ref !== own || changed.length === 0))) return true;

  // A squash or a rebase leaves a commit with the same change, or at least the same files.
  const squashed = commitTree(root, `${head}^{tree}`, [base], "The task's work\n");
  const hasChange = (ref: string) => git(root, ["cherry", ref, squashed, base]).startsWith("-");
  const hasFiles = (ref: string) => changedBetween(root, head, ref).every((path) => !changed.includes(path));
  return baseRefs(root, task).some((ref) => hasChange(ref) || hasFiles(ref));
}

/** For a task that has delivered nothing but its plan page. */
export function removeEmptyBranch({ worktree }: Repo, { branch, delivery }: Task): void {
  if (delivery?.files.length === 0)
    orUndefined(() => git(worktree.root, ["update-ref", "-d", `refs/heads/${branch}`, delivery.commit]));
}
