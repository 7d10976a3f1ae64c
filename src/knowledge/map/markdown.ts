import Slugger from "github-slugger";
import { fromMarkdown } from "mdast-util-from-markdown";

type Root = ReturnType<typeof fromMarkdown>;
type Node = Root | Root["children"][number];

export interface MarkdownLink {
  readonly url: string;
  readonly line: number;
}

function nodesIn(node: Node): Node[] {
  return [node, ...("children" in node ? node.children.flatMap(nodesIn) : [])];
}

/** Where the text has code, in blocks or inline. */
export function codeIn(text: string): { start: number; end: number }[] {
  return nodesIn(fromMarkdown(text))
    .filter(({ type }) => type === "code" || type === "inlineCode")
    .map(({ position }) => ({ start: position?.start.offset ?? 0, end: position?.end.offset ?? 0 }));
}

export function linksIn(text: string): MarkdownLink[] {
  const nodes = nodesIn(fromMarkdown(text));
  // A definition that nothing uses is a common way to write a comment, and one with a caret is a footnote.
  const used = nodes.flatMap((node) => ("referenceType" in node && node.identifier[0] !== "^" ? node.identifier : []));

  return nodes.flatMap((node) => {
    const line = node.position?.start.line ?? 1;
    if (node.type === "html")
      return attributesIn(node.value, /<(?:a|img)\b[^>]*?\s(?:href|src)=["']([^"']*)/gi).map(({ value, below }) => ({
        url: value,
        line: line + below,
      }));

    const isLink = node.type === "link" || node.type === "image";
    return isLink || (node.type === "definition" && used.includes(node.identifier)) ? [{ url: node.url, line }] : [];
  });
}

/** What may follow `#` in a link to this text, in lower case: its headings as GitHub names them, and its ids. */
export function anchorsIn(text: string): string[] {
  const slugger = new Slugger();
  return nodesIn(fromMarkdown(text)).flatMap((node) => {
    if (node.type === "html") {
      const ids = attributesIn(node.value, /\s(?:id|name)=["']?([^"'\s>]+)/gi).map(({ value }) => value.toLowerCase());
      const headings = attributesIn(node.value, /<h[1-6]\b[^>]*>([\s\S]*?)<\/h[1-6]>/gi);
      return [...ids, ...headings.map(({ value }) => slugger.slug(value.replace(/<[^>]*>/g, "").trim()))];
    }
    if (node.type !== "heading") return [];

    const title = nodesIn(node)
      .map((each) => (each.type === "text" || each.type === "inlineCode" ? each.value : ""))
      .join("");
    return [slugger.slug(title), ...(/\{\s*#([^\s}]+)\s*\}$/.exec(title.toLowerCase())?.slice(1) ?? [])];
  });
}

/** Each match's group outside comments, and how many lines down it is. */
function attributesIn(html: string, pattern: RegExp): { value: string; below: number }[] {
  const shown = html.replace(/<!--[\s\S]*?(-->|$)/g, (comment) => comment.replace(/.+/g, ""));
  return [...shown.matchAll(pattern)].map(({ 1: value = "", index }) => ({
    value,
    below: shown.slice(0, index).split("\n").length - 1,
  }));
}
