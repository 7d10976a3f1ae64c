import type { Repo } from "../tree/repo.ts";
import { codebaseOf } from "./graph/codebase.ts";
import { withIndex } from "./index/open.ts";
import { readKnowledge } from "./root.ts";
import { DEFAULT_DEPTH, lineReader, sliceOf } from "./slice/slice.ts";
import { originsOf, type SliceTarget } from "./slice/target.ts";
import { describeSlice } from "./slice/text.ts";

/** A slice for a brief, in at most `budget` tokens. Empty if the target has no files. */
export function sliceText(
  repo: Repo,
  target: SliceTarget,
  { depth = DEFAULT_DEPTH, budget }: { readonly depth?: number; readonly budget: number },
): Promise<string> {
  return withIndex(repo, async (index) => {
    const codebase = codebaseOf(index);
    const origins = await originsOf(repo, codebase, target);
    if (origins.paths.length === 0) return "";

    const slice = await sliceOf(codebase, origins, readKnowledge(repo.worktree.root), depth);
    return describeSlice(slice, lineReader(codebase), budget).join("\n");
  });
}
