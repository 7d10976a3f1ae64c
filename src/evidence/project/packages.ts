import type { ProjectFiles } from "../../tree/content.ts";
import { within } from "../../tree/paths.ts";
import { at, entriesOf, readData, textAt, textsOf } from "./data.ts";
import { cached, expandGlob, locate, matches, search, unique, upFrom } from "./files.ts";
import { shellMeaning } from "./meaning.ts";
import type { Part } from "./parts.ts";

export type Manager = "npm" | "pnpm" | "yarn" | "bun";

const MANAGERS: [manager: Manager, marks: string[]][] = [
  ["pnpm", ["pnpm-lock.yaml", "pnpm-workspace.yaml"]],
  ["yarn", ["yarn.lock", ".yarnrc.yml"]],
  ["bun", ["bun.lock", "bun.lockb"]],
  ["npm", ["package-lock.json"]],
];

export function manifestOf(files: ProjectFiles, folder: string): unknown {
  return readData(files, within(folder, "package.json"));
}

/** The folder of the nearest package.json. */
export function packageAround(files: ProjectFiles, cwd: string): string {
  return search(files, upFrom(cwd), ["package.json"]).folder ?? cwd;
}

export function scriptOf(files: ProjectFiles, folder: string, name: string): string | undefined {
  return textAt(manifestOf(files, folder), "scripts", name);
}

export function scriptNames(files: ProjectFiles, folder: string): string[] {
  return entriesOf(at(manifestOf(files, folder), "scripts")).map(([name]) => name);
}

export function scriptPart(folder: string, name: string): Part {
  const file = within(folder, "package.json");
  return { file, name: `script "${name}"`, read: (files) => scriptOf(files, folder, name), meaning: shellMeaning };
}

export function managerOf(files: ProjectFiles, cwd: string): Manager {
  for (const folder of upFrom(cwd)) {
    const declared = textAt(manifestOf(files, folder), "packageManager")?.split("@")[0];
    const found =
      MANAGERS.find(([manager]) => manager === declared) ??
      MANAGERS.find(([, marks]) => marks.some((mark) => files.list(folder).includes(mark)));
    if (found) return found[0];
  }
  return "npm";
}

export interface PackageWorkspace {
  readonly root: string;
  /** The file that lists the members. */
  readonly file: string;
  readonly members: readonly string[];
}

/** The nearest workspace at or above a folder; without one, a workspace with no members. */
export const workspaceOf = cached((files, cwd: string): PackageWorkspace => {
  for (const root of upFrom(cwd)) {
    for (const [name = "", ...keys] of [
      ["pnpm-workspace.yaml", "packages"],
      ["package.json", "workspaces"],
      ["package.json", "workspaces", "packages"],
      ["lerna.json", "packages"],
    ]) {
      const file = within(root, name);
      const globs = textsOf(at(readData(files, file), ...keys));
      if (globs.length > 0) return { root, file, members: membersOf(files, root, globs) };
    }
  }
  return { root: packageAround(files, cwd), file: within(cwd, "package.json"), members: [] };
});

function membersOf(files: ProjectFiles, root: string, globs: readonly string[]): string[] {
  const wanted = globs.flatMap((glob) => (glob.startsWith("!") ? [] : (locate(root, glob) ?? [])));
  const unwanted = globs.flatMap((glob) => (glob.startsWith("!") ? (locate(root, glob.slice(1)) ?? []) : []));
  return unique(wanted.flatMap((glob) => expandGlob(files, glob))).filter(
    (folder) =>
      folder !== root && files.list(folder).includes("package.json") && !unwanted.some((glob) => matches(folder, glob)),
  );
}

/** The members that filters choose, by name or path; all, if there is none. One by history or graph chooses all. */
export function selectMembers(files: ProjectFiles, cwd: string, filters: readonly string[]): string[] {
  const { root, members } = workspaceOf(files, cwd);
  const chooses = (filter: string, folder: string) => {
    const name = textAt(manifestOf(files, folder), "name") ?? "";
    const path = locate(filter.startsWith(".") ? cwd : root, filter.replace(/^\{(.*)\}$/, "$1"));
    const named = [name, name.replace(/^@.*\//, "")].some((each) => matches(each, filter));
    return named || (path !== undefined && (matches(folder, path) || folder.startsWith(`${path}/`)));
  };

  const wanted = filters.filter((filter) => !filter.startsWith("!"));
  const unwanted = filters.filter((filter) => filter.startsWith("!")).map((filter) => filter.slice(1));
  const all = wanted.length === 0 || wanted.some((filter) => /\.\.\.|\[|\$/.test(filter));
  return members.filter(
    (folder) =>
      (all || wanted.some((filter) => chooses(filter, folder))) && !unwanted.some((filter) => chooses(filter, folder)),
  );
}
