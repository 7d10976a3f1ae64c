/** The two ways to use git: `askGit` for a question, which may go unanswered, and `git` for work that must be done. */
import { listOf, plain } from "../text/plain.ts";
import { switchedOff, untrustedFilters } from "./git-filters.ts";
import { type GitCommand, startGit, startGitLater } from "./git-process.ts";
import type { Ended } from "./process.ts";
import { findWorktree } from "./repository.ts";

export interface GitOptions extends Pick<GitCommand, "deadline" | "input" | "lines" | "env" | "settings"> {
  /** Those that are an answer. By default only 0. */
  readonly exitCodes?: readonly number[];
  /** The folder whose repository's config and trust decide which filters run, if that is not `cwd`. */
  readonly filtersFrom?: string;
}

/** A blobless clone would fetch what it lacks. Not every git knows the first of these. */
const READ_ONLY = { GIT_NO_LAZY_FETCH: "1", GIT_ALLOW_PROTOCOL: "", GIT_OPTIONAL_LOCKS: "0" };

/** Git's answer, or undefined if it failed. It fetches nothing and takes no lock. Throws when time runs out. */
export function askGit(cwd: string, args: readonly string[], options: GitOptions = {}): string | undefined {
  return askGitBytes(cwd, args, options)?.toString().replace(/\n$/, "");
}

export function askGitBytes(cwd: string, args: readonly string[], options: GitOptions = {}): Buffer | undefined {
  const ended = startGit(commandFor(cwd, args, { ...options, env: { ...READ_ONLY, ...options.env } }, "skip"));
  return isAnswer(ended, options) ? ended.stdout : undefined;
}

/** Git's output. Throws with git's own reason, and where a file needs a filter that is not trusted. */
export function git(cwd: string, args: readonly string[], options: GitOptions = {}): string {
  return gitBytes(cwd, args, options).toString().replace(/\n$/, "");
}

export function gitBytes(cwd: string, args: readonly string[], options: GitOptions = {}): Buffer {
  const ended = startGit(commandFor(cwd, args, options, "refuse"));
  if (isAnswer(ended, options)) return ended.stdout;
  throw new Error(`git ${args[0]} failed in ${cwd}: ${reasonFor(ended, untrustedFor(cwd, options))}`);
}

/** For a fetch or a push, which can take long: the process goes on meanwhile. It rejects only when time runs out. */
export function gitLater(cwd: string, args: readonly string[], options: GitOptions = {}): Promise<Ended> {
  return startGitLater(commandFor(cwd, args, options, "refuse"));
}

function commandFor(cwd: string, args: readonly string[], options: GitOptions, mode: "skip" | "refuse"): GitCommand {
  const worktree = findWorktree(options.filtersFrom ?? cwd);
  const settings = [...(options.settings ?? []), ...(worktree ? switchedOff(worktree, mode, options.deadline) : [])];
  return { ...options, cwd, args, settings };
}

function untrustedFor(cwd: string, { filtersFrom = cwd, deadline }: GitOptions): string[] {
  const worktree = findWorktree(filtersFrom);
  return worktree ? untrustedFilters(worktree, deadline) : [];
}

function isAnswer({ status }: Ended, { exitCodes = [0] }: GitOptions): boolean {
  return status !== null && exitCodes.includes(status);
}

function reasonFor({ signal, stderr }: Ended, untrusted: readonly string[]): string {
  if (signal === "SIGXFSZ") return "a file is larger than it may be. Raise `ulimit -f` and try again.";
  if (untrusted.length > 0 && /(clean|smudge) filter .* failed/.test(stderr))
    return `a file needs ${listOf(untrusted)} of git's config, which nobody has trusted. Read it, and run \`holdstrue trust\`.`;

  return plain(/^(?:fatal|error): (.+)/m.exec(stderr)?.[1] ?? (signal ? `it got ${signal}` : stderr.trim()), 300);
}
