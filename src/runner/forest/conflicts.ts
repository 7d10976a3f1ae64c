/** Whether a merge's conflicts are settled. */
import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { StageFault } from "../../tasks/events.ts";
import { orUndefined } from "../../text/errors.ts";
import { listOf } from "../../text/plain.ts";
import { git } from "../../workspace/git.ts";
import type { Run } from "../context.ts";
import { isMarked } from "./merge.ts";

const DIVIDER = /^={7}\r?$/gm;

/** The checks need not read a file that has marks, so they prove nothing of this. */
export function marksLeft({ task, repo, files }: Run): StageFault | undefined {
  const textOf = (path: string) => orUndefined(() => readFileSync(join(repo.worktree.root, path), "latin1")) ?? "";
  // A file can have such a line of its own, so only those count that came with the marks.
  function hasDivider(path: string): boolean {
    const conflict = task.conflicts.get(path);
    const merged =
      conflict?.isMarked &&
      orUndefined(() => git(repo.worktree.root, ["cat-file", "blob", `${conflict.tree}:${path}`]));
    const count = (text: string, line: RegExp) => text.match(line)?.length ?? 0;
    return merged ? count(textOf(path), DIVIDER) > count(merged, DIVIDER) - count(merged, /^<{7} /gm) : false;
  }

  const isLeft = (path: string) => isMarked(textOf(path)) || (task.conflicted && hasDivider(path));
  const marked = task.conflicts.size > 0 ? files.latest.changed.filter(isLeft) : [];
  return marked.length > 0
    ? { type: "conflict", cause: `conflict marks are left in ${listOf(marked, 10)}` }
    : undefined;
}

/** Where git can make no marks, as in a binary or a deleted file, to do nothing is to drop one side's change. */
export function unsettledConflicts({ task, files }: Run): string[] {
  return [...task.conflicts.values()].flatMap(({ path, cause, isMarked, tree }) =>
    isMarked || orUndefined(() => files.between(tree, files.latest.tree).includes(path))
      ? []
      : `${path} is as a conflict left it, so one side's change may be lost: ${cause}`,
  );
}
