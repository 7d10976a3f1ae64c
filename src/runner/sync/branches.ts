import { nounOf } from "../../tasks/chain.ts";
import { givenUpPaths } from "../../tasks/forks.ts";
import { withTaskLock } from "../../tasks/lock.ts";
import { loadTask, worktreePath } from "../../tasks/log.ts";
import { messageOf, orUndefined } from "../../text/errors.ts";
import { git } from "../../workspace/git.ts";
import { catchUpWorktree } from "../arrival.ts";
import { asideRef } from "../commit.ts";
import { branchAt, isAncestor, presentAmong } from "../git.ts";
import type { Clone } from "./exchange.ts";
import { commitsIn, objectsOf } from "./log-commit.ts";
import { sideAt } from "./receive.ts";

type LocalClone = Omit<Clone, "remote">;

/**
 * Brings this clone's branch, and its worktree if it has one, up to a log. Returns what a person should know of that.
 * `isWanted` says whether to make a branch that is not here.
 */
export function followLog(clone: LocalClone, id: string, isWanted = (_branch: string) => true): string | undefined {
  return withTaskLock(clone.store, id, () => followLocked(clone, id, isWanted), 0);
}

function followLocked(clone: LocalClone, id: string, isWanted: (branch: string) => boolean): string | undefined {
  const { database, repo } = clone;
  try {
    const hasWorktree = nounOf(id) === "task" && worktreePath(database, id) !== undefined;
    const remark = hasWorktree ? catchUpWorktree(database, repo, loadTask(database, id)) : undefined;
    return [remark, followBranch(clone, id, isWanted)].filter(Boolean).join(" ") || undefined;
  } catch (error) {
    return messageOf(error);
  }
}

/** The branch moves only from a commit that a runner made, and only where nobody has it checked out. */
function followBranch(
  { database, store, repo }: LocalClone,
  id: string,
  isWanted: (branch: string) => boolean,
): string | undefined {
  const { root } = repo.worktree;
  const { branch, tip, commits } = objectsOf(database, id);
  const { at, checkedOutIn } = branchAt(root, branch);
  if (tip === undefined || at === tip) return undefined;
  if (!presentAmong(root, [tip])(tip)) return undefined;
  if (!at && !isWanted(branch)) return undefined;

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
  orUndefined(() => git(root, ["update-ref", "-m", "holdstrue: sync", `refs/heads/${branch}`, tip, at ?? ""]));
  return undefined;
}
