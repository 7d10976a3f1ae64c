/** Whether a run that exited with 0 was ended early, where that shows only beside what the check was to run. */
import type { Check } from "../../config/config.ts";
import { filesOnDisk, type ProjectFiles } from "../../tree/content.ts";
import type { Repo } from "../../tree/repo.ts";
import type { Scan } from "../../tree/scan.ts";
import { picksOfFailures, suitesOf, type TestSuite } from "../related/suite.ts";
import { isCutShort, passedPackages, stopsInProgress } from "../reports/endings.ts";
import { readTests } from "../test-source/declared.ts";
import type { Runner } from "./receipt.ts";
import { runsTests } from "./runs-tests.ts";

interface Run {
  readonly by: Runner;
  readonly log: string;
  readonly tests?: unknown;
  /** Set if only some of the check's tests ran. */
  readonly part?: unknown;
}

/** How a package manager announces a script, unless that sends its output elsewhere. */
const BANNER = /^[>$] [^>|\n]*$/gm;
const LEFT_OUT = /^\[\d+ characters left out\]$/m;

export function hasExitedEarly(repo: Repo, check: Check, present: Scan, { by, log, tests, part }: Run): boolean {
  if (isCutShort(log)) return true;

  const suites = part ? [] : suitesOf(repo, check);
  if (stopsInProgress(log) && (suites.length > 0 || runsTests(check))) return true;

  const files = filesOnDisk(repo.worktree.root);
  // An agent may have sent the output to a file.
  const isSilent = by.kind !== "agent" && !/[>|]/.test(check.run) && log.replace(BANNER, "").trim() === "";
  return suites.some((suite) => {
    // With `-q`, pytest prints nothing until its first test has ended.
    if (suite.runner === "pytest") return isSilent;
    if (suite.runner === "go") return bypassesGoTests(suite, log, present, files);
    return suite.runner === "node" && Boolean(tests) && lacksNodeTests(suite, log, present, files);
  });
}

const TEST_MAIN = /^func TestMain\((\w+) \*testing\.M\) ?\{(.*\}$|[\s\S]*?^\})/m;
const EXITS_AT_ONCE = /^\t?os\.Exit\(0\)/m;

/** `go test` prints the same for a package whose `TestMain` never starts the tests as for one that passes. */
function bypassesGoTests(suite: TestSuite, log: string, present: Scan, files: ProjectFiles): boolean {
  return picksOfFailures(suite, passedPackages(log), present).some(({ file }) => {
    const [, parameter, body] = TEST_MAIN.exec(files.read(file) ?? "") ?? [];
    if (body === undefined) return false;

    const code = body.replace(/^\s*\/\/.*/gm, "");
    const used = code.search(new RegExp(`\\b${parameter}\\b`));
    return used < 0 || EXITS_AT_ONCE.test(code.slice(0, used));
  });
}

const PICKS_TESTS = /--test-(only|(name|skip)-pattern)/;
/** A result in TAP, or in the default reporter's form. */
const NODE_RESULT = /ok \d+ - (.*?)(?: # (?:SKIP|TODO).*)?$|[✔▶﹣⚠] (.*) \([\d.]+ms\)/gm;
/** One that is indented may stand under a condition, and a title with other signs may be printed otherwise. */
const OUTERMOST = /^(?:await )?(?:test|it|describe|suite)\(\s*(["'`])(\w(?:[\w ,.:()/-]*[\w).])?)\1\s*,/gm;

/**
 * node:test takes a file whose process exits with 0 for a pass, and sums up the tests that had ended by then. If none
 * had, it names the file as a test.
 */
function lacksNodeTests(suite: TestSuite, log: string, present: Scan, files: ProjectFiles): boolean {
  if (LEFT_OUT.test(log) || PICKS_TESTS.test(JSON.stringify(suite.call))) return false;

  const reported = new Set([...log.matchAll(NODE_RESULT)].map(([, tap, spec]) => tap ?? spec ?? ""));
  const paths = present.files.paths.filter((path) => suite.has(path));
  const fileNames = [...reported].filter((name) => /\.[cm]?[jt]s$/.test(name));
  const withoutTests = new Set(picksOfFailures(suite, fileNames, present).map(({ file }) => file));
  const isOpened = (title: string) => log.includes(`# Subtest: ${title}\n`) || log.includes(`▶ ${title}\n`);

  return paths.some((path) => {
    const text = files.read(path) ?? "";
    const titles = [...text.matchAll(OUTERMOST)].map(([, , title = ""]) => title);
    const missing = titles.slice(titles.findLastIndex((title) => reported.has(title)) + 1);
    const hasBegun = missing.length < titles.length || withoutTests.has(path) || missing.some(isOpened);
    if (missing.length === 0 || !hasBegun) return false;

    // What looks like a test may stand in a comment or a string.
    return readTests(path, text)?.scopes.some(({ name }) => missing.includes(name)) ?? false;
  });
}
