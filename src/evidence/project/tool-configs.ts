import type { ProjectFiles } from "../../tree/content.ts";
import { folderOf, within } from "../../tree/paths.ts";
import { type Lead, leadingOptions, type ProgramCall } from "./calls.ts";
import { at, entriesOf, itemsOf, readData, textAt, textsOf } from "./data.ts";
import { locate, nameOf, search, upFrom } from "./files.ts";
import { manifestOf, workspaceOf } from "./packages.ts";
import { keyOf, type Part, wholeFile } from "./parts.ts";
import { type Tool, toolOf } from "./tools.ts";

const MAX_CONFIGS = 500;

/** Keys that are a part of their own, or only list what to install. */
const LEFT_OUT = new Map([
  ["tool/pytest", ["ini_options"]],
  ["testenv", ["deps", "description"]],
]);

/** Programs that measure the coverage of the command after them. */
const COVERAGE_TOOLS = [
  { name: "c8", configs: [".c8rc", ".c8rc.json", ".nycrc", ".nycrc.json", "package.json#c8"] },
  { name: "nyc", configs: [".nycrc", ".nycrc.json", ".nycrc.yml", "nyc.config.js", "package.json#nyc"] },
];
const COVERAGE_VALUED = "-r --reporter -x --exclude -n --include --lines --branches --functions --statements --source";

export function followCoverage({ argv, cwd }: ProgramCall, files: ProjectFiles): Lead | undefined {
  const tool = COVERAGE_TOOLS.find(({ name }) => name === argv[0]);
  const python = argv[0] === "coverage" && argv[1] === "run";
  if (!tool && !python) return undefined;

  const { rest } = leadingOptions(argv.slice(python ? 2 : 1), COVERAGE_VALUED);
  return { parts: nearest(tool?.configs ?? [], cwd, files), next: rest.length > 0 ? [{ argv: rest, cwd }] : [] };
}

/** The configs that a tool reads or would read, and those that they build on. */
export function configsOf({ argv, cwd }: ProgramCall, files: ProjectFiles): Part[] {
  const tool = toolOf(argv);
  if (!tool) return [];

  const builds = /tsc$|tsgo$/.test(argv[0] ?? "") && argv.some((arg) => arg === "-b" || arg === "--build");
  const projects = builds ? argv.slice(1).filter((arg) => !arg.startsWith("-")) : [];
  const chosen = [...valuesOf(argv, tool.option), ...projects].flatMap((path) => locate(cwd, path) ?? []);
  const own =
    chosen.length > 0
      ? chosen.flatMap((path) => namedConfig(path, tool, files))
      : nearest(tool.configs ?? [], cwd, files);

  const [manifest] = valuesOf(argv, "--manifest-path").flatMap((path) => locate(cwd, path) ?? []);
  const folders = upFrom(manifest === undefined ? cwd : folderOf(manifest));
  const extras = folders.flatMap((folder) => (tool.extras ?? []).flatMap((config) => partsOf(config, folder, files)));
  const ignores = valuesOf(argv, "--ignore-path").flatMap((path) => locate(cwd, path) || []);
  const coverage = argv.some((arg) => /^--cov($|=)/.test(arg))
    ? configsOf({ argv: ["coverage", "report"], cwd }, files)
    : [];

  const read = own.filter(({ name }) => name === undefined || name === "[tool.ruff]").map(({ file }) => file);
  const bases = new Set(read);
  for (const file of bases) {
    if (bases.size < MAX_CONFIGS) for (const base of basesOf(file, builds, files)) bases.add(base);
  }

  const inherited = [...bases].filter((file) => !read.includes(file));
  const inheritedParts = inherited.map((file) =>
    nameOf(file) === "pyproject.toml" ? keyOf(file, ["tool", "ruff"]) : wholeFile(file),
  );
  return [...own, ...extras, ...ignores.map(wholeFile), ...coverage, ...inheritedParts];
}

