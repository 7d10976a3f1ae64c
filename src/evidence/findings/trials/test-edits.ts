/** What the work has changed in the tests, fixtures and snapshots that were there at its start. */
import { type Hunk, hunksBetween } from "../../../basis/hunks.ts";
import { once } from "../../../basis/memo.ts";
import type { Hashed } from "../../../basis/tree.ts";
import { splitLines, versionOf } from "../../../basis/version.ts";
import type { Scan } from "../../../tree/scan.ts";
import { isCode } from "../../checks/own-files.ts";
import { hasTestName, isTestData, isTestPath, servesTests } from "../../test-source/paths.ts";
import type { Weakening } from "../../test-source/weakenings.ts";
import type { Past } from "../past.ts";
import { withoutAdditions } from "./additions.ts";
import { headsAround, indentOf, titleIn } from "./lines.ts";
import { renamer } from "./renames.ts";

/** One place in a file. A file that is binary or too large has one, with no lines. */
export interface TestEdit {
  readonly file: string;
  /** In the earlier text. */
  readonly line: number;
  readonly removed: readonly string[];
  readonly added: readonly string[];
  /** See `headsAround`. */
  readonly heads: readonly string[];
}

interface TestEdits {
  /** Without those that only add tests. */
  readonly edits: readonly TestEdit[];
  /** Those, and the new files of code that serve tests, if they were asked for. */
  readonly additions: readonly TestEdit[];
  /** The files to put back, for the earlier tests to run. */
  readonly earlier: readonly Hashed[];
  /** Those whose earlier tests need the present names, or stand in one file with the present code. */
  readonly rewritten: ReadonlyMap<string, string>;
}

/** All that is known of the work's tests. */
export interface TestWork extends TestEdits {
  readonly past: Past;
  readonly present: Scan;
  readonly weakened: readonly Weakening[];
}

const MAX_FILES = 3000;
const MAX_EDITS_IN_FILE = 300;
const MAX_NEW_FILES = 20;

const RUST_TESTS = /^#\[cfg\(test\)\]\s+(pub )?mod \w+ \{\n[\s\S]*?^\}$/m;

export const isData = (file: string) => isTestData(file) || !isCode(file) || file.endsWith(".snap");

export function testEditsOf(past: Past, present: Scan, wantsAdditions: boolean): TestEdits {
  const { before, after, changes } = past;
  const own = changes.filter(([path]) => servesTests(path) || path.endsWith(".rs")).slice(0, MAX_FILES);
  const added = own.filter(([, old]) => old === "");
  const arrived = new Set(added.map(([, , hash]) => hash));
  const changed = own.filter(([, old, fresh]) => old !== "" && (fresh !== "" || !arrived.has(old)));
  const newPaths = new Set(added.map(([path]) => path));
  const oldTests = once(() => present.files.paths.filter((path) => hasTestName(path) && !newPaths.has(path)));
  const standIns = [...newPaths].filter((path) => isStandIn(path, oldTests));
  const newCode = wantsAdditions ? [...newPaths].filter((path) => isTestPath(path) && !isData(path)) : [];
  past.fetch(changed.map(([path]) => path));

  const code = changes.map(([path]) => path).filter((path) => isCode(path) && !servesTests(path));
  const rename = once(() => renamer(code, past));
  const newTests = [...newPaths].filter(hasTestName);
  const linesOf = (file: string) => splitLines(after.read(file) ?? "");
  // The tests that are gone from a file may be in any new one.
  const newTexts = once(() => newTests.slice(0, MAX_NEW_FILES).map(linesOf));
  const asEdit = (file: string): TestEdit => ({ file, line: 1, removed: [], added: linesOf(file), heads: [] });

  const edits = standIns.map(asEdit);
  const additions = newCode.filter((path) => !standIns.includes(path)).map(asEdit);
  const rewritten = new Map<string, string>();
  for (const [file] of changed) {
    const whole = after.read(file);
    const isInline = !servesTests(file);
    const [old, fresh] = [before.read(file), whole].map((text) => (isInline ? RUST_TESTS.exec(text ?? "")?.[0] : text));
    if (isInline && (old === undefined || fresh === undefined || old === fresh)) continue;

    const now = fresh === undefined && hasTestName(file) ? newTexts().flat() : splitLines(fresh ?? "");
    const isOpaque = !old || old === fresh || old.includes("\0");
    if (isOpaque) {
      edits.push({ file, line: 1, removed: [], added: [], heads: [] });
      continue;
    }

    const then = rename()(splitLines(old), now);
    const text = `${then.join("\n")}\n`;
    const earlier = isInline ? (whole?.replace(RUST_TESTS, () => text.trimEnd()) ?? "") : text;
    const isRewritten = isInline || text.trimEnd() !== old.trimEnd();
    if (isRewritten && fresh !== undefined && !earlier.includes("[redacted]")) rewritten.set(file, earlier);

    const all = editsIn(file, then, now).flatMap((edit) => followed(edit, then, newTexts));
    const rest = isData(file) ? all : withoutAdditions(all, text, now.join("\n"));
    edits.push(...rest);
    if (wantsAdditions) additions.push(...all.filter((edit) => !rest.includes(edit)));
  }

  // A file that has only moved stays where it is, unless its new place may be what lets it pass.
  const moved = own.filter(([, old, fresh]) => fresh === "" && arrived.has(old));
  const stay = new Set(wantsAdditions ? [] : moved.map(([, old]) => old));
  const takenOut = new Set([...newTests, ...standIns, ...newCode]);
  const earlier = [
    ...[...changed, ...(wantsAdditions ? moved : [])].filter(([path]) => servesTests(path)),
    ...added.filter(([path, , fresh]) => takenOut.has(path) && !stay.has(fresh)),
  ].map(([path, old]): Hashed => [path, old]);
  return { edits, additions, earlier, rewritten };
}

