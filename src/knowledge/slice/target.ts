import type { Repo } from "../../tree/repo.ts";
import type { Codebase } from "../graph/codebase.ts";
import { originsSince } from "./changes.ts";
import { type Origins, originsIn } from "./origins.ts";

/**
 * Files, folders or patterns from the root, each of which may end in `:LINE`; or all that differs between a commit
 * and the worktree. Paths that match nothing are skipped.
 */
export type SliceTarget = { readonly paths: readonly string[] } | { readonly diffFrom: string | undefined };

export async function originsOf(repo: Repo, codebase: Codebase, target: SliceTarget): Promise<Origins> {
  return "paths" in target ? originsIn(codebase, target.paths) : originsSince(repo, codebase, target.diffFrom);
}
