/** A part keeps the call's choice of packages, which decides their features, and narrows only targets and names. */
import type { ProjectFiles } from "../../../tree/content.ts";
import { folderOf, within } from "../../../tree/paths.ts";
import { at, itemsOf, readData, textAt, textsOf } from "../../project/data.ts";
import { expandGlob, locate, matches, search, unique, upFrom } from "../../project/files.ts";
import { named, type OptionTable, type RunnerArguments, readArguments } from "./arguments.ts";
import type { ReadCall } from "./runner.ts";

const OPTIONS: OptionTable = {
  valued: named(
    "p package exclude F features j jobs target target-dir profile manifest-path config color message-format Z",
  ),
  dropped: named("q quiet v+ verbose color message-format no-fail-fast lib bins tests all-targets timings"),
  refused: named("doc no-run bin test examples? bench(es)? h help"),
};

const HARNESS: OptionTable = {
  valued: named("skip test-threads color format logfile Z"),
  dropped: named("q quiet color format logfile no-?capture show-output"),
  refused: named("list bench h help"),
};

/** Where a file's tests are compiled. */
interface Target {
  /** As the test binary is called. */
  readonly names: readonly string[];
  readonly options: readonly string[];
  /** What the names of the file's tests begin with. */
  readonly prefix: string;
}

export const cargo: ReadCall = ({ launcher, program, args, cwd }, files) => {
  const dashes = args.includes("--") ? args.indexOf("--") : args.length;
  const given = readArguments(args.slice(1, dashes), OPTIONS);
  const harness = readArguments(args.slice(dashes + 1), HARNESS);
  const packages = given && packagesOf(given, cwd, files);
  if (!given || !harness || !packages) return undefined;

  // A target that is named runs even if it is declared to have no tests.
  const isOff = (option: string) => {
    const [, table = "", name] = /^--(lib|bin|test)s?(?:=(.*))?/.exec(option) ?? [];
    const targets = packages.flatMap((folder) => itemsOf(at(manifestIn(folder, files), table)));
    return targets.some((each) => at(each, "test") === false && (name === undefined || at(each, "name") === name));
  };
  const isAllowed = (option: string) =>
    given.values("lib bins").length === 0 ||
    given.values("tests all-targets").length > 0 ||
    given.values(option.slice(2)).length > 0;

  function targetOf(path: string): Target | undefined {
    const { folder } = search(files, upFrom(folderOf(path)), ["Cargo.toml"]);
    const target = folder !== undefined && packages?.includes(folder) ? targetIn(folder, path, files) : undefined;
    const options = target?.options.filter((option) => isAllowed(option) && !isOff(option));
    return target && options?.length ? { ...target, options } : undefined;
  }

  const filters = [...given.operands, ...harness.operands];
  return {
    runner: "cargo",
    picksTests: false,
    settings: [...given.kept, ...harness.kept],
    broken: /^error: could not compile `([^`]+)`/m,
    has: (path) =>
      path.endsWith(".rs") && /#\[[\w:]*test\b/.test(files.read(path) ?? "") && targetOf(path) !== undefined,
    command(picks, { failFast }) {
      const targets = picks.flatMap(({ file }) => targetOf(file) ?? []);
      const prefixes = unique(targets.map(({ prefix }) => prefix));
      const narrows = filters.length === 0 && !prefixes.includes("") && harness.values("exact").length === 0;
      return {
        argv: [
          ...[...launcher, program, "test", ...given.kept, ...unique(targets.flatMap(({ options }) => options))],
          ...(failFast ? [] : ["--no-fail-fast"]),
          ...["--", ...harness.kept, ...(narrows ? prefixes : filters)],
        ],
      };
    },
    picksNamed(name, paths) {
      const [binary = "", test = ""] = name.split(" > ");
      const fitting = paths.flatMap((file) => {
        const target = targetOf(file);
        return target?.names.includes(binary) && test.startsWith(target.prefix)
          ? [{ file, depth: target.prefix.length }]
          : [];
      });
      return fitting
        .sort((a, b) => b.depth - a.depth)
        .slice(0, 1)
        .map(({ file }) => ({ file }));
    },
  };
};

const manifestIn = (folder: string, files: ProjectFiles) => readData(files, within(folder, "Cargo.toml"));

/** The folders of the packages that a call tests. */
function packagesOf(given: RunnerArguments, cwd: string, files: ProjectFiles): string[] | undefined {
  const start = locate(cwd, folderOf(given.values("manifest-path")[0] ?? "") || ".");
  const { folder: own } = search(files, start === undefined ? [] : upFrom(start), ["Cargo.toml"]);
  if (own === undefined) return undefined;

  const root = upFrom(own).find((folder) => at(manifestIn(folder, files), "workspace")) ?? own;
  const listed = (key: string) =>
    textsOf(at(manifestIn(root, files), "workspace", key)).flatMap((glob) =>
      expandGlob(files, locate(root, glob) ?? ""),
    );
  const nameIn = (folder: string) => textAt(manifestIn(folder, files), "package", "name");
  const members = unique([root, own, ...listed("members")]).filter((folder) => nameIn(folder) !== undefined);
  const isNamedBy = (option: string, folder: string) =>
    given.values(option).some((glob) => matches(nameIn(folder) ?? "", glob));

  if (given.values("workspace all").length > 0) return members.filter((folder) => !isNamedBy("exclude", folder));
  if (given.values("p package").length > 0) return members.filter((folder) => isNamedBy("p package", folder));
  if (own === root && listed("default-members").length > 0) return listed("default-members");
  return nameIn(own) === undefined ? members : [own];
}

function targetIn(folder: string, path: string, files: ProjectFiles): Target | undefined {
  const manifest = manifestIn(folder, files);
  const inside = path.slice(folder.length).replace(/^\//, "");
  const has = (name: string) => files.read(within(folder, name)) !== undefined;
  const prefixOf = (module: string) =>
    module
      .replace(/(^|\/)(lib|main|mod)\.rs$|\.rs$/, "")
      .split("/")
      .filter(Boolean)
      .map((name) => `${name}::`)
      .join("");

  if (inside.startsWith("src/")) {
    const binaries = itemsOf(at(manifest, "bin")).map((each) => at(each, "name"));
    const [, binary, rest = ""] = /^src\/bin\/([^/.]+)(?:\.rs$|\/)(.*)/.exec(inside) ?? [];
    const isBinary = binary !== undefined || inside === "src/main.rs" || !has("src/lib.rs");
    const names = textsOf([binary, at(manifest, "package", "name"), at(manifest, "lib", "name"), binaries]);
    return {
      names: names.map((name) => name.replaceAll("-", "_")),
      options: isBinary ? ["--bins"] : has("src/main.rs") && inside !== "src/lib.rs" ? ["--lib", "--bins"] : ["--lib"],
      prefix: prefixOf(binary === undefined ? inside.slice("src/".length) : rest),
    };
  }

  const [, name = "", rest = ""] = /^tests\/([^/.]+)(?:\.rs$|\/)(.*)/.exec(inside) ?? [];
  const start = rest === "" ? inside : `tests/${name}/main.rs`;
  const declared = itemsOf(at(manifest, "test")).find(
    (each) => (textAt(each, "path") ?? at(each, "name")) === (at(each, "path") ? start : name),
  );
  const isFound = declared !== undefined || at(manifest, "package", "autotests") !== false;
  if (!name || !has(start) || !isFound || at(declared, "harness") === false) return undefined;

  const target = textAt(declared, "name") ?? name;
  return { names: [target.replaceAll("-", "_")], options: [`--test=${target}`], prefix: prefixOf(rest) };
}
