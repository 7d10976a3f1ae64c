import type { Version } from "../basis/version.ts";
import { findVersion, saveVersion } from "../store/versions.ts";
import { orUndefined } from "../text/errors.ts";
import { asking } from "../tree/repo.ts";
import { askGit } from "../workspace/git.ts";
import { blobsOf, KINDS } from "../workspace/objects.ts";
import type { Fact } from "./fact.ts";
import { readInside } from "./lines.ts";
import type { FactStore } from "./store.ts";

/** Of the commits since a fact that change its file, this many of the first and of the latest are looked at. */
const MAX_LATER_COMMITS = 10;
const CLOCK_SKEW_MS = 3_600_000;

/**
 * Finds the content that a fact cites, by its hash. A fact from another device comes without it, so it is looked for
 * on disk, in the fact's commit and in later commits that change the file. What is found is kept.
 */
export function versionFinder(factStore: FactStore): (path: string, hash: string, fact: Fact) => Version | undefined {
  const { repo, database, workspace } = factStore;
  const found = new Map<string, Version | undefined>();

  function search(path: string, hash: string, { commit, createdAt }: Fact): Version | undefined {
    const present = readInside(factStore, path)?.version;
    if (present?.hash === hash) return present;

    const file = `${repo.worktree.root}/${path}`;
    const among = (commits: readonly string[]) =>
      blobsOf(
        commits.map((commit) => `${KINDS.file}${commit}:${path}`),
        asking(repo),
      )
        .map((content) => workspace.versionAt(file, content))
        .find((version) => version.hash === hash);
    return among(commit === null ? [] : [commit]) ?? among(commitsSince(factStore, path, createdAt));
  }

  function recall(path: string, hash: string, fact: Fact): Version | undefined {
    const version = orUndefined(() => search(path, hash, fact));
    // A sandbox may not let the store be written.
    if (version) orUndefined(() => saveVersion(database, version));
    return version;
  }

  return (path, hash, fact) => {
    const key = JSON.stringify([path, hash, fact.commit]);
    if (!found.has(key)) found.set(key, findVersion(database, hash) ?? recall(path, hash, fact));
    return found.get(key);
  };
}

function commitsSince({ repo }: FactStore, path: string, time: number): string[] {
  const since = `--max-age=${Math.max(0, Math.floor((time - CLOCK_SKEW_MS) / 1000))}`;
  const listed = askGit(
    repo.worktree.root,
    ["rev-list", "--all", "--full-history", since, "--", `:(literal)${path}`],
    repo,
  );
  const commits = listed ? listed.split("\n") : [];
  return [...new Set([...commits.slice(-MAX_LATER_COMMITS), ...commits.slice(0, MAX_LATER_COMMITS)])];
}
