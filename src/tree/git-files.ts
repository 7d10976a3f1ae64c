/** What git lists of one repository: its index, its untracked files, and the files of its commits. */
import type { Difference, Listing } from "../basis/tree.ts";
import { askGitBytes } from "../workspace/git.ts";
import { inBatches } from "../workspace/git-process.ts";
import { hashOfEntry } from "./kinds.ts";
import { fieldsOf, isUnicode } from "./paths.ts";

/** `sparse`: git keeps it out of this worktree, or has been told not to look at it. */
export type Tracking = "tracked" | "untracked" | "sparse";

export interface Listed {
  readonly path: string;
  readonly tracking: Tracking;
}

/**
 * Tracked files, whether or not they are there, and untracked ones that are not ignored. A submodule or nested
 * repository is listed as its folder.
 */
export function listedByGit(root: string, deadline?: number): Listed[] {
  const output = askGitBytes(root, ["ls-files", "-z", "-t", "--cached", "--others", "--exclude-standard"], {
    deadline,
  });
  if (!output) throw new Error(`git could not list the files in ${root}. See what \`git status\` says there.`);

  // A file with a conflict is listed once for each side.
  const fields = fieldsOf(output, " ").filter((field, index, all) => field !== all[index - 1]);
  return fields.map((field) => ({
    path: field.slice(2, field.endsWith("/") ? -1 : undefined),
    tracking: field.startsWith("?") ? "untracked" : field.startsWith("S") ? "sparse" : "tracked",
  }));
}

/** The `sparse` files, as the index has them. */
export function sparseFiles(root: string, deadline?: number): Listing {
  const output = askGitBytes(root, ["ls-files", "-z", "-t", "--stage"], { deadline });
  if (!output) throw new Error(`git could not read its index in ${root}. See what \`git status\` says there.`);

  const listing = new Map<string, string>();
  for (const field of fieldsOf(output, "\t")) {
    if (!field.startsWith("S")) continue;

    const tab = field.indexOf("\t");
    listing.set(field.slice(tab + 1), hashOfEntry(field.slice(2, 8), field.slice(9, tab - 2)));
  }
  return listing;
}

/** Git compares each file with each path that it is given, so for more it is quicker to list them all. */
const MAX_NAMED_PATHS = 200;

/** The files of a commit or tree. With `paths`, at least those among them. Undefined if git has no such object. */
export function filesOfCommit(
  root: string,
  commit: string,
  deadline?: number,
  paths?: readonly string[],
): Listing | undefined {
  const canName = paths && paths.length <= MAX_NAMED_PATHS && paths.every(isUnicode);
  const listing = new Map<string, string>();

  for (const named of canName ? inBatches(paths) : [[]]) {
    const args = ["--literal-pathspecs", "ls-tree", "-r", "-z", "--full-tree", commit, "--", ...named];
    const output = askGitBytes(root, args, { deadline });
    if (!output) return undefined;

    for (const field of fieldsOf(output, "\t")) {
      const tab = field.indexOf("\t");
      const id = field.slice(field.lastIndexOf(" ", tab) + 1, tab);
      listing.set(field.slice(tab + 1), hashOfEntry(field.slice(0, 6), id));
    }
  }
  return listing;
}

/** What differs between two commits or trees. Undefined if git lacks one of them. */
export function differencesInGit(
  root: string,
  before: string,
  after: string,
  deadline?: number,
): Difference[] | undefined {
  if (before === after) return [];

  const args = ["diff-tree", "-r", "-z", "--raw", "--no-abbrev", "--no-renames", "--ignore-submodules=none"];
  const output = askGitBytes(root, [...args, before, after, "--"], { deadline });
  if (!output) return undefined;

  // Each file has two fields: its modes and ids, and then its path.
  const fields = fieldsOf(output);
  const differences: Difference[] = [];
  for (let index = 0; index + 1 < fields.length; index += 2) {
    const [oldMode = "", newMode = "", oldId = "", newId = ""] = (fields[index] ?? "").slice(1).split(" ");
    differences.push([fields[index + 1] ?? "", hashOfEntry(oldMode, oldId), hashOfEntry(newMode, newId)]);
  }
  return differences;
}

/** The files that a commit lacks, the untracked ones first. All of them if git has no such commit. */
export function filesAddedSince(root: string, commit: string | undefined, deadline?: number): string[] {
  const earlier = commit === undefined ? undefined : filesOfCommit(root, commit, deadline);
  const added = listedByGit(root, deadline).filter(
    ({ path, tracking }) => tracking === "untracked" || !earlier?.has(path),
  );
  return added.map(({ path }) => path);
}
