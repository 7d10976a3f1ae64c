/** What gives lines their meaning besides their own text: the blocks that hold them, and a comment around them. */
import { extname } from "node:path";
import type { Range } from "../basis/ranges.ts";
import { isSealed, type Version } from "../basis/version.ts";
import { outlineOf } from "../evidence/related/definitions.ts";

export interface LineSetting {
  /** From the outside in: a function's or type's name, and for any other block its first line. */
  readonly within: readonly string[];
  /** Whether it begins inside a comment or a string of several lines. */
  readonly isQuoted: boolean;
}

const STRING = String.raw`"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'`;
const MARKUP = "<!--.*?(?:-->|$)";
const SLASHES = String.raw`//[^\n]*|(?<![\\\w])/\*.*?(?:\*/|$)|${STRING}|\`(?:\\.|[^\`\\])*\`|\n[ \t]*#if 0\b.*?\n[ \t]*#e(?:lse|ndif)`;

/** By extension, the comments and strings. Those of one line are there so that no sign inside them opens a longer one. */
const QUOTED = [
  [/^\.pyi?$/, String.raw`#[^\n]*|""".*?(?:"""|$)|'''.*?(?:'''|$)|${STRING}`],
  [/^\.rb$/, String.raw`\n=begin\b.*?(?:\n=end|$)`],
  [/^\.lua$/, String.raw`--\[\[.*?(?:\]\]|$)`],
  [/^\.(html?|xml|svg|md|csproj|plist)$/, MARKUP],
  [/^\.(vue|svelte|astro)$/, `${MARKUP}|${SLASHES}`],
  [/^\.([cm]?[jt]sx?|jsonc|go|rs|java|kts?|scala|swift|dart|cs|[ch](pp)?|cc|php|s?css|less|sql|proto|tf)$/, SLASHES],
] as const;

/** A comment, a directive, or the rest of a block's first lines. */
const OPENS_NO_BLOCK = /^\s*($|#|\/\/|\/?\*|[)\]{]\s*$|[)\]].*[:{]\s*$|\{\s*$)/;

/** Gives the setting of a line of a version. A file that is kept only as hashes shows none. */
export function settingsIn(path: string, { lines }: Version): (line: number) => LineSetting {
  const text = lines.join("\n");
  const starts = [...text.matchAll(/^|(?<=\n)/g)].map(({ index }) => index);
  const pattern = QUOTED.find(([extension]) => extension.test(extname(path)))?.[1];
  const quoted = (pattern ? [...text.matchAll(new RegExp(pattern, "gs"))] : [])
    .filter(([found]) => found.includes("\n"))
    .map(({ 0: found, index }): Range => ({ from: index + 1, to: index + found.length - 1 }));
  const { definitions } = outlineOf({ path, text });

  const isQuotedAt = (index: number) =>
    quoted.some(({ from, to }) => from < (starts[index] ?? 0) && (starts[index] ?? 0) <= to);
  const nameOn = (index: number) =>
    definitions.find(({ at }) => (starts[index] ?? 0) <= at && at < (starts[index + 1] ?? Infinity))?.name;

  return (line) => {
    const within: string[] = [];
    let indent = (lines[line - 1] ?? "").search(/\S/);
    for (let index = line - 2; index >= 0 && indent > 0; index--) {
      const above = lines[index] ?? "";
      if (above.search(/\S/) >= indent || OPENS_NO_BLOCK.test(above) || isSealed(above) || isQuotedAt(index)) continue;

      indent = above.search(/\S/);
      within.unshift(nameOn(index) ?? above.trim());
    }
    return { within, isQuoted: isQuotedAt(line - 1) };
  };
}
