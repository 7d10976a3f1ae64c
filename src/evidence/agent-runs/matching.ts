import { basename, join } from "node:path";
import type { Check } from "../../config/config.ts";
import { type Masking, type ProgramRun, runsIn } from "../../shell/runs.ts";
import { harmlessDifference, isHarmlessToSome, runnerIn } from "../../shell/test-options.ts";
import type { ShellSurroundings } from "../../shell/words.ts";
import { realPath } from "../../workspace/files.ts";

/** A check that an agent's command line runs, in whole or in part. */
interface Match {
  readonly check: string;
  /** Why the line's exit code cannot prove it. */
  readonly partial?: string;
  /** Whether a failure of the line is this check's. */
  readonly sole: boolean;
  /** Set if the runner was given other options than the check's, with which a pass is as good. */
  readonly options?: Likeness;
}

/** `hides`: a failure may be told otherwise than by the check itself. */
type Likeness = "looks" | "hides";

/** The test runner that gets these last arguments of a script's run, if one does. */
export type RunnerBehind = (check: Check, run: ProgramRun, args: readonly string[]) => string | undefined;

export interface Matches {
  readonly matches: readonly Match[];
  /** Whether the line runs nothing but checks that could write files. */
  readonly alone: boolean;
  /** Whether it could move a folder away before a check, and back after it. */
  readonly mayMove?: boolean;
}

interface Matched extends Matches {
  /** For each check, the line's commands that are its own, or are like them. */
  readonly runsOf: ReadonlyMap<string, readonly ProgramRun[]>;
}

const MASKED: Readonly<Record<Masking, string>> = {
  piped: "it was piped",
  or: "it stood beside ||",
  background: "it ran in the background",
  followed: "a later command hid its exit code",
  conditional: "the line's exit code may not be its own",
};

/** Variables that no test's result is taken to depend on. */
export const IDLE_VARIABLE =
  /^(CI|TMPDIR|GOCACHE|\w+_CACHE_(DIR|HOME)|PYTHON(UNBUFFERED|DONTWRITEBYTECODE)|CARGO_TARGET_DIR|RUST_BACKTRACE)$/;
/** With these a test of a program's output may fail, but hardly passes where it would not. */
const OF_LOOKS = /^(NO_COLOR|FORCE_COLOR|CARGO_TERM_COLOR|TERM|COLUMNS)$/;
/** Commands that may set variables for all that follows them. */
const SETS_VARIABLES =
  /^(source|\.|export|set (.* )?(-[b-z]*a[a-z]*|allexport)|unset|declare|typeset|readonly|read|nvm|conda|mamba|micromamba|pyenv|rbenv|module)( |$)/;
