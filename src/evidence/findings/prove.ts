import { basename, dirname } from "node:path";
import type { Hashed } from "../../basis/tree.ts";
import type { Check } from "../../config/config.ts";
import { asPattern } from "../../text/patterns.ts";
import { coveredBy } from "../../tree/coverage.ts";
import { coverageOf } from "../../tree/patterns.ts";
import type { Repo } from "../../tree/repo.ts";
import { scan } from "../../tree/scan.ts";
import { emptied, type Trial, withCopy } from "../checks/in-copy.ts";
import type { Execution } from "../checks/run.ts";
import { isProse } from "../project/prose.ts";
import type { Case } from "../reports/read.ts";
import { changedTests, type Declared } from "../test-source/declared.ts";
import { isTestPath, mayDeclareTests } from "../test-source/paths.ts";
import { type Past, pastOf } from "./past.ts";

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

type Result = Pick<TestProof, "before" | "detail">;

/** Runs the check with these files as they were, or with none of the project's files. */
type Try = (earlier: readonly Hashed[] | "none", execution?: Execution) => Promise<Trial>;

const unknown = (detail: string): Result => ({ before: "unknown", detail });

/** Runs each check on a commit's code with the tests as they are now, and says how each changed test did there. */
export function prove(
  repo: Repo,
  checks: readonly Check[],
  commit: string,
  execution: Execution,
): Promise<TestProof[]> {
  const { signal } = execution;
  const present = scan(repo);
  const past = pastOf(repo, { commit, at: 0 }, present);
  const changed = past.changes.map(([path, before]): Hashed => [path, before]);
  const subjects = changed.flatMap(([file]) => subjectsIn(file, past));

  return withCopy(repo, signal, async (run) => {
    const proofs: TestProof[] = [];
    for (const check of checks) {
      const covers = coveredBy(coverageOf(check, []));
      const own = subjects.some(({ file }) => covers(file)) ? subjects.filter(({ file }) => covers(file)) : subjects;
      if (own.length === 0 || signal.aborted) continue;

      const tryWith: Try = (earlier, how = { signal }) =>
        run(check, earlier === "none" ? emptied({ present, earlier: [], commit }) : { present, earlier, commit }, how);
      const resultFor = await tryTests(own, changed, tryWith, execution);
      for (const subject of own) {
        const result = resultFor(subject);
        // A helper or fixture is worth a line only if nothing else is.
        if (subject.declared || result.before === "failed" || !own.some(({ declared }) => declared))
          proofs.push({ check: check.name, file: subject.file, test: subject.declared?.name ?? null, ...result });
      }
    }
    return proofs;
  });
}

function subjectsIn(file: string, past: Past): Subject[] {
  const text = isTestPath(file) || mayDeclareTests(file) ? past.after.read(file) : undefined;
  if (text === undefined) return [];

  const earlier = mayDeclareTests(file) ? past.before.read(file) : undefined;
  const tests = mayDeclareTests(file) && !past.unknown.has(file) ? changedTests(file, earlier, text) : [];
  if (tests.length > 0) return tests.map((declared) => ({ file, declared }));
  return isTestPath(file) ? [{ file }] : [];
}

async function tryTests(subjects: readonly Subject[], changed: readonly Hashed[], tryWith: Try, shown: Execution) {
  const code = changed.filter(([path]) => !isTestPath(path));
  if (code.every(([path]) => isProse(path))) return () => unknown("no code has changed");

  const trial = await tryWith(code, shown);
  if (trial.passed && trial.count > 0 && (await tryWith("none")).count === trial.count)
    return () => unknown("the check does not run the copy's files");

  // With no names to go by, a failure counts only if the earlier tests pass in the same place.
  const isBlind = !trial.passed && !trial.named && trial.obstacle === undefined;
  const withOldTests = isBlind ? await tryWith(changed) : undefined;
  const isFailing = (subject: Subject) => resultOf(subject, trial, withOldTests).before === "failed";
  // A test may fail in the copy for what that lacks, such as a secret or a build.
  const withNewCode = subjects.some(isFailing) ? await tryWith([]) : undefined;

  return (subject: Subject): Result => {
    const isConfirmed = !withNewCode || !isFailing(subject) || resultOf(subject, withNewCode).before === "passed";
    if (isConfirmed) return resultOf(subject, trial, withOldTests);
    return unknown(withNewCode.obstacle ?? "it does not pass in the copy even with the new code");
  };
}

function resultOf({ file, declared }: Subject, trial: Trial, withOldTests?: Trial): Result {
  if (!isTestPath(file)) return unknown("it is in the same file as the code");
  if (isBrokenIn(trial, file)) return { before: "failed", detail: "its file does not load or compile there" };

  const cases = declared ? casesOf(declared, file, trial.cases) : trial.cases.filter(({ name }) => names(name, file));
  if (cases.some(({ outcome }) => outcome === "failed")) return { before: "failed" };
  if (declared && cases.some(({ outcome }) => outcome === "passed")) return { before: "passed" };
  if (declared && cases.some(({ outcome }) => outcome === "skipped")) return unknown("it was skipped");
  if (trial.obstacle !== undefined) return unknown(trial.obstacle);
  if (trial.passed) return { before: "passed" };

  if (withOldTests?.passed) return { before: "failed", detail: "by the check's exit code alone" };
  if (withOldTests) return unknown("the check fails there with the earlier tests too");
  if (!trial.named || !declared || trial.cases.some(({ outcome }) => outcome === "broken"))
    return unknown("the output does not name it");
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
