import { digest } from "../../basis/digest.ts";
import { plain } from "../../text/plain.ts";
import { withoutGoProgress } from "../reports/go-log.ts";
import type { Tests } from "../reports/read.ts";
import type { Receipt } from "./receipt.ts";

/** A shell's codes for a program that is not there, or may not be run. */
const NOT_STARTED = [126, 127];

/** How tools say that the machine, and not the code, is in the way. */
const OBSTACLES = [
  /^\S*sh: .*(command not found|: not found$)/,
  /^(env|make(\[\d+\])?): [^:]+: (No such file or directory|[Cc]ommand not found|not found)$/,
  /^make(\[\d+\])?: \*\*\* .* Error 12[67]$/,
  /^\S*python[\d.]*: No module named /,
  /^error: (no such command: |Failed to spawn: |'cargo-\S+' is not installed)/,
  /^npm (error|ERR!) (could not determine executable|npx canceled due to missing packages|code (EAI_AGAIN|ENOTFOUND|EPERM|EROFS))/,
  /^[^\s\d>+-].*(Operation not permitted|Read-only file system|No space left on device)($|: | \()/i,
  /^\W{0,2}\w*Error: (\w+ )?(EPERM|EROFS|ENOSPC|EAI_AGAIN)\b/,
  /^[^\s\d>+-].*(Could not resolve host: \S+|Temporary failure in name resolution)$/,
  /^(\S+: )?Cannot connect to the Docker daemon/,
  /^(bwrap|sandbox-exec): /,
];

/** Go blames the line that imports a module which it cannot fetch, and counts each package that needs it as failed. */
const GO_OFFLINE =
  /^(go: |\S+\.go:\d+:\d+: ).*(module lookup disabled by GOPROXY=off|Get "https?:[^"]+": (dial tcp|proxyconnect|net\/http: TLS handshake timeout)|toolchain not available)/m;

/** A compiler's or linter's complaint about a place in a file. */
const DIAGNOSTIC = /^[^\s:]+\.\w+(:\d+:\d+|:\d+: error|\(\d+,\d+\))|^\s+\d+:\d+ +error /;

const LAST_LINES = 30;

/** What kept a failed check from running, if the environment did. A run that found fault with the code did run. */
export function obstacleIn(exitCode: number | null, log: string, tests: Tests | undefined): string | undefined {
  const offline = /^\s*--- FAIL: /m.test(log) ? undefined : GO_OFFLINE.exec(log)?.[0];
  if (offline) return plain(offline, 200);
  if (tests && tests.failed > 0) return undefined;

  const lines = log.split("\n").filter(Boolean).slice(-LAST_LINES);
  const notStarted = exitCode !== null && NOT_STARTED.includes(exitCode);
  if (!notStarted && lines.some((line) => DIAGNOSTIC.test(line))) return undefined;

  const obstacles = lines.filter((each) => OBSTACLES.some((obstacle) => obstacle.test(each)));
  const line = obstacles[0] ?? (notStarted ? (lines.at(-1) ?? `exit code ${exitCode}`) : undefined);
  return line && plain(line, 200);
}

const REFUSAL =
  /ECONNREFUSED|connection refused|could not connect to (the )?(server|database)|can't (connect to|reach) .*server|database system is (starting up|shutting down)|ServerSelection(Timeout)?Error|database( server)? is (down|unavailable|not running)/i;
const ABOUT_A_REFUSAL = /^\W*(ok \d|[✔✓√]|PASS|Subtest:|not ok \d)|\bexpect|\bassert/i;

/** The line in which a failed run says that a service did not answer. The service may be the code under test. */
export function refusalIn(log: string): string | undefined {
  const line = log.split("\n").find((each) => REFUSAL.test(each) && !ABOUT_A_REFUSAL.test(each));
  return line && plain(line.trim(), 200);
}

const TELLING = [
  /^\s*(not ok |--- FAIL|● .* ›|_{3,} .* _{3,}$|---- .* stdout ----)|✖ failing tests|Failed (Tests|Suites) \d|AssertionError/,
  /^\s*(FAIL|[●✖×✗] )|\berror\b|Error\b|panicked/,
];
const NOISE =
  /^\s*($|[✔✓√] |ok \d|# (Subtest:|\w+ [\d.]+$)|1\.\.\d+$|ℹ |node:internal|at .*(node:|node_modules)|.*\(node:[\w/]+:\d+:\d+\)$|(---|\.\.\.|stack: \|-)$|(duration_ms|type|failureType|code|name|operator): |npm (error|ERR!) )/;
const EXCERPT_LINES = 14;
const EXCERPT_CHARACTERS = 700;

/** The lines from the first sign of a failure on, or else the last ones. */
export function excerptOf(log: string): string {
  const lines = withoutGoProgress(log.split("\n")).filter((line) => !NOISE.test(line));
  const found = TELLING.map((sign) => lines.findIndex((line) => sign.test(line))).find((index) => index >= 0);
  // A linter names the file on the line before its error.
  const start =
    found === undefined ? -EXCERPT_LINES : found - Number(/^\s+\d+:\d+ /.test(lines[found] ?? "") && found > 0);

  const chosen = lines
    .slice(start)
    .slice(0, EXCERPT_LINES)
    .map((line) => plain(line.trimEnd(), 160));
  while (chosen.join("\n").length > EXCERPT_CHARACTERS) chosen.splice(found === undefined ? 0 : -1, 1);
  return chosen.join("\n");
}

/** Times, places in a file, addresses and temporary names, which differ between two runs that fail alike. */
const INCIDENTAL =
  /(?<![\d.])\d[\d.]* ?(?:[µnm]?s|sec|seconds)\b|\d{4}-\d\d-\d\d\S*|\d\d:\d\d:\d\d\S*|(?<=\S):\d+(?::\d+)?|\b\d+:\d+\b|\(\d+,\d+\)|0x[\da-f]+|\/tmp\/\S+/gi;

/** Equal for two runs that fail in the same way. */
export function failureOf({ check, outcome, tests, excerpt }: Receipt): string {
  const how = tests?.failing.length ? tests.failing.toSorted() : excerpt.replace(INCIDENTAL, "");
  return digest(JSON.stringify([check, outcome === "timeout" ? outcome : how]));
}

/** The names of the tests that failed in a run, or one name for its failure if it gives none. */
export function failuresIn(receipt: Receipt): readonly string[] {
  if (receipt.outcome !== "failed") return [];
  return receipt.tests?.failing.length ? receipt.tests.failing : [failureOf(receipt)];
}

/** Whether all that fails in `now` failed in `earlier` too. */
export function failedAlready(now: Receipt, earlier: Receipt): boolean {
  if (earlier.outcome !== now.outcome) return false;

  const { failing = [], failed = 0 } = now.tests ?? {};
  if (failing.length === 0) return now.gist === earlier.gist;

  // Beside the old failing test there may be a new error that belongs to no test.
  if (!now.part && !now.errors.every((error) => earlier.errors.includes(error))) return false;
  return failed <= (earlier.tests?.failed ?? 0) && failing.every((name) => earlier.tests?.failing.includes(name));
}

/** Equal for two logs that differ only in what is incidental. */
export function gistOf(log: string): string {
  return digest(log.replace(INCIDENTAL, "").split("\n").sort().join("\n"));
}

const MAX_ERRORS = 100;

export function errorsIn(log: string): string[] {
  const lines = log.split("\n").filter((line) => /(Error|Exception|\berror|\bpanic)\b/.test(line) && !NOISE.test(line));
  const kinds = new Set(lines.map((line) => line.replace(INCIDENTAL, "").replace(/[\d\s]+/g, "")));
  return [...kinds]
    .sort()
    .slice(0, MAX_ERRORS)
    .map((line) => digest(line).slice(0, 10));
}
