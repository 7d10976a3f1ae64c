/** What can be said of lines of code in any language, by their words and their indentation. */

const CLOSER = /^\s*[\])}]/;
const TOKEN = /[\w$]+|[^\s\w$,;()]/g;
const VALUE = /"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|\b(?:\d[\w.]*|true|false|True|False|None|null|nil)\b/g;

export const valuesIn = (text: string): string[] => text.match(VALUE) ?? [];

export const indentOf = (line: string) => line.search(/\S/);

export function withoutComments(lines: readonly string[]): string[] {
  return lines.filter((line) => !/^\s*(\/\/|\/?\*|#(?!\[))/.test(line));
}

/** Without what a formatter may add or change. */
export function tokensOf(text: string): string[] {
  return text.replace(/['`]/g, '"').match(TOKEN) ?? [];
}

/**
 * The lines that head the blocks around a line, the innermost first. A head takes in the line that closes its block, or
 * the definition below its decorator, since a table of cases stands before the name of its test.
 */
export function headsAround(lines: readonly string[], index: number, indent: number): string[] {
  const heads: string[] = [];
  for (let at = index, depth = indent; at >= 0 && depth > 0; at--) {
    const own = indentOf(lines[at] ?? "");
    if (own < 0 || own >= depth) continue;

    heads.push(headAt(lines, at));
    if (!/^\s*\)/.test(lines[at] ?? "")) depth = own;
  }
  return heads;
}

function headAt(lines: readonly string[], index: number): string {
  const line = lines[index] ?? "";
  const isDecorator = /^\s*(@|#\[)/.test(line);
  const isEnd = (each: string) =>
    isDecorator ? /^\s*(async )?(def|class|fn) /.test(each) : each.trim() !== "" && indentOf(each) <= indentOf(line);

  let end = index + 1;
  while (end < lines.length && !isEnd(lines[end] ?? "")) end++;
  return isDecorator || CLOSER.test(lines[end] ?? "") ? `${line}\n${lines[end] ?? ""}` : line;
}

const TITLE =
  /\b(?:it|test|specify)\b[\w.]*[( ]\s*(["'`])(?<quoted>.+?)\1|[\]`)]\(\s*(["'`])(?<tabled>.+?)\3|\bdef (?<python>test\w*)|\bfunc (?:\(.*?\) )?(?<go>(?:Test|Example|Fuzz)\w*)/;

/** The name of the test that a head declares. */
export function titleIn(head: string): string | undefined {
  return Object.values(TITLE.exec(head)?.groups ?? {}).find(Boolean);
}
