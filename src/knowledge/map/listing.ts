/** The project as a clean clone would have it, so that a map and its check come out the same on every machine. */

import { lstatSync } from "node:fs";
import { join } from "node:path";
import { nameOf, upFrom } from "../../evidence/project/files.ts";
import { orUndefined } from "../../text/errors.ts";
import { filesOnDisk, type ProjectFiles } from "../../tree/content.ts";
import { listedByGit } from "../../tree/git-files.ts";
import { folderOf } from "../../tree/paths.ts";
import { statOf } from "../../workspace/files.ts";
import { askGit } from "../../workspace/git.ts";

/** Has what git tracks or would add, and nothing that it ignores. */
export interface ProjectListing extends ProjectFiles {
  /** Sorted. */
  readonly paths: readonly string[];
  /** False for what a clone need not have: what git ignores, and what is in a submodule. */
  isMissing(path: string): boolean;
  isIgnored(path: string): boolean;
}

const FOLDER_PATTERN = /:\d+:[^!\t][^\t]*\/\t/;

export function listingOf(root: string): ProjectListing {
  const git = (...args: string[]) => askGit(root, args);
  const named = new Set(listedByGit(root).map(({ path }) => path));
  const paths = [...named].filter((path) => orUndefined(() => lstatSync(join(root, path)))).sort();
  const present = new Set(paths);
  const folders = foldersOf(paths);
  const disk = filesOnDisk(root);
  // Of what is not there, git cannot tell whether it is a folder. With a slash, even a blank pattern would match.
  const isIgnored = (path: string) =>
    git("check-ignore", "--", `./${path}`) !== undefined ||
    FOLDER_PATTERN.test(git("check-ignore", "--verbose", "--", `./${path}/`) ?? "");

  return {
    paths,
    isIgnored,
    read: (path) => (present.has(path) ? disk.read(path) : undefined),
    list: (folder) => [...(folders.get(folder) ?? [])],
    isMissing(path) {
      if (path === "." || folders.has(path)) return false;

      // Git lists a link or a submodule, and nothing below it.
      const holder = upFrom(path).find((each) => present.has(each));
      if (holder === undefined) return named.has(path) || !isIgnored(path);

      const isEmpty = statOf(join(root, holder))?.isDirectory() && disk.list(holder).length === 0;
      return !isEmpty && !statOf(join(root, path));
    },
  };
}

function foldersOf(paths: readonly string[]): Map<string, Set<string>> {
  const folders = new Map<string, Set<string>>();
  for (const path of paths)
    for (const each of upFrom(path).slice(0, -1))
      folders.set(folderOf(each), (folders.get(folderOf(each)) ?? new Set<string>()).add(nameOf(each)));
  return folders;
}
