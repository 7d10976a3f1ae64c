/** The folders in which packages are installed. They are too large to read, so their files' stamps decide. */
import { type Dirent, lstatSync, type Stats } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { digest, oneWayDigest } from "../../basis/digest.ts";
import { isWithin } from "../../basis/paths.ts";
import { orUndefined } from "../../text/errors.ts";
import { entriesIn, isEnvironment } from "../../tree/folders.ts";
import type { Repo } from "../../tree/repo.ts";
import type { Scan } from "../../tree/scan.ts";
import { readText, realPath, statOf } from "../../workspace/files.ts";
import type { Dated, UsedPlace } from "./places.ts";

const INSTALLED = /(^|\/)(node_modules|bower_components|__pypackages__|vendor|deps|Pods)\/?$/;
/** Of the names that start with a dot, only these hold packages. */
export const IS_NOT_LOADED =
  /^(\.(?!(pnpm|prisma|bun|deno|store|bin)$)|__pycache__$|lock\.yaml$)|\.(md|map|pyc|nb[ic]|log|tsbuildinfo)$/;
/** An installer writes the launchers in it again, even if it installs nothing. */
const LAUNCHERS = ".bin";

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

/** By the entries at its top, which say what an installer has done. Undefined if it has no package. */
export function outlineOfPackages(root: string, name: string): UsedPlace | undefined {
  const top = resolve(root, name);
  const files = loadedIn(top).flatMap((entry): Dated[] => {
    const stats = entry.name === LAUNCHERS ? undefined : ownStats(`${top}/${entry.name}`);
    return stats ? [[name + entry.name, stats.isDirectory() ? stats.birthtimeMs : writtenAt(stats)]] : [];
  });
  if (files.length === 0) return undefined;

  const folders: Dated[] = [[name, statOf(top)?.ctimeMs ?? 0]];
  return { name, kind: "packages", digest: undefined, outline: digest(files.join()), files, count: 0, folders };
}

/** The same by every file, if there is time for that. */
export function withEveryFile(root: string, place: UsedPlace, until: number): UsedPlace {
  const top = `${resolve(root, place.name)}/`;
  const names: string[] = [];
  const stamps: number[] = [];
  const files: Dated[] = [];
  const folders = [...place.folders];

  /** Returns its latest file. */
  function visit(path: string, entry: Dirent): Dated | undefined {
    names.push(entry.name);
    const stats = Date.now() > until ? undefined : ownStats(top + path);
    if (!stats) return undefined;
    if (!entry.isDirectory()) {
      stamps.push(stats.size, stats.mtimeMs, stats.birthtimeMs, stats.ino, stats.mode);
      return [path, writtenAt(stats)];
    }

    folders.push([`${place.name}${path}/`, stats.ctimeMs]);
    let latest: Dated | undefined;
    for (const each of loadedIn(top + path)) {
      const file = entry.name === LAUNCHERS ? void names.push(each.name) : visit(`${path}/${each.name}`, each);
      if (file && file[1] >= (latest?.[1] ?? 0)) latest = file;
    }
    return latest;
  }

  for (const entry of loadedIn(top)) {
    const latest = visit(entry.name, entry);
    if (latest) files.push([place.name + latest[0], latest[1]]);
  }
  if (Date.now() > until) return place;

  const whole = oneWayDigest(names.join("/")) + oneWayDigest(new Uint8Array(Float64Array.from(stamps).buffer));
  return { ...place, digest: whole, files, count: names.length, folders };
}

function loadedIn(folder: string): Dirent[] {
  return entriesIn(folder).filter(({ name }) => !IS_NOT_LOADED.test(name));
}

function ownStats(path: string): Stats | undefined {
  return orUndefined(() => lstatSync(path));
}

/** An installer may give a file an old mtime, and moves its ctime with each hard link that it makes. */
function writtenAt({ ctimeMs, mtimeMs, birthtimeMs }: Stats): number {
  return Math.min(ctimeMs, Math.max(mtimeMs, birthtimeMs));
}

/** The packages that are linked from outside the worktree, as by `npm link` or an editable install. */
export function linkedPackages(root: string, name: string): string[] {
  const folder = resolve(root, name);
  const linkedIn = (within: string): string[] =>
    entriesIn(within).flatMap((entry) => {
      const path = join(within, entry.name);
      if (/\.(pth|egg-link)$/.test(entry.name)) return readText(path)?.match(/^\/.*/gm) ?? [];
      if (/^__editable__.*_finder\.py$/.test(entry.name)) return mappedIn(readText(path) ?? "");
      if (entry.isSymbolicLink()) return realPath(path);
      return entry.name.startsWith("@") && within === folder ? linkedIn(path) : [];
    });
  return linkedIn(folder).filter(
    (path) => !isWithin(path, root) && !isWithin(root, path) && !/node_modules|-packages/.test(path),
  );
}

/** Setuptools maps the name of a package to its folder, and that of a module to its file less the extension. */
function mappedIn(finder: string): string[] {
  const paths = /^MAPPING\b.*/m.exec(finder)?.[0].match(/(?<=: ['"])\/[^'"]+/g) ?? [];
  return paths.map((path) => (statOf(path) ? path : `${path}.py`));
}
