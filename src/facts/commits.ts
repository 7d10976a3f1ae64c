/** Whether what a commit changed is in the files. The history alone does not say: it keeps a revert, and loses a squash. */
import { MIN_RELOCATED_LINES, placesOf } from "../basis/compare.ts";
import { addedBy, hunksBeside, hunksBetween, removedBy } from "../basis/hunks.ts";
import { overlaps, type Range } from "../basis/ranges.ts";
import { ABSENT, isOpaque, isSealed, trimmed, type Version } from "../basis/version.ts";
import { differencesInGit } from "../tree/git-files.ts";
import { askGit } from "../workspace/git.ts";
import { fileFollower } from "./files.ts";
import { HOLDS, stale, type Tested, unknown } from "./state.ts";
import type { FactStore } from "./store.ts";

interface FileChange {
  readonly path: string;
  readonly before: Version;
  readonly after: Version;
}

/** What has become of one change of a commit. */
type Fate = "stands" | "undone" | "changed";

/** A larger commit is judged by this much of it, and so is never taken to have arrived by a squash. */
const MAX_FILES = 200;
/** Of the commits that may have brought another's changes, this many of the first are looked at. */
const MAX_CARRIERS = 5;

export function testCommit(factStore: FactStore, commit: string): Tested {
  const name = `commit ${commit.slice(0, 9)}`;
  if (ask(factStore, "cat-file", "-e", commit) === undefined) return unknown(`git does not have ${name}`);

  const differences = differencesInGit(factStore.repo.worktree.root, `${commit}^`, commit, factStore.repo.deadline);
  const paths = (differences ?? []).map(([path]) => path);
  const changes = changesOf(factStore, commit, paths.slice(0, MAX_FILES));
  const fates = fatesNow(factStore, commit, changes);
  const isWhole = paths.length <= MAX_FILES;

  const isAncestor = ask(factStore, "merge-base", "--is-ancestor", commit, "HEAD") !== undefined;
  if (!isAncestor && isWhole && allAre("stands", fates.flat())) return HOLDS;

  const carrier = isAncestor ? commit : isWhole ? carrierOf(factStore, commit, changes) : undefined;
  if (carrier === undefined) return stale(`${name} is not in this history`);
  if (isReverted(factStore, carrier, fates.flat())) return stale(`${name} has been reverted`);

  // A file that it added may have served its purpose, as a note for the next release does.
  const undone = changes.find(({ before }, index) => before.hash !== ABSENT.hash && allAre("undone", fates[index]));
  return undone ? stale(`what ${name} did to ${undone.path} has been undone`) : HOLDS;
}

function ask({ repo }: FactStore, ...args: string[]): string | undefined {
  return askGit(repo.worktree.root, args, repo);
}

const allAre = (fate: Fate, fates: readonly Fate[] = []) => fates.length > 0 && fates.every((each) => each === fate);

function isReverted(factStore: FactStore, commit: string, fates: readonly Fate[]): boolean {
  const share = (fate: Fate) => fates.filter((each) => each === fate).length / Math.max(1, fates.length);
  if (share("undone") > 0.5) return true;
  if (share("undone") === 0 && share("stands") > 0.5) return false;

  // Its lines may have been edited since the revert, and then only the revert's message shows it.
  return isRevertedByMessage(factStore, commit);
}

/** A revert that has been reverted itself does not count. */
function isRevertedByMessage(factStore: FactStore, commit: string): boolean {
  const words = `--grep=This reverts commit ${commit.slice(0, 7)}`;
  const reverts = ask(factStore, "rev-list", "--fixed-strings", words, `${commit}..HEAD`, "--") ?? "";
  return reverts.split("\n").some((revert) => revert !== "" && !isRevertedByMessage(factStore, revert));
}

/** The commit of HEAD's history that brought all of these changes, as a squash merge or a rebase does. */
function carrierOf(factStore: FactStore, commit: string, changes: readonly FileChange[]): string | undefined {
  const [mark] = changes.flatMap(marksOf).sort((one, other) => other.text.length - one.text.length);
  if (!mark) return undefined;

  const search = [...(mark.text ? [`-S${mark.text}`] : []), `${commit}..HEAD`, "--", `:(literal)${mark.path}`];
  const found = ask(factStore, "log", "--no-show-signature", "--no-textconv", "--no-follow", "--format=%H", ...search);
  const paths = changes.map(({ path }) => path);
  return (found ? found.split("\n") : [])
    .reverse()
    .slice(0, MAX_CARRIERS)
    .find((candidate) => {
      const versions = versionsIn(factStore, candidate, paths);
      return allAre(
        "stands",
        changes.flatMap((change, index) => fatesOf(change, versions[index])),
      );
    });
}

