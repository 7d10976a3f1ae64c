/** The user's own pre-push hook. Our git runs no hooks, so this runs it: as a check runs, and never an agent's version. */
import { dirname, relative } from "node:path";
import { DEFAULT_TIMEOUT_MS } from "../../config/config.ts";
import { signerAt } from "../../config/device.ts";
import { execute } from "../../evidence/checks/run.ts";
import { shellQuote } from "../../shell/quote.ts";
import { secretsAround } from "../../tasks/secrets/events.ts";
import { withoutSecrets } from "../../tasks/secrets/scan.ts";
import { plain } from "../../text/plain.ts";
import { readText } from "../../workspace/files.ts";
import { askGit } from "../../workspace/git.ts";
import { type GitHook, hooksOf } from "../../workspace/git-hooks.ts";
import { mainCheckout, type Worktree, worktreeAt } from "../../workspace/repository.ts";
import { isAncestor } from "../git.ts";
import { unallowed, Withheld } from "./allowed.ts";
import type { Clone } from "./exchange.ts";

export interface BranchUpdate {
  readonly ref: string;
  readonly commit: string;
  /** Where the remote has it. */
  readonly before?: string;
  /** The commit that the work began from. */
  readonly base?: string;
}

/** Throws `Withheld` if the hook refuses, or may be an agent's. */
export async function passPrePush(clone: Clone, update: BranchUpdate): Promise<void> {
  const checkout = usersCheckout(clone);
  const [hook] = hooksOf(checkout, "push", {});
  const text = hook && (readText(hook.path) ?? "");
  if (!hook || text === undefined || isOnlyLfs(text)) return;

  const name = relative(checkout.root, hook.path);
  const isDoubted = isFromBranch(checkout, hook, update) || wasWrittenInAttempt(clone, hook);
  if (isDoubted && unallowed(clone.store, [{ name, value: text }]).length > 0)
    throw new Withheld(
      `It is held back, as an agent may have written the hook ${name}. Read it. To have it run, run \`holdstrue sync --allow ${shellQuote(name)}\`.`,
    );

  const { ref, commit, before = "0".repeat(commit.length) } = update;
  const { remote, repo, database } = clone;
  const script = {
    run: 'line=$1; shift; (trap "" PIPE; echo "$line" 2>/dev/null; true) | "$@"',
    args: [`${ref} ${commit} ${ref} ${before}`, hook.program, remote.name, remote.url()],
    cwd: "",
    timeout: DEFAULT_TIMEOUT_MS,
  };
  const signal = clone.signal ?? new AbortController().signal;
  const { exitCode, outcome, cause, log } = await execute(repo, checkout.root, script, { signal });
  if (exitCode === 0) return;
  if (outcome === "interrupted") throw new Error("The pre-push hook was interrupted.");

  const said = withoutSecrets(log, secretsAround(database)).trim().split("\n").slice(-5).join(" / ");
  const how = cause ?? (outcome === "timeout" ? "it timed out" : `it exited with ${exitCode}`);
  throw new Withheld(
    `It is held back, as your pre-push hook ${name} refused ${ref.replace("refs/heads/", "")}: ${how}${said && `, and said "${plain(said, 500)}"`}. Mend the cause, and sync again.`,
  );
}

/** A task's worktree has the agent's files. */
function usersCheckout({ database, repo: { worktree } }: Clone): Worktree {
  const isTasks = database.get("SELECT 1 FROM tasks WHERE worktree = ?", worktree.root) !== undefined;
  return (isTasks && worktreeAt(mainCheckout(worktree))) || worktree;
}

/** The hook that `git lfs install` writes. We send that content ourselves, outside any sandbox. */
function isOnlyLfs(text: string): boolean {
  const commands = text.split("\n").filter((line) => !/^\s*(#|$)/.test(line));
  return (
    commands.length > 0 &&
    commands.every((line) => /^(command -v git-lfs .*exit 2; \}|git lfs pre-push "\$@")$/.test(line))
  );
}

/** Whether the checkout has the work, as for a review, and the work has changed the hooks. */
function isFromBranch({ root }: Worktree, hook: GitHook, { commit, base }: BranchUpdate): boolean {
  const folder = relative(root, dirname(hook.path)) || ".";
  const changed = base && askGit(root, ["diff", "--name-only", base, commit, "--", folder]);
  return Boolean(changed) && isAncestor(root, commit, "HEAD");
}

/** All worktrees share `.git/hooks` and git's config, so an agent can reach them. */
function wasWrittenInAttempt({ database, home }: Clone, { changedAt }: GitHook): boolean {
  const sql = `SELECT max(number), json_extract(payload, '$.type') AS type, device FROM events
    WHERE at <= ? AND json_extract(actor, '$.kind') = 'runner' GROUP BY task`;
  const own = signerAt(home)?.device;
  return database
    .all<{ type: string; device: string | null }>(sql, changedAt)
    .some(({ type, device }) => type === "attempted" && (device ?? own) === own);
}
