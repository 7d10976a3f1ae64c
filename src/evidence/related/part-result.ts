import { folderOf } from "../../tree/paths.ts";
import type { Scan } from "../../tree/scan.ts";
import type { Ending } from "../checks/record.ts";
import { mergePicks, type PartResult, type TestPick } from "./picks.ts";
import { picksOfEach, type TestSuite } from "./suite.ts";

interface PartOutput extends Pick<Ending, "exitCode" | "tests"> {
  /** The files of which it named any test. */
  readonly named: ReadonlySet<string>;
  readonly failFast: boolean;
}

/** Which picks are known to pass, and which tests to fail. */
export function resultOf(suite: TestSuite, picks: readonly TestPick[], output: PartOutput, present: Scan): PartResult {
  const { exitCode, named, failFast } = output;
  const failures = picksOfEach(suite, exitCode === 0 ? [] : (output.tests?.failing ?? []), present.files.paths);
  const failed = mergePicks(failures.flat());

  const isExplained = failures.length >= (output.tests?.failed ?? 0) && failures.every((each) => each.length > 0);
  const isComplete = exitCode === 0 || (!failFast && isExplained && suite.runner !== "configured");
  // A test that panics in Go, or aborts in Rust, ends those that share its process.
  const processOf = (file: string) => (suite.runner === "cargo" ? "" : suite.runner === "go" ? folderOf(file) : file);

  const passed = mergePicks(picks).flatMap(({ file, tests }): TestPick[] => {
    if (!isComplete || (suite.namesFiles && !named.has(file))) return [];

    const own = suite.picksTests ? tests : undefined;
    const beside = failed.filter((each) => processOf(each.file) === processOf(file));
    if (beside.length === 0) return [own ? { file, tests: own } : { file }];

    const hasFailed = (test: string) =>
      beside.some((each) => each.tests?.some((name) => `${name}::`.startsWith(`${test}::`)) ?? true);
    const rest = suite.namesFiles ? own?.filter((test) => !hasFailed(test)) : undefined;
    return rest?.length ? [{ file, tests: rest }] : [];
  });
  return { passed, failed };
}
