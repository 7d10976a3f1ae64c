/** A task's base moves when its base branch is merged in, or is rebased on. What that brings is never the task's change. */
import { orUndefined } from "../text/errors.ts";
import { listOf } from "../text/plain.ts";
import { git } from "../workspace/git.ts";
import { commitTree, laterBase, moveBranch, tipOf } from "./commit.ts";
import { conclude, type Run } from "./context.ts";
import { TaskFiles } from "./files.ts";
import { diffDigest, isAncestor, tryMerge } from "./git.ts";
import { lastCommit } from "./worktree.ts";

/** A forest's task has its base from the integration branch. */
export function followBase(run: Run): void {
  const { task, repo } = run;
  const { root } = repo.worktree;
  if (task.forest || task.delivery || task.cancelled) return;

  const tip = tipOf(run);
  const base = tip && tip !== lastCommit(task) ? laterBase(run, [tip]) : undefined;
  if (!base || !tip) return;

  // A base that is a merge of our own making has yet to get on the branch.
  const commit = isAncestor(root, base, tip) ? tip : commitTree(root, `${tip}^{tree}`, [tip, base], "Merge the base\n");
  if (commit !== tip) moveBranch(run, commit, "the base", tip);

  const from = task.work ?? git(root, ["rev-parse", `${task.base}^{tree}`]);
  const { tree } = new TaskFiles(repo, base).latest;
  const isSame = orUndefined(() => diffDigest(root, task.base, from) === diffDigest(root, base, tree)) ?? false;
  conclude(run, { type: "rebased", base, commit, from, tree, isSame });
}

/** Names the files that merging in the base's own changes once more would alter, as those lack some of them. */
export function undoingsOf({ task, repo, files }: Run): string[] {
  if (!task.isRebased) return [];

  const { root } = repo.worktree;
  const { tree } = files.latest;
  const bases = task.events.flatMap(({ payload }) =>
    payload.type === "created" || payload.type === "rebased" ? payload.base : [],
  );
  function undoneSince(earlier: string): string[] {
    const side = (files: string) => commitTree(root, files, [earlier], "One side of a merge\n");
    const merge = orUndefined(() => tryMerge(root, side(tree), side(`${task.base}^{tree}`)));
    return merge ? files.between(tree, merge.tree).filter((path) => !merge.conflicts.includes(path)) : [];
  }

  const undone = new Set(bases.filter((base) => base !== task.base).flatMap(undoneSince));
  const paths = files.latest.changed.filter((path) => undone.has(path));
  return paths.length > 0 ? [`It undoes what others changed after the task began: ${listOf(paths, 20)}`] : [];
}
