import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, dirname, join } from "node:path";
import type { Check } from "../../config/config.ts";
import { asPattern } from "../../text/patterns.ts";
import { bringOver, checkOut } from "../../tree/copy.ts";
import { coveredBy } from "../../tree/coverage.ts";
import { coverageOf } from "../../tree/patterns.ts";
import type { Repo } from "../../tree/repo.ts";
import { scan } from "../../tree/scan.ts";
import { obstacleIn } from "../checks/diagnosis.ts";
import { readReports } from "../checks/report-files.ts";
import { type Execution, execute } from "../checks/run.ts";
import type { Case } from "../reports/read.ts";
import { changedTests, type Declared } from "../test-source/declared.ts";
import { isTestPath, mayDeclareTests } from "../test-source/paths.ts";
import { pastOf } from "./past.ts";

/** How one changed test did on the earlier code. */
export interface TestProof {
  readonly check: string;
  readonly file: string;
  /** Null for a file whose tests cannot be told apart. */
  readonly test: string | null;
  readonly before: "failed" | "passed" | "unknown";
  readonly detail?: string;
}

interface Subject {
  readonly file: string;
  readonly declared?: Declared;
}

/** What a run on the earlier code showed. */
interface Trial {
  readonly passed: boolean;
  readonly cases: readonly Case[];
  /** Whether every failure in it has a name. */
  readonly named: boolean;
  /** Why it says nothing. */
  readonly obstacle?: string;
}

type Result = Pick<TestProof, "before" | "detail">;

const MAX_CASES = 200_000;

/** Runs each check on a commit's code with the tests as they are now, and says how each changed test did there. */
export async function prove(
  repo: Repo,
  checks: readonly Check[],
  commit: string,
  execution: Execution,
): Promise<TestProof[]> {
  const past = pastOf(repo, { commit, at: 0 }, scan(repo));
  const paths = past.changes.map(([path]) => path);
  const subjects = paths.flatMap((file): Subject[] => {
    const text = isTestPath(file) || mayDeclareTests(file) ? past.after.read(file) : undefined;
    if (text === undefined) return [];

    const earlier = mayDeclareTests(file) ? past.before.read(file) : undefined;
    const tests = mayDeclareTests(file) && !past.unknown.has(file) ? changedTests(file, earlier, text) : [];
    if (tests.length > 0) return tests.map((declared) => ({ file, declared }));
    return isTestPath(file) ? [{ file }] : [];
  });

  const proofs: TestProof[] = [];
  for (const check of checks) {
    const covers = coveredBy(coverageOf(check, []));
    const own = subjects.some(({ file }) => covers(file)) ? subjects.filter(({ file }) => covers(file)) : subjects;
    if (own.length === 0 || execution.signal.aborted) continue;

    const trial = await tryOn(repo, check, commit, paths.filter(isTestPath), execution);
    // With no names to go by, a failure counts only if the earlier tests pass in the same place.
    const blind = !trial.passed && !trial.named && trial.obstacle === undefined;
    const control = blind ? await tryOn(repo, check, commit, [], { signal: execution.signal }) : undefined;

    // A file that does not load counts only if it loads in the same place with the new code.
    const unloaded = trial.cases.some(({ outcome }) => outcome === "broken");
    const withNewCode = unloaded ? await tryOn(repo, check, commit, paths, { signal: execution.signal }) : undefined;

    const results = own.map((subject) => ({ subject, result: resultOf(subject, trial, control, withNewCode) }));
    // A helper or fixture is worth a line only if nothing else is.
    const told = results.filter(
      ({ subject, result }) => subject.declared || result.before === "failed" || !own.some(({ declared }) => declared),
    );
    for (const { subject, result } of told)
      proofs.push({ check: check.name, file: subject.file, test: subject.declared?.name ?? null, ...result });
  }
  return proofs;
}

