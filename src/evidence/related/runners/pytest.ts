import { dirname } from "node:path";
import type { EvidenceStore } from "../../../store/evidence-store.ts";
import type { ProjectFiles } from "../../../tree/content.ts";
import { within } from "../../../tree/paths.ts";
import { at, readData, textsOf } from "../../project/data.ts";
import { locate, matches, nameOf, upFrom } from "../../project/files.ts";
import { toolOf } from "../../project/tools.ts";
import { named, type OptionTable, readArguments } from "./arguments.ts";
import { PLUGIN, PLUGIN_NAME } from "./pytest-plugin.ts";
import { fileNamed, isBelow, pathFrom, type ReadCall } from "./runner.ts";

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

const DEFAULT_FILES = ["test_*.py", "*_test.py"];

export const pytest: ReadCall = ({ launcher, program, args, cwd, env }, files) => {
  const given = readArguments(args, OPTIONS);
  if (!given || args.includes("--")) return undefined;

  const { folder, setting } = configOf(cwd, files);
  const placesOf = (paths: readonly string[], from: string) =>
    paths.flatMap((path) => locate(from, path.split("::")[0] ?? "") ?? []);
  const isThere = (path: string) => files.read(path) !== undefined || files.list(path).length > 0;
  const operands = placesOf(given.operands, cwd).filter(isThere);
  const configured = folder === cwd && given.operands.length === 0 ? placesOf(setting("testpaths"), folder) : [];
  const starts =
    [operands, configured.filter((path) => isThere(path) || path.includes("*")), [cwd]].find(
      (each) => each.length > 0,
    ) ?? [];

  const ignored = placesOf(
    [given, readArguments(setting("addopts"), OPTIONS)].flatMap((each) => each?.values("ignore") ?? []),
    cwd,
  );
  const patterns = setting("python_files").length > 0 ? setting("python_files") : DEFAULT_FILES;
  const isTestFile = (path: string) =>
    patterns.some((glob) => (glob.includes("/") ? matches(path, `**/${glob}`) : matches(nameOf(path), glob)));
  const isFound = (path: string) =>
    isTestFile(path) &&
    starts.some((start) => isBelow(path, start) || matches(path, `${start}/**`)) &&
    !ignored.some((each) => isBelow(path, each));

  return {
    runner: "pytest",
    picksTests: true,
    namesFiles: true,
    settings: given.kept,
    broken: /^ImportError while loading conftest '(.+)'/m,
    has: (path) => path.endsWith(".py") && (operands.includes(path) || isFound(path)),
    command: (picks, { failFast, evidenceStore }) => ({
      argv: [
        ...[...launcher, program, "-p", PLUGIN_NAME, ...args],
        ...(failFast ? ["--maxfail=1"] : ["--maxfail=0", "--continue-on-collection-errors"]),
        ...picks.flatMap(({ file, tests }) =>
          (tests?.map((test) => `::${test}`) ?? [""]).map((test) => `--holdstrue-pick=${pathFrom(cwd, file)}${test}`),
        ),
      ],
      env: {
        PYTHONPATH: [env.PYTHONPATH ?? process.env.PYTHONPATH, pluginFolder(evidenceStore)].filter(Boolean).join(":"),
      },
    }),
    picksNamed(name, paths) {
      const [path = "", ...names] = name.replace(/(?<=::.*)\[.*/s, "").split("::");
      const file = fileNamed(path.split(" > "), cwd, paths);
      return file === undefined ? [] : [names.length > 0 ? { file, tests: [names.join("::")] } : { file }];
    },
  };
};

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

function pluginFolder(evidenceStore: EvidenceStore): string | undefined {
  const name = `plugins/${PLUGIN_NAME}.py`;
  if (evidenceStore.read(name)?.toString() !== PLUGIN) evidenceStore.write(name, PLUGIN);

  const found = evidenceStore.find(name);
  return found && dirname(found.path);
}
