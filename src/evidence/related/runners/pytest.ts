import { dirname } from "node:path";
import type { ProjectFiles } from "../../../tree/content.ts";
import { within } from "../../../tree/paths.ts";
import { UNSET } from "../../project/calls.ts";
import { at, readData, textsOf } from "../../project/data.ts";
import { locate, matches, nameOf, upFrom } from "../../project/files.ts";
import { toolOf } from "../../project/tools.ts";
import type { ExactCall } from "../suite-launch.ts";
import { named, type OptionTable, type RunnerArguments, readArguments } from "./arguments.ts";
import { PLUGIN, PLUGIN_NAME } from "./pytest-plugin.ts";
import { fileNamed, keptFile, pathFrom, type ReadCall, type RunnerModel } from "./runner.ts";
import { PYTEST_TRACER, PYTEST_TRACER_NAME } from "./trace-plugins.ts";

/** A part keeps all the words of the call, so a mistake in this table costs at most a guess of `has`. */
const OPTIONS: OptionTable = {
  valued:
    named(`[kmpcoWnr] config-file rootdir confcutdir basetemp ignore(-glob)? deselect override-ini import-mode tb color
    maxfail durations(-min)? junit-?xml html dist numprocesses timeout capture cov-(report|config|fail-under|context)`),
  listed: named("cov"),
  dropped:
    named(`v+ q+ x r\\w* verbose quiet exitfirst maxfail tb color durations(-min)? (no-)?cov(-.*)? junit-?xml html
    n(\\d+|auto|logical)? numprocesses dist`),
  refused:
    named(`snapshot-update force-regen regen-all inline-snapshot co collect-?only fixtures markers setup-(only|plan) lf
    last-failed sw stepwise testmon picked splits shard-id pdb h help V version`),
};

/** Importing a test file may import a submodule, extend `sys.path`, or register a model, and other tests may rely on that. */
const MISSES_OTHERS =
  /^E +(AttributeError: (?!'\w+' object)|ModuleNotFoundError|LookupError|sqlalchemy\.exc\.(InvalidRequest|NoReferenced))/m;

