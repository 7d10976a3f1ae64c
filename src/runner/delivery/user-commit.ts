/** Makes the delivery's commit as the user's own git would: with their hooks, and signed as their config says. */
import { cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { isWithin } from "../../basis/paths.ts";
import { DEFAULT_TIMEOUT_MS } from "../../config/config.ts";
import { excerptOf, obstacleIn } from "../../evidence/checks/diagnosis.ts";
import { execute } from "../../evidence/checks/run.ts";
import type { StageFault } from "../../tasks/events.ts";
import type { Task } from "../../tasks/task.ts";
import { messageOf } from "../../text/errors.ts";
import { lastLine, plain } from "../../text/plain.ts";
import { filesOfCommit } from "../../tree/git-files.ts";
import { nulSeparated } from "../../tree/paths.ts";
import { withIndex } from "../../tree/scratch-index.ts";
import { moveIndex } from "../../tree/write.ts";
import { statOf } from "../../workspace/files.ts";
import { askGit } from "../../workspace/git.ts";
import { isRunnable } from "../../workspace/git-hooks.ts";
import { mainCheckout } from "../../workspace/repository.ts";
import { type CommitDraft, commitTree, keepAsOurs, moveBranch, replaceTip, writePage } from "../commit.ts";
import type { Run } from "../context.ts";
import { whileMaking } from "../made.ts";
import { leaveOut } from "../setup.ts";
import { type GitSetup, usersGitSetup } from "./git-setup.ts";

/** How often a hook has changed the files. */
interface Rewrites {
  readonly version: 1;
  readonly count: number;
}

const BEFORE = ["pre-commit", "prepare-commit-msg", "commit-msg"];
const REWRITES = "rewrites.json";
const MAX_REWRITES = 3;

/** Gives the commit, or why it was refused. Undefined if a hook has changed the files, which must then be checked again. */
export async function commitAsUser(run: Run, draft: CommitDraft, as: Task): Promise<string | StageFault | undefined> {
  const { task, repo } = run;
  // In a forest each task has a commit, even if others have made the same change.
  if (!draft.hasChanges && !(task.forest && draft.parent === task.base)) {
    replaceTip(run, draft.parent, "the delivery", draft.tip);
    return draft.parent;
  }

  const scratch = mkdtempSync(join(repo.worktree.gitDir, "holdstrue-hooks-"));
  try {
    const setup = usersGitSetup(repo);
    const folder = hooksAsInBase(run, setup.hooks, scratch);
    const hooks = BEFORE.map((name) => join(folder, name)).filter(isRunnable);
    const message =
      hooks.length > 0 ? await whileMaking(repo, () => passHooks(run, draft, as, hooks, scratch)) : draft.message;
    const commit = typeof message === "string" ? signed(run, draft, message, setup) : message;
    if (typeof commit !== "string") return commit;

    keepAsOurs(run, commit);
    replaceTip(run, commit, "the delivery", draft.tip);
    if (isRunnable(join(folder, "post-commit"))) await runHook(run, [join(folder, "post-commit")]);
    return commit;
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}

/** Hooks among the project's files may have been changed by the agent, or be made by an install that has not run here. */
function hooksAsInBase({ task, repo, files }: Run, folder: string, scratch: string): string {
  const { worktree } = repo;
  if (!isWithin(folder, worktree.root) || folder === worktree.root) return folder;

  const path = relative(worktree.root, folder);
  // Husky's stubs in `_` run the scripts in the folder above.
  const top = path.endsWith("/_") ? dirname(path) : path;
  const isTracked = (each: string) =>
    askGit(worktree.root, ["rev-parse", "--verify", "--quiet", `${task.base}:${each}`]) !== undefined;
  if (isTracked(path) && !files.latest.changed.some((each) => isWithin(each, top))) return folder;

  const users = join(mainCheckout(worktree), path);
  mkdirSync(join(scratch, path), { recursive: true });
  if (!isTracked(path) && statOf(users)) cpSync(users, join(scratch, path), { recursive: true });

  const tracked = [...(filesOfCommit(worktree.root, task.base)?.keys() ?? [])].filter((each) => isWithin(each, top));
  const args = ["checkout-index", "--force", `--prefix=${scratch}/`, "-z", "--stdin"];
  if (tracked.length > 0) withIndex(worktree, task.base, (inIndex) => inIndex(args, nulSeparated(tracked)));
  return join(scratch, path);
}

/** They find the work staged on its parent. Gives the message as they have left it. */
async function passHooks(
  run: Run,
  { tree, parent, message, tip }: CommitDraft,
  as: Task,
  hooks: readonly string[],
  scratch: string,
) {
  const { repo, files, signal, watcher } = run;
  const file = join(scratch, "COMMIT_EDITMSG");
  const work = files.latest.tree;
  writeFileSync(file, message);
  writePage(repo.worktree.root, as);
  replaceTip(run, parent, "before the hooks", tip);
  moveIndex(repo.worktree, tree);

  try {
    for (const hook of hooks) {
      const name = hook.slice(hook.lastIndexOf("/") + 1);
      watcher.onProgress(`git's ${name} hook`);
      const args = name === "pre-commit" ? [] : name === "commit-msg" ? [file] : [file, "message"];
      const { exitCode, log, cause } = await runHook(run, [hook, ...args]);
      if (signal.aborted) return undefined;
      if (workAfterHook(run, work) !== work) return afterRewrite(run, name);
      if (exitCode !== 0) return refusal(name, log, cause ?? obstacleIn(exitCode, log, undefined));
    }
    return readFileSync(file, "utf8");
  } finally {
    if (tip) moveBranch(run, tip, "after the hooks", parent, parent);
    writePage(repo.worktree.root, run.task);
  }
}

/** Git would not commit a new file that a hook has not staged, so that is no work. */
function workAfterHook({ repo, task, files }: Run, before: string): string {
  const { tree, present } = files.look();
  const unstaged = files.between(before, tree).filter((path) => present.trackingOf(path) !== "tracked");
  if (unstaged.length === 0) return tree;

  leaveOut(repo, task.base, unstaged, present);
  files.forget();
  return files.latest.tree;
}

/** As a check runs: in the config's sandbox. */
function runHook({ repo, signal }: Run, args: readonly string[]) {
  const env = { GIT_EDITOR: ":" };
  return execute(
    repo,
    repo.worktree.root,
    { run: '"$@"', args, cwd: "", timeout: DEFAULT_TIMEOUT_MS },
    { signal, env },
  );
}

function afterRewrite({ repo: { evidenceStore } }: Run, name: string): StageFault | undefined {
  const count = (evidenceStore.readRecord<Rewrites>(REWRITES, 1)?.count ?? 0) + 1;
  const rewrites: Rewrites = { version: 1, count: count % MAX_REWRITES };
  evidenceStore.writeRecord(REWRITES, rewrites);
  return count < MAX_REWRITES
    ? undefined
    : { type: "environment", lasting: true, cause: `git's ${name} hook changes the files each time that it runs` };
}

function refusal(name: string, log: string, obstacle: string | undefined): StageFault {
  if (obstacle) return { type: "environment", guessed: true, cause: `git's ${name} hook could not run: ${obstacle}` };

  const advice = name === "pre-commit" ? "" : '\nGive a message that it takes under "commit" in your report.';
  const said = plain(lastLine(log), 200);
  return {
    type: "test",
    cause: `git's ${name} hook refused the commit${said && `: ${said}`}`,
    detail: excerptOf(log) + advice,
  };
}

function signed(
  { repo }: Run,
  { tree, parent }: CommitDraft,
  message: string,
  { signing }: GitSetup,
): string | StageFault {
  try {
    return commitTree(repo.worktree.root, tree, [parent], message, signing);
  } catch (error) {
    if (!signing) throw error;
    return { type: "environment", lasting: true, cause: `the commit could not be signed: ${messageOf(error)}` };
  }
}
