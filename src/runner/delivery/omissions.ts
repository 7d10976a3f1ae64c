/** What a task has made that its commit would not have. A gate names each. */
import { join } from "node:path";
import { isCode } from "../../evidence/checks/own-files.ts";
import { isTestData } from "../../evidence/test-source/paths.ts";
import { isSource } from "../../evidence/used/ignored.ts";
import { listOf } from "../../text/plain.ts";
import { KINDS } from "../../tree/kinds.ts";
import { isOutputFile, isPersonal } from "../../tree/snapshots/rebuilt.ts";
import { editedSubmodules } from "../../tree/submodules.ts";
import { askGit } from "../../workspace/git.ts";
import { mainCheckout, worktreeAt } from "../../workspace/repository.ts";
import type { Run } from "../context.ts";
import { emptyFolders, keptOffIn, strayFiles } from "../made.ts";

export function omissionsOf(run: Run): string[] {
  const { repo, files } = run;
  const { present, leftOut } = files.latest;
  const isWork = (path: string) => isSource(path) && (isCode(path) || isTestData(path)) && !isOutputFile(path);
  const ignored = strayFiles(repo, present, isSource).filter(isWork);
  const keptOff = keptOffIn(repo, leftOut).filter(
    (path) => isWork(path) || (isSource(path) && !isOutputFile(path) && !isPersonal(path)),
  );
  const folders = emptyFolders(repo, present);

  return [
    ...(ignored.length > 0 ? [`Git ignores these, so they are not delivered: ${listOf(ignored, 20)}`] : []),
    ...(keptOff.length > 0
      ? [`These may be private or generated, so they are not delivered: ${listOf(keptOff, 20)}`]
      : []),
    ...(folders.length > 0 ? [`Git keeps no empty folder, so these are not delivered: ${listOf(folders, 20)}`] : []),
    ...editedSubmodules(repo.worktree.root).map((path) => `The changes inside the submodule ${path} are not delivered`),
    ...danglingSubmodules(run),
  ];
}

/** Nobody else could check out a commit that no remote of the submodule has. */
function danglingSubmodules({ task, repo, files }: Run): string[] {
  return files.differences(task.base, files.latest.tree).flatMap(([path, , hash]) => {
    const commit = hash.slice(1);
    const folders = [repo.worktree.root, mainCheckout(repo.worktree)].map((root) => join(root, path));
    const isShared = (folder: string) =>
      worktreeAt(folder) && askGit(folder, ["for-each-ref", "--count=1", "--contains", commit, "refs/remotes"]);
    return !hash.startsWith(KINDS.submodule) || folders.some(isShared)
      ? []
      : `The submodule ${path} is at ${commit.slice(0, 9)}, which is on none of its remotes. Push that from ${folders[0]}`;
  });
}
