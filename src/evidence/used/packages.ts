/** The folders in which packages are installed. They are too large to read, so their files' times decide. */
import { lstatSync, type Stats } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { digest } from "../../basis/digest.ts";
import { isWithin } from "../../basis/paths.ts";
import { orUndefined } from "../../text/errors.ts";
import { entriesIn, isEnvironment } from "../../tree/folders.ts";
import type { Repo } from "../../tree/repo.ts";
import type { Scan } from "../../tree/scan.ts";
import { readText, realPath, statOf } from "../../workspace/files.ts";
import { OutOfTime } from "../../workspace/process.ts";
import type { UsedPlace } from "./places.ts";

const INSTALLED = /(^|\/)(node_modules|bower_components|__pypackages__|vendor|deps|Pods)\/?$/;
const OF_PYTHON = /(site|dist)-packages\/$/;
/** Of the names that start with a dot, only these hold packages. */
const IS_NOT_LOADED = /^(\.(?!(pnpm|prisma|bun|deno|store)$)|__pycache__$)|\.(md|map|pyc|nb[ic]|log|tsbuildinfo)$/;

/** Those in the worktree, and those above it, where Node looks too. */
export function installedIn({ worktree: { root } }: Repo, present: Scan): string[] {
  const own = present.files.ignored.flatMap((path) => {
    const folder = path.replace(/\/?$/, "/");
    if (INSTALLED.test(path)) return folder;

    const mayBeFolder = path.endsWith("/") ? !path.endsWith("__pycache__/") : /env[^/]*$/.test(path);
    return mayBeFolder && isEnvironment(join(root, path)) ? sitePackages(root, folder) : [];
  });

  const above: string[] = [];
  for (let folder = dirname(root); folder !== "/"; folder = dirname(folder)) above.push(`${folder}/node_modules/`);
  return [...own, ...above];
}

/** Below the folder that has a Python's `bin` and `lib`. */
export function sitePackages(root: string, prefix: string): string[] {
  const versions = entriesIn(resolve(root, prefix, "lib")).filter(({ name }) => /^(python|pypy)/.test(name));
  return versions.flatMap(({ name }) => ["site", "dist"].map((kind) => `${join(prefix, "lib", name, kind)}-packages/`));
}

/** By the packages at its top, which says what an installer has done. */
export function packagesAt(root: string, name: string): UsedPlace | undefined {
  const folder = resolve(root, name);
  const names = entriesIn(folder)
    .map((entry) => entry.name)
    .filter((each) => !IS_NOT_LOADED.test(each) && (!OF_PYTHON.test(name) || /\.(\w+-info|pth|egg-link)$/.test(each)));
  const files = names.map((each) => {
    const stats = lstatSync(join(folder, each), { throwIfNoEntry: false });
    return [name + each, (stats?.isDirectory() ? stats.birthtimeMs : stats?.mtimeMs) ?? 0] as const;
  });
  return statOf(folder) && { name, kind: "packages", digest: digest(files.join("\n")), files };
}

/** The packages that are linked from outside the worktree, as by `npm link` or an editable install. */
export function linkedPackages(root: string, name: string): string[] {
  const folder = resolve(root, name);
  const linkedIn = (within: string): string[] =>
    entriesIn(within).flatMap((entry) => {
      const path = join(within, entry.name);
      if (entry.name.endsWith(".pth")) return readText(path)?.match(/^\/.*/gm) ?? [];
      if (entry.isSymbolicLink()) return realPath(path);
      return entry.name.startsWith("@") && within === folder ? linkedIn(path) : [];
    });
  return linkedIn(folder).filter(
    (path) => !isWithin(path, root) && !isWithin(root, path) && !/node_modules|-packages/.test(path),
  );
}

/** A file or folder of a package that has changed after a time, if there is one. */
export function changedPackage(root: string, name: string, time: number, deadline: number) {
  const top = resolve(root, name);
  const folders = [top];
  // The loop goes on to the folders that it adds.
  for (const folder of folders) {
    if (Date.now() > deadline) throw new OutOfTime("there was no time to look at the installed packages");

    for (const entry of entriesIn(folder)) {
      if (IS_NOT_LOADED.test(entry.name)) continue;

      const path = `${folder}/${entry.name}`;
      const stats = orUndefined(() => lstatSync(path));
      if (stats && stats.ctimeMs >= time && !isOnlyUsed(path, stats, time))
        return { name: name + path.slice(top.length + 1), at: stats.ctimeMs };
      if (entry.isDirectory()) folders.push(path);
    }
  }
  return undefined;
}

/** Another project's install adds hard links to the same files, and a tool adds its cache to a folder. */
function isOnlyUsed(path: string, stats: Stats, time: number): boolean {
  if (!stats.isDirectory()) return stats.nlink > 1 && stats.mtimeMs < time;

  const isNewCache = (name: string) =>
    IS_NOT_LOADED.test(name) &&
    (lstatSync(`${path}/${name}`, { throwIfNoEntry: false })?.ctimeMs ?? 0) >= stats.mtimeMs;
  return basename(path) === "node_modules" || entriesIn(path).some(({ name }) => isNewCache(name));
}
