/** What an option of a test runner does to the worth of a run. One that is not listed may change what passes. */
import { basename } from "node:path";
import { isTestRun } from "./test-runners.ts";

export type OptionKind =
  /** Changes only how the output looks. */
  | "looks"
  /** Changes nothing about a pass, but may leave failures out or name them otherwise. */
  | "hides"
  /** Makes tests run whose results are cached. */
  | "fresh"
  /** Changes how tests are run, which few of them can tell. */
  | "manner"
  /** Says how many tests run side by side. */
  | "workers"
  | "timeLimit"
  /** Picks tests by name. */
  | "names";

/** Patterns with spaces between, in which a value follows "=". To vitest, jest and node, `-v` asks for the version. */
const OPTIONS: Readonly<Record<string, Partial<Record<OptionKind, string>>>> = {
  pytest: {
    looks: String.raw`-[qvl] --quiet --verbose --verbosity=-?\d --no-header --(no-)?showlocals --full-trace
      --tb=(auto|long|short|line|native|no) --color=(yes|no|auto) --code-highlight=(yes|no) --durations(-min)?=[\d.]+
      --disable(-pytest)?-warnings --show-capture=(no|stdout|stderr|log|all) -r=?[fEsxXpPw]*[aA][fEsxXpPw]*`,
    hides: String.raw`-x --exitfirst --maxfail=\d+ --no-summary -r=?[fEsxXpPwN]+`,
    manner: String.raw`-s --capture=\S+ --no-cov --cov(=[^-].*)? --cov-(report|config|fail-under)=.* --cov-branch
      -p=no:cacheprovider --junit-?xml=.+`,
    workers: String.raw`-n=?(\d+|auto|logical)`,
    timeLimit: String.raw`--timeout=\d+`,
    names: "-k=.*",
  },
  vitest: {
    looks: `--reporter=(default|verbose|dot|basic|tree|agent|minimal) --silent(=(true|passed-only))? --(no-)?color
      --hideSkippedTests`,
    hides: String.raw`--bail=\d+`,
    manner: String.raw`--run --no-watch --watch=false --(no-)?coverage --coverage(\.enabled)?=(true|false) --passWithNoTests`,
    names: "-t=.* --testNamePattern=.*",
  },
  jest: {
    looks: "--verbose(=(true|false))? --silent --colors? --no-colors? --noStackTrace --expand",
    hides: String.raw`-b --bail(=\d+)?`,
    fresh: "--no-cache",
    manner: "--watchAll=false --(no-)?coverage --coverage=(true|false) --ci --forceExit --passWithNoTests",
    workers: String.raw`-i --runInBand --maxWorkers=\d+%?`,
    names: "-t=.* --testNamePattern=.*",
  },
  node: {
    hides: "--test-reporter=(spec|tap|dot)",
    names: "--test-name-pattern=.*",
  },
  go: {
    looks: "--?v --?fullpath",
    hides: "--?failfast --?json",
    fresh: "--?count=1",
    manner: "--?cover --?cover(profile|mode|pkg)=.+",
    timeLimit: String.raw`--?timeout=\w+`,
    names: "--?run=.*",
  },
  cargo: {
    looks: "-vv? --verbose --color=(auto|always|never) --show-output --",
    hides: "-q --quiet --no-fail-fast --format=(pretty|terse)",
    manner: "--no-?capture --offline --locked",
    workers: String.raw`--test-threads=\d+`,
    names: "--exact",
  },
};

const KINDS: readonly OptionKind[] = ["looks", "hides", "fresh", "manner", "workers", "timeLimit", "names"];

export interface TestArguments {
  /** The listed options of some kinds, each with "=" before its value. */
  of(...kinds: OptionKind[]): string[];
  /** All other words, in order. */
  readonly rest: readonly string[];
}

export function readTestArguments(runner: string, args: readonly string[]): TestArguments {
  const patterns = KINDS.flatMap((kind) => {
    const listed = OPTIONS[runner]?.[kind];
    return listed ? [{ kind, pattern: new RegExp(`^(${listed.split(/\s+/).join("|")})$`, "s") }] : [];
  });
  const kindOf = (text: string) => patterns.find(({ pattern }) => pattern.test(text))?.kind;
  const words = runner === "pytest" ? args.flatMap(splitLetters) : [...args];
  const listed: { kind: OptionKind; text: string }[] = [];
  const rest: string[] = [];

  for (let word = words.shift(); word !== undefined; word = words.shift()) {
    const takesNext = words.length > 0 && !word.includes("=") && kindOf(`${word}=${words[0]}`) !== undefined;
    const text = takesNext ? `${word}=${words.shift()}` : word;
    const kind = kindOf(text);
    if (kind) listed.push({ kind, text });
    else rest.push(word);
  }
  return { rest, of: (...kinds) => listed.filter(({ kind }) => kinds.includes(kind)).map(({ text }) => text) };
}

function splitLetters(word: string): string[] {
  return /^-[qvlxs]+k?$/.test(word) ? [...word.slice(1)].map((letter) => `-${letter}`) : [word];
}

/** For a command that starts a runner itself, and through no script: the runner, and where its arguments begin. */
export function runnerIn(argv: readonly string[]): { readonly runner: string; readonly start: number } | undefined {
  const at = argv.findIndex((word) => Object.hasOwn(OPTIONS, basename(word)));
  return at >= 0 && isTestRun(argv) ? { runner: basename(argv[at] ?? ""), start: at + 1 } : undefined;
}

/**
 * How the arguments that a runner was given differ from those wanted, if a pass with them is as good. Undefined if it
 * may not be.
 */
export function harmlessDifference(
  runner: string,
  wanted: readonly string[],
  given: readonly string[],
): "looks" | "hides" | undefined {
  const before = readTestArguments(runner, wanted);
  const after = readTestArguments(runner, given);
  const deciding = ({ of, rest }: TestArguments) =>
    [...of("manner", "workers", "timeLimit", "names"), ...rest].join("\0");
  if (deciding(before) !== deciding(after) || after.of("fresh").length < before.of("fresh").length) return undefined;

  return before.of("hides").join() === after.of("hides").join() ? "looks" : "hides";
}

/** A quick look that spares finding the runner behind a script. */
export function isHarmlessToSome(added: readonly string[]): boolean {
  return Object.keys(OPTIONS).some((runner) => harmlessDifference(runner, [], added));
}
