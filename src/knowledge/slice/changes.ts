import { addedBy, hunksBetween, removedBy } from "../../basis/hunks.ts";
import { linesOf, type Range } from "../../basis/ranges.ts";
import type { Difference } from "../../basis/tree.ts";
import { versionOf } from "../../basis/version.ts";
import { changesSince } from "../../tree/changes.ts";
import type { Repo } from "../../tree/repo.ts";
import type { Scan } from "../../tree/scan.ts";
import { readBlobs } from "../../workspace/git-blobs.ts";
import { type Codebase, withEarlier } from "../graph/codebase.ts";
import { CodeFile, type CodeSymbol, fullName, isNamed } from "../graph/file.ts";
import { isComment } from "../graph/search.ts";
import { entryOf } from "../index/entry.ts";
import { pace } from "../index/pace.ts";
import { isIndexed, textOf } from "../index/sources.ts";
import { allSymbolsOf, type Origins, symbolsAround } from "./origins.ts";

/** So many earlier texts are in memory at a time. */
const BLOBS_AT_ONCE = 50;

/** holdstrue writes these itself, so they are no part of anyone's change. */
const GENERATED = /^\.holdstrue\/(plans|inbox)\//;

/** What differs between a commit and the worktree. With no commit, everything is new. */
export async function originsSince(repo: Repo, codebase: Codebase, commit: string | undefined): Promise<Origins> {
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

    const changed = old
      ? changedSymbols(old, oldText ?? "", file, text ?? "")
      : { touched: allSymbolsOf(file), lost: [] };
    symbols.push(...changed.touched);
    if (old && changed.lost.length > 0) removed.push({ codebase: withEarlier(codebase, [old]), symbols: changed.lost });
  }

  if (deleted.length > 0)
    removed.push({ codebase: withEarlier(codebase, deleted), symbols: deleted.flatMap(allSymbolsOf) });
  return { paths, symbols, removed };
}

/** A change of a file's mode touches no code, and a file that a sparse checkout leaves out cannot be read. */
function differencesFrom(repo: Repo, present: Scan, commit: string | undefined): Difference[] {
  return changesSince(repo, commit, present).filter(
    ([path, old, fresh]) =>
      old.slice(1) !== fresh.slice(1) &&
      !GENERATED.test(path) &&
      (present.hashOf(path) !== "" || present.trackingOf(path) !== "sparse"),
  );
}

/** A file whose earlier text cannot be had counts as changed throughout. */
async function* withOldTexts({ worktree, deadline }: Repo, differences: readonly Difference[]) {
  for (let start = 0; start < differences.length; start += BLOBS_AT_ONCE) {
    const some = differences.slice(start, start + BLOBS_AT_ONCE);
    const indexed = some.filter(([path, old]) => isIndexed(path, old));
    const blobs = readBlobs(
      worktree,
      indexed.map(([path, old]) => ({ name: old.slice(1), path })),
      deadline,
    );

    for (const difference of some) {
      const [path, , fresh] = difference;
      const blob = blobs[indexed.indexOf(difference)];
      yield { path, isGone: fresh === "", oldText: textOf(blob?.status === "read" ? blob.bytes : undefined) };
      await pace();
    }
  }
}

/** Blank lines and comments touch nothing. */
function changedSymbols(old: CodeFile, oldText: string, file: CodeFile, text: string) {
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
