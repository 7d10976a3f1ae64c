import type { Definition, Unit } from "./unit.ts";

const LANGUAGES =
  /\.(java|kts?|scala|groovy|cs|fs|c|cc|cpp|cxx|h|hpp|m|swift|rs|rb|php|dart|exs?|lua|zig|sh|pl|vue|svelte|[cm]?[jt]sx?|py|go)$/;

export const isProgram = (path: string) => LANGUAGES.test(path);

const BY_KEYWORD =
  /^\s*(?:[\w@()]+\s+){0,4}?(?:(class|struct|interface|enum|trait|module|record|object|protocol)|defp?|fn|fun|func|function|sub)\s+(?:self\.)?(\w+)/;
const BY_SIGNATURE =
  /^\s*(?!(?:return|new|else|throw|await)\b)(?:[\w<>[\],.:?]+[\s*&]+){1,6}(?:\w+::)?(\w+)\s*\([^;=]*$/;

const indentOf = (line: string) => line.search(/\S/);

/** For a file that is not parsed: what looks like a definition, up to where its indentation ends. */
export function guessUnit(path: string, text: string): Unit {
  const lines = text.split("\n");
  const definitions: Definition[] = [
    { name: "", kind: "file", line: 1, spans: [{ from: 1, to: lines.length }], parent: -1 },
  ];

  for (const [index, line] of isProgram(path) ? lines.entries() : []) {
    const start = line.slice(0, 200);
    const [, type, name = BY_SIGNATURE.exec(start)?.[1]] = BY_KEYWORD.exec(start) ?? [];
    if (name === undefined || /^(if|for|while|switch|catch)$/.test(name)) continue;

    let end = index + 1;
    while (end < lines.length && continues(lines[end] ?? "", indentOf(line))) end++;
    const spans = [{ from: index + 1, to: end }];
    definitions.push({ name, kind: type ? "class" : "function", line: index + 1, spans, parent: 0 });
  }
  return { definitions, terms: [], uses: [], exports: [], stars: [], specifiers: [] };
}

function continues(line: string, indent: number): boolean {
  return indentOf(line) < 0 || indentOf(line) > indent || /^\s*[{)]/.test(line);
}
