/** A person can take a task's branch into their own checkout, and commit there. Those are edits by hand like any other. */

import { isDeepStrictEqual } from "node:util";
import { shellQuote } from "../shell/quote.ts";
import { isPlanPage } from "../tasks/pages.ts";
import type { Task } from "../tasks/task.ts";
import { orUndefined } from "../text/errors.ts";
import { listOf } from "../text/plain.ts";
import type { Repo } from "../tree/repo.ts";
import { moveIndex } from "../tree/write.ts";
import { git } from "../workspace/git.ts";
import type { Worktree } from "../workspace/repository.ts";
import { asideRef } from "./commit.ts";
import { TaskFiles } from "./files.ts";
import { assertGitIsAtRest, branchAt, isAncestor, isOnBranch } from "./git.ts";
import { logTip } from "./worktree.ts";

/** What a person has done to the branch, and the worktree lacks. */
interface BranchEdits {
  /** The commit that the worktree's files rest on. */
  readonly head: string;
  /** Where the branch was before, if that can be told. */
  readonly from: string | undefined;
  readonly tip: string;
}

/** Nothing, if the worktree has all that is on the branch. What an agent has committed is for `reclaimBranch`. */
export function branchEdits(worktree: Worktree, task: Task): BranchEdits | undefined {
  const { root } = worktree;
  const { at: tip } = branchAt(root, task.branch);
  if (!tip) return undefined;

  const ofHead = reflogOf(root, "HEAD");
  const ofBranch = reflogOf(root, `refs/heads/${task.branch}`);
  // For an empty reflog of HEAD, git gives the branch's.
  const visits = isDeepStrictEqual(ofHead, ofBranch) ? [] : ofHead;
  const head = restingCommit(worktree, task, tip, visits);
  if (!head || head === tip || isLeftByAttempt(root, task, tip, visits)) return undefined;

  const from = beforeEdits(root, task, head, tip, ofBranch);
  return from === tip ? undefined : { head, from, tip };
}

interface Move {
  readonly commit: string;
  /** The first word of its message. */
  readonly by: string | undefined;
}

/** The latest comes first. */
function reflogOf(root: string, ref: string): Move[] {
  const text = orUndefined(() => git(root, ["log", "-g", "--no-show-signature", "--format=%H %gs", ref, "--"])) ?? "";
  return [...text.matchAll(/^(\w+) (\w+)?/gm)].map(([, commit = "", by]) => ({ commit, by }));
}

/** A branch can be moved from elsewhere even while it is checked out. HEAD then moves too, but not its reflog or index. */
function restingCommit(worktree: Worktree, task: Task, tip: string, visits: readonly Move[]): string | undefined {
  const { root } = worktree;
  const head = isOnBranch(worktree, task.branch)
    ? visits[0]?.commit
    : orUndefined(() => git(root, ["rev-parse", "HEAD"]));
  // Detaching HEAD counts as a checkout, and leaves the index as it is.
  const hasArrived = visits.some(({ commit, by }) => commit === tip && by !== "checkout");
  if (head && (head !== tip || hasArrived)) return head;

  const earlier = visits.find(({ commit }) => commit !== tip)?.commit ?? logTip(task);
  return orUndefined(() => git(root, ["diff-index", "--cached", "--quiet", earlier, "--"])) === undefined
    ? head
    : earlier;
}

/** HEAD has also been at each commit before the attempt's, so a branch that is back at one of those is a person's doing. */
function isLeftByAttempt(root: string, task: Task, tip: string, visits: readonly Move[]): boolean {
  if (!task.attempt || !visits.some(({ commit }) => commit === tip)) return false;
  return tip === task.attempt.head || !isAncestor(root, tip, task.attempt.head);
}

/** Only the reflog tells that of an amended or dropped commit. */
function beforeEdits(root: string, task: Task, head: string, tip: string, reflog: readonly Move[]): string | undefined {
  const ours = reflog.find(({ by }) => by === "holdstrue");
  const places = reflog.slice(0, ours && reflog.indexOf(ours) + 1).map(({ commit }) => commit);

  // The worktree may have gone on too, by a person's commits there or by a sync.
  const shared = places.filter((place) => isAncestor(root, place, head));
  const furthest = shared.length > 1 ? git(root, ["merge-base", "--independent", ...shared]).split("\n") : shared;
  const known = shared.find((place) => furthest.includes(place)) ?? ours?.commit;
  const hasOnlyGrown = () => isAncestor(root, logTip(task), tip);
  return known ?? (hasOnlyGrown() ? orUndefined(() => git(root, ["merge-base", head, tip])) : undefined);
}

/** Otherwise the next commit, which has the worktree's files, would undo them. `repo` is the task's. */
export function takeBranchEdits(repo: Repo, task: Task, { head, from, tip }: BranchEdits): void {
  const { root } = repo.worktree;
  const { branch } = task;
  const gitThere = (words: string) => `\`git -C ${shellQuote(root)} ${words}\``;
  assertGitIsAtRest(repo.worktree);
  git(root, ["update-ref", "--no-deref", "HEAD", head]);
  if (!from)
    throw new Error(
      `${branch} has been rewritten, and git has no reflog that tells from what. To take the branch's files, run ${gitThere(`switch ${branch}`)}. To keep the worktree's, run ${gitThere(`switch -C ${branch}`)}.`,
    );

  const files = new TaskFiles(repo, head);
  const differing = (tree: string) => new Set(files.between(files.latest.tree, tree));
  const edited = differing(from);
  const unlike = differing(tip);
  const isDue = (path: string) => unlike.has(path) && !isPlanPage(path);

  const clashing = files.between(from, tip).filter((path) => isDue(path) && edited.has(path));
  if (clashing.length > 0)
    throw new Error(
      `${listOf(clashing)} changed in one way on ${branch}, and in another in its task's worktree. Commit what you want to keep there, and run ${gitThere(`rebase --autostash --onto ${branch} ${from.slice(0, 12)}`)}.`,
    );

  if (!isAncestor(root, head, tip)) git(root, ["update-ref", asideRef(task, head), head]);
  const displaced = files.apply(from, tip, isDue);
  moveIndex(repo.worktree, tip);
  git(root, ["update-ref", "--no-deref", "HEAD", tip]);
  if (displaced.length > 0)
    throw new Error(`Ignored files stood in the way, and are now ${displaced.join(", ")}. Run the command again.`);
}
