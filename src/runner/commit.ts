/** Puts a task's work and its plan page on its branch. Each function can be cut short anywhere, and called again. */

import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { isPlanPage, planPage, planPath } from "../tasks/pages.ts";
import type { Task } from "../tasks/task.ts";
import { orUndefined } from "../text/errors.ts";
import { nulSeparated } from "../tree/paths.ts";
import type { InIndex } from "../tree/scratch-index.ts";
import { editTree, moveIndex } from "../tree/write.ts";
import { readText, realPath } from "../workspace/files.ts";
import { askGit, git } from "../workspace/git.ts";
import type { Worktree } from "../workspace/repository.ts";
import type { Run } from "./context.ts";
import { isAncestor, isOnBranch, isUnderWay, laterBases, trailerOf, tryMerge } from "./git.ts";
import { messageFor } from "./message.ts";
import { lastCommit } from "./worktree.ts";

type Place = Pick<Run, "repo" | "task">;

/** A commit that is yet to be made. Unless it `hasChanges`, `parent` has its tree already. */
export interface CommitDraft {
  readonly tree: string;
  readonly parent: string;
  readonly message: string;
  readonly hasChanges: boolean;
  /** Where the branch is. */
  readonly tip: string | undefined;
}

/** It has the files of the last look, and takes the place of our earlier ones. `as` is the task as its page is to show it. */
export function draftOf(run: Run, as: Task): CommitDraft {
  const { files, task, repo } = run;
  const { root } = repo.worktree;
  // A page that is still being written would keep a person from a rebase.
  const hasPage =
    as.delivery && askGit(root, ["rev-parse", "--verify", "--quiet", `${task.base}:.holdstrue`]) !== undefined;
  const page = hasPage && git(root, ["hash-object", "-w", "--stdin"], { input: planPage(as) });
  const addPage = (inIndex: InIndex) =>
    inIndex(["update-index", "--add", "--replace", "--cacheinfo", "100644", `${page}`, planPath(as)]);
  const tree = page ? editTree(repo.worktree, files.latest.tree, addPage) : files.latest.tree;

  const tip = tipOf(run);
  const message = messageFor(run);
  const parent = belowOurs(run, soundTip(run, tip), message);
  return { tree, parent, message, tip, hasChanges: files.between(parent, tree).length > 0 };
}

const subjectOf = (message: string) => message.split("\n")[0] ?? "";

/** Each milestone keeps a ref, though the next takes its place on the branch. */
export function commitMilestone(run: Run): { commit: string; subject: string } {
  const { task, repo } = run;
  const { root } = repo.worktree;
  const draft = draftOf(run, task);
  const commit = draft.hasChanges ? commitTree(root, draft.tree, [draft.parent], draft.message) : draft.parent;

  if (draft.hasChanges) keepAsOurs(run, commit);
  replaceTip(run, commit, task.uncommitted.join(" and "), draft.tip);
  writePage(root, task);
  return { commit, subject: draft.hasChanges ? subjectOf(draft.message) : "Nothing more to commit" };
}

const milestoneRefs = ({ id }: Task) => `refs/holdstrue/milestones/${id}`;

export function keepAsOurs({ repo, task }: Place, commit: string): void {
  git(repo.worktree.root, ["update-ref", `${milestoneRefs(task)}/${task.events.length}`, commit]);
}

interface Commit {
  readonly id: string;
  readonly parents: readonly string[];
  readonly message: string;
}

function commitsIn(root: string, ...revisions: string[]): Commit[] {
  const entries = git(root, ["log", "--format=%H%x00%P%x00%B%x01", ...revisions, "--"]).split("\u0001");
  return entries.flatMap((entry) => {
    const [id, parents = "", message = ""] = entry.trim().split("\0");
    return id ? { id, parents: parents.split(" "), message } : [];
  });
}

