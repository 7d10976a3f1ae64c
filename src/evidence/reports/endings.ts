/** The lines that show whether tests ran to their end, whatever has been cut from around them. */

const CLEAN_ENDS: Readonly<Record<string, RegExp>> = {
  pytest:
    /^(=+ )?(\d+ (passed|skipped|deselected|xfailed|xpassed|warnings?|rerun|subtests passed)(, )?)+ in \d+\.\d\ds/m,
  // An error outside any test would stand on a line before the time.
  vitest:
    /^ Test Files {2}(\d+ (passed|skipped)( \| )?)+ \(\d+\)\n {6}Tests {2}.*\n(Type Errors {2}no errors\n)? {3}Start at /m,
  jest: /^Test Suites: (\d+ (passed|skipped), )+(\d+ of )?\d+ total\nTests: /m,
  node: /^[#ℹ] pass [1-9]\d*\n[#ℹ] fail 0\n[#ℹ] cancelled 0$/m,
  // Each test binary has a summary, so this says only that none of those that began was cut off.
  cargo: /^test result: ok\.(?![\s\S]*^running \d)/m,
};

/** How pytest says that it stopped early or has failures. A failing test may quote the summary of a run of its own. */
const UNCLEAN = /^(!+ .* !+|=+ (FAILURES|ERRORS) =+)$/m;
const PASSED_PACKAGE = /^ok {2}\t(\S+)\t(?:\d+\.\d+s|\(cached\))(?!.*\[no tests to run\])/gm;

export function endsCleanly(runner: string, log: string): boolean {
  return CLEAN_ENDS[runner]?.test(log) === true && !UNCLEAN.test(log);
}

/** `go test` has no summary, but a line for each package. */
export function passedPackages(log: string): string[] {
  return [...log.matchAll(PASSED_PACKAGE)].map(([, name = ""]) => name);
}

/** How a runner shows that it has begun, and that it is over. A label may stand before either. */
const STARTS_AND_ENDS: readonly (readonly [start: RegExp, end: RegExp])[] = [
  [/=+ test session starts =+$/gm, / in \d+\.\d\ds\b|^Results \(/m],
  // Cargo goes on with the next binary, so a start counts if another follows it with no summary between.
  [/^running [1-9]\d* tests?$(?!(?:(?!^running \d)[\s\S])*?^test result: )/gm, /^\[\d+ characters left out\]$/m],
  [/ RUN {2}v\d+\.\d+/g, / Test Files {2}|No test files found|"numTotalTests"|<testsuites|^1\.\.\d/m],
  [/\bPASS \S+\.[cm]?[jt]sx?\b|process\.exit called with "0?"/g, /\bTest Suites: /],
  [/^TAP version \d+$/gm, /^1\.\.\d/m],
];
const PYTEST_EXIT = /^!+ ((_pytest\.outcomes\.)?Exit:|Interrupted:|KeyboardInterrupt).* !+$/m;
/** `go test -v` goes on with the next package, so this is a test's start with no verdict before its package's "ok". */
const GO_CUT_OFF = /^=== RUN {3}\S+\n(?:(?!=== RUN|.*(?:PASS|FAIL)$|\[\d+ characters left out).*\n)*?ok {2}\t/m;

/** Whether a runner began and never came to its summary, as when the code under test ends the process. */
export function isCutShort(log: string): boolean {
  const lacksEnd = ([start, end]: (typeof STARTS_AND_ENDS)[number]) => {
    const last = [...log.matchAll(start)].at(-1);
    return last !== undefined && !end.test(log.slice(last.index));
  };
  return STARTS_AND_ENDS.some(lacksEnd) || GO_CUT_OFF.test(log) || PYTEST_EXIT.test(log.slice(-2000));
}

/** Whether the last line is a mark for each test, with no share after it. Other programs print dots too. */
export function stopsInProgress(log: string): boolean {
  return /(^|\n)[.sxXFE]+$/.test(log.slice(-2000).trimEnd());
}
