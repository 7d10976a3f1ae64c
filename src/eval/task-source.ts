/** Where a task's code comes from: a bare repository among the results, of which an agent gets only the past. */
import { existsSync, mkdirSync, renameSync, rmSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { oneWayDigest } from "../basis/digest.ts";
import { presentAmong } from "../runner/git.ts";
import { orUndefined } from "../text/errors.ts";
import { quote } from "../text/plain.ts";
import { linksIn } from "../tree/submodules.ts";
import { statOf } from "../workspace/files.ts";
import { git } from "../workspace/git.ts";
import { findWorktree } from "../workspace/repository.ts";
import type { Suite, SuiteTask } from "./suite.ts";

export interface TaskSource {
  readonly gitDir: string;
  readonly commit: string;
  /** What `git init` needs to make a repository that can hold it. */
  readonly format: string;
}

export function sourceOfTask(suite: Suite, problem: SuiteTask, results: string): TaskSource {
  const { repository, commit: written } = problem;
  const gitDir = join(results, "repositories", oneWayDigest(repository).slice(0, 12));
  if (!existsSync(gitDir)) {
    const isSha256 = written && /^\w{64}\s/.test(git(results, ["ls-remote", "--", repository]));
    const begun = `${gitDir}.new`;
    rmSync(begun, { recursive: true, force: true });
    mkdirSync(begun, { recursive: true });
    git(begun, ["init", "--quiet", "--bare", `--object-format=${isSha256 ? "sha256" : "sha1"}`]);
    renameSync(begun, gitDir);
  }

  const commit = written === undefined ? snapshotOf(gitDir, repository) : fetchCommit(gitDir, problem, written);
  const source = { gitDir, commit, format: `--object-format=${commit.length > 40 ? "sha256" : "sha1"}` };
  assertHidden(suite, problem, source);
  return source;
}

/** A name such as a branch's stays what it first was, so that all episodes begin from one commit. */
function fetchCommit(gitDir: string, { name, repository }: SuiteTask, written: string): string {
  const pin = `refs/pinned/${oneWayDigest(written).replace(/\W/g, "").slice(0, 16)}`;
  const find = (where: string, what: string) =>
    orUndefined(() => git(where, ["rev-parse", "--verify", "--end-of-options", `${what}^{commit}`]));
  const fetch = (...refs: string[]) =>
    git(gitDir, ["fetch", "--quiet", "--force", "--update-shallow", "--", repository, ...refs]);
  const known = find(gitDir, pin);
  if (known) return known;

  const isLocal = statOf(repository) !== undefined;
  const id = isLocal ? find(repository, written) : /^([\da-f]{40}|[\da-f]{64})$/.exec(written)?.[0];
  // A commit that no branch has, such as a pull request's, must be asked for by its id. Not every server allows that.
  if (id) orUndefined(() => fetch(id));
  if (!id || !find(gitDir, id)) fetch("refs/heads/*:refs/heads/*", "refs/tags/*:refs/tags/*", "HEAD:refs/origin");

  const commit = find(gitDir, id ?? written.replace(/^HEAD\b/, "refs/origin"));
  if (!commit) throw new Error(`The task "${name}" begins at ${quote(written)}, which ${repository} does not have.`);
  git(gitDir, ["update-ref", pin, commit]);
  return commit;
}

/** A folder's files but for new ones that git ignores, with an index and settings that no agent has touched. */
export function treeOf(gitDir: string, folder: string, from?: string): string {
  const env = { GIT_DIR: gitDir, GIT_WORK_TREE: folder, GIT_INDEX_FILE: join(gitDir, "index") };
  for (const suffix of ["", ".lock"]) rmSync(env.GIT_INDEX_FILE + suffix, { force: true });
  if (from !== undefined) git(folder, ["read-tree", from], { env });
  // Only the person's own config applies here, and a suite is theirs to run.
  git(folder, ["add", "--all"], { env, filtersFrom: "/" });

  const [nested] = from === undefined ? linksIn(git(folder, ["ls-files", "-z", "--stage"], { env })).keys() : [];
  if (nested !== undefined)
    throw new Error(
      `${join(folder, nested)} is a repository of its own, whose files would be left out. Remove its .git.`,
    );
  return git(folder, ["write-tree"], { env });
}

/** The same files give the same commit. */
function snapshotOf(gitDir: string, folder: string): string {
  const stamp = { NAME: "holdstrue", EMAIL: "holdstrue@localhost", DATE: "2000-01-01T00:00:00Z" };
  const roles = ["AUTHOR", "COMMITTER"].flatMap((role) =>
    Object.entries(stamp).map(([key, value]) => [`GIT_${role}_${key}`, value]),
  );
  const env = Object.fromEntries(roles);
  return git(gitDir, ["commit-tree", "--no-gpg-sign", "-m", "Start", treeOf(gitDir, folder)], { env });
}

/** A suite that is kept in the very repository that it tests, or in any clone of that, would hand its checks to the agent. */
function assertHidden(suite: Suite, { name, repository, overlay }: SuiteTask, { gitDir, commit }: TaskSource): void {
  const inside = [suite.path, ...(overlay ? [overlay] : [])].flatMap((path) => {
    const around = findWorktree(dirname(path))?.root;
    const root = around && presentAmong(around, [commit])(commit) ? around : repository;
    return path.startsWith(`${root}/`) ? relative(root, path) : [];
  });
  const shown = inside.find(
    (path) => git(gitDir, ["--literal-pathspecs", "rev-list", "-1", commit, "--", path]) !== "",
  );
  if (shown !== undefined)
    throw new Error(
      `The agent of "${name}" could read ${shown} in its repository. Move that out, or begin from an earlier commit.`,
    );
}
