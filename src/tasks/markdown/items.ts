/**
 * The items of a section. People's lists are often not CommonMark's: they have "•" or "3、" for a bullet, no space after
 * "1.", an item a line with no bullet, a table's rows, or a nested item that is indented too little.
 */
import type { Line } from "./lines.ts";
import { RULE, type SectionLine } from "./sections.ts";

/** Its own text, with wrapped lines joined, and then the lines nested in it. */
export type Item = readonly [Line, ...Line[]];

const BULLET =
  /^(?:[-*+–](?:\s+|$)|-(?=[[\p{sc=Han}]|\p{Lu}\p{Ll})|[•·●▪◦]\s*|(?:\d{1,3}|[a-z])[.)](?:\s+|$|(?=[\p{sc=Han}`]|\p{Lu}\p{Ll}))|[(（]?(?:\d{1,3}|[一二三四五六七八九十]{1,3})[、．）)]\s*)/u;
const CHECKBOX = /^(?:\[ ?[xX✓✔]? ?\](?!\()|[☐☑☒□✅]\ufe0f?)\s*/u;
const TABLE_RULE = /^(?=.*-)[\s|:-]+$/;
const MARKED = /[([（](checks?|检查|檢查)[:：]/i;
const LEAD_IN = /[:：][*_]{0,2}$/;

export function isPlaceholder(text: string): boolean {
  return /^[*_(（]{0,2}(no response|none|n\/a|无|無|暂无|暫無|)[.。]?[*_)）]{0,2}[.。]?$/i.test(text.trim());
}

export function withoutBullet(text: string): string {
  return text.trim().replace(BULLET, "").replace(CHECKBOX, "");
}

export function isBulleted({ text, code }: Line): boolean {
  return !code && withoutBullet(text) !== text.trim() && !RULE.test(text);
}

export function written(item: readonly Line[]): string {
  return item
    .map(({ text }) => text)
    .join("\n")
    .trim();
}

/** `prose` is what is not an item: lead-ins, sub-headings, table headers, and paragraphs beside a list. */
export function itemsOf(lines: readonly SectionLine[]): { items: Item[]; prose: Line[] } {
  const groups: Line[][] = [[]];
  for (const line of lines) {
    if (line.subheading) groups.push([]);
    else groups.at(-1)?.push(line);
  }

  const entries = groups.flatMap(entriesOf).filter(({ item }) => !isPlaceholder(written(item)));
  const subheadings = lines.filter((line) => line.subheading);
  return {
    items: entries.filter(({ prose }) => !prose).map(({ item }) => item),
    prose: [...subheadings, ...entries.filter(({ prose }) => prose).flatMap(({ item }) => item)],
  };
}

interface Entry {
  readonly item: [Line, ...Line[]];
  readonly indent: number;
  readonly bulleted: boolean;
  prose: boolean;
}

function entriesOf(lines: readonly Line[]): Entry[] {
  const listed = lines.some((line) => isBulleted(line) || (!line.code && line.text.startsWith("|")));
  const entries: Entry[] = [];

  for (const [index, line] of lines.entries()) {
    const text = line.text.trim();
    if (!line.code && (text === "" || RULE.test(text) || /^<\/?details>$/.test(text))) continue;

    const open = entries.at(-1);
    const above = lines[index - 1];
    const indent = indentOf(line);
    const row = !line.code && text.startsWith("|");
    const bulleted = isBulleted({ ...line, code: line.code && above?.code }) && !(line.code && /^[`~]/.test(text));
    const nested = open !== undefined && !open.prose && indent > open.indent + 1 && (open.bulleted || !bulleted);

    if (open && row && !nested && TABLE_RULE.test(text)) open.prose = true;
    else if (open && above && !bulleted && !row && wraps(open, above, line)) {
      const last = open.item.pop() ?? line;
      open.item.push({ ...last, text: `${last.text} ${text}` });
    } else if (open && (nested || (line.code && !bulleted))) {
      const margin = Math.min(open.indent, line.text.search(/\S|$/));
      open.item.push({ ...line, text: line.text.slice(margin).trimEnd() });
    } else {
      const own = row ? text.replace(/^\||\|$/g, "").trim() : withoutBullet(text);
      const prose = listed && !bulleted && !row && !MARKED.test(text);
      entries.push({ item: [{ ...line, text: own }], indent, bulleted, prose });
    }
  }

  for (const entry of entries.slice(0, -1)) entry.prose ||= !entry.bulleted && LEAD_IN.test(written(entry.item));
  return entries;
}

function indentOf({ text }: Line): number {
  return text.slice(0, text.search(/\S|$/)).replace(/[\t\u3000]/g, "    ").length;
}

/** Without bullets, each line is an item unless the line above plainly breaks off. */
function wraps(open: Entry, above: Line, line: Line): boolean {
  const previous = above.text.trim();
  if (line.code || above.code || previous === "" || RULE.test(previous)) return false;
  if (indentOf(line) > open.indent) return true;
  if (open.bulleted) return !LEAD_IN.test(line.text.trim());

  const full = previous.length >= 60 && previous.includes(" ") && !/[.!?:)\]。]$/.test(previous);
  return /[,，、]$/.test(previous) || (full && /^\s*[a-z]+\b(?![/.]\w)/.test(line.text));
}
