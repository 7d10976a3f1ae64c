/** Reads a YAML file as people type it and editors save it, and says where it is wrong. */

import { isDeepStrictEqual } from "node:util";
import { type Document, isMap, isNode, isScalar, isSeq, LineCounter, parseDocument, visit, type YAMLError } from "yaml";
import type * as z from "zod";
import { decode } from "../text/decode.ts";
import { messageOf } from "../text/errors.ts";
import { describeSize, MB } from "../workspace/read.ts";
import type { Source } from "./cache.ts";
import { suggestion } from "./suggestion.ts";

export const MAX_YAML_BYTES = 2 * MB;

export type Path = readonly PropertyKey[];

/** One kind of file. Its functions get paths without the indexes of lists. */
export interface Dialect<File> {
  readonly schema: z.ZodType<File>;
  /** The fixed keys at a place. */
  keysAt(path: readonly string[]): string[];
  /** The value that a word stands for at a place. Undefined leaves it as YAML read it. */
  readWord(written: string, bare: boolean, path: readonly string[]): unknown;
  /** What to do about an unknown key, if there is better advice than the nearest one. */
  advise?(key: string, path: readonly string[]): string | undefined;
}

export interface Parsed<File> {
  readonly file: File;
  /** One line with the file, the line of the key at `path`, and the cause. */
  problemAt(path: Path, cause: string): string;
}

export function parseYaml<File>(
  { name, bytes }: Source,
  dialect: Dialect<File>,
  maxBytes = MAX_YAML_BYTES,
): Parsed<File> | { problem: string } {
  if (bytes.length > maxBytes) return { problem: `${name}:1: the file is over ${describeSize(maxBytes)}. Shorten it.` };

  const text = decode(bytes).replaceAll("\u00a0", " ");
  const parseWith = (tab: number) => {
    const spaced = text.replace(/^[ \t]+/gm, (indent) => indent.replaceAll("\t", " ".repeat(tab)));
    try {
      return parseText(name, spaced, dialect);
    } catch (error) {
      if (!(error instanceof RangeError)) throw error;
      return { problem: `${name}:1: it is nested too deeply. Correct the YAML.` };
    }
  };

  // Among spaces, a tab is as wide as the writer's editor showed it.
  const widths = text.includes("\t") ? [2, 4, 8] : [2];
  const readings = widths.map(parseWith);
  const [first, ...others] = readings.filter((reading) => "file" in reading);
  if (!first) return readings[0] ?? parseWith(2);
  if (others.every(({ file }) => isDeepStrictEqual(file, first.file))) return first;

  const line = text.split("\n").findIndex((each) => /^ *\t/.test(each)) + 1;
  return { problem: `${name}:${line}: what the file means depends on the width of a tab. Indent it with spaces only.` };
}

function parseText<File>(name: string, text: string, dialect: Dialect<File>): Parsed<File> | { problem: string } {
  const lineCounter = new LineCounter();
  const document = parseDocument(text, { lineCounter, prettyErrors: false, merge: true });
  const at = (offset: number, cause: string) => `${name}:${lineCounter.linePos(offset).line}: ${cause}`;
  const problemAt = (path: Path, cause: string) => at(offsetOf(document, path), cause);

  // YAML reads `! grep x` or `!docs/**` as a tag, and would drop it.
  const [error] = [...document.errors, ...document.warnings.filter(({ code }) => code === "TAG_RESOLVE_FAILED")];
  if (error) return { problem: at(error.pos[0], explainSyntax(error)) };

  const misread = findMisread(document);
  if (misread) return { problem: at(misread.offset, misread.cause) };

  readWords(document.contents, [], dialect);
  let value: unknown;
  try {
    value = document.toJS() ?? {};
  } catch (cause) {
    return { problem: at(0, `${messageOf(cause)}. Correct the YAML.`) };
  }

  const result = dialect.schema.safeParse(value);
  if (result.success) return { file: result.data, problemAt };

  const { path, cause } = explain(result.error.issues, dialect);
  return { problem: problemAt(path, cause) };
}

