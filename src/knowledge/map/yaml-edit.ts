/** Edits the knowledge file in place. Printing its tree again would not keep a person's layout. */
import {
  type Document,
  isCollection,
  isMap,
  isNode,
  isPair,
  isScalar,
  LineCounter,
  parseDocument,
  type YAMLMap,
  type YAMLSeq,
} from "yaml";
import type { Path } from "../../config/yaml.ts";
import { KNOWLEDGE_FILE } from "../root.ts";
import { openForEditing, type Splice } from "./editable-file.ts";

/** A key at the top of the file, to which lines are added. */
export interface YamlSection {
  readonly key: string;
  readonly isList: boolean;
  /** Each fits on a line, in flow style. */
  readonly items: readonly string[];
}

/** Offsets are those of the parsed text, whose indents have no tabs. */
interface Source {
  readonly document: Document;
  readonly text: string;
  /** As the file has it, for the line that an offset is on. */
  indentAt(offset: number): string;
}

export function addItems(bytes: Buffer, { key, isList, items }: YamlSection): Buffer {
  if (items.length === 0) return bytes;

  const inline = isList ? `[${items.join(", ")}]` : `{ ${items.join(", ")} }`;
  const lines = (indent: string) => items.map((item) => `\n${indent}${isList ? "- " : ""}${item}`).join("");
  return edit(bytes, (source) => {
    const top = source.document.contents;
    const pair = isMap(top) ? top.items.find((each) => isScalar(each.key) && each.key.value === key) : undefined;
    if (!pair) return [addKey(source, `${key}: ${inline}`, (indent) => `${key}:${lines(`${indent}  `)}`)];

    const { value } = pair;
    if (isCollection(value)) {
      if (value.flow) return [addInline(value, items.join(", "))];
      return [afterLine(source, endOf(value), lines(source.indentAt(startOf(value))))];
    }

    // The key is empty, or says `null`.
    const word = { start: startOf(value), end: endOf(value) };
    if (word.end > word.start) return [{ ...word, text: inline }];
    return [afterLine(source, endOf(pair.key), lines(`${source.indentAt(startOf(pair.key))}  `))];
  });
}

/** Sets a key at the top of the file. If it is new, `comment` goes above it. */
export function setKey(bytes: Buffer, key: string, value: string, comment: string): Buffer {
  return edit(bytes, (source) => {
    const node = source.document.get(key, true);
    if (!isNode(node))
      return [addKey(source, `${key}: ${value}`, (indent) => `# ${comment}\n${indent}${key}: ${value}`)];

    const start = startOf(node);
    const end = source.text.slice(0, endOf(node)).trimEnd().length;
    return [start < end ? { start, end, text: value } : { start: end, end, text: ` ${value}` }];
  });
}

export function setWords(bytes: Buffer, paths: readonly Path[], word: string): Buffer {
  return edit(bytes, ({ document }) =>
    paths
      .map((path) => path.reduce<unknown>(childAt, document.contents))
      .filter(isScalar)
      .map((node) => ({ start: startOf(node), end: endOf(node), text: word })),
  );
}

/** A key such as `true` or `1` is no string in the tree, so keys are compared as text. */
function childAt(node: unknown, key: PropertyKey): unknown {
  if (isMap(node)) return node.items.find((pair) => String(pair.key) === key)?.value;
  return isCollection(node) ? node.get(key, true) : undefined;
}

function addKey(source: Source, inline: string, block: (indent: string) => string): Splice {
  const top = source.document.contents;
  if (isMap(top) && top.flow) return addInline(top, inline);

  const indent = isMap(top) ? source.indentAt(startOf(top)) : "";
  const end = source.text.replace(/^\.\.\.\s*$(?![\s\S]*^[^#\n])[\s\S]*/m, "").trimEnd().length;
  return afterLine(source, end, `${end === 0 ? "" : "\n\n"}${indent}${block(indent)}`);
}

function addInline(collection: YAMLMap | YAMLSeq, text: string): Splice {
  const last = collection.items.at(-1);
  const at = last === undefined ? startOf(collection) + 1 : endOf(last);
  return { start: at, end: at, text: last === undefined ? text : `, ${text}` };
}

/** At the end of the line that has the character before `offset`. */
function afterLine({ text: whole }: Source, offset: number, text: string): Splice {
  const at = `${whole}\n`.indexOf("\n", offset - 1);
  return { start: at, end: at, text };
}

function startOf(node: unknown): number {
  return (isNode(node) ? node.range?.[0] : undefined) ?? 0;
}

/** Just past the last word, since a block's own range takes in the comments below it. */
function endOf(node: unknown): number {
  if (isPair(node)) return Math.max(endOf(node.key), endOf(node.value));
  if (isCollection(node) && !node.flow) return endOf(node.items.at(-1));
  return (isNode(node) ? node.range?.[1] : undefined) ?? 0;
}

function edit(bytes: Buffer, change: (source: Source) => Splice[]): Buffer {
  const file = openForEditing(KNOWLEDGE_FILE, bytes);
  const lines = [...file.text.matchAll(/(?<=^|\n|\r(?!\n))[^\r\n]*/g)];
  const indentOf = (line = "") => /^[ \t\u00a0]*/.exec(line)?.[0] ?? "";

  // As in reading the file, a tab is as wide as makes sense of it.
  const parseWith = (tab: number) => {
    const spaced = lines.map(([line]) =>
      line.replace(/^[ \t\u00a0]+/, (each) => each.replaceAll("\t", " ".repeat(tab))),
    );
    const text = spaced.join("\n").replaceAll("\u00a0", " ");
    const lineCounter = new LineCounter();
    return { text, spaced, lineCounter, document: parseDocument(text, { lineCounter }) };
  };
  const { text, spaced, lineCounter, document } =
    [2, 4, 8].map(parseWith).find((each) => each.document.errors.length === 0) ?? parseWith(2);

  // Only indents differ, so a place is as far from the end of its line in both.
  const inFile = (offset: number) => {
    const { line, col } = lineCounter.linePos(offset);
    const { index = 0, 0: original = "" } = lines[line - 1] ?? {};
    return index + original.length - ((spaced[line - 1]?.length ?? 0) - (col - 1));
  };
  const indentAt = (offset: number) => indentOf(lines[lineCounter.linePos(offset).line - 1]?.[0]);
  const splices = change({ document, text, indentAt });
  return file.with(splices.map((splice) => ({ ...splice, start: inFile(splice.start), end: inFile(splice.end) })));
}