function valuesOf(argv: readonly string[], options = ""): string[] {
  return options.split(" ").flatMap((option) =>
    argv.flatMap((arg, index) => {
      if (option === "") return [];
      if (arg === option) return argv[index + 1] ?? [];
      return arg.startsWith(`${option}=`) ? arg.slice(option.length + 1) : [];
    }),
  );
}

function partsOf(config: string, folder: string, files: ProjectFiles): Part[] {
  const [name = "", key] = config.split("#");
  const file = within(folder, name);
  if (key === undefined) return [wholeFile(file)];

  // In an INI file, [mypy-requests.*] and [testenv:lint] belong to [mypy] and [testenv].
  const sections = /\.(ini|cfg)$/.test(name) ? entriesOf(readData(files, file)).map(([section]) => section) : [];
  const related = sections.filter((section) => section.startsWith(`${key}-`) || section.startsWith(`${key}:`));
  return [key.split("/"), ...related.map((section) => [section])].map((keys) => keyOf(file, keys, LEFT_OUT.get(key)));
}

/** All the places up to the nearest folder that has a config. */
function nearest(configs: readonly string[], cwd: string, files: ProjectFiles): Part[] {
  const parts: Part[] = [];
  for (const folder of upFrom(cwd)) {
    const here = configs.flatMap((config) => partsOf(config, folder, files));
    const present = here.filter((part) => part.read(files) !== undefined);

    const shadowsVite = present.some(({ file }) => nameOf(file).startsWith("vitest.config"));
    parts.push(...here.filter(({ file }) => !(shadowsVite && nameOf(file).startsWith("vite.config"))));
    if (present.length > 0) break;
  }
  return parts;
}

/** An option may name a folder, or a file that is shared with other tools. */
function namedConfig(path: string, { configs = [] }: Tool, files: ProjectFiles): Part[] {
  if (path === "" || files.list(path).length > 0) return configs.flatMap((config) => partsOf(config, path, files));

  const keys = configs.filter((config) => config.startsWith(`${nameOf(path)}#`));
  return keys.length > 0 ? keys.flatMap((config) => partsOf(config, folderOf(path), files)) : [wholeFile(path)];
}

/** The project's files that a config extends, refers to or imports settings from. */
export function basesOf(file: string, builds: boolean, files: ProjectFiles): string[] {
  const folder = folderOf(file);
  const find = (path: string | undefined, endings: readonly string[]) => {
    if (path === undefined || path.split("/").includes("node_modules")) return [];
    const candidates = endings.map((ending) => `${path}${ending}`.replace(/^\//, "")).filter(Boolean);
    return search(files, [""], candidates).file ?? [];
  };

  if (/\.[cm]?[jt]s$/.test(file)) {
    const imports = files.read(file)?.match(/(?<=(from ?|require\()["'])\.[^"'\n]*/g) ?? [];
    return imports
      .filter((path) => /config|shared|base|preset/.test(nameOf(path)) && !path.includes("/src/"))
      .flatMap((path) =>
        find(locate(folder, path.replace(/\.[cm]?js$/, "")), ["", ".ts", ".mts", ".js", ".mjs", ".cjs"]),
      );
  }

  const data = readData(files, file);
  const references = builds ? itemsOf(at(data, "references")).map((each) => at(each, "path")) : [];
  return textsOf([at(data, "extends"), at(data, "extend"), at(data, "tool", "ruff", "extend"), references]).flatMap(
    (path) => find(inWorkspace(path, folder, files) ?? locate(folder, path), ["", ".json", "/tsconfig.json"]),
  );
}

/** The path of `@acme/tsconfig/base.json`, if that package is one of the project's own. */
function inWorkspace(specifier: string, folder: string, files: ProjectFiles): string | undefined {
  const [, name, rest] = /^((?:@[^/]+\/)?[^./][^/]*)(.*)/.exec(specifier) ?? [];
  const members = name === undefined ? [] : workspaceOf(files, folder).members;
  const member = members.find((each) => textAt(manifestOf(files, each), "name") === name);
  return member && locate(member, `.${rest}`);
}
