import { posix } from "node:path";
import picomatch from "picomatch";
import { memo } from "../../basis/memo.ts";
import type { ProjectFiles } from "../../tree/content.ts";
import { folderOf, within } from "../../tree/paths.ts";

export interface Command {
  readonly run: string;
  readonly cwd: string;
  /** Whether what runs it goes on when it fails. */
  readonly mayFail?: boolean;
}

/** Stands for the repository's root where a command spells out an absolute path. */
export const ROOT = "/.repository";

const MAX_GLOB_DEPTH = 5;
const MAX_GLOB_FOLDERS = 5000;

/** The project's path for one written in a folder, or undefined if it leads outside or holds an expansion. */
export function locate(folder: string, path: string): string | undefined {
  const resolved = posix.resolve(ROOT, folder, path);
  const inside = resolved === ROOT || resolved.startsWith(`${ROOT}/`);
  return inside && !/^~|[$`\0\n]|\{\{/.test(path) ? resolved.slice(ROOT.length + 1) : undefined;
}

export function nameOf(path: string): string {
  return path.slice(path.lastIndexOf("/") + 1);
}

/** A folder and those above it, nearest first. */
export function upFrom(folder: string): string[] {
  return folder === "" ? [""] : [folder, ...upFrom(folderOf(folder))];
}

export function exists(files: ProjectFiles, path: string): boolean {
  return files.list(folderOf(path)).includes(nameOf(path));
}

/** Looks for one of the names in each folder in turn. `places` are all that it would take, up to that folder. */
export function search(files: ProjectFiles, folders: readonly string[], names: readonly string[]) {
  const places: string[] = [];
  for (const folder of folders) {
    const paths = names.map((name) => within(folder, name));
    places.push(...paths);

    const file = paths.find((path) => files.read(path) !== undefined);
    if (file !== undefined) return { file, folder, places };
  }
  return { places };
}

const matcherOf = memo((glob: string) => picomatch(glob, { dot: true }));

export function matches(text: string, glob: string): boolean {
  try {
    return text === glob || matcherOf(glob)(text);
  } catch {
    return false;
  }
}

/** The files and folders that a glob names, without entering installed packages. */
export function expandGlob(files: ProjectFiles, glob: string): string[] {
  let budget = MAX_GLOB_FOLDERS;
  const inside = (folder: string) =>
    files
      .list(folder)
      .filter((name) => name !== "node_modules" && !name.startsWith("."))
      .map((name) => within(folder, name));
  const below = (folder: string, depth: number): string[] =>
    depth === 0 || budget-- <= 0 ? [folder] : [folder, ...inside(folder).flatMap((path) => below(path, depth - 1))];

  const descend = (folder: string, segment: string) => {
    if (segment === "**") return below(folder, MAX_GLOB_DEPTH);
    if (!/[*?[{(]/.test(segment)) return [within(folder, segment)];
    return inside(folder).filter((path) => matches(nameOf(path), segment));
  };
  const found = glob
    .split("/")
    .reduce((folders, segment) => unique(folders.flatMap((folder) => descend(folder, segment))), [""]);
  return found.sort();
}

export function unique<Item>(items: readonly Item[]): Item[] {
  return [...new Set(items)];
}

/** Computes once for each state of a project and set of arguments. The state must come from `snapshot`. */
export function cached<Args extends unknown[], Result>(compute: (files: ProjectFiles, ...args: Args) => Result) {
  const states = new WeakMap<ProjectFiles, Map<string, { result: Result }>>();
  return (files: ProjectFiles, ...args: Args): Result => {
    const known = states.get(files) ?? new Map<string, { result: Result }>();
    states.set(files, known);

    const key = JSON.stringify(args);
    const entry = known.get(key) ?? { result: compute(files, ...args) };
    known.set(key, entry);
    return entry.result;
  };
}

/** A view for one question, so that nothing cached outlives it when the caller's files change. */
export function snapshot(files: ProjectFiles): ProjectFiles {
  const read = cached((_, path: string) => files.read(path));
  const list = cached((_, folder: string) => files.list(folder));
  return { read: (path) => read(files, path), list: (folder) => list(files, folder) };
}