/** Texts that a file has on only one side of its change, by which git can find a commit that did the same. */
function marksOf({ path, before, after }: FileChange): { path: string; text: string }[] {
  const [old, fresh] = [new Set(before.lines), new Set(after.lines)];
  const own = [...old, ...fresh].filter((line) => old.has(line) !== fresh.has(line) && !isSealed(line));
  return ["", ...own].map((line) => ({ path, text: /[!-~][ -~]{0,200}/.exec(line)?.[0] ?? "" }));
}

function versionsIn({ repo, workspace }: FactStore, commit: string, paths: readonly string[]): Version[] {
  const { root } = repo.worktree;
  const wanted = paths.map((path) => ({ commit, file: `${root}/${path}` }));
  const contents = workspace.git(root).contents(wanted);
  return wanted.map(({ file }, index) => workspace.versionAt(file, contents[index]));
}

function changesOf(factStore: FactStore, commit: string, paths: readonly string[]): FileChange[] {
  const befores = versionsIn(factStore, `${commit}^`, paths);
  const afters = versionsIn(factStore, commit, paths);
  return paths.map((path, index) => ({ path, before: befores[index] ?? ABSENT, after: afters[index] ?? ABSENT }));
}

/** For each file. One that is back under the name that it had before the commit has not merely been renamed. */
function fatesNow(factStore: FactStore, commit: string, changes: readonly FileChange[]): Fate[][] {
  const follow = fileFollower(factStore);
  const paths = new Set(changes.map(({ path }) => path));
  return changes.map((change) => {
    const { path, before, after } = change;
    const isRemoval = after.hash === ABSENT.hash;
    const found = follow(path, isRemoval ? before : after, commit, !isRemoval);
    const now = found.find((each) => each.path === path || !paths.has(each.path));
    return fatesOf(change, now ? now.version : ABSENT);
  });
}

/** `now` is undefined if the file cannot be read. */
function fatesOf({ before, after }: FileChange, now: Version | undefined): Fate[] {
  const isText = (version: Version | undefined): version is Version =>
    version !== undefined && version.hash !== ABSENT.hash && !isOpaque(version);
  if (before.hash === after.hash) return [];

  if (isText(before) && isText(after))
    return hunksBetween(trimmed(before), trimmed(after)).map((hunk) => {
      if (!isText(now)) return "changed";

      const fate = fateOf(survives(after, addedBy(hunk), now), survives(before, removedBy(hunk), now));
      return fate === "undone" && hasMoved(before, after, addedBy(hunk), now) ? "changed" : fate;
    });

  const isThere = (version: Version) =>
    version.hash === now?.hash ||
    (isText(version) && isText(now) && survives(version, { from: 1, to: version.lines.length }, now));
  return [fateOf(isThere(after), isThere(before))];
}

/** Whether lines that were added stand elsewhere in the file. */
function hasMoved(before: Version, after: Version, { from, to }: Range, now: Version): boolean {
  const solid = (lines: readonly string[]) => lines.map((line) => line.trim()).filter(Boolean);
  const block = solid(after.lines.slice(from - 1, to));
  const countIn = ({ lines }: Version) => placesOf(block, solid(lines), Infinity).length;
  return block.length >= MIN_RELOCATED_LINES && countIn(now) > countIn(before);
}

function fateOf(hasAfter: boolean, hasBefore: boolean): Fate {
  return hasAfter === hasBefore ? "changed" : hasAfter ? "stands" : "undone";
}

/** Whether none of the lines has been removed. An empty range is a place between two lines, which must still be neighbours. */
function survives(then: Version, range: Range, now: Version): boolean {
  const beside = hunksBeside(range, hunksBetween(trimmed(then), trimmed(now)));
  if (range.from > range.to) return !beside.some((hunk) => hunk.removed > 0 || hunk.oldStart === range.from);
  return !beside.some((hunk) => hunk.removed > 0 && overlaps(removedBy(hunk), range));
}
