/** An index of our own, in which git can build a tree or check one out, and which leaves the worktree's index alone. */
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Difference } from "../basis/tree.ts";
import { git } from "../workspace/git.ts";
import type { Worktree } from "../workspace/repository.ts";
import { differencesInGit } from "./git-files.ts";
import { modeOf } from "./kinds.ts";
import { bytesOf } from "./paths.ts";

export type InIndex = (args: readonly string[], input?: Buffer) => string;

/** It has every file, also in a sparse checkout. */
const WHOLE_INDEX = ["core.sparseCheckout=false", "index.sparse=false"];

/**
 * The index of the latest tree that git read whole. A task's trees are alike, and it is quicker to start from this. It
 * has no file's times, so git reads each file that it is given.
 */
let template: { readonly commonDir: string; readonly tree: string; readonly index: Buffer } | undefined;

const MAX_DIFFERENCES = 1000;

/** Lets `work` run git on an index that starts as `tree`, which is the id of a tree or commit. */
export function withIndex<Result>(worktree: Worktree, tree: string, work: (inIndex: InIndex) => Result): Result {
  const { root, gitDir, commonDir } = worktree;
  const file = join(gitDir, `holdstrue-index-${process.pid}`);
  const inIndex: InIndex = (args, input) =>
    git(root, args, { env: { GIT_INDEX_FILE: file }, input, settings: WHOLE_INDEX });
  const changes = template?.commonDir === commonDir ? differencesInGit(root, template.tree, tree) : undefined;

  try {
    if (template && changes && changes.length <= MAX_DIFFERENCES) {
      writeFileSync(file, template.index);
      putInIndex(inIndex, changes);
    } else {
      inIndex(["read-tree", tree]);
      template = { commonDir, tree, index: readFileSync(file) };
    }
    return work(inIndex);
  } finally {
    rmSync(file, { force: true });
  }
}

/** Gives each path its later hash, which must name an object of git's. It reads no file. */
export function putInIndex(inIndex: InIndex, changes: readonly Difference[]): void {
  // A file must go before a folder can take its name, and the other way round.
  const ordered = changes.toSorted(([, , one], [, , other]) => Number(one !== "") - Number(other !== ""));
  const entries = ordered.flatMap(([path, before, after]) => [
    Buffer.from(`${modeOf(after)} ${(after || before).slice(1)}\t`),
    bytesOf(path),
    Buffer.alloc(1),
  ]);
  if (entries.length > 0) inIndex(["update-index", "-z", "--add", "--replace", "--index-info"], Buffer.concat(entries));
}
