/** A task delivers which commit each submodule is at, and nothing from inside one. */
import { existsSync } from "node:fs";
import { join } from "node:path";
import { orUndefined } from "../text/errors.ts";
import { git } from "../workspace/git.ts";
import { worktreeAt } from "../workspace/repository.ts";

/** By path, the commit that each is at, or that the index has for one that is not checked out. */
export function submodulesOf(root: string): Map<string, string> {
  if (!existsSync(join(root, ".gitmodules"))) return new Map();

  const entries = linksIn(git(root, ["ls-files", "-z", "--stage"]));
  const headOf = (path: string) =>
    worktreeAt(join(root, path)) && orUndefined(() => git(join(root, path), ["rev-parse", "HEAD"]));
  return new Map([...entries].map(([path, commit]) => [path, headOf(path) ?? commit]));
}

/** From the output of `git ls-files -z --stage`. */
export function linksIn(listed: string): Map<string, string> {
  return new Map(
    [...listed.matchAll(/(?<=^|\0)160000 (\w+) \d\t([^\0]+)/g)].map(([, commit = "", path = ""]) => [path, commit]),
  );
}

export function editedSubmodules(root: string): string[] {
  const isEdited = (path: string) =>
    worktreeAt(join(root, path)) && git(join(root, path), ["status", "--porcelain"]) !== "";
  return [...submodulesOf(root).keys()].filter(isEdited);
}