const NEEDS_QUOTES = 'a value that starts with "*" or "!" needs quotes around it.';

function explainSyntax({ code, message }: YAMLError): string {
  if (code === "TAG_RESOLVE_FAILED") return NEEDS_QUOTES;

  const next = code === "BLOCK_AS_IMPLICIT_KEY" ? 'Check the indent, and put quotes around a value that has ": "' : "";
  return `${message.replace(/\.$/, "")}. ${next || "Correct the YAML"}.`;
}

/** Where YAML has taken the start of a pattern or a command for its own syntax, or an entry would vanish. */
function findMisread(document: Document): { offset: number; cause: string } | undefined {
  let found: { offset: number; cause: string } | undefined;
  visit(document, {
    Alias(_, alias) {
      if (!alias.resolve(document)) found ??= { offset: alias.range?.[0] ?? 0, cause: NEEDS_QUOTES };
    },
    Scalar(place, { tag, range, value }) {
      const offset = range?.[0] ?? 0;
      if (tag === "!") found ??= { offset, cause: NEEDS_QUOTES };
      if (place === "key" && value === "__proto__") found ??= { offset, cause: "that cannot name anything." };
    },
  });
  return found;
}

/**
 * Gives each plain word the type that its key wants. People write `off` for false, which YAML 1.2 reads as text, and
 * `true` for a command, which it does not. They leave a key empty when they comment out the rest.
 */
function readWords(node: unknown, path: readonly string[], dialect: Dialect<unknown>): void {
  if (isSeq(node)) for (const item of node.items) readWords(item, path, dialect);
  if (isScalar(node))
    node.value = dialect.readWord(node.source ?? String(node.value), node.type === "PLAIN", path) ?? node.value;
  if (!isMap(node)) return;

  const isEmpty = (value: unknown) => value === null || (isScalar(value) && value.value === null);
  node.items = node.items.filter(({ key, value }) => !(isEmpty(value) && dialect.keysAt(path).includes(String(key))));
  for (const { key, value } of node.items) if (!isEmpty(value)) readWords(value, [...path, String(key)], dialect);
}

function explain(
  issues: readonly z.core.$ZodIssue[],
  dialect: Dialect<unknown>,
  base: Path = [],
): { path: Path; cause: string } {
  // A mistyped key also leaves the right one missing.
  const issue = issues.find(({ code }) => code === "unrecognized_keys") ?? issues[0];
  const path = [...base, ...(issue?.path ?? [])];
  const keys = path.filter((part) => typeof part === "string");
  if (issue?.code === "unrecognized_keys") {
    const [key = ""] = issue.keys;
    const advice = dialect.advise?.(key, keys) ?? suggestion(key, dialect.keysAt(keys), "keys here");
    return { path: [...path, key], cause: `unknown key ${JSON.stringify(key)}. ${advice}` };
  }
  if (issue?.code === "invalid_key")
    return { path, cause: `${JSON.stringify(path.at(-1))} ${issue.issues[0]?.message}.` };

  const inner = issue?.code === "invalid_union" ? issue.errors.flat() : [];
  const specific = inner.filter(({ code, path }) => path.length > 0 || code === "unrecognized_keys");
  if (specific.length > 0) return explain(specific, dialect, path);

  return { path, cause: `${keys.length > 0 ? `"${keys.join(".")}" ` : ""}${issue?.message}.` };
}

function offsetOf(document: Document, path: Path): number {
  const parent = document.getIn(path.slice(0, -1), true);
  const last = path.at(-1);
  const keys = isMap(parent) ? parent.items.map(({ key }) => key).filter(isScalar) : [];
  const node =
    isSeq(parent) && typeof last === "number" ? parent.items[last] : keys.find((key) => String(key.value) === last);
  const offset = isNode(node) ? node.range?.[0] : undefined;
  return offset ?? (path.length > 1 ? offsetOf(document, path.slice(0, -1)) : (document.contents?.range?.[0] ?? 0));
}
