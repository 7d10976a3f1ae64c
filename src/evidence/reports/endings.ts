/** The lines that show that tests ran to their end with no failure, whatever has been cut from around them. */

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
