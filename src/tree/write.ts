/** Writes a worktree's files to git as a tree, and a tree back to the files. */
import { rmSync } from "node:fs";
import type { Difference } from "../basis/tree.ts";
import { orUndefined } from "../text/errors.ts";
import { git } from "../workspace/git.ts";
import type { Worktree } from "../workspace/repository.ts";
import { displace } from "./displace.ts";
import { filesOfCommit, sparseFiles } from "./git-files.ts";
import { KINDS } from "./kinds.ts";
import { nulSeparated, onDisk } from "./paths.ts";
import type { Scan } from "./scan.ts";
import { type InIndex, putInIndex, withIndex } from "./scratch-index.ts";
import { linksIn, submodulesOf } from "./submodules.ts";

/** The id of the tree that `edit` makes of `tree`. */
export function editTree(worktree: Worktree, tree: string, edit: (inIndex: InIndex) => void): string {
  return withIndex(worktree, tree, (inIndex) => {
    edit(inIndex);
    // Without the flag, a blobless clone would fetch every file that it lacks.
    return inIndex(["write-tree", "--missing-ok"]);
  });
}

/** The id of the tree that is `base` with these changes, and with each submodule at its commit. Git converts the files. */
export function writeTree(
  worktree: Worktree,
  base: string,
  changes: readonly Difference[],
  present: Scan,
  submodules: ReadonlyMap<string, string>,
): string {
  const gone = changes.filter(([, , hash]) => hash === "").map(([path]) => path);
  const written = changes.filter(([path]) => present.hashOf(path) !== "").map(([path]) => path);
  const sparse = changes.filter(([path, , hash]) => hash !== "" && present.hashOf(path) === "");

  return editTree(worktree, base, (inIndex) => {
    function update(flags: readonly string[], input: Buffer): void {
      if (input.length > 0) inIndex(["update-index", "-z", ...flags], input);
    }

    // A submodule that has been taken out is no file, and shows only as a change to this one.
    const mayHaveLostSubmodule = changes.some(([path]) => path === ".gitmodules");
    const linked = mayHaveLostSubmodule ? [...linksIn(inIndex(["ls-files", "-z", "--stage"])).keys()] : [];
    update(["--force-remove", "--stdin"], nulSeparated([...gone, ...linked.filter((path) => !submodules.has(path))]));
    update(["--add", "--remove", "--replace", "--stdin"], nulSeparated(written));

    const links = [...submodules].map(([path, commit]): Difference => [path, "", KINDS.submodule + commit]);
    putInIndex(inIndex, [...sparse, ...links]);
  });
}

/**
 * Writes and removes files, so that they are as `tree` has them. `changes` lead to it from files that the caller has
 * kept, and `present` is a scan made just now. Returns where the ignored files are that stood in the way.
 */
export function checkOutChanges(
  worktree: Worktree,
  tree: string,
  changes: readonly Difference[],
  present: Scan,
): string[] {
  const { root } = worktree;
  const gone = changes.filter(([, , hash]) => hash === "").map(([path]) => path);
  const written = changes.filter(([, , hash]) => hash !== "");
  for (const path of gone) orUndefined(() => rmSync(onDisk(root, path)));

  // A file that a sparse checkout leaves out is there for as long as the index has it.
  const sparse = gone.filter((path) => present.trackingOf(path) === "sparse");
  if (sparse.length > 0)
    git(root, ["update-index", "--force-remove", "-z", "--stdin"], { input: nulSeparated(sparse) });

  const submodules = submodulesOf(root);
  const added = written.filter(
    ([path, before]) => before === "" && present.hashOf(path) === "" && !submodules.has(path),
  );
  const displaced = displace(
    root,
    added.map(([path]) => path),
  );
  const paths = nulSeparated(written.map(([path]) => path));
  withIndex(worktree, tree, (inIndex) => inIndex(["checkout-index", "--force", "-z", "--stdin"], paths));
  return displaced;
}

/** Makes the worktree's index that of a commit, and leaves the files as they are. What is left out stays left out. */
export function moveIndex({ root }: Worktree, commit: string): void {
  // This keeps what the index knows of unchanged files, but refuses a file that is marked as unchanged and is not.
  if (orUndefined(() => git(root, ["read-tree", "--reset", commit])) !== undefined) return;

  const sparse = [...sparseFiles(root).keys()];
  git(root, ["read-tree", commit]);
  const committed = filesOfCommit(root, commit);
  const input = nulSeparated(sparse.filter((path) => committed?.has(path)));
  git(root, ["update-index", "--skip-worktree", "-z", "--stdin"], { input });
}

/** These files are listed from now on, even where git would ignore them. */
export function track({ root }: Worktree, paths: readonly string[]): void {
  if (paths.length > 0)
    git(root, ["update-index", "--add", "--remove", "-z", "--stdin"], { input: nulSeparated(paths) });
}
