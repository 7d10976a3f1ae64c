/** The programs outside the project's files that a check starts. */
import { closeSync, openSync, readSync } from "node:fs";
import { basename, dirname, isAbsolute, join, relative, resolve } from "node:path";
import { isWithin } from "../../basis/paths.ts";
import { orUndefined } from "../../text/errors.ts";
import { entriesIn } from "../../tree/folders.ts";
import type { Repo } from "../../tree/repo.ts";
import type { Scan } from "../../tree/scan.ts";
import { readText, realPath, statOf } from "../../workspace/files.ts";
import { findProgram } from "../../workspace/programs.ts";
import { unique, upFrom } from "../project/files.ts";
import { toolOf } from "../project/tools.ts";
import type { TracedCall } from "../project/trace.ts";
import { sitePackages } from "./packages.ts";

const VERSION_FILES = [".python-version", ".tool-versions", "mise.toml", ".mise.toml", ".config/mise/config.toml"];

/** `found` is where the `PATH` led, and `file` where that led. */
export interface UsedProgram {
  readonly name: string;
  readonly found: string;
  readonly file: string;
  readonly stamp: string;
}

/** Those that the calls start, and the interpreters that they name in their first lines. */
export function programsOf({ worktree: { root } }: Repo, calls: readonly TracedCall[]): UsedProgram[] {
  const find = (name: string) => (isAbsolute(name) ? name : findProgram(name));
  const names = calls.flatMap(({ written: [name = ""], cwd }) => {
    if (isRelative(name)) return interpreterOf(resolve(root, cwd, name)) ?? [];
    if (upFrom(cwd).some((folder) => statOf(join(root, folder, "node_modules", ".bin", name)))) return "node";
    return /^(npm|npx|pnpm|yarn)$/.test(name) ? [name, "node"] : name;
  });
  const interpreters = unique(names).flatMap((name) => interpreterOf(find(name) ?? "") ?? []);

  return unique([...names, ...interpreters]).flatMap((name) => {
    const found = find(name);
    return found && statOf(found) ? { name, found, file: realPath(found), stamp: stampOfProgram(found) } : [];
  });
}

/** The programs that the calls start by a path, and that git does not list. */
export function unlistedPrograms({ worktree: { root } }: Repo, present: Scan, calls: readonly TracedCall[]): string[] {
  return calls
    .flatMap(({ written: [name = ""], cwd }) => (isRelative(name) ? relative(root, resolve(root, cwd, name)) : []))
    .filter((path) => !present.trackingOf(path) && !path.includes("node_modules/"));
}

function isRelative(name: string): boolean {
  return name.includes("/") && !isAbsolute(name);
}

function interpreterOf(file: string): string | undefined {
  const descriptor = statOf(file)?.isFile() ? orUndefined(() => openSync(file, "r")) : undefined;
  if (descriptor === undefined) return undefined;

  const start = Buffer.alloc(256);
  const length = orUndefined(() => readSync(descriptor, start));
  closeSync(descriptor);
  return /^#! *(?:\S*\/env +(?:-S +)?)?(\S+)/.exec(start.toString("utf8", 0, length))?.[1];
}

/** Package managers share files by hard links, which moves their ctime. */
function stampOfProgram(path: string): string {
  const stats = statOf(path);
  return `${realPath(path)} ${stats?.size} ${stats?.mtimeMs}`;
}

/** Only a shell's `PATH` says what would run there. A program of the worktree's own is found without one. */
export function hasChanged({ worktree, environment }: Repo, { name, found, file, stamp }: UsedProgram): boolean {
  const isLookedUp = environment === "shell" && !isAbsolute(name) && !isWithin(found, worktree.root);
  const now = (isLookedUp && findProgram(name)) || (statOf(found) ? found : file);
  return stampOfProgram(now) !== stamp;
}

/** The folders of packages that the Python programs among them load. */
export function pythonPackages(
  { worktree: { root }, home }: Repo,
  calls: readonly TracedCall[],
  programs: readonly UsedProgram[],
) {
  const isPython = (name: string) =>
    /^(python|pypy)/.test(basename(name)) ||
    calls.some(({ written, argv }) => written[0] === name && toolOf(argv)?.ecosystem === "python");
  const prefixes = programs
    .filter(({ name }) => isPython(name))
    .flatMap(({ found }) => {
      const prefix = dirname(dirname(found));
      return basename(dirname(found)) === "shims" ? behindShims(prefix, root, home) : prefix;
    });
  const system = prefixes.some((prefix) => /^\/(usr(\/local)?)?$/.test(prefix))
    ? ["/usr", "/usr/local", join(home, ".local")]
    : [];

  // These keep a project's environment in the home, under a name that starts with the project's.
  const managed = programs.some(({ name }) => /^(poetry|pipenv)$/.test(name))
    ? [".cache/pypoetry", "Library/Caches/pypoetry", ".local/share"].map((folder) => join(home, folder, "virtualenvs"))
    : [];
  const spelt = (name: string) => name.toLowerCase().replace(/[_.]/g, "-");
  const own = managed.flatMap((folder) =>
    entriesIn(folder).flatMap(({ name }) =>
      spelt(name).startsWith(`${spelt(basename(root))}-`) ? join(folder, name) : [],
    ),
  );
  return unique([...prefixes, ...system, ...own]).flatMap((prefix) =>
    sitePackages(root, isWithin(prefix, root) ? relative(root, prefix) : prefix),
  );
}

/** The Pythons of pyenv, asdf or mise that a variable or a file of versions names. */
function behindShims(manager: string, root: string, home: string): string[] {
  const folders = [...upFrom(root.slice(1)).map((folder) => `/${folder}`), home];
  const files = [
    ...folders.flatMap((folder) => VERSION_FILES.map((name) => join(folder, name))),
    join(manager, "version"),
  ];
  const texts = [process.env.PYENV_VERSION, ...files.map((file) => orUndefined(() => readText(file)))];
  const words = texts.join(" ").match(/\w[\w.-]*/g) ?? [];

  return ["versions", "installs/python"].flatMap((folder) =>
    entriesIn(join(manager, folder))
      .filter(({ name }) => words.some((word) => `${name}.`.startsWith(`${word}.`)))
      .map(({ name }) => join(manager, folder, name)),
  );
}
