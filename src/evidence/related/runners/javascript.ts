/** vitest and jest. Each takes a part's files as filters on those that its config finds, so it runs no others. */
import { posix } from "node:path";
import { orUndefined } from "../../../text/errors.ts";
import { asPattern } from "../../../text/patterns.ts";
import type { ProjectFiles } from "../../../tree/content.ts";
import { locate, matches, ROOT } from "../../project/files.ts";
import { configsOf } from "../../project/tool-configs.ts";
import { hasTestName, isTestData, isTestPath } from "../../test-source/paths.ts";
import { named, type OptionTable, readArguments } from "./arguments.ts";
import { JEST_SEQUENCER, VITEST_REPORTER } from "./javascript-plugins.ts";
import { fileNamed, isBelow, keptFile, pathFrom, type ReadCall, type RunnerModel } from "./runner.ts";
import { JEST_TRACER, VITEST_TRACER } from "./trace-plugins.ts";

const VITEST: OptionTable = {
  valued:
    named(`r root c config dir mode project workspace reporter output-file(\\..*)? t test-name-pattern exclude pool
    environment (test|hook|teardown)-timeout (max|min)-workers max-concurrency retry bail slow-test-threshold config-loader
    coverage\\.(provider|reporter|include|exclude|reports-directory|thresholds\\.\\w+) browser\\.name tags-filter`),
  plain:
    named(`run w watch no-.* coverage(\\.enabled)? globals dom isolate typecheck(\\.only)? pass-with-no-tests silent color
    log-heap-usage allow-only file-parallelism hide-skipped-tests disable-console-intercept browser\\.headless ui open`),
  dropped: named("run w (no-)?watch ui open (no-)?coverage(\\..*)? reporter output-file(\\..*)? bail (no-)?color"),
  refused: named("u update changed shard merge-reports standalone inspect(-brk)? h help v version"),
};

const JEST: OptionTable = {
  valued: named(`c config root-dir env test-environment(-options)? t test-name-pattern w max-workers max-concurrency
    test-timeout output-file coverage-(directory|provider|threshold) collect-coverage-from cache-directory preset seed
    test-runner runner test-sequencer test-results-processor worker-idle-memory-limit global-(setup|teardown) transform`),
  listed: named(`projects (select|ignore)-projects reporters roots test-match test-regex test-path-patterns?
    (test|coverage|module)-path-ignore-patterns coverage-reporters setup-files(-after-env)? module-paths`),
  plain:
    named(`i run-in-band ci no-.* (collect-)?coverage verbose silent colors? b bail watch(-all)? json cache force-exit
    detect-(open-handles|leaks) pass-with-no-tests log-heap-usage e expand watchman randomize run-tests-by-path`),
  dropped:
    named(`(no-|collect-)?coverage.* collect-coverage-from reporters json output-file test-results-processor verbose
    b bail (no-)?watch(-all)? (no-)?colors? test-path-patterns? run-tests-by-path no-cache`),
  refused: named(`u update-snapshot o only-changed f only-failures changed-since last-commit find-related-tests shard
    list-tests show-config clear-cache test-failure-exit-code init h help v version`),
};

