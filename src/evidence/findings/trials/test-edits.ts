/** What the work has changed in the tests, fixtures and snapshots that were there at its start. */
import { type Hunk, hunksBetween } from "../../../basis/hunks.ts";
import { once } from "../../../basis/memo.ts";
import type { Hashed } from "../../../basis/tree.ts";
import { splitLines, versionOf } from "../../../basis/version.ts";
import { folderOf } from "../../../tree/paths.ts";
import type { Scan } from "../../../tree/scan.ts";
import { isCode } from "../../checks/own-files.ts";
import { changedTests } from "../../test-source/declared.ts";
import { hasTestName, isTestData, servesTests } from "../../test-source/paths.ts";
import type { Weakening } from "../../test-source/weakenings.ts";
import type { Past } from "../past.ts";
import { headsAround, indentOf } from "./lines.ts";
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

export function testEditsOf(past: Past): TestEdits {
  const { before, after, changes } = past;
  const own = changes.filter(([path]) => servesTests(path) || path.endsWith(".rs")).slice(0, MAX_FILES);
  const added = own.filter(([, old]) => old === "");
  const arrived = new Set(added.map(([, , hash]) => hash));
  const changed = own.filter(([, old, fresh]) => old !== "" && (fresh !== "" || !arrived.has(old)));
  const standIns = added.filter(([path]) => isStandIn(path, past));
  past.fetch(changed.map(([path]) => path));

  const code = changes.map(([path]) => path).filter((path) => isCode(path) && !servesTests(path));
  const rename = once(() => renamer(code, past));
  const newTests = added.filter(([path]) => hasTestName(path));
  // The tests of a file that is gone may be in any new one.
  const newText = once(() =>
    newTests
      .slice(0, MAX_NEW_FILES)
      .map(([path]) => after.read(path))
      .join("\n"),
  );

  const edits = standIns.flatMap(([file]) => editsIn(file, [], splitLines(after.read(file) ?? "")));
  const rewritten = new Map<string, string>();
  for (const [file] of changed) {
    const whole = after.read(file);
    const isInline = !servesTests(file);
    const [old, fresh] = [before.read(file), whole].map((text) => (isInline ? RUST_TESTS.exec(text ?? "")?.[0] : text));
    if (isInline && (old === undefined || fresh === undefined || old === fresh)) continue;

    const now = splitLines(fresh ?? (hasTestName(file) ? newText() : ""));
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
    edits.push(...withoutNewTests(editsIn(file, then, now), text, now.join("\n")));
  }

  const putBack = edits.length > 0 ? [...changed.filter(([path]) => servesTests(path)), ...newTests, ...standIns] : [];
  const stay = new Set(own.flatMap(([, old, fresh]) => (fresh === "" && arrived.has(old) ? old : [])));
  const earlier = putBack.flatMap(([path, old, fresh]): Hashed[] => (stay.has(fresh) ? [] : [[path, old]]));
  return { edits, earlier, rewritten };
}

/** A new file that a runner applies to the tests that were there. */
function isStandIn(path: string, { before }: Past): boolean {
  const isAmongOld = () => before.list(folderOf(path)).some(hasTestName);
  return /(^|\/)__mocks__\//.test(path) || (/(^|\/)conftest\.py$/.test(path) && isAmongOld());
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

const STARTS_TEST =
  /^\s*((it|test|describe|suite)\b[\w.]*[(`]|(async )?def test|class (Test|\w+Test)|@(pytest\.mark|unittest)\.|func (Test|Benchmark|Example|Fuzz)|#\[(\w+::)?test\b|(async )?fn |t\.Run\()/;
const SAYS_NOTHING = /^\s*($|\/\/(?!go:)|# |[\])}]+[;,]?$|[\])}`].*(=> \{|:)$)/;
const IMPORTS = /^\s*(import [^"']|from \S+ import |use |[\w$]+,$|"[\w./-]+"$)/;
const SOURCE = /\bfrom (\S+)/g;

/** None are left of a file in which the work has only added tests, and imports for them. */
function withoutNewTests(edits: readonly TestEdit[], before: string, after: string): readonly TestEdit[] {
  const file = edits[0]?.file ?? "";
  if (isData(file)) return edits;

  const known = new Set(before.match(/[\w$]+/g));
  const sourcesIn = (lines: readonly string[]) => lines.join("\n").match(SOURCE) ?? [];
  const namesIn = (lines: readonly string[]) =>
    lines
      .join("\n")
      .replace(SOURCE, "")
      .match(/\b(?!(import|type|as|use)\b)[\w$]+/g) ?? [];

  function addsImports({ removed, added, heads }: TestEdit): boolean {
    const isImport = (line: string) => IMPORTS.test(line) || SAYS_NOTHING.test(line);
    const [had, has] = [removed, added].map((lines): string[] => [...namesIn(lines), ...sourcesIn(lines)]);
    return (
      [...removed, ...added].every(isImport) &&
      heads.every((head) => /^\s*(import|from|use|mod) /.test(head)) &&
      (had ?? []).every((word) => has?.includes(word)) &&
      namesIn(added).every((name) => had?.includes(name) || !known.has(name))
    );
  }

  function addsTests({ removed, added }: TestEdit): boolean {
    const depth = Math.min(...added.map(indentOf).filter((indent) => indent >= 0));
    const outermost = added.filter((line) => indentOf(line) === depth && !SAYS_NOTHING.test(line));
    const isAllowed = added.every((line) => SAYS_NOTHING.test(line)) || outermost.length > 0;
    return (
      removed.every((line) => /^\s*($|\/\/ )/.test(line)) &&
      isAllowed &&
      outermost.every((line) => STARTS_TEST.test(line))
    );
  }

  const rest = edits.filter((edit) => !addsTests(edit) && !addsImports(edit));
  // A difference may be drawn so that it takes in the end of the test before the new one.
  return rest.length > 0 || changedTests(file, after, before).length === 0 ? rest : edits;
}