/** A fixture, a client or a variable that outlives one test, or a declared order. */
const SHARES_STATE =
  /^\s+global \w|scope=["'](class|module|package|session)|def (setup_(class|module)|setUp(Class|Module))\b|^\w+(: .*)? = (\[\]|\{\}|None|\w*Client\(.*)$|mark\.(incremental|dependency|order)\b/m;

/** These read variables from a file, and either keep one that is set or replace it. */
const LOADS_VARIABLES = /(^|\/)(dotenvx?|pipenv|env-cmd|mise)$|^--env-file/;

export const pytest: ReadCall = (call, files) => {
  const { program, args, cwd } = call;
  const given = readArguments(args, OPTIONS);
  if (!given || args.includes("--")) return undefined;

  const command: RunnerModel["command"] = (picks, { failFast, loadsAll, evidenceStore }) => {
    const { launcher, env } = withOnPath(call, dirname(keptFile(evidenceStore, `${PLUGIN_NAME}.py`, PLUGIN)));
    const argv = [
      ...[...launcher, program, "-p", PLUGIN_NAME, ...args],
      ...(failFast ? ["--maxfail=1"] : ["--maxfail=0", "--continue-on-collection-errors"]),
      ...(loadsAll ? ["--holdstrue-load-all"] : []),
      ...picks.flatMap(({ file, tests }) =>
        (tests?.map((test) => `::${test}`) ?? [""]).map((test) => `--holdstrue-pick=${pathFrom(cwd, file)}${test}`),
      ),
    ];
    return { argv, env };
  };

  return {
    runner: "pytest",
    endWith: "SIGINT",
    picksTests: true,
    namesFiles: true,
    settings: given.kept,
    broken: /^ImportError while loading conftest '(.+)'/m,
    missesOthers: MISSES_OTHERS,
    sharesState: (path) => SHARES_STATE.test(files.read(path) ?? ""),
    has: collectedBy(given, cwd, files),
    command,
    tracing(paths, evidenceStore) {
      keptFile(evidenceStore, `${PYTEST_TRACER_NAME}.py`, PYTEST_TRACER);
      const picks = paths.map((file) => ({ file }));
      const { argv, env } = command(picks, { failFast: false, evidenceStore });
      return { argv: [...argv, "-p", PYTEST_TRACER_NAME], env };
    },
    picksNamed(name, paths) {
      const [path = "", ...names] = name.replace(/(?<=::.*)\[.*/s, "").split("::");
      const file = fileNamed(path.split(" > "), cwd, paths);
      return file === undefined ? [] : [names.length > 0 ? { file, tests: [names.join("::")] } : { file }];
    },
  };
};

/** Adds a folder to Python's path, behind any launcher that may have a path of its own to give. */
function withOnPath({ launcher, env }: ExactCall, folder: string) {
  const own = env.PYTHONPATH;
  const isLoaded = launcher.some((word) => LOADS_VARIABLES.test(word));
  if (!isLoaded && own !== undefined)
    return { launcher, env: { PYTHONPATH: own && own !== UNSET ? `${own}:${folder}` : folder } };

  const python = launcher.at(-1) === "-m" ? launcher.findLastIndex((word) => /python[\d.]*$/.test(word)) : -1;
  const script = '[ -n "$PYTHONPATH" ] && PYTHONPATH=$PYTHONPATH:; export PYTHONPATH="$PYTHONPATH$0"; exec "$@"';
  return {
    launcher: launcher.toSpliced(isLoaded ? (python < 0 ? launcher.length : python) : 0, 0, "sh", "-c", script, folder),
  };
}

/** Whether pytest would collect a file, as far as its options and its config say. A conftest.py may leave out more. */
function collectedBy(given: RunnerArguments, cwd: string, files: ProjectFiles): (path: string) => boolean {
  const { folder, setting } = configOf(cwd, files);
  const settingOr = (key: string, usual: string) => (setting(key).length > 0 ? setting(key) : usual.split(" "));
  const values = (option: string) =>
    [given, readArguments(setting("addopts"), OPTIONS)].flatMap((each) => each?.values(option) ?? []);
  const placesOf = (paths: readonly string[]) => paths.flatMap((path) => locate(cwd, path.split("::")[0] ?? "") ?? []);
  const isThere = (path: string) => path.includes("*") || files.read(path) !== undefined || files.list(path).length > 0;

  const operands = placesOf(given.operands).filter(isThere);
  const configured = folder === cwd ? placesOf(setting("testpaths")).filter(isThere) : [];
  const starts = [operands, configured].find((each) => each.length > 0) ?? [cwd];
  const ignored = placesOf(values("ignore"));
  const ignoredGlobs = placesOf(values("ignore-glob"));
  const names = settingOr("python_files", "test_*.py *_test.py");
  const skipped = settingOr("norecursedirs", "*.egg .* _darcs build CVS dist node_modules venv {arch}");

  const isLike = (path: string, glob: string) =>
    fits(glob.includes("/") ? `/${path}` : nameOf(path), glob.includes("/") ? `*/${glob}` : glob);
  const isReachedFrom = (start: string, path: string) => {
    const way = upFrom(path);
    const end = way.findIndex((each) => each === start || matches(each, start));
    const isLeftOut = (each: string) =>
      ignored.includes(each) ||
      ignoredGlobs.some((glob) => fits(each, glob)) ||
      (each !== path && skipped.some((glob) => isLike(each, glob)));
    return end >= 0 && !way.slice(0, end).some(isLeftOut);
  };
  return (path) =>
    path.endsWith(".py") &&
    (starts.includes(path) ||
      (names.some((glob) => isLike(path, glob)) && starts.some((start) => isReachedFrom(start, path))));
}

/** As Python's `fnmatch`, in which `*` also stands for slashes. */
function fits(text: string, glob: string): boolean {
  return matches(text.replaceAll("/", ":"), glob.replaceAll("/", ":"));
}

function configOf(cwd: string, files: ProjectFiles) {
  const tables = upFrom(cwd).flatMap((folder) =>
    (toolOf(["pytest"])?.configs ?? []).map((config) => {
      const [name = "", keys = "pytest"] = config.split("#");
      return { folder, read: () => at(readData(files, within(folder, name)), ...keys.split("/")) };
    }),
  );
  const { folder = cwd, read } = tables.find((table) => table.read() !== undefined) ?? {};
  return { folder, setting: (key: string) => textsOf(at(read?.(), key)).flatMap((text) => text.match(/\S+/g) ?? []) };
}
