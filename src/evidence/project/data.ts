import { type ParseError, parse as parseJsonc } from "jsonc-parser";
import { parse as parseToml } from "smol-toml";
import { parseDocument } from "yaml";
import { cached } from "./files.ts";

export type DataFormat = "json" | "yaml" | "toml" | "ini";

const MAX_ALIASES = 2000;

const PARSERS: Record<DataFormat, (text: string) => unknown> = {
  json(text) {
    const errors: ParseError[] = [];
    const value: unknown = parseJsonc(text, errors, { allowTrailingComma: true });
    return errors.length === 0 ? value : undefined;
  },
  yaml(text) {
    const document = parseDocument(text, { merge: true, uniqueKeys: false, logLevel: "error" });
    return document.errors.length === 0 ? document.toJS({ maxAliasCount: MAX_ALIASES }) : undefined;
  },
  toml: parseToml,
  ini: parseIni,
};

export function formatOf(path: string): DataFormat | undefined {
  if (/\.jsonc?$/.test(path)) return "json";
  if (/\.ya?ml$/.test(path)) return "yaml";
  if (/\.toml$|\.cargo\/config$/.test(path)) return "toml";
  return /\.(ini|cfg|npmrc|coveragerc|flake8)$|pylintrc$/.test(path) ? "ini" : undefined;
}

/** Plain data without cycles, or undefined for a malformed text. */
export function parseData(text: string, format: DataFormat): unknown {
  try {
    return JSON.parse(JSON.stringify(PARSERS[format](text)));
  } catch {
    return undefined;
  }
}

export const readData = cached((files, path: string): unknown => {
  const text = files.read(path);
  return text === undefined ? undefined : parseData(text, formatOf(path) ?? "json");
});

/** Keys before the first section are at the top. A value's further lines are indented more than its key. */
function parseIni(text: string): unknown {
  const top = new Map<string, string>();
  const sections = new Map<string, Map<string, string>>();
  let section = top;
  let last: { key: string; indent: number } | undefined;

  for (const line of text.split("\n").filter((each) => !/^\s*([#;]|$)/.test(each))) {
    const indent = line.search(/\S/);
    const header = /^\s*\[(.+?)\]\s*([#;].*)?$/.exec(line)?.[1];
    if (last && section !== top && indent > last.indent) {
      section.set(last.key, `${section.get(last.key)}\n${line.trim()}`.trim());
    } else if (header !== undefined) {
      section = sections.get(header) ?? new Map();
      sections.set(header, section);
      last = undefined;
    } else {
      const [key = "", value = ""] = line.split(/[=:](.*)/);
      last = { key: key.trim().toLowerCase(), indent };
      section.set(last.key, value.trim());
    }
  }
  return Object.fromEntries([...top, ...[...sections].map(([name, keys]) => [name, Object.fromEntries(keys)])]);
}

export function isTable(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function at(value: unknown, ...keys: readonly string[]): unknown {
  return keys.reduce((inner, key) => (isTable(inner) && Object.hasOwn(inner, key) ? inner[key] : undefined), value);
}

export function textAt(value: unknown, ...keys: readonly string[]): string | undefined {
  const found = at(value, ...keys);
  return typeof found === "string" ? found : undefined;
}

export function entriesOf(value: unknown): [string, unknown][] {
  return isTable(value) ? Object.entries(value) : [];
}

/** The items of a list, where one item may stand for the list. */
export function itemsOf(value: unknown): unknown[] {
  return value === undefined || value === null ? [] : [value].flat(8);
}

export function textsOf(value: unknown): string[] {
  return itemsOf(value).filter((item) => typeof item === "string");
}

export function without(value: unknown, keys: readonly string[]): unknown {
  return isTable(value) ? Object.fromEntries(entriesOf(value).filter(([key]) => !keys.includes(key))) : value;
}