const ACTIVATES = /^(source|\.) (\.\/)?\.?venv\/bin\/activate$/;
const LIKENESSES: readonly Likeness[] = ["hides", "looks"];
const CANNOT_FAIL = /^(echo|printf|true|:|set|export|unset)$/;
const WRITES_NOTHING = /^(echo|printf|true|:|set|export|unset|source|\.|pwd|sleep|test|\[|tail|head|grep)$/;
const MANY_TOOLS = /^(npm|pnpm|yarn|bun|make|just|task|mise|go|cargo|git|uv|poetry|docker|gradlew?|mvnw?|dotnet)$/;
const INTERPRETERS = /^(node|deno|python[\d.]*|ruby|php|perl|(ba|z)?sh)$/;

/** The commands of one spelling of a check. Empty if its own exit code depends on how the shell is set up. */
export function stepsOf(spelling: string, folder: string, surroundings: ShellSurroundings): ProgramRun[] {
  const steps = runsIn(spelling, folder, surroundings);
  return steps.some(({ masking }) => masking) ? [] : steps;
}

export function matchChecks(
  checks: readonly Check[],
  runs: readonly ProgramRun[],
  root: string,
  surroundings: ShellSurroundings,
  runnerBehind: RunnerBehind = () => undefined,
): Matched {
  const candidates = checks.map((check) => {
    const spellings = [check.run, ...check.also].map((each) => stepsOf(each, join(root, check.cwd), surroundings));
    const compare = (step: ProgramRun, run: ProgramRun | undefined) =>
      run && likenessOf(step, run, (args) => runnerBehind(check, run, args));
    const whole = spellings.flatMap((steps) => findSteps(steps, runs, compare) ?? []);
    const akin = runs.filter((run) => spellings.flat().some((step) => isAkin(step, run)));
    return { check: check.name, akin, whole: whole.find(({ partial }) => !partial) ?? whole[0] };
  });
  const taken = new Set(candidates.flatMap(({ whole }) => whole?.runs ?? []));

  const matches = candidates.flatMap(({ check, akin, whole }): Match[] => {
    if (whole) {
      const rivals = runs.filter(
        (run) => !run.masking && !whole.runs.includes(run) && !CANNOT_FAIL.test(run.argv[0] ?? ""),
      );
      return [{ check, partial: whole.partial, sole: rivals.length === 0, options: whole.options }];
    }

    const isTried = akin.some((run) => !taken.has(run));
    return isTried ? [{ check, partial: "it was not the whole command, or had other arguments", sole: false }] : [];
  });
  const writers = runs.filter(
    (run) => !taken.has(run) && (run.isRedirected || !WRITES_NOTHING.test(run.argv[0] ?? "")),
  );
  const movers = writers.filter(({ argv }) => argv[0] !== "git" || argv[1] === "mv").map((run) => runs.indexOf(run));
  const isBetweenMovers = (index: number) => movers.some((at) => at < index) && movers.some((at) => at > index);
  const mayMove = [...taken].some((run) => isBetweenMovers(runs.indexOf(run)));
  const runsOf = new Map(candidates.map(({ check, akin, whole }) => [check, whole?.runs ?? akin]));
  return { matches, alone: writers.length === 0, mayMove, runsOf };
}

/** The last place at which the line has all these steps, one after the other. */
function findSteps(
  steps: readonly ProgramRun[],
  runs: readonly ProgramRun[],
  compare: (step: ProgramRun, run: ProgramRun | undefined) => ReturnType<typeof likenessOf>,
): { runs: ProgramRun[]; partial?: string; options?: Likeness } | undefined {
  const likenesses = runs.map((_, first) => steps.map((step, index) => compare(step, runs[first + index])));
  const start = likenesses.findLastIndex((each) => each.every(Boolean));
  if (start < 0 || steps.length === 0) return undefined;

  const found = runs.slice(start, start + steps.length);
  const masking = found.find((run) => run.masking)?.masking;
  const added = found.flatMap((run, index) => run.variables.filter((each) => !steps[index]?.variables.includes(each)));
  const names = added.map((variable) => variable.replace(/\+?=.*/s, "")).filter((name) => !IDLE_VARIABLE.test(name));
  const setter = runs
    .slice(0, start)
    .find(({ argv }) => SETS_VARIABLES.test(argv.join(" ")) && !ACTIVATES.test(argv.join(" ")));
  const changer = names.find((name) => !OF_LOOKS.test(name)) ?? (setter && `"${setter.argv[0]}"`);
  return {
    runs: found,
    partial: masking ? MASKED[masking] : changer && `${changer} may have changed it`,
    options: names.length > 0 ? "hides" : LIKENESSES.find((each) => likenesses[start]?.includes(each)),
  };
}

function likenessOf(
  step: ProgramRun,
  run: ProgramRun,
  runnerGiven: (args: readonly string[]) => string | undefined,
): Likeness | "same" | undefined {
  if (!inSameFolder(step, run)) return undefined;

  const settingOf = ({ variables }: ProgramRun, name: string) => variables.findLast((each) => each.startsWith(name));
  const names = step.variables.map((variable) => variable.slice(0, variable.indexOf("=") + 1));
  if (names.some((name) => settingOf(step, name) !== settingOf(run, name))) return undefined;

  const wanted = normalised(step.argv);
  const given = normalised(run.argv);
  const direct = runnerIn(wanted);
  const start = direct?.start ?? wanted.length;
  if (wanted.join("\0") === given.join("\0")) return "same";
  if (wanted.slice(0, start).some((word, index) => word !== given[index])) return undefined;
  if (direct) return harmlessDifference(direct.runner, wanted.slice(start), given.slice(start));

  const added = given.slice(given[start] === "--" ? start + 1 : start);
  const runner = isHarmlessToSome(added) ? runnerGiven(added) : undefined;
  return runner === undefined ? undefined : harmlessDifference(runner, [], added);
}

function isAkin(step: ProgramRun, run: ProgramRun): boolean {
  const words = normalised(run.argv);
  return inSameFolder(step, run) && headOf(normalised(step.argv)).every((word, index) => word === words[index]);
}

function inSameFolder(a: ProgramRun, b: ProgramRun): boolean {
  return a.cwd !== undefined && b.cwd !== undefined && (a.cwd === b.cwd || realPath(a.cwd) === realPath(b.cwd));
}

/** The words that say what is run, before those that say on what and how. */
function headOf(argv: readonly string[]): readonly string[] {
  const program = basename(argv[0] ?? "");
  if (INTERPRETERS.test(program)) return argv.slice(0, argv[1] === "-m" ? 3 : 2);
  if (!MANY_TOOLS.test(program)) return argv.slice(0, 1);

  const end = argv.findIndex((word, index) => index > 0 && /^[-.]|\//.test(word));
  return end > 1 ? argv.slice(0, end) : argv;
}

/** The same for the spellings that a package manager treats alike. */
function normalised(argv: readonly string[]): readonly string[] {
  const [program = "", ...args] = argv;
  if (program === "npx" && args[0]?.startsWith("-") === false) return args;
  if (!/^(npm|pnpm|yarn)$/.test(program)) return [program.replace(/^(\.\/)?node_modules\/\.bin\//, ""), ...args];

  // The other managers hand what follows a script's name to the script.
  const ownLooks = program === "npm" ? /^(-[sq]|--(silent|quiet|verbose))$/ : /^(-s|--silent)$/;
  const own = args.includes("--") ? args.indexOf("--") : args.length;
  const words = args.filter((word, index) =>
    index < own ? !ownLooks.test(word) : index > own || own < args.length - 1,
  );
  const [command = "", ...rest] = /^run(-script)?$/.test(words[0] ?? "") ? words.slice(1) : words;
  const isScript = program !== "npm" || command !== words[0] || /^(t|test)$/.test(command);
  return isScript ? [program, "run", command === "t" && command === words[0] ? "test" : command, ...rest] : argv;
}
