/** Where a file has comments and strings of several lines. */
import { extname } from "node:path";
import type { Range } from "../basis/ranges.ts";

const STRING = String.raw`"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'`;
const LONG_STRING = String.raw`"(?:\\.|[^"\\])*"`;
const TRIPLE = String.raw`"""(?:\\.|[^\\])*?(?:"""|$)|'''(?:\\.|[^\\])*?(?:'''|$)`;
const HASH = String.raw`#[^\n]*`;
const DASHES = String.raw`--[^\n]*`;
const SLASHES = String.raw`//[^\n]*`;
const LINE_START = String.raw`(?<![^\n])`;

const block = (open: string, close: string) => `${open}.*?(?:${close}|$)`;
/** It may hold blocks of its own kind, one level deep. */
const nesting = (open: string, close: string) => `${open}(?:${block(open, close)}|.)*?(?:${close}|$)`;

const STARS = block(String.raw`/\*`, String.raw`\*/`);
const NESTING_STARS = nesting(String.raw`/\*`, String.raw`\*/`);
const DIRECTIVE = String.raw`${LINE_START}[ \t]*#[ \t]*`;
const IF_ZERO = String.raw`${DIRECTIVE}if[ \t]+(?:0|false)\b(?:${block(`${DIRECTIVE}if`, `${DIRECTIVE}endif`)}|.)*?(?:${DIRECTIVE}e(?:lse|lif|ndif)|$)`;
const hereDocument = (open: string) => String.raw`${open}['"\\]?(?<word>[A-Za-z_]\w*)\b.*?\n[ \t]*\k<word>\b`;
const REGEXP = String.raw`/(?<=(?:[=(,:;!&|?[\n]|=>|return)[ \t]{0,40}/)(?:\\[^\n]|\[(?:\\[^\n]|[^\]\\\n]){0,200}\]|[^/[\\\n]){1,500}/`;
const SCRIPT = [SLASHES, STARS, STRING, REGEXP, String.raw`\x60(?:\\.|[^\x60\\])*\x60`];
const MARKUP = [block("<!--", "-->"), block(String.raw`\{\{!--`, "--\\}\\}"), block("<%(?:--|#)", "%>")];

/** By extension. The comments and strings of one line are there so that no sign inside them opens a longer one. */
const SYNTAXES: readonly (readonly [string, readonly string[]])[] = [
  ["[cm]?[jt]sx?|jsonc|json5", SCRIPT],
  ["vue|svelte|astro", [...MARKUP, ...SCRIPT]],
  ["html?|xml|xaml|svg|mdx?|csproj|plist|hbs|erb|jsp", MARKUP],
  ["j2|jinja2?|twig|njk", [...MARKUP, block(String.raw`\{#`, String.raw`#\}`)]],
  ["py[ix]?|toml|exs?|graphql|bzl", [HASH, TRIPLE, STRING]],
  ["go", [SLASHES, STARS, STRING, block("`", "`")]],
  ["rs", [SLASHES, NESTING_STARS, String.raw`\br(?<marks>#*)".*?"\k<marks>|'(?:\\.|[^'\\])'`, LONG_STRING]],
  ["kts?|scala|swift|dart", [SLASHES, NESTING_STARS, TRIPLE, STRING]],
  ["[ch](?:pp|xx)?|cc|hh|mm?|cu|cs|java|groovy|gradle|proto|sol", [SLASHES, STARS, IF_ZERO, TRIPLE, STRING]],
  ["css", [STARS, STRING]],
  ["scss|less", [SLASHES, STARS, STRING]],
  ["php|tf|hcl", [SLASHES, HASH, STARS, hereDocument("<<[-<]?"), STRING]],
  ["sql", [DASHES, STARS, STRING]],
  ["sh|bash|zsh", [String.raw`(?<!\S)${HASH}|\\.|<<<|\(\([^\n]*?\)\)`, hereDocument("<<-? ?"), LONG_STRING, "'[^']*'"]],
  ["rb|rake", [block(`${LINE_START}=begin`, "\n=end"), HASH, hereDocument("<<[-~]?"), STRING]],
  ["p[lm]", [block(`${LINE_START}=[a-z]`, "\n=cut"), HASH, hereDocument("<<[-~]?"), STRING]],
  ["lua", [String.raw`(?:--)?\[(?<level>=*)\[.*?(?:\]\k<level>\]|$)`, DASHES, STRING]],
  ["hs|elm", [nesting(String.raw`\{-`, String.raw`-\}`), DASHES, STRING]],
  ["mli?|fsx?", [nesting(String.raw`\(\*(?!\))`, String.raw`\*\)`), STRING]],
  ["jl", [nesting("#=", "=#"), HASH, TRIPLE, STRING]],
  ["psm?1", [block("<#", "#>"), HASH, STRING]],
];

/** The offsets of each one's first and last character, in order. */
export function quotedIn(path: string, text: string): Range[] {
  const extension = extname(path);
  const [, patterns] = SYNTAXES.find(([names]) => new RegExp(`^\\.(?:${names})$`, "i").test(extension)) ?? [];
  if (!patterns) return [];

  return [...text.matchAll(new RegExp(patterns.join("|"), "gs"))]
    .filter(([found]) => found.includes("\n"))
    .map(({ 0: found, index }) => ({ from: index, to: index + found.length - 1 }));
}
