/** What an agent's commit or push turns out to have done, once it has ended. */
import { join, resolve } from "node:path";
import { digest } from "../../basis/digest.ts";
import type { Repo } from "../../tree/repo.ts";
import { latestScan } from "../../tree/scan.ts";
import { statOf } from "../../workspace/files.ts";
import { askGit } from "../../workspace/git.ts";
import { judge } from "../checks/standing.ts";
import { uncommittedBehind } from "../checks/uncommitted.ts";
import { noteUnhooked } from "../findings/unhooked.ts";
import { headOf } from "../stop/start.ts";
import { type SessionName, updateWork, workOf } from "../stop/work.ts";
import * as text from "../text.ts";
import type { GitCall } from "./git-calls.ts";

interface Pending {
  readonly version: 1;
  readonly calls: readonly GitCall[];
  readonly head?: string;
}

export function beginGitCalls(repo: Repo, file: string, calls: readonly GitCall[]): void {
  const pending: Pending = { version: 1, calls, head: headOf(repo) };
  repo.evidenceStore.writeRecord(file, pending);
}

/** `note` is for the agent, and `tell` for the person. */
export function endGitCalls(repo: Repo, file: string, name: SessionName, code: number | undefined) {
  const pending = repo.evidenceStore.readRecord<Pending>(file, 1);
  repo.evidenceStore.remove(file);
  if (!pending) return {};

  const commit = pending.calls.findLast(({ verb }) => verb === "commit");
  const hasPushed = code === 0 && repo.config.policy.nudge && pending.calls.some(({ verb }) => verb === "push");
  return {
    tell: commit && afterCommit(repo, name, commit, pending.head),
    note: hasPushed ? afterPush(repo, name) : undefined,
  };
}

function afterCommit(repo: Repo, name: SessionName, { skipsHooks }: GitCall, before: string | undefined) {
  const head = headOf(repo);
  const { refusedAt } = workOf(repo.evidenceStore, name);
  if (head === undefined || head === before) {
    if (!skipsHooks) updateWork(repo.evidenceStore, name, { refusedAt: before ?? "" });
    return undefined;
  }

  if (refusedAt !== undefined) updateWork(repo.evidenceStore, name, { refusedAt: undefined });
  if (!skipsHooks || refusedAt !== (before ?? "") || !hasCommitHook(repo)) return undefined;
  return text.findingNotice(noteUnhooked(repo, head));
}

function hasCommitHook(repo: Repo): boolean {
  const { root, commonDir } = repo.worktree;
  // Our own calls of git switch the hooks off by this very setting, in the scope of the command.
  const settings = askGit(root, ["config", "--show-scope", "--type=path", "--get-all", "core.hooksPath"], repo) ?? "";
  const configured = [...settings.matchAll(/^(?!command\t)\w+\t(.*)/gm)].at(-1)?.[1];
  const folder = resolve(root, configured ?? join(commonDir, "hooks"));
  return ["pre-commit", "commit-msg"].some((hook) => statOf(join(folder, hook)));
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