const DECLARES_TESTS = /^\s*(describe|it|test)(\.\w+)*[(`]/m;

export const vitest: ReadCall = ({ launcher, program, args, cwd }, files) => {
  const given = readArguments(args, VITEST);
  if (!given || /^(bench|related|list|init|typecheck)$/.test(given.operands[0] ?? "")) return undefined;

  const filters = given.operands.slice(/^(run|watch|dev)$/.test(given.operands[0] ?? "") ? 1 : 0);
  const root = locate(cwd, given.values("r root")[0] ?? ".");
  const folder = root === undefined ? undefined : locate(root, given.values("dir")[0] ?? ".");
  if (root === undefined || folder === undefined) return undefined;

  const passes = (path: string, filter: string) =>
    [
      filter,
      posix.relative(`${ROOT}/${folder}`, posix.resolve(ROOT, cwd, filter)) + (filter.endsWith("/") ? "/" : ""),
    ].some((text) => posix.relative(`/${folder}`, `/${path}`).toLowerCase().includes(text.toLowerCase()));

  return {
    ...wholeFiles(root),
    runner: "vitest",
    settings: given.kept,
    has: (path) =>
      isBelow(path, folder) &&
      holdsTests(path, files) &&
      (filters.length === 0 || filters.some((filter) => passes(path, filter))) &&
      !given.values("exclude").some((glob) => matches(pathFrom(root, path).slice("./".length), glob)),
    command: (picks, { failFast, evidenceStore }) => ({
      argv: [
        ...[...launcher, program, "run"],
        ...picks.map(({ file }) => pathFrom(cwd, file)),
        ...given.kept,
        ...["--coverage.enabled=false", "--reporter=verbose", `--bail=${Number(failFast)}`],
        `--reporter=${keptFile(evidenceStore, "vitest-order.mjs", VITEST_REPORTER)}`,
      ],
    }),
    tracing: (paths, evidenceStore) => ({
      argv: [
        ...[...launcher, program, "run", ...paths.map((path) => pathFrom(cwd, path)), ...given.kept],
        ...["--bail=0", "--passWithNoTests", "--reporter=dot", "--coverage.enabled", "--coverage.provider=custom"],
        // Under jsdom, Vite serves nothing from `.git`, but leaves what is in such a folder to Node.
        `--coverage.customProviderModule=${keptFile(evidenceStore, "node_modules/vitest-trace.mjs", VITEST_TRACER)}`,
        `--reporter=${keptFile(evidenceStore, "vitest-order.mjs", VITEST_REPORTER)}`,
      ],
    }),
  };
};

export const jest: ReadCall = ({ launcher, program, name, args, cwd }, files) => {
  const verb = name === "jest" ? [] : args.slice(0, 1);
  const given = readArguments(args.slice(verb.length), JEST);
  if (!given) return undefined;

  const configs = configsOf({ argv: ["jest", ...args], cwd }, files).map((config) => config.read(files));
  const hasOwnOrder = [...args, ...configs].some((text) => /sequencer/i.test(text ?? ""));
  const patterns = [...given.operands, ...given.values("test-path-patterns?")];
  const passes = (path: string, pattern: string) => {
    const anchored = pattern.replace(/^\.\//, "^");
    const spellings = [`/${pathFrom(cwd, path).slice(2)}`, pathFrom(cwd, path).slice(2)];
    return (
      locate(cwd, pattern) === path || spellings.some((each) => orUndefined(() => new RegExp(anchored, "i").test(each)))
    );
  };

  // The files come first, since an option that takes a list would take them too. A processor would write a report.
  const callOf = (paths: readonly string[]) => [
    ...[...launcher, program, ...verb],
    ...paths.map((path) => `${asPattern(pathFrom(cwd, path).slice(1))}$`),
    ...given.kept,
    "--testResultsProcessor=",
  ];

  return {
    ...wholeFiles(cwd),
    runner: "jest",
    settings: given.kept,
    has: (path) =>
      isBelow(path, cwd) &&
      holdsTests(path, files) &&
      (patterns.length === 0 || patterns.some((pattern) => passes(path, pattern))),
    command: (picks, { failFast, evidenceStore }) => ({
      argv: [
        ...callOf(picks.map(({ file }) => file)),
        ...[
          "--coverage=false",
          "--watchAll=false",
          "--reporters=default",
          "--verbose",
          failFast ? "--bail" : "--no-bail",
        ],
        ...(hasOwnOrder ? [] : [`--testSequencer=${keptFile(evidenceStore, "jest-order.cjs", JEST_SEQUENCER)}`]),
      ],
    }),
    tracing: (paths, evidenceStore) => ({
      argv: [
        ...callOf(paths),
        "--passWithNoTests",
        ...["--watchAll=false", "--no-bail", "--coverage", "--coverageProvider=v8", "--coverageReporters=none"],
        `--reporters=${keptFile(evidenceStore, "jest-trace.cjs", JEST_TRACER)}`,
      ],
    }),
  };
};

function wholeFiles(cwd: string): Pick<RunnerModel, "picksTests" | "namesFiles" | "picksNamed"> {
  return { picksTests: false, namesFiles: true, picksNamed: (name, paths) => fileInName(name, cwd, paths) };
}

/** A name is a file and the titles in it, perhaps after the labels of a package and a project. */
export function fileInName(name: string, cwd: string, paths: readonly string[]) {
  const file = fileNamed(name.split(" > ").slice(0, 3), cwd, paths);
  return file === undefined ? [] : [{ file }];
}

/** A config is code, so which files it finds is a guess. */
function holdsTests(path: string, files: ProjectFiles): boolean {
  if (!/\.[cm]?[jt]sx?$/.test(path) || !isTestPath(path) || isTestData(path)) return false;

  const text = files.read(path) ?? "";
  const isAnothers = /(from |require\()["'](@playwright\/test|node:test|bun:test|ava)["']|\bDeno\.test\(/.test(text);
  return !isAnothers && (hasTestName(path) || DECLARES_TESTS.test(text));
}
