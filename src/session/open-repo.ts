import { existsSync } from "node:fs";
import { join } from "node:path";
import { CONFIG_FILE, LOCAL_CONFIG_FILE } from "../config/config.ts";
import { validateConfig } from "../config/validate.ts";
import { NO_HURRY_MS } from "../text/time.ts";
import type { Repo } from "../tree/repo.ts";
import { gitSettings } from "../workspace/git-settings.ts";
import { homeFolder } from "../workspace/home.ts";
import { mainCheckout, type Worktree } from "../workspace/repository.ts";
import { checkPlace } from "../workspace/user-files.ts";
import { openRepo } from "./live.ts";

/** Where a worktree's config files are looked for. Throws if a folder stands in the place of one. */
export function configRoots(worktree: Worktree): string[] {
  const roots = [worktree.root, mainCheckout(worktree)];
  const paths = roots.flatMap((root) => [join(root, CONFIG_FILE), join(root, LOCAL_CONFIG_FILE)]);
  for (const path of paths.filter((each) => existsSync(each))) checkPlace(path);
  return roots;
}

/** A worktree with the config in force there, for a command. Throws if git is too old, before it writes anything. */
export function repoOf(worktree: Worktree): Repo {
  gitSettings(worktree);
  configRoots(worktree);
  return openRepo(worktree, { home: homeFolder(), validateConfig }, Date.now() + NO_HURRY_MS);
}
