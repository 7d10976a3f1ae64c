import { isExpectedOutput } from "../../tree/snapshots/rebuilt.ts";

const TEST_FOLDER = /(^|\/)(tests?|spec|e2e|cypress|__tests?__|androidTest|[^/]+[._-][Tt]ests|Tests)\//;
const DATA_FOLDER = /(^|\/)(testdata|__(fixtures|mocks|snapshots)__)\//;
const SERVES_TESTS = /^(conftest\.py|(jest|vitest)\.setup\.\w+|setupTests\.\w+)$|\.snap$/;
const HELPER =
  /(^|\/)(((vi)?test|jest)[._-]?(utils?|helpers?|setup)|setup[._-]?((vi)?tests?|jest)|testutils?\/[^/]+)\.\w+$/i;

const TEST_NAMES = [
  /(^test|[._-]test|[._]spec|\.e2e-spec|\.cy)\.[cm]?[jt]sx?$/,
  /\.(test|spec)-d\.ts$/,
  /^(test_.*|.*_test|tests)\.py$/,
  /^[^_.].*_test\.go$/,
  /(^|_)tests?\.rs$/,
  /(^test_.*|_test|_unittest|_spec)\.(rb|exs|dart|lua|c|cc|cpp|sh|zig|clj)$/,
  /[a-z\d](Tests?|IT)\.(java|kt|scala|groovy|cs|fs|php|swift|m)$/,
  /\.bats$/,
];

const nameOf = (path: string) => path.slice(path.lastIndexOf("/") + 1);

/** Whether a file is a test or serves only tests (helpers, fixtures, snapshots, conftest.py), by its path. */
export function isTestPath(path: string): boolean {
  return hasTestName(path) || SERVES_TESTS.test(nameOf(path)) || TEST_FOLDER.test(path) || DATA_FOLDER.test(path);
}

/** Whether a file is a test, or a helper, input or expected output of tests. */
export function servesTests(path: string): boolean {
  return isTestPath(path) || isTestData(path) || isExpectedOutput(path) || HELPER.test(path);
}

/** Whether a file may declare tests: a test path in a language we read, or any Rust source. */
export function mayDeclareTests(path: string): boolean {
  return path.endsWith(".rs") || (/\.([cm]?[jt]sx?|py|go)$/.test(path) && isTestPath(path));
}

/** Whether a runner would pick a file by its name, wherever it lies. */
export function hasTestName(path: string): boolean {
  return TEST_NAMES.some((pattern) => pattern.test(nameOf(path)));
}

/** Whether a file is input to tests, so that what looks like a test in it is none of the project's. */
export function isTestData(path: string): boolean {
  return DATA_FOLDER.test(path) || /(^|\/)fixtures?\//.test(path);
}
