import { nounOf } from "../../tasks/chain.ts";
import { givenUpPaths } from "../../tasks/forks.ts";
import { withTaskLock } from "../../tasks/lock.ts";
import { loadTask, worktreePath } from "../../tasks/log.ts";
import type { Task } from "../../tasks/task.ts";
import { messageOf } from "../../text/errors.ts";
import { git } from "../../workspace/git.ts";
import { catchUpWorktree } from "../arrival.ts";
import { asideRef } from "../commit.ts";
import { branchAt, isAncestor, presentAmong } from "../git.ts";
import type { Clone } from "./exchange.ts";
import { commitsIn, type GitObjects, objectsOf } from "./log-commit.ts";
import { sideAt } from "./receive.ts";
import { noteFollowed } from "./unfinished.ts";

type LocalClone = Omit<Clone, "remote">;

/**
 * Brings this clone's branch, and its worktree if it has one, up to a log. Returns what a person should know of that.
 * `isWanted` says whether to make a finished task's branch that is not here.
 */
export function followLog(clone: LocalClone, id: string, isWanted = (_branch: string) => true): string | undefined {
  return withTaskLock(clone.store, id, () => followLocked(clone, id, isWanted), 0);
}

function followLocked(clone: LocalClone, id: string, isWanted: (branch: string) => boolean): string | undefined {
  const { database, repo } = clone;
  try {
    const hasWorktree = nounOf(id) === "task" && worktreePath(database, id) !== undefined;
    const task = hasWorktree ? loadTask(database, id) : undefined;
    const remark = task && !isLeftBehind(repo.worktree.root, task) ? catchUpWorktree(database, repo, task) : undefined;
    return [remark, followBranch(clone, id, isWanted)].filter(Boolean).join(" ") || undefined;
  } catch (error) {
    return messageOf(error);
  }
}

/** The files of a cancelled task do not travel. */
function isLeftBehind(root: string, { cancelled, base, work = base }: Task): boolean {
  return cancelled && !presentAmong(root, [work])(work);
}

/** The branch moves only from a commit that a runner made, and only where nobody has it checked out. */
function followBranch(clone: LocalClone, id: string, isWanted: (branch: string) => boolean): string | undefined {
  const { database, store, repo } = clone;
  const objects = objectsOf(database, id);
  const { tip, branch, parents } = objects;
  const isHere = tip !== undefined && presentAmong(repo.worktree.root, [tip])(tip);
  // Its commits come when a clone that has them syncs.
  if (!isHere && tip !== undefined && parents.length > 0) return undefined;

  // A finished task's branch that the remote no longer has was most likely merged.
  const isOpen = !objects.isBranchDue && parents.length > 0;
  const remark = isHere ? moveToTip(clone, id, { ...objects, tip }, isOpen || isWanted(branch)) : undefined;
  noteFollowed(store, id);
  return remark;
}

function moveToTip(
  { store, repo }: LocalClone,
  id: string,
  { branch, tip, commits }: GitObjects & { readonly tip: string },
  isWanted: boolean,
): string | undefined {
  const { root } = repo.worktree;
  const { at, checkedOutIn } = branchAt(root, branch);
  if (at === tip || (!at && !isWanted)) return undefined;

  const isLogged = (commit: string) =>
    commits.includes(commit) ||
    givenUpPaths(store, id).some((path) => commitsIn(sideAt(path)?.events ?? []).includes(commit));
  const isBehind = !at || isAncestor(root, at, tip);
  const isOwn = at && !isBehind && !isLogged(at);
  if (isOwn && isAncestor(root, tip, at)) return undefined;
  if (isOwn || checkedOutIn) {
    const why = checkedOutIn ? `is checked out in ${checkedOutIn}` : "has commits of yours";
    return `${branch} ${why}, so it stays where it is. The work is at ${tip.slice(0, 12)}.`;
  }

  if (at && !isBehind) git(root, ["update-ref", asideRef({ id }, at), at]);
  git(root, ["update-ref", "-m", "holdstrue: sync", `refs/heads/${branch}`, tip, at ?? ""]);
  return undefined;
}
