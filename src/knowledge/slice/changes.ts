import { addedBy, hunksBetween, removedBy } from "../../basis/hunks.ts";
import { linesOf, type Range } from "../../basis/ranges.ts";
import { type Difference, listingDifferences } from "../../basis/tree.ts";
import { versionOf } from "../../basis/version.ts";
import { asking, type Repo } from "../../tree/repo.ts";
import type { Scan } from "../../tree/scan.ts";
import { askGit } from "../../workspace/git.ts";
import { gitOf } from "../../workspace/git-queries.ts";
import { blobsOf, KINDS, listingOf } from "../../workspace/objects.ts";
import { type Codebase, withEarlier } from "../graph/codebase.ts";
import { CodeFile, type CodeSymbol, fullName, isNamed } from "../graph/file.ts";
import { isComment } from "../graph/search.ts";
import { entryOf } from "../index/entry.ts";
import { pace } from "../index/pace.ts";
import { isIndexed, MAX_BYTES, textOf } from "../index/sources.ts";
import { allSymbolsOf, type Origins, symbolsAround } from "./origins.ts";

/** So many files of the largest size fit in one answer from git. */
const BLOBS_AT_ONCE = 50;

/** holdstrue writes these itself, so they are no part of anyone's change. */
const GENERATED = /^\.holdstrue\/(plans|inbox)\//;

/** What differs between a commit and the worktree. With no commit, everything is new. */
export async function changesSince(repo: Repo, codebase: Codebase, commit: string | undefined): Promise<Origins> {
  const differences = differencesFrom(repo, codebase.index.present, commit);
  const paths = [];
  const symbols = [];
  const deleted: CodeFile[] = [];
  const removed: NonNullable<Origins["removed"]>[number][] = [];

  for await (const { path, isGone, oldText } of withOldTexts(repo, differences)) {
    const file = codebase.file(path);
    const text = codebase.index.text(path);
    if (text !== undefined && text === oldText) continue;

    paths.push(path);
    const old = oldText === undefined ? undefined : new CodeFile(path, await entryOf(path, oldText));
    if (old && isGone) deleted.push(old);
    if (!file) continue;

    const changed = old ? compare(old, oldText ?? "", file, text ?? "") : { touched: allSymbolsOf(file), lost: [] };
    symbols.push(...changed.touched);
    if (old && changed.lost.length > 0) removed.push({ codebase: withEarlier(codebase, [old]), symbols: changed.lost });
  }

  if (deleted.length > 0)
    removed.push({ codebase: withEarlier(codebase, deleted), symbols: deleted.flatMap(allSymbolsOf) });
  return { paths, symbols, removed };
}

function differencesFrom(repo: Repo, present: Scan, commit: string | undefined): Difference[] {
  const before = commit === undefined ? new Map<string, string>() : listingOf(commit, asking(repo));
  if (!before) throw new Error(`${commit} names no commit. Give a branch, a tag or a commit.`);

  const submodules = [...before].flatMap(([path, hash]) => (hash.startsWith(KINDS.submodule) ? `${path}/` : []));
  const found = listingDifferences(before, present.listing()).filter(
    ([path, old, fresh]) =>
      old.slice(1) !== fresh.slice(1) &&
      !GENERATED.test(path) &&
      present.trackingOf(path) !== "sparse" &&
      !submodules.some((folder) => `${path}/`.startsWith(folder)),
  );

  // A filter, such as that of Git LFS, makes a file differ from its blob. Only git can tell if it has changed.
  const isDoubtful = ([path, old, fresh]: Difference) => old !== "" && fresh !== "" && !isIndexed(path, fresh);
  const { root } = repo.worktree;
  const confirmed = new Set(
    commit && found.some(isDoubtful) ? gitOf(repo.worktree, repo.deadline).differing([commit], root, []) : [],
  );
  return found
    .filter((each) => !isDoubtful(each) || confirmed.has(`${root}/${each[0]}`))
    .sort(([a], [b]) => (a < b ? -1 : 1));
}

async function* withOldTexts(repo: Repo, differences: readonly Difference[]) {
  for (let start = 0; start < differences.length; start += BLOBS_AT_ONCE) {
    const some = differences.slice(start, start + BLOBS_AT_ONCE);
    const hashes = smallAmong(
      repo,
      some.flatMap(([path, old]) => (isIndexed(path, old) ? old : [])),
    );
    const blobs = blobsOf(hashes, asking(repo));
    for (const [path, old, fresh] of some) {
      yield { path, isGone: fresh === "", oldText: textOf(blobs[hashes.indexOf(old)]) };
      await pace();
    }
  }
}

function smallAmong(repo: Repo, hashes: readonly string[]): string[] {
  if (hashes.length === 0) return [];

  const ids = hashes.map((hash) => hash.slice(1));
  const filter = [`--filter=blob:limit=${MAX_BYTES + 1}`, "--filter-provided-objects"];
  const small = askGit(repo.worktree.root, ["rev-list", "--objects", ...filter, ...ids], repo);
  return hashes.filter((hash) => small?.includes(hash.slice(1)) ?? true);
}

/** Blank lines and comments touch nothing. */
function compare(old: CodeFile, oldText: string, file: CodeFile, text: string) {
  const hunks = hunksBetween(versionOf(oldText, false), versionOf(text, false));
  const around = (version: CodeFile, content: string, ranges: readonly Range[]) => {
    const lines = content.split("\n");
    // What starts like a comment may be code, as `* rate` is at the end of a product.
    const inUse = new Set(version.unit.uses.flatMap(([, line, role]) => (role === "mention" ? [] : line)));
    const isCode = (line: number, written = "") => inUse.has(line) || (written.trim() !== "" && !isComment(written));
    return ranges
      .flatMap(linesOf)
      .flatMap((line) => (isCode(line, lines[line - 1]) ? symbolsAround(version, line) : []));
  };

  const identity = (symbol: CodeSymbol) => `${symbol.declaration?.what} ${fullName(symbol)}`;
  const surviving = new Map(allSymbolsOf(file).map((symbol) => [identity(symbol), symbol]));
  const shrunk = around(old, oldText, hunks.map(removedBy)).flatMap((symbol) => surviving.get(identity(symbol)) ?? []);
  const isWithdrawn = (symbol: CodeSymbol) =>
    symbol.parent === 0 && old.exported(symbol.name) !== undefined && file.exported(symbol.name) === undefined;

  return {
    touched: [...new Set([...around(file, text, hunks.map(addedBy)), ...shrunk])],
    lost: allSymbolsOf(old).filter(
      (symbol) => isNamed(symbol) && (!surviving.has(identity(symbol)) || isWithdrawn(symbol)),
    ),
  };
}
