import { parse } from "unbash";
import { javascriptMeaning, pythonMeaning } from "./code-meaning.ts";
import { at, type DataFormat, entriesOf, formatOf, isTable, itemsOf, parseData, textAt, without } from "./data.ts";

/** Reduces a text to what it does, so that comments, layout and pinned versions make no difference. */
export type Meaning = (text: string) => string;

const VERSION = /v?\d+(\.\d+)+([-+][\w.]+)?/g;
const PIN = new RegExp(`(?<=\\w@|\\w==)${VERSION.source}`, "g");
const LAYOUT_KEY = /^(pos|end|shebang|source|\w+(Pos|End))$/;

export function shellMeaning(source: string): string {
  try {
    const script = parse(source);
    if (!script.errors?.length) return JSON.stringify(script, withoutLayout).replace(PIN, "");
  } catch {
    // Nested too deeply to parse: its lines still compare.
  }
  return linesMeaning(source);
}

function withoutLayout(key: string, value: unknown): unknown {
  if (LAYOUT_KEY.test(key)) return undefined;
  if (at(value, "type") !== "Word") return value;
  return isLiteral(value)
    ? textAt(value, "value")
    : { expands: textAt(value, "text")?.replace(/\$\{(\w+)\}(?!\w)/g, "$$$1") };
}

function isLiteral(word: unknown): boolean {
  return itemsOf(at(word, "parts")).every(
    (part) => /^(Literal|SingleQuoted|DoubleQuoted)$/.test(textAt(part, "type") ?? "") && isLiteral(part),
  );
}

export function linesMeaning(text: string): string {
  return text
    .split("\n")
    .map((line) => line.trim().replace(/\s+/g, " "))
    .filter((line) => line !== "" && !line.startsWith("#"))
    .join("\n");
}

/** For a variable: the number in one that is named for a version does not count. */
export function variableMeaning(name: string, meaning: Meaning): Meaning {
  return (text) => meaning(/version/i.test(name) ? text.replace(VERSION, "0") : text).replace(PIN, "");
}

/** `ofText` gives the meaning of each string in the data. */
export function dataMeaning(format: DataFormat, ofText: Meaning = (text) => text): Meaning {
  const ordered = (_: string, value: unknown) => {
    if (typeof value === "string") return format === "ini" ? iniValueMeaning(value) : ofText(value);
    return isTable(value) ? Object.fromEntries(entriesOf(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value;
  };
  return (text) => {
    const data = parseData(text, format);
    try {
      return JSON.stringify(without(data, ["$schema"]), ordered) ?? text;
    } catch {
      return text;
    }
  };
}

function iniValueMeaning(value: string): string {
  const words = value.replace(/\s#.*/g, "").match(/[^\s,]+/g) ?? [];
  return words.join(" ").replace(/^(true|false)$/i, (word) => word.toLowerCase());
}

export function isShellScript(path: string, text = ""): boolean {
  return text.startsWith("#!") ? /^#!.*\b(ba|da|z|k)?sh\b/.test(text) : /\.(ba|z)?sh$/.test(path);
}

export function fileMeaning(path: string, text: string): string {
  const format = formatOf(path);
  const shebang = /^#!.*/.exec(text)?.[0] ?? "";
  if (format) return dataMeaning(format)(text);
  if (/\.[cm]?[jt]s$/.test(path) || /node/.test(shebang)) return javascriptMeaning(text);
  if (path.endsWith(".py") || /python/.test(shebang)) return pythonMeaning(text);
  if (isShellScript(path, text)) return shellMeaning(text);
  if (/\.\w+rc$/.test(path)) return dataMeaning(/^\s*[{/]/.test(text) ? "json" : "yaml")(text);
  return shebang + linesMeaning(text);
}