/** A new file that a runner applies to the tests that were there. */
function isStandIn(path: string, oldTests: () => readonly string[]): boolean {
  const folder = /^(.*\/)?conftest\.py$/.test(path) ? path.slice(0, -"conftest.py".length) : undefined;
  return /(^|\/)__mocks__\//.test(path) || (folder !== undefined && oldTests().some((each) => each.startsWith(folder)));
}

/** For tests that have gone to a new file, what was changed in them on the way. */
function followed(edit: TestEdit, before: readonly string[], newTexts: () => readonly string[][]): TestEdit[] {
  const { file, line, removed, added } = edit;
  const first = removed.findIndex((each) => titleIn(each) !== undefined);
  const isHead = (each: string) => each.trim() === removed[first]?.trim();
  const text = added.length === 0 && first >= 0 ? newTexts().find((lines) => lines.some(isHead)) : undefined;
  if (!text) return [edit];

  const count = removed.findLastIndex((each) => each.trim() !== "") + 1 - first;
  const from = text.findIndex(isHead);
  const [above, below] = [before.slice(0, line - 1 + first), before.slice(line - 1 + first + count)];
  const inner = editsIn(file, before, [...above, ...text.slice(from, from + count), ...below]);
  return inner.length > 0 ? inner : [{ ...edit, added: removed }];
}

function editsIn(file: string, before: readonly string[], after: readonly string[]): TestEdit[] {
  const hunks = hunksOf(before, after).flatMap((hunk) => withinBlock(hunk, before, after));
  const editAt = (index: number, removed: string[], added: string[]): TestEdit => {
    const first = [...removed, ...added].find((line) => line.trim() !== "") ?? "";
    const isHead = removed.length > 0 && indentOf(before[index + 1] ?? "") > indentOf(first);
    const heads = headsAround(before, index - Number(!isHead), indentOf(first) + Number(isHead));
    return { file, line: index + 1, removed, added, heads };
  };

  return hunks.slice(0, MAX_EDITS_IN_FILE).flatMap(({ oldStart, removed, newStart, added }) => {
    const gone = before.slice(oldStart - 1, oldStart - 1 + removed);
    const come = after.slice(newStart - 1, newStart - 1 + added);
    if (removed !== added || removed > MAX_EDITS_IN_FILE) return editAt(oldStart - 1, gone, come);
    return gone.map((line, offset) => editAt(oldStart - 1 + offset, [line], come.slice(offset, offset + 1)));
  });
}

function hunksOf(before: readonly string[], after: readonly string[]): readonly Hunk[] {
  const [old, fresh] = [before, after].map((lines) => versionOf(lines.map((line) => `${line}\n`).join(""), false));
  return old && fresh ? hunksBetween(old, fresh) : [];
}

/** What differs in a block that has been indented anew, unless that is all. */
function withinBlock(hunk: Hunk, before: readonly string[], after: readonly string[]): readonly Hunk[] {
  const trimmed = (lines: readonly string[], start: number, count: number) =>
    lines.slice(start - 1, start - 1 + count).map((line) => line.trim());
  const { oldStart, removed, newStart, added } = hunk;
  const inner = removed * added > 1 ? hunksOf(trimmed(before, oldStart, removed), trimmed(after, newStart, added)) : [];
  const moved = inner.map((each) => ({
    ...each,
    oldStart: each.oldStart + oldStart - 1,
    newStart: each.newStart + newStart - 1,
  }));
  return moved.length > 0 ? moved : [hunk];
}
