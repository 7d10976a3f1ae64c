/** What gives lines their meaning besides their own text: the blocks that hold them, and a comment around them. */
import { memo } from "../basis/memo.ts";
import { firstIndex } from "../basis/ranges.ts";
import { isSealed, type Version } from "../basis/version.ts";
import { addressOf, outlineOf } from "../evidence/related/definitions.ts";
import { quotedIn } from "./quoting.ts";

export interface LineSetting {
  /** From the outside in: a function's or type's name, and for any other block the words that open it. */
  readonly within: readonly string[];
  /** Whether it begins inside a comment or a string of several lines. */
  readonly isQuoted: boolean;
}

export type SettingFinder = (line: number) => LineSetting;

/** A blank line, a comment or a directive. `#id {` and `#method(` are none. */
const NO_CODE = /^\s*($|#(?![\w-].*\{\s*$|[\w$]+[(<])|\/[/*]|--\s|<!--)/;
/** These languages put a label further out than the lines around it. */
const HAS_LABELS = /\.(go|[ch](pp|xx)?|cc|hh|cs)$/;
const LABEL = /^\s*(?!default\b)\w+:\s*(\/\/.*)?$/;
/** It goes on with what an earlier line began, and does not tell by itself which block that is. */
const CONTINUES = /^\s*(?!\}\s*else if\b)([)\]}>]|\{\s*$|(else(?! if\b)|except|catch|finally|where)\b)/;
/** It ends a condition or a list of parameters that has several lines. */
const ENDS_HEADER = /^\s*(\)|[}\]]\s*[):=])/;
const MAX_HEADER = 1000;

/** Gives the setting of a line of a version. A file that is kept only as hashes shows none. */
export function settingsIn(path: string, { lines }: Version): SettingFinder {
  const text = lines.map((line) => line.trimEnd()).join("\n");
  const starts = [0, ...[...text.matchAll(/\n/g)].map(({ index }) => index + 1)];
  const indexAt = (offset: number) => firstIndex(starts, (start) => start > offset) - 1;
  const quoted = quotedIn(path, text);
  const names = new Map(
    outlineOf({ path, text }).definitions.map((definition) => [
      indexAt(definition.at),
      path.endsWith(".go") ? addressOf(definition) : definition.name,
    ]),
  );

  /** The offset of the comment or string in which a line begins. */
  function quoteAround(index: number): number | undefined {
    const start = starts[index] ?? 0;
    const range = quoted[firstIndex(quoted, ({ to }) => to >= start)];
    return range && range.from < start ? range.from : undefined;
  }

  const lineAt = (index: number) => lines[index] ?? "";
  const indentOf = (index: number) => lineAt(index).search(/\S/);
  const isCode = (index: number) =>
    !NO_CODE.test(lineAt(index)) &&
    !isSealed(lineAt(index)) &&
    !(HAS_LABELS.test(path) && LABEL.test(lineAt(index))) &&
    quoteAround(index) === undefined;

  /** The nearest code above a line that is indented no further than `indent`. */
  function codeAbove(index: number, indent: number): number | undefined {
    for (let above = index - 1; above >= 0 && indent >= 0; above--)
      if (indentOf(above) <= indent && isCode(above)) return above;
  }

  /** The line that began what this one goes on with, such as the `if` of an `else`. */
  function headOf(index: number): number {
    let head = index;
    while (CONTINUES.test(lineAt(head)) || (head !== index && /^\s*(\}\s*)?el(se )?if\b/.test(lineAt(head)))) {
      const above = codeAbove(head, indentOf(head));
      if (above === undefined || indentOf(above) < indentOf(head)) break;
      // An item of a list has nothing to do with the one before it.
      if (lineAt(head).trim() === "{" && /[,;}]\s*$/.test(lineAt(above))) break;
      head = above;
    }
    return head;
  }

  const nameOfBlock = memo((index: number) => {
    const head = headOf(index);
    const header = ENDS_HEADER.test(lineAt(index))
      ? lines.slice(head, index + 1)
      : [...new Set([head, index])].map(lineAt);
    return names.get(head) ?? wordsOf(header);
  });

  function blocksAround(index: number): string[] {
    const blocks: string[] = [];
    for (let at = codeAbove(index, indentOf(index) - 1); at !== undefined; at = codeAbove(at, indentOf(at) - 1))
      blocks.unshift(nameOfBlock(at));
    return blocks;
  }

  return (line) => {
    const quote = quoteAround(line - 1);
    if (quote === undefined) return { within: blocksAround(line - 1), isQuoted: false };

    // The indentation inside a comment or a string says nothing, so it stands where it begins.
    const first = indexAt(quote);
    const owner = names.get(first) ?? wordsOf([text.slice(starts[first], quote)]);
    return { within: [...blocksAround(first), ...(owner ? [owner] : [])], isQuoted: true };
  };
}

/** Without what a formatter may change, comments, and the parameters of a callback. */
function wordsOf(header: readonly string[]): string {
  return header
    .map((line) => line.slice(0, MAX_HEADER).replace(/(^|\s)(\/\/|#\s).*/s, ""))
    .join(" ")
    .slice(0, MAX_HEADER)
    .replace(/(async\s*)?(\([^()]*\)(:[^=]*)?|\b\w+)\s*=>/g, "=>")
    .replace(/,(?=\s*[)\]}])|\s/g, "")
    .replaceAll("'", '"')
    .replace(/(?<=.)[{:]$/, "");
}
