import { posix } from "node:path";
import { chain, type Difference, reversed, type Tree } from "../../basis/tree.ts";
import { redact } from "../../text/secrets.ts";
import { changesSince, committedFiles } from "../../tree/changes.ts";
import { earlierTexts, filesOnDisk, type ProjectFiles } from "../../tree/content.ts";
import { KINDS } from "../../tree/kinds.ts";
import type { Repo } from "../../tree/repo.ts";
import type { Scan } from "../../tree/scan.ts";
import type { Start } from "../stop/start.ts";

/** The project as it was at the start of the work, beside what it is now. The texts of both are redacted. */
export interface Past {
  readonly tree: Tree;
  /** From then to now. */
  readonly changes: readonly Difference[];
  readonly before: ProjectFiles;
  readonly after: ProjectFiles;
  /**
   * The changed files that were asked for, and whose earlier text cannot be had. `before` gives their present text in
   * its place, so whoever compares the two must report these.
   */
  readonly unknown: ReadonlySet<string>;
  /** Reads many earlier texts at once, which is quicker. */
  fetch(paths: readonly string[]): void;
}

export function pastOf(repo: Repo, start: Start, present: Scan): Past {
  const changes = changesSinceStart(repo, start, present);
  const hashes = new Map(changes.map(([path, hash]) => [path, hash]));
  const disk = filesOnDisk(repo.worktree.root);
  const after: ProjectFiles = { list: disk.list, read: (path) => redacted(disk.read(path)) };
  const texts = new Map<string, string | undefined>();
  const unknown = new Set<string>();

  function fetch(paths: readonly string[]): void {
    const wanted = paths.filter((path) => hashes.get(path) && !texts.has(path));
    const files = wanted.map((path) => [path, hashes.get(path) ?? ""] as const);
    const found = earlierTexts(repo, files);

    for (const [index, [path, hash]] of files.entries()) {
      // A link has no text of its own. The file that it leads to is compared under its own name.
      if (found[index] === undefined && !hash.startsWith(KINDS.link)) unknown.add(path);
      texts.set(path, found[index] ?? after.read(path));
    }
  }

  const before: ProjectFiles = {
    read(path) {
      if (!hashes.has(path)) return after.read(path);
      fetch([path]);
      return texts.get(path);
    },
    list(folder) {
      const prefix = folder === "" ? "" : `${folder}/`;
      const old = changes.filter(([path, hash]) => hash !== "" && path.startsWith(prefix));
      const names = [...disk.list(folder), ...old.map(([path]) => path.slice(prefix.length).replace(/\/.*/s, ""))];
      return [...new Set(names)].filter((name) => hashes.get(posix.join(folder, name)) !== "");
    },
  };

  // Where git converts files, the commit's hashes are not those that a scan gave.
  const tree = start.tree ?? { base: present.tree.base, delta: chain(present.tree.delta, changes.map(reversed)) };
  return { tree, changes, before, after, unknown, fetch };
}

function changesSinceStart(repo: Repo, { commit, dirty = [] }: Start, present: Scan): Difference[] {
  const paths = dirty.map(([path]) => path);
  const committed = commit === undefined ? undefined : committedFiles(repo, commit, paths);
  // The start may have moved to a later commit, and what was uncommitted counts only where that has the same file.
  const standing = dirty.filter(([path, hash]) => hash === (committed?.get(path) ?? ""));

  // What a sparse checkout leaves out, no check has run.
  const isHere = ([path]: Difference) => present.hashOf(path) !== "" || present.trackingOf(path) !== "sparse";
  return chain(standing.map(reversed), changesSince(repo, commit, present)).filter(isHere);
}

function redacted(text: string | undefined): string | undefined {
  return text && redact(text);
}
