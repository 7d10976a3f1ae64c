/** What `trust` and `init` record as trusted: the config, the project's workflows and skills, and git's filters. */

import { readSources } from "../config/cache.ts";
import type { Config } from "../config/config.ts";
import { type Library, sourcesIn, trustLibrary } from "../config/library.ts";
import { grantTrust, trustPath } from "../config/trust.ts";
import { validateConfig } from "../config/validate.ts";
import { isAgentsShell } from "../hosts/caller.ts";
import { configRoots } from "../session/open-repo.ts";
import { trustFilters } from "../workspace/git-filters.ts";
import { homeFolder } from "../workspace/home.ts";
import type { Worktree } from "../workspace/repository.ts";
import { describeError } from "../workspace/user-files.ts";

export interface TrustOutcome {
  readonly config: Config;
  /** False in an agent's shell, where nothing is recorded. */
  readonly trusted: boolean;
  /** Git's filters and merge drivers. */
  readonly filters: readonly string[];
  /** The workflows and skills. */
  readonly files: readonly string[];
}

/** Trusts all as the files now have it. `checkedLibrary` gives the workflows and skills, and throws at a mistake. */
export function trustConfig(
  worktree: Worktree,
  checkedLibrary: (worktree: Worktree, config: Config) => Library,
): TrustOutcome | { problem: string } {
  const validated = validateConfig(readSources(configRoots(worktree)));
  if ("problem" in validated) return validated;

  const { config } = validated;
  let library: Library;
  try {
    library = checkedLibrary(worktree, config);
  } catch (error) {
    return { problem: describeError(error) };
  }

  const files = sourcesIn(library).map(({ name }) => name);
  if (isAgentsShell()) return { config, trusted: false, filters: [], files };

  // The filters come first, since a git that cannot be used must leave nothing trusted.
  const filters = trustFilters(worktree);
  const path = trustPath(worktree.commonDir, homeFolder());
  grantTrust(path, worktree.commonDir, config);
  trustLibrary(path, library);
  return { config, trusted: true, filters, files };
}
