/** node:test, which runs any file that it is given. So which files the whole call runs is worked out here. */
import { once } from "../../../basis/memo.ts";
import { runProgram } from "../../../workspace/process.ts";
import { locate, matches, ROOT } from "../../project/files.ts";
import { named, type OptionTable, readArguments } from "./arguments.ts";
import { fileInName } from "./javascript.ts";
import { isBelow, pathFrom, type ReadCall } from "./runner.ts";

const OPTIONS: OptionTable = {
  valued: named(`r require import (experimental-)?loader C conditions env-file(-if-exists)? tsconfig disable-warning
    experimental-(default-type|config-file|test-isolation) watch-path
    test-(reporter(-destination)?|(name|skip)-pattern|concurrency|timeout|isolation|global-setup|coverage-\\w+)`),
  dropped: named("test-reporter(-destination)? experimental-test-coverage test-coverage-.* watch(-.*)?"),
  refused: named("test-(shard|update-snapshots|rerun-failures) inspect.* e eval p print"),
};

/** From this version on, an operand is a pattern, and no longer a file or a folder to search. */
const GLOBS_SINCE = 21;

const BY_DEFAULT = /(^|\/)(test\/.*|test|test-[^/]+|[^/]+[._-]test)\.[cm]?[jt]s$/;

/** Node's own, if no other answers. */
const installedVersion = once(() => {
  const { stdout } = runProgram("node", ["--version"], { cwd: "/" });
  const [major = 0, minor = 0] = (stdout.toString() || process.version).slice(1).split(".").map(Number);
  return { major, stripsTypes: major >= 24 || (major === 23 && minor >= 6) || (major === 22 && minor >= 18) };
});

export const node: ReadCall = ({ launcher, program, name, args, cwd }) => {
  const given = readArguments(args, OPTIONS);
  // After an operand, Node takes no more options.
  const firstOperand = args.length - (given?.operands.length ?? 0);
  if (!given || given.operands.some((operand, index) => args[firstOperand + index] !== operand)) return undefined;

  const { major, stripsTypes } = installedVersion();
  const takesGlobs = major >= GLOBS_SINCE;
  const asksForTypes = given.values("experimental-(strip|transform)-types").length > 0;
  const findsTypes =
    takesGlobs &&
    (name === "tsx" || asksForTypes || (stripsTypes && !args.some((arg) => /^--no-.*strip-types$/.test(arg))));
  const operands = given.operands.map((operand) => locate(cwd, operand));

  const isFoundIn = (folder: string, path: string) => {
    const inside = `${/(^|\/)test$/.test(folder) && !takesGlobs ? "test/" : ""}${path.slice(folder.length)}`;
    const isSkipped = takesGlobs ? /(^|\/)(node_modules\/|\.)/ : /(^|\/)node_modules\//;
    return (
      isBelow(path, folder) &&
      BY_DEFAULT.test(inside) &&
      !isSkipped.test(inside) &&
      (findsTypes || !path.endsWith("ts"))
    );
  };
  const isNamedBy = (operand: string, path: string) =>
    takesGlobs ? matches(path, operand) : operand === path || isFoundIn(operand, path);

  return {
    runner: "node",
    picksTests: false,
    settings: given.kept,
    has: (path) =>
      operands.length === 0
        ? isFoundIn(cwd, path)
        : operands.some((each) => each !== undefined && isNamedBy(each, path)),
    command: (picks) => ({
      argv: [
        ...[...launcher, program, ...given.kept, "--test-reporter=spec"],
        ...picks.map(({ file }) => (takesGlobs ? asGlob(cwd, file) : pathFrom(cwd, file))),
      ],
    }),
    picksNamed: (test, paths) => fileInName(test, cwd, paths),
  };
};

function asGlob(cwd: string, file: string): string {
  // Node takes the `./` off before it hands a path to its child.
  const path = pathFrom(cwd, file).startsWith("./-") ? `${ROOT}/${file}` : pathFrom(cwd, file);
  // Braces are expanded before a set of characters is read, and so cannot stand in one.
  return path.replace(/[*?[({}\\]/g, (character) => (/[{}\\]/.test(character) ? "?" : `[${character}]`));
}
