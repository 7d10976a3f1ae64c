import { groupBy } from "../../basis/memo.ts";
import { folderOf } from "../../tree/paths.ts";
import { unique } from "../project/files.ts";
import type { PartResult, TestPick } from "./picks.ts";
import type { RunnerModel } from "./runners/runner.ts";

/** One pick for each file, in the order in which the files first come. */
export function mergePicks(picks: readonly TestPick[]): TestPick[] {
  return [...groupBy(picks, ({ file }) => file)].map(([file, own]) =>
    own.every(({ tests }) => tests) ? { file, tests: unique(own.flatMap(({ tests = [] }) => tests)) } : { file },
  );
}

export interface PartOutput {
  /** The tests that it named as failing. */
  readonly failed: readonly TestPick[];
  /** The files of which it named any test. */
  readonly named: ReadonlySet<string>;
  /** Whether it passed, or went on to its end and each of its failures is among `failed`. */
  readonly isComplete: boolean;
}

/** Which picks are known to pass. */
export function resultOf(model: RunnerModel, picks: readonly TestPick[], output: PartOutput): PartResult {
  const { failed, named, isComplete } = output;
  // A test that panics in Go, or aborts in Rust, ends those that share its process.
  const processOf = (file: string) => (model.runner === "cargo" ? "" : model.runner === "go" ? folderOf(file) : file);

  const passed = mergePicks(picks).flatMap(({ file, tests }): TestPick[] => {
    if (!isComplete || (model.namesFiles && !named.has(file))) return [];

    const own = model.picksTests ? tests : undefined;
    const beside = failed.filter((each) => processOf(each.file) === processOf(file));
    if (beside.length === 0) return [own ? { file, tests: own } : { file }];

    const hasFailed = (test: string) =>
      beside.some((each) => each.tests?.some((name) => `${name}::`.startsWith(`${test}::`)) ?? true);
    const rest = model.namesFiles ? own?.filter((test) => !hasFailed(test)) : undefined;
    return rest?.length ? [{ file, tests: rest }] : [];
  });
  return { passed, failed };
}