async function tryOn(
  repo: Repo,
  check: Check,
  commit: string,
  tests: readonly string[],
  execution: Execution,
): Promise<Trial> {
  const base = realpathSync(mkdtempSync(join(tmpdir(), "holdstrue-prove-")));
  const folder = join(base, basename(repo.worktree.root));
  let giveBack: (() => void) | undefined;
  try {
    giveBack = checkOut(repo, commit, folder);
    bringOver(repo, tests, folder);

    const printed: Case[] = [];
    const reported: Case[] = [];
    const into = (cases: Case[]) => (found: Case) => cases.length < MAX_CASES && cases.push(found);
    // An editable Python install leads to the new code, uv would change the borrowed environment, and cargo would
    // leave the earlier code in a build folder that it shares with the worktree.
    const sources = [join(folder, check.cwd, "src"), join(folder, check.cwd), process.env.PYTHONPATH];
    const env = {
      PYTHONPATH: sources.filter(Boolean).join(":"),
      UV_NO_SYNC: "1",
      CARGO_TARGET_DIR: join(base, "target"),
    };
    const startedAt = Date.now();
    const ending = await execute(repo, folder, check, { ...execution, env, onCase: into(printed) });

    const report = readReports(folder, check, startedAt, into(reported)).tests;
    const counts = report ?? ending.tests;
    const passed = ending.exitCode === 0 && !counts?.failed;
    const cutShort =
      ending.outcome && (ending.cause ?? (ending.outcome === "timeout" ? "it timed out" : "it was interrupted"));
    return {
      passed,
      cases: report ? reported : printed,
      named: counts !== undefined && counts.failed > 0 && counts.failing.length >= counts.failed,
      obstacle: cutShort ?? (passed ? undefined : obstacleIn(ending.exitCode, ending.log, counts)),
    };
  } finally {
    giveBack?.();
    rmSync(base, { recursive: true, force: true, maxRetries: 3 });
  }
}

function resultOf(
  { file, declared }: Subject,
  trial: Trial,
  control: Trial | undefined,
  withNewCode: Trial | undefined,
): Result {
  if (!isTestPath(file)) return { before: "unknown", detail: "it is in the same file as the code" };
  if (isBrokenIn(trial, file)) {
    return withNewCode && withNewCode.obstacle === undefined && !isBrokenIn(withNewCode, file)
      ? { before: "failed", detail: "its file does not load or compile there" }
      : { before: "unknown", detail: "its file does not load there, even with the new code" };
  }

  const cases = declared ? casesOf(declared, file, trial.cases) : trial.cases.filter(({ name }) => names(name, file));
  if (cases.some(({ outcome }) => outcome === "failed")) return { before: "failed" };
  if (declared && cases.some(({ outcome }) => outcome === "passed")) return { before: "passed" };
  if (declared && cases.some(({ outcome }) => outcome === "skipped"))
    return { before: "unknown", detail: "it was skipped" };
  if (trial.obstacle !== undefined) return { before: "unknown", detail: trial.obstacle };
  if (trial.passed) return { before: "passed" };

  if (control?.passed) return { before: "failed", detail: "by the check's exit code alone" };
  if (control) return { before: "unknown", detail: "the check fails there with the earlier tests too" };
  if (!trial.named || !declared || withNewCode) return { before: "unknown", detail: "the output does not name it" };
  return { before: "passed", detail: "it is not among the failures, though it may not have run" };
}

function isBrokenIn({ cases }: Trial, file: string): boolean {
  const isOfFile = (name: string) => names(name, file) || (file.endsWith(".go") && isPackageOf(name, file));
  return cases.some(({ name, outcome }) => outcome === "broken" && isOfFile(name));
}

function names(caseName: string, file: string): boolean {
  return caseName.includes(basename(file));
}

function isPackageOf(name: string, file: string): boolean {
  return dirname(file) === "." || name.endsWith(`/${basename(dirname(file))}`);
}

/** A runner puts the file and suites before a test's name, and parameters or subtests after it. */
function casesOf({ name, parametrised }: Declared, file: string, cases: readonly Case[]): Case[] {
  const literal = asPattern(name);
  const pattern = parametrised ? literal.replace(/%[a-z#]|\\\$\\\{.*?\\\}|\\\$[\w\\.]+/g, ".*") : literal;
  const ending = new RegExp(String.raw`(^|[>›] |::|[./]|^\S+ )${pattern}($|\[|/)`);

  const all = cases.filter((each) => ending.test(each.name));
  const inFile = all.filter((each) => names(each.name, file));
  return inFile.length > 0 ? inFile : all.filter((each) => !/\.([cm]?[jt]sx?|py)\b/.test(each.name.replace(name, "")));
}
