/** Whether what a commit changed is in the files. The history alone does not say: it keeps a revert, and loses a squash. */
import { addedBy, hunksBetween, removedBy } from "../basis/hunks.ts";
import type { Range } from "../basis/ranges.ts";
import { ABSENT, isOpaque, trimmed, type Version } from "../basis/version.ts";
import { differencesInGit } from "../tree/git-files.ts";
import { askGit } from "../workspace/git.ts";
import type { TestLines } from "./lines.ts";
import type { Tested } from "./state.ts";
import type { FactStore } from "./store.ts";

/** What has become of one change of a commit. */
type Fate = "stands" | "undone" | "changed";

/** A larger commit is judged by this much of it, and so is never taken to have arrived by a squash. */
const MAX_FILES = 50;
const MAX_HUNKS = 200;

export function testCommit(factStore: FactStore, commit: string, testLines: TestLines): Tested {
  const { repo } = factStore;
  const ask = (...args: string[]) => askGit(repo.worktree.root, args, repo);
  const stale = (how: string): Tested => ({ status: "stale", reason: `commit ${commit.slice(0, 9)} ${how}` });
  const { fates, isWhole } = fatesOf(factStore, commit, testLines);
  const standing = fates.filter((fate) => fate === "stands").length;

  if (ask("merge-base", "--is-ancestor", commit, "HEAD") === undefined)
    return isWhole && standing > 0 && standing === fates.length
      ? { status: "current" }
      : stale("is not in this history");
  if (standing * 2 >= fates.length) return { status: "current" };

  // Its lines may have been edited since the revert, and then only the revert's message shows it.
  const isReverted =
    fates.every((fate) => fate === "undone") || isRevertedByMessage(commit, (...args) => ask(...args) ?? "");
  return isReverted ? stale("has been reverted") : { status: "current" };
}

/** A revert that has been reverted itself does not count. */
function isRevertedByMessage(commit: string, ask: (...args: string[]) => string): boolean {
  const reverts = ask("rev-list", "--fixed-strings", `--grep=This reverts commit ${commit}`, `${commit}..HEAD`, "--");
  return reverts.split("\n").some((revert) => revert !== "" && !isRevertedByMessage(revert, ask));
}

function fatesOf({ repo, workspace }: FactStore, commit: string, testLines: TestLines) {
  const { root } = repo.worktree;
  const parent = `${commit}^`;
  const all = (differencesInGit(root, parent, commit, repo.deadline) ?? []).map(([path]) => path);
  const paths = all.slice(0, MAX_FILES);
  const [befores = [], afters = []] = [parent, commit].map((each) => {
    const wanted = paths.map((path) => ({ commit: each, file: `${root}/${path}` }));
    const contents = workspace.git(root).contents(wanted);
    return wanted.map(({ file }, index) => workspace.versionAt(file, contents[index]));
  });

  const changes = paths.flatMap((path, index) => {
    const [before = ABSENT, after = ABSENT] = [befores[index], afters[index]];
    return rangesOf(before, after).map(([old, fresh]) => ({ path, before, after, old, fresh }));
  });
  const fates = changes.slice(0, MAX_HUNKS).map(({ path, before, after, old, fresh }): Fate => {
    const holds = (version: Version, other: Version, range: Range | undefined) => {
      if (version.hash !== ABSENT.hash) return testLines(path, range, version, commit).status === "current";
      const tested = testLines(path, undefined, other, commit);
      return "isGone" in tested;
    };
    return holds(after, before, fresh) ? "stands" : holds(before, after, old) ? "undone" : "changed";
  });
  return { fates, isWhole: all.length <= MAX_FILES && changes.length <= MAX_HUNKS };
}

/** Each change's lines before and after it. Where a side has none, the two lines around the place stand for it. */
function rangesOf(before: Version, after: Version): [Range | undefined, Range | undefined][] {
  if (before.hash === ABSENT.hash || isOpaque(before) || after.hash === ABSENT.hash || isOpaque(after))
    return [[undefined, undefined]];

  const orAround = ({ from, to }: Range) => (from <= to ? { from, to } : { from: to, to: from });
  return hunksBetween(trimmed(before), trimmed(after)).map((hunk) => [
    orAround(removedBy(hunk)),
    orAround(addedBy(hunk)),
  ]);
}
