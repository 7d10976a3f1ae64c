import type { Repo } from "../tree/repo.ts";
import { codebaseOf } from "./graph/codebase.ts";
import { Resolver } from "./graph/resolver.ts";
import { withIndex } from "./index/open.ts";
import { readKnowledge } from "./root.ts";
import { contractsAmong, placesOf, testsAmong, useCasesAmong } from "./slice/reach.ts";
import { originsOf, type SliceTarget } from "./slice/target.ts";
import { traceForward } from "./slice/trace.ts";

/** Each list is in order. */
export interface ChangeImpact {
  readonly files: string[];
  /** The files of the trunk that are reached or changed. */
  readonly contracts: string[];
  readonly useCases: string[];
  readonly tests: string[];
}

/**
 * All that a target affects, at any depth. The impact of a diff is part of the impact of the files that it changes,
 * unless it deletes one: what is no longer there cannot be named as a path.
 */
export function impactOf(repo: Repo, target: SliceTarget): Promise<ChangeImpact> {
  return withIndex(repo, async (index) => {
    const codebase = codebaseOf(index);
    const { paths, symbols, removed = [] } = await originsOf(repo, codebase, target);

    // What a file has lost is no part of the file, so whoever imports the file stands in for its users.
    const shrunk = removed.flatMap((earlier) =>
      earlier.symbols.flatMap(({ file }) => codebase.file(file.path)?.whole ?? []),
    );
    const deleted = removed.filter((earlier) => earlier.symbols.every(({ file }) => !codebase.file(file.path)));
    const origins = { paths, symbols: [...symbols, ...shrunk], removed: deleted };

    const { reached } = await traceForward(new Resolver(codebase), origins, { depth: Infinity, breadth: Infinity });
    const places = placesOf(paths, reached);
    const knowledge = readKnowledge(repo.worktree.root);
    const inOrder = (names: readonly string[]) => [...new Set(names)].sort();
    return {
      files: inOrder(places.map(({ path }) => path)),
      contracts: inOrder(contractsAmong(places, knowledge).map(({ path }) => path)),
      useCases: inOrder(useCasesAmong(places, knowledge).map(({ name }) => name)),
      tests: inOrder(testsAmong(places).map(({ path }) => path)),
    };
  });
}
