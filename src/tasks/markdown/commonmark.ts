/** What CommonMark says of a request: where its comments, code blocks and headings are. */
import type * as Mdast from "mdast-util-from-markdown";

type Root = ReturnType<typeof Mdast.fromMarkdown>;
type Node = Root | Root["children"][number];

/** A range of characters or of lines, from 0. The end is not part of it. */
export interface Span {
  readonly start: number;
  readonly end: number;
}

export type Block =
  | ({ readonly kind: "code" } & Span)
  | ({ readonly kind: "heading"; readonly depth: number; readonly text: string } & Span);

/**
 * A request's text is kept as written, so emphasis and links do not matter. Its lists are read by items.ts, since many
 * are not CommonMark's, and an indent there makes no code. Some of these also take quadratic time on a long line.
 */
const UNUSED = [
  "attention",
  "autolink",
  "blockQuote",
  "characterEscape",
  "characterReference",
  "codeIndented",
  "definition",
  "labelEnd",
  "labelStartImage",
  "labelStartLink",
  "list",
];

const BULLET_BEFORE_BLOCK = /^([ \t]*(?:[-*+]|\d{1,3}[.)])[ \t]+)(`{3,}|~{3,}|<!--)/gm;

/** Any other HTML would hide the headings and fences up to the next blank line. */
const OTHER_TAG = /<(?!!--)/g;

/** In the middle of a line. The parser would search the rest of the paragraph for the end of each. */
const UNCLOSED_COMMENT = /<(?<=\S[ \t]*<)(?!!--(?:(?!<!--).)*?-->)/gs;

function parse(text: string, alsoUnused: readonly string[] = []): Root {
  // Loaded late, because most commands read no request.
  const { fromMarkdown }: typeof Mdast = require("mdast-util-from-markdown");
  return fromMarkdown(text, { extensions: [{ disable: { null: [...UNUSED, ...alsoUnused] } }] });
}

/**
 * Lets a block open on a bullet's line, and keeps every offset. A fence gets filler after it, so that a line of a diff
 * such as "- ```" cannot close the block that it is in.
 */
function withoutLeadingBullets(text: string): string {
  return text.replace(BULLET_BEFORE_BLOCK, (_, bullet: string, opener: string) =>
    opener === "<!--" ? " ".repeat(bullet.length) + opener : opener + "x".repeat(bullet.length),
  );
}

function nodesIn(node: Node): Node[] {
  return [node, ...("children" in node ? node.children.flatMap(nodesIn) : [])];
}

function charactersOf({ position }: Node): Span {
  return { start: position?.start.offset ?? 0, end: position?.end.offset ?? 0 };
}

function linesOf({ position }: Node): Span {
  return { start: (position?.start.line ?? 1) - 1, end: position?.end.line ?? 0 };
}

/** The characters of each comment outside code. One that starts a line and is never closed runs to the end of the text. */
export function commentsIn(text: string): Span[] {
  if (!text.includes("<!--")) return [];

  const masked = withoutLeadingBullets(text).replace(OTHER_TAG, "x").replace(UNCLOSED_COMMENT, "x");
  const nodes = nodesIn(parse(masked)).filter(({ type }) => type === "html");
  // A node that starts a line takes the rest of its last line too, which may have text and more comments.
  return nodes.map(charactersOf).flatMap(({ start, end }) => {
    const comments = [...masked.slice(start, end).matchAll(/<!--.*?(?:-->|$)/gs)];
    return comments.map((found) => ({ start: start + found.index, end: start + found.index + found[0].length }));
  });
}

/** The lines of each fenced block and heading. An underlined heading has all the lines of its paragraph. */
export function blocksIn(text: string): Block[] {
  const source = withoutLeadingBullets(text);
  const blocks: Block[] = [];
  for (const node of parse(source, ["codeText", "htmlFlow", "htmlText"]).children) {
    if (node.type === "code") blocks.push({ kind: "code", ...linesOf(node) });
    if (node.type !== "heading") continue;

    const parts = node.children.map(charactersOf);
    const written = source.slice(parts[0]?.start ?? 0, parts.at(-1)?.end ?? 0);
    blocks.push({ kind: "heading", depth: node.depth, text: written, ...linesOf(node) });
  }
  return blocks;
}
