/** The hooks that git would run for the user. */
import { basename, dirname, join, resolve } from "node:path";
import { statOf } from "./files.ts";
import { askGit, type GitOptions } from "./git.ts";
import type { Worktree } from "./repository.ts";

export interface GitHook {
  readonly path: string;
  /** What git starts, which may be a stub that runs `path`. */
  readonly program: string;
  readonly writtenAt: number;
  /** Also moves when it is renamed, or its mode is set. */
  readonly changedAt: number;
}

/** Those that can refuse each command. */
const HOOKS = { commit: ["pre-commit", "commit-msg"], push: ["pre-push"] };
const EXECUTABLE = 0o111;

export function hooksFolder({ root, commonDir }: Worktree, options: GitOptions): string {
  // Our own calls of git switch the hooks off by this very setting, in the scope of the command.
  const settings =
    askGit(root, ["config", "--show-scope", "--type=path", "--get-all", "core.hooksPath"], options) ?? "";
  const configured = [...settings.matchAll(/^(?!command\t)\w+\t(.*)/gm)].at(-1)?.[1];
  return resolve(root, configured ?? join(commonDir, "hooks"));
}

export const isRunnable = (hook: string) => ((statOf(hook)?.mode ?? 0) & EXECUTABLE) !== 0;

export function hooksOf(worktree: Worktree, verb: keyof typeof HOOKS, options: GitOptions): GitHook[] {
  const folder = hooksFolder(worktree, options);
  return HOOKS[verb].flatMap((name) => {
    const isRun = isRunnable(join(folder, name));
    // Husky has a stub for every hook in `_`, which runs the project's own from the folder above, if there is one.
    const path = join(basename(folder) === "_" ? dirname(folder) : folder, name);
    const stats = isRun ? statOf(path) : undefined;
    return stats ? { path, program: join(folder, name), writtenAt: stats.mtimeMs, changedAt: stats.ctimeMs } : [];
  });
}
