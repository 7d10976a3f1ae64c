/** What an edit did to a file, by definitions and lines. */
import { addedBy, hunksBetween, removedBy } from "../../basis/hunks.ts";
import { groupBy } from "../../basis/memo.ts";
import type { Range } from "../../basis/ranges.ts";
import { versionOf } from "../../basis/version.ts";
import { addressOf, type CodeDefinition, definitionAt, type Outline, outlineOf } from "./definitions.ts";

export interface EditedFile {
  readonly path: string;
  /** Empty for a file that was not there, or whose text cannot be had. */
  readonly before: string;
}

export interface ChangedCode {
  /** Those that were added, altered or removed, or else the file. */
  readonly definitions: readonly CodeDefinition[];
  /** The lines that were added or removed. */
  readonly lines: readonly string[];
}

export function changeOf(present: Outline, before: string): ChangedCode {
  const { source } = present.file;
  const earlier = outlineOf({ path: source.path, text: before });
  const hunks = hunksBetween(versionOf(before, false), versionOf(source.text, false));
  const added = linesIn(present, hunks.map(addedBy));
  const removed = linesIn(earlier, hunks.map(removedBy));

  const successors = groupBy([present.file, ...present.definitions], addressOf);
  const altered = new Set(added.map(({ definition }) => definition));
  for (const definition of new Set(removed.map(({ definition }) => definition)))
    altered.add(successors.get(addressOf(definition))?.[0] ?? definition);

  // Whoever imports a file that has come or gone is concerned, whatever they take from it.
  if (altered.size === 0 || before === "" || source.text === "") altered.add(present.file);
  return { definitions: [...altered], lines: [...added, ...removed].map(({ text }) => text) };
}

/** Those that are not blank. */
function linesIn(outline: Outline, ranges: readonly Range[]): { text: string; definition: CodeDefinition }[] {
  const lines = [...outline.file.source.text.matchAll(/[^\n]*\n?/g)];
  return ranges
    .flatMap(({ from, to }) => lines.slice(from - 1, to))
    .filter(([text]) => text.trim() !== "")
    .map((line) => ({ text: line[0], definition: definitionAt(outline, line.index) }));
}
