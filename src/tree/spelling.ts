/** Where git ignores the case of letters, it goes on listing a renamed file by its old name. Other machines will not. */
import { readdirSync } from "node:fs";
import { orUndefined } from "../text/errors.ts";
import type { Listed } from "./git-files.ts";
import { folderOf, foldersAbove, within } from "./paths.ts";

/** The files under the names that they have on the disk. Two that differ only in case keep git's names. */
export function spelledAsOnDisk(root: string, files: readonly Listed[]): Listed[] {
  const paths = files.map(({ path }) => path);
  const listed = new Set([...paths, ...foldersAbove(paths)]);

  const namesByFolder = new Map<string, ReadonlySet<string>>();
  const spellings = new Map([["", ""]]);

  function namesIn(folder: string): ReadonlySet<string> {
    const known = namesByFolder.get(folder);
    if (known) return known;

    // A Mac may give in two characters an accented letter that git gives in one.
    const names = orUndefined(() => readdirSync(`${root}/${folder}`)) ?? [];
    const both = new Set([...names.map((name) => name.normalize()), ...names]);
    namesByFolder.set(folder, both);
    return both;
  }

  function spell(path: string): string {
    const known = spellings.get(path);
    if (known !== undefined) return known;

    const folder = spell(folderOf(path));
    const name = path.slice(path.lastIndexOf("/") + 1);
    const names = namesIn(folder);
    const isSame = (other: string) =>
      other.toLowerCase() === name.toLowerCase() && !listed.has(within(folderOf(path), other));
    const spelled = within(folder, names.has(name) ? name : ([...names].find(isSame) ?? name));
    spellings.set(path, spelled);
    return spelled;
  }

  return files.map((file) => (file.tracking === "tracked" ? { ...file, path: spell(file.path) } : file));
}