/** Without what git tidies away when it makes a commit again, as in a rebase. */
const wordsOf = (message: string) => message.replace(/^#.*|\s/gm, "");

/** Those that we have written, here or on another machine. A commit that the log only names may be a person's. */
function ourMessages({ repo, task }: Place): string[] {
  const { root } = repo.worktree;
  const refs = git(root, ["for-each-ref", "--format=%(objectname)", milestoneRefs(task)]).split("\n");
  const ids = [task.base, ...refs.filter(Boolean), ...task.commits.map(({ commit }) => commit)];
  const isLogged = ({ id, message }: Commit) =>
    task.commits.some(({ commit, subject }) => commit === id && subject === subjectOf(message));
  return commitsIn(root, "--no-walk", "--ignore-missing", ...ids)
    .filter((commit) => commit.message.includes(trailerOf(task)) && (refs.includes(commit.id) || isLogged(commit)))
    .map(({ message }) => message);
}

/**
 * The last commit that is not ours to replace: a person's, one whose message they have changed, or one that another branch
 * or a remote has. A merge of the base has no work of its own, and goes too.
 */
function belowOurs(run: Run, tip: string, nextMessage: string): string {
  const { task, repo } = run;
  if (tip === task.base) return tip;

  const log = (...more: string[]) => commitsIn(repo.worktree.root, `${task.base}..${tip}`, ...more);
  const all = new Map(log().map((commit) => [commit.id, commit]));
  const unshared = new Set(log("--not", "--remotes", `--exclude=${task.branch}`, "--branches").map(({ id }) => id));
  const ours = new Set([nextMessage, ...ourMessages(run)].map(wordsOf));
  const isOurs = ({ id, message }: Commit) => unshared.has(id) && ours.has(wordsOf(message));
  const mergesBase = ({ id, parents }: Commit) =>
    unshared.has(id) && parents.length > 1 && parents.some((parent) => !all.has(parent));
  if ([...all.values()].every((commit) => isOurs(commit) || mergesBase(commit))) return task.base;

  function below(id: string): string {
    const commit = all.get(id);
    const [parent, ...others] = commit && isOurs(commit) ? commit.parents : [];
    return parent && others.length === 0 ? below(parent) : id;
  }
  return below(tip);
}

/** As `moveBranch`, where what the branch loses of the log's own commits has refs already. */
export function replaceTip(run: Place, commit: string, occasion: string, tip: string | undefined): void {
  moveBranch(run, commit, occasion, tip, tip === lastCommit(run.task) && !run.task.isRebased ? tip : undefined);
}

/** The commit to build on: the branch's, unless that has been put somewhere without the task's base. */
export function soundTip({ task, repo }: Run, tip: string | undefined): string {
  const last = lastCommit(task);
  return tip && tip !== last && isAncestor(repo.worktree.root, task.base, tip) ? tip : last;
}

/**
 * The branch, HEAD and the index go from `tip` to a commit, and the files stay. What the branch would lose gets a ref
 * aside, unless it is `kept` otherwise.
 */
export function moveBranch(run: Place, commit: string, occasion: string, tip: string | undefined, kept?: string): void {
  const { root } = run.repo.worktree;
  const ref = `refs/heads/${run.task.branch}`;
  if (tip && tip !== kept && !isAncestor(root, tip, commit)) git(root, ["update-ref", asideRef(run.task, tip), tip]);

  git(root, ["update-ref", "-m", `holdstrue: ${occasion}`, ref, commit, tip ?? ""]);
  attachHead(run);
  moveIndex(run.repo.worktree, commit);
}

export function tipOf({ repo, task }: Place): string | undefined {
  return orUndefined(() => git(repo.worktree.root, ["rev-parse", "--verify", `refs/heads/${task.branch}`]));
}

export const asideRef = ({ id }: Pick<Task, "id">, object: string) =>
  `refs/holdstrue/aside/${id}/${object.slice(0, 9)}`;

/**
 * Puts the branch back where an attempt found it. The agent's files stay as they are, and its commits get a ref. If it has
 * brought in a later base, the branch keeps that.
 */
export function reclaimBranch(run: Run, head: string, mayWrite: boolean): void {
  const { task, repo } = run;
  const { root, gitDir } = repo.worktree;
  const tip = tipOf(run);
  const merging = readText(join(gitDir, "MERGE_HEAD"))?.match(/\w+/g) ?? [];
  const tips = [...(tip && tip !== head ? [tip] : []), ...merging];
  const base = mayWrite && !task.forest && tips.length > 0 ? laterBase(run, [head, ...tips]) : undefined;
  const target = base && hasBroughtIn(run, base) ? mergeCommit(run, head, base, `Merge ${base.slice(0, 9)}`) : head;

  if (tip && tip !== head) git(root, ["update-ref", asideRef(task, tip), tip]);
  if (tip !== target)
    git(root, ["update-ref", "-m", "holdstrue: only milestones are committed", `refs/heads/${task.branch}`, target]);
  for (const verb of ["merge", "rebase", "cherry-pick"])
    if (isUnderWay(repo.worktree, verb)) git(root, [verb, "--quit"]);
  attachHead(run);
  run.files.forget();
}

/** A `git reset` moves the branch and not the files, which would then undo all that the later base has. */
function hasBroughtIn({ task, files }: Run, base: string): boolean {
  const brought = new Set(files.between(task.base, base).filter((path) => !isPlanPage(path)));
  return brought.size === 0 || files.look().changed.some((path) => brought.has(path));
}

/** The one commit that has all that `tips` have of the base branch, if that is more than the task's base has. */
export function laterBase({ task, repo }: Place, tips: readonly string[]): string | undefined {
  const { worktree } = repo;
  const [first, ...rest] = laterBases(worktree.root, task, tips);
  return first && rest.reduce((ours, theirs) => merge(worktree, ours, theirs, `Merge ${theirs.slice(0, 9)}\n`), first);
}

/** It has only the work that was committed. The rest stays uncommitted. */
export function mergeCommit({ task, repo }: Place, tip: string, base: string, subject: string): string {
  return tip === task.base ? base : merge(repo.worktree, tip, base, `${subject}\n\n${trailerOf(task)}\n`);
}

/** A file with a conflict is as `base` has it. */
function merge(worktree: Worktree, tip: string, base: string, message: string): string {
  const { root } = worktree;
  const { tree, conflicts } = tryMerge(root, tip, base) ?? { tree: `${base}^{tree}`, conflicts: [] };
  const paths = nulSeparated(conflicts.map((path) => `:(literal)${path}`));
  const settle = (inIndex: InIndex) =>
    inIndex(["reset", "--quiet", base, "--pathspec-from-file=-", "--pathspec-file-nul"], paths);
  const settled = conflicts.length > 0 ? editTree(worktree, tree, settle) : tree;
  return commitTree(root, settled, [tip, base], message);
}

function attachHead({ repo, task }: Place): void {
  const { worktree } = repo;
  // Only with a message does it reach HEAD's reflog, which `branchEdits` reads.
  const args = ["symbolic-ref", "-m", "holdstrue: back on the branch", "HEAD", `refs/heads/${task.branch}`];
  if (!isOnBranch(worktree, task.branch)) git(worktree.root, args);
}

export function commitTree(
  root: string,
  tree: string,
  parents: readonly string[],
  message: string,
  signing?: readonly string[],
): string {
  const args = ["commit-tree", ...(signing ? ["-S"] : []), tree, ...parents.flatMap((parent) => ["-p", parent])];
  const make = (env: Record<string, string>) => git(root, args, { input: message, env, settings: signing });
  const standIn = ["AUTHOR", "COMMITTER"].flatMap((who) => [
    [`GIT_${who}_NAME`, "holdstrue"],
    [`GIT_${who}_EMAIL`, "holdstrue@localhost"],
  ]);
  // Git may not know who the user is.
  return orUndefined(() => make({})) ?? make(Object.fromEntries(standIn));
}

/** The copy in the worktree is only for reading, so it is left out where it cannot be written safely. */
export function writePage(root: string, task: Task): void {
  for (const each of [{ ...task, delivery: undefined }, task]) {
    const path = join(root, planPath(each));
    if (realPath(dirname(path)) !== dirname(path)) continue;

    orUndefined(() => rmSync(path, { force: true }));
    if (each !== task) continue;

    orUndefined(() => {
      mkdirSync(dirname(path), { recursive: true });
      writeFileSync(path, planPage(task));
    });
  }
}

/** Keeps the work as it is under a ref, which is returned, and makes it as it was in `earlier`. */
export function setAside({ files, repo, task }: Run, earlier: string, occasion: string): string {
  const { root } = repo.worktree;
  const { tree } = files.latest;
  const ref = asideRef(task, tree);
  const before = commitTree(root, earlier, [task.base], `The files before ${occasion}\n`);
  git(root, ["update-ref", ref, commitTree(root, tree, [before], `What changed during ${occasion}\n`)]);
  files.restore(earlier);
  return ref;
}
