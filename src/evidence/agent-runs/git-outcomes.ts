/** What an agent's commit or push turns out to have done, once it has ended. */
import { basename } from "node:path";
import { digest } from "../../basis/digest.ts";
import type { Repo } from "../../tree/repo.ts";
import { latestScan } from "../../tree/scan.ts";
import { askGit } from "../../workspace/git.ts";
import { type GitHook, hooksOf } from "../../workspace/git-hooks.ts";
import { judge } from "../checks/standing.ts";
import { uncommittedBehind } from "../checks/uncommitted.ts";
import { noteUnhooked } from "../findings/unhooked.ts";
import { headOf } from "../stop/start.ts";
import { pendingFile, type SessionName, updateWork, workOf } from "../stop/work.ts";
import * as text from "../text.ts";
import type { GitCall } from "./git-calls.ts";
import type { Exit } from "./own-runs.ts";
import { keepPending } from "./pending.ts";

interface Pending {
  readonly version: 1;
  readonly calls: readonly GitCall[];
  readonly head?: string;
  readonly hooks?: readonly GitHook[];
}

/** A session's latest commit with hooks, if it made none. */
interface Refusal {
  readonly version: 1;
  readonly head?: string;
  readonly hooks: readonly GitHook[];
}

/** How git says that a commit has failed for a reason of its own. */
const NO_REFUSAL =
  /^(nothing (added )?to commit|no changes added to commit|Author identity unknown|error: pathspec |fatal: (Unable to create .*index\.lock|failed to write commit object))/m;

const isCommit = ({ verb }: GitCall) => verb === "commit";

export function beginGitCalls(repo: Repo, file: string, calls: readonly GitCall[]): void {
  const hooks = calls.some(isCommit) ? hooksOf(repo.worktree, "commit", repo) : [];
  const pending: Pending = { version: 1, calls, head: headOf(repo), hooks };
  keepPending(repo.evidenceStore, file, pending);
}

/** `note` is for the agent, and `tell` for the person. */
export function endGitCalls(repo: Repo, file: string, name: SessionName, exit: Exit) {
  const pending = repo.evidenceStore.readRecord<Pending>(file, 1);
  repo.evidenceStore.remove(file);
  if (!pending) return {};

  // The line's exit code may be that of any command after the push.
  const pushes = repo.config.policy.nudge && !pending.calls.every(isCommit);
  return {
    tell: pending.calls.some(isCommit) ? afterCommit(repo, name, pending, exit) : undefined,
    note: pushes ? afterPush(repo, name) : undefined,
  };
}

function afterCommit(repo: Repo, name: SessionName, { calls, head, hooks = [] }: Pending, exit: Exit) {
  const { evidenceStore } = repo;
  const file = pendingFile(name, "refused commit");
  const commits = calls.filter(isCommit);
  const made = commitsAfter(repo, head, commits.length);
  const first = made.at(-1);
  if (first === undefined) {
    const refusal: Refusal = { version: 1, head, hooks };
    const wasHooked = hooks.length > 0 && commits.some(({ skipsHooks }) => !skipsHooks);
    if (wasHooked && !NO_REFUSAL.test(exit.output().text)) evidenceStore.writeRecord(file, refusal);
    return undefined;
  }

  const refusal = evidenceStore.readRecord<Refusal>(file, 1);
  evidenceStore.remove(file);
  if (!refusal || refusal.head !== head) return undefined;

  const hasSkipped = commits.at(-made.length)?.skipsHooks || wasPutAside(repo, refusal.hooks, hooks);
  return hasSkipped ? text.findingNotice(noteUnhooked(repo, first)) : undefined;
}

/** The latest first. */
function commitsAfter(repo: Repo, before: string | undefined, most: number): string[] {
  const range = before ? `${before}..HEAD` : "HEAD";
  const listed = askGit(repo.worktree.root, ["rev-list", "--first-parent", `-${most}`, range, "--"], repo);
  return listed ? listed.split("\n") : [];
}

/** Whether a hook that refused is no longer run, or was taken away and put back while the command ran. */
function wasPutAside(repo: Repo, refusing: readonly GitHook[], atStart: readonly GitHook[]): boolean {
  const present = hooksOf(repo.worktree, "commit", repo);
  return refusing.some(({ path }) => {
    const [before, after] = [atStart, present].map((hooks) => hooks.find((hook) => hook.path === path));
    if (!after) return !present.some((hook) => basename(hook.path) === basename(path));
    return !before || (before.writtenAt === after.writtenAt && before.changedAt !== after.changedAt);
  });
}

/** The same files are named once. */
function afterPush(repo: Repo, name: SessionName): string | undefined {
  const present = latestScan(repo);
  const checks = repo.config.checks.filter(({ when }) => when !== "manual");
  const files = uncommittedBehind(repo, present, checks.map(judge(repo, present).standingOf));
  const key = digest(files.join("\0"));
  if (files.length === 0 || workOf(repo.evidenceStore, name).unpushed === key) return undefined;

  updateWork(repo.evidenceStore, name, { unpushed: key });
  return text.unpushedNote(files);
}
