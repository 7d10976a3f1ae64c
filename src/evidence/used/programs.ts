/** The programs outside the project's files that a check starts. */
import { basename, dirname, isAbsolute, join } from "node:path";
import { isWithin } from "../../basis/paths.ts";
import { entriesIn } from "../../tree/folders.ts";
import type { Repo } from "../../tree/repo.ts";
import { realPath, statOf } from "../../workspace/files.ts";
import { findProgram } from "../../workspace/programs.ts";
import { unique, upFrom } from "../project/files.ts";
import { toolOf } from "../project/tools.ts";
import type { TracedCall } from "../project/trace.ts";
import { sitePackages } from "./packages.ts";

/** `found` is where the `PATH` led, and `file` where that led. */
export interface UsedProgram {
  readonly name: string;
  readonly found: string;
  readonly file: string;
  readonly stamp: string;
}

export function programsOf({ worktree: { root } }: Repo, calls: readonly TracedCall[]): UsedProgram[] {
  const names = calls.flatMap(({ written: [name = ""], cwd }) => {
    const isInstalled = upFrom(cwd).some((folder) => statOf(join(root, folder, "node_modules", ".bin", name)));
    if (isInstalled && !name.includes("/")) return "node";
    return /^(npm|npx|pnpm|yarn)$/.test(name) ? [name, "node"] : name;
  });

  return unique(names).flatMap((name) => {
    const found = isAbsolute(name) ? name : name.includes("/") ? undefined : findProgram(name);
    return found && statOf(found) ? { name, found, file: realPath(found), stamp: stampOfProgram(found) } : [];
  });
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
  const prefixes = programs.filter(({ name }) => isPython(name)).map(({ found }) => dirname(dirname(found)));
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
  return unique([...prefixes, ...system, ...own])
    .filter((prefix) => !isWithin(prefix, root))
    .flatMap((prefix) => sitePackages(root, prefix));
}
