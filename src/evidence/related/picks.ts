import { groupBy } from "../../basis/memo.ts";

/** Some tests of one file. */
export interface TestPick {
  /** From the worktree's root. */
  readonly file: string;
  /** Its outermost tests, as the source names them: `TestParse`, `test_parse`, `TestParser::test_empty`. By default, all. */
  readonly tests?: readonly string[];
}

/** What a run of some of a check's tests says. Both lists have only what is known. */
export interface PartResult {
  readonly passed: readonly TestPick[];
  readonly failed: readonly TestPick[];
}

export function isAmong({ file, tests }: TestPick, picks: readonly TestPick[]): boolean {
  const ofFile = picks.filter((pick) => pick.file === file);
  if (ofFile.some((pick) => !pick.tests)) return true;
  return tests?.every((name) => ofFile.some((pick) => pick.tests?.includes(name))) ?? false;
}

export function overlaps({ file, tests }: TestPick, picks: readonly TestPick[]): boolean {
  return picks.some(
    (pick) => pick.file === file && (!tests || !pick.tests || tests.some((name) => pick.tests?.includes(name))),
  );
}

/** One pick for each file, in the order in which the files first come. */
export function mergePicks(picks: readonly TestPick[]): TestPick[] {
  return [...groupBy(picks, ({ file }) => file)].map(([file, own]) =>
    own.every(({ tests }) => tests) ? { file, tests: [...new Set(own.flatMap(({ tests = [] }) => tests))] } : { file },
  );
}
