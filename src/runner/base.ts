/** A task's base moves when its base branch is merged in, or is rebased on. What that brings is never the task's change. */
import { orUndefined } from "../text/errors.ts";
import { git } from "../workspace/git.ts";
import { tipOf } from "./commit.ts";
import { conclude, type Run } from "./context.ts";
import { TaskFiles } from "./files.ts";
import { diffDigest, laterBase } from "./git.ts";
import { lastCommit } from "./worktree.ts";

/** A forest's task has its base from the integration branch. */
export function followBase(run: Run): void {
  const { task, repo } = run;
  const { root } = repo.worktree;
  if (task.forest || task.delivery || task.cancelled) return;

  const tip = tipOf(run);
  const base = tip && tip !== lastCommit(task) ? laterBase(root, task, [tip]) : undefined;
  if (!base || !tip) return;

  const from = task.work ?? git(root, ["rev-parse", `${task.base}^{tree}`]);
  const { tree } = new TaskFiles(repo, base).latest;
  const isSame = orUndefined(() => diffDigest(root, task.base, from) === diffDigest(root, base, tree)) ?? false;
  conclude(run, { type: "rebased", base, commit: tip, from, tree, isSame });
}
