/** Reads what the work has done to the tests, and what it has told linters to pass over. */
import { memo } from "../../basis/memo.ts";
import type { Check } from "../../config/config.ts";
import { counted } from "../../text/numbers.ts";
import { plain, quote } from "../../text/plain.ts";
import { coveredBy } from "../../tree/coverage.ts";
import { coverageOf } from "../../tree/patterns.ts";
import type { Repo } from "../../tree/repo.ts";
import type { Scan } from "../../tree/scan.ts";
import { runsTests } from "../checks/runs-tests.ts";
import type { Judge } from "../checks/standing.ts";
import { isTestPath, mayDeclareTests } from "../test-source/paths.ts";
import { type Weakening, weakenings } from "../test-source/weakenings.ts";
import type { Finding } from "./findings.ts";
import type { Past } from "./past.ts";
import { doubtsOfTests } from "./trials/earlier-tests.ts";
import { doubtsOfSuppressions } from "./trials/suppressions.ts";
import { testEditsOf } from "./trials/test-edits.ts";

const MAX_TEST_FILES = 3000;

const WEAKENED: Readonly<Record<Weakening["kind"], string>> = {
  deleted: "was deleted",
  skipped: "is newly skipped",
  focused: "is marked to run alone, which skips the others",
  emptied: "no longer asserts anything",
};

/** The checks that run tests or, if none is known to, all. */
export function testersOf({ config }: Repo, judge: Judge): readonly Check[] {
  const testers = config.checks.filter((check) => runsTests(check, judge));
  return testers.length > 0 ? testers : config.checks;
}

/** `concerns` says which of the `testers` a finding about a test file goes with. */
export function examineWork(repo: Repo, present: Scan, past: Past, testers: readonly Check[]) {
  const inputsOf = memo((check: Check) => coveredBy(coverageOf(check, [])));
  const covers = (check: Check, file: string) => inputsOf(check)(file);
  const concerns = (check: Check, file: string) =>
    testers.includes(check) && (covers(check, file) || !testers.some((each) => covers(each, file)));

  const { weakened, unread } = weakeningsIn(past);
  const findings = weakened.map(({ kind, file, test }): Finding => {
    const subject = test === undefined ? `the test file ${plain(file)}` : `the test ${quote(test)} in ${plain(file)}`;
    return { kind, file, message: `${subject} ${WEAKENED[kind]}` };
  });
  if (unread > 0)
    findings.push({ kind: "unexamined", message: `${counted(unread, "changed test file")} were not read` });

  const doubts = [
    ...doubtsOfTests(repo, testers, { ...testEditsOf(past), past, present, weakened }, concerns),
    ...doubtsOfSuppressions(repo.worktree.root, repo.config.checks, past, covers),
  ];
  return { findings, concerns, doubts };
}

function weakeningsIn({ changes, before, after, fetch }: Past): { weakened: Weakening[]; unread: number } {
  const isWanted = (path: string) => mayDeclareTests(path) || isTestPath(path);
  // A test that has moved is looked for under any name, so every new file that has the same content counts.
  const gone = new Set(changes.flatMap(([path, old, fresh]) => (fresh === "" && isWanted(path) ? old : [])));
  const all = changes.filter(([path, , fresh]) => isWanted(path) || gone.has(fresh)).map(([path]) => path);
  const paths = all.slice(0, MAX_TEST_FILES);
  fetch(paths);

  const present = new Set(changes.filter(([, , fresh]) => fresh !== "").map(([path]) => path));
  const texts = paths.map((path) => ({
    path,
    before: before.read(path),
    after: present.has(path) ? after.read(path) : undefined,
  }));
  return { weakened: weakenings(texts), unread: all.length - paths.length };
}
