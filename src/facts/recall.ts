import type { Version } from "../basis/version.ts";
import { findVersion, saveVersion } from "../store/versions.ts";
import { orUndefined } from "../text/errors.ts";
import { askGit } from "../workspace/git.ts";
import { readBlobs } from "../workspace/git-blobs.ts";
import type { Fact } from "./fact.ts";
import { readInside } from "./files.ts";
import type { FactStore } from "./store.ts";

/** Of the commits since a fact that change its file, this many of the first and of the latest are looked at. */
const MAX_LATER_COMMITS = 10;
/** Commits from this long before the fact are looked at too, as their dates come from other clocks. */
const EARLIER_MS = 3_600_000;

/**
 * Finds the content that a fact cites, by its hash. A fact from another device comes without it, so it is looked for
 * on disk, in the fact's commit and in later commits that change the file. What is found is kept.
 */
export function versionFinder(factStore: FactStore): (path: string, hash: string, fact: Fact) => Version | undefined {
  const { repo, database, workspace } = factStore;
  const found = new Map<string, Version | undefined>();

  function search(path: string, hash: string, { commit, createdAt }: Fact): Version | undefined {
    const fileState = readInside(factStore, path);
    const present = [fileState?.version, fileState?.asBinary].find((version) => version?.hash === hash);
    if (present) return present;

    const file = `${repo.worktree.root}/${path}`;
    const among = (commits: readonly string[]) => {
      // The other device may have had the file as git stores it, or as git checks it out here.
      const wanted = commits.flatMap((each) => [{ name: `${each}:${path}` }, { name: `${each}:${path}`, path }]);
      return readBlobs(repo.worktree, wanted, repo.deadline)
        .map((blob) => workspace.versionAt(file, "bytes" in blob ? blob.bytes : undefined))
        .find((version) => version.hash === hash);
    };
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
  const since = `--max-age=${Math.max(0, Math.floor((time - EARLIER_MS) / 1000))}`;
  const listed = askGit(
    repo.worktree.root,
    ["rev-list", "--all", "--full-history", since, "--", `:(literal)${path}`],
    repo,
  );
  const commits = listed ? listed.split("\n") : [];
  return [...new Set([...commits.slice(-MAX_LATER_COMMITS), ...commits.slice(0, MAX_LATER_COMMITS)])];
}
