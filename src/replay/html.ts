/** A page that loads nothing and runs no script. */
import { plain } from "../text/plain.ts";
import type { Table } from "./figures.ts";
import type { Pen } from "./timeline.ts";

const STYLE = `
:root { color-scheme: light dark; font: 15px/1.45 system-ui, sans-serif }
body { max-width: 62rem; margin: 2rem auto; padding: 0 1rem }
h2 { margin-top: 2rem }
h3 { margin: 0; font-size: 1rem; overflow-wrap: anywhere }
section { padding: 1rem 0; border-top: 1px solid #8884; content-visibility: auto; contain-intrinsic-size: auto 14rem }
section p { margin: .1rem 0 .4rem }
.table { overflow-x: auto; margin: 1rem 0 }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { padding: .2rem 1rem .2rem 0; text-align: left; vertical-align: top }
.numbers :is(th, td) + :is(th, td) { text-align: right }
thead th { border-bottom: 1px solid #8888 }
summary { cursor: pointer }
.quiet { opacity: .75 }`;

const escapeHtml = (words: string) => words.replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);

export const text = (words: string) => escapeHtml(plain(words, 400));

export const pen: Pen<{ html: string }> = (tag, attributes, ...children) => {
  const given = Object.entries(attributes).map(([name, value]) => ` ${name}="${escapeHtml(String(value))}"`);
  const inside = children.map((child) => (typeof child === "string" ? escapeHtml(child) : child.html));
  return { html: `<${tag}${given.join("")}>${inside.join("")}</${tag}>` };
};

export function documentOf(title: string, style: string, body: string): string {
  return `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>${text(title)}</title>
<style>${STYLE}${style}</style>
<h1>${text(title)}</h1>
${body}
</html>
`;
}

function rowOf([first = "", ...rest]: readonly string[], cell = "td"): string {
  return `<tr><th>${text(first)}</th>${rest.map((words) => `<${cell}>${text(words)}</${cell}>`).join("")}</tr>`;
}

export function labelled(rows: Table): string {
  return `<div class="table"><table>${rows.map((row) => rowOf(row)).join("")}</table></div>`;
}

export function headed([head = [], ...rows]: Table, style = ""): string {
  return `<div class="table"><table class="${style}"><thead>${rowOf(head, "th")}</thead>${rows.map((row) => rowOf(row)).join("")}</table></div>`;
}
