/** A test that only follows a name that the code has changed expects what it did before. */
import type { Past } from "../past.ts";
import { ASSERTS } from "./blame.ts";
import { titleIn } from "./lines.ts";

const DECLARATION =
  /\b(?:function\*?|class|def|fn|func(?: \([^()]*\))?|const|let|var|type|interface|struct|enum|trait) +([\w$]+)|^[ \t]*(?:(?:async|static|public|private|protected|get|set) )*([\w$]+)\([^\n]*\{$/gm;
const WORD = /[\w$]+/g;
const MAX_FILES = 200;

/** Takes the files of code that have changed. Gives the earlier lines of a test, with the names that they have now. */
export function renamer(code: readonly string[], past: Past): (before: string[], after: readonly string[]) => string[] {
  const paths = code.slice(0, MAX_FILES);
  past.fetch(paths);
  const [old = "", fresh = ""] = [past.before, past.after].map(({ read }) => paths.map(read).join("\n"));
  const gone = declaredOnlyIn(old, fresh);
  const come = declaredOnlyIn(fresh, old);

  return (before, after) => {
    const shapeOf = (line: string, names: ReadonlySet<string>) =>
      line.replace(WORD, (word) => (names.has(word) ? "\0" : word)).trim();
    const shapes = new Map(after.map((line) => [shapeOf(line, come), line]));
    const kept = new Set(after);

    const names = new Map<string, string>();
    for (const line of before.filter((each) => !kept.has(each))) {
      const now = shapes.get(shapeOf(line, gone))?.match(WORD) ?? [];
      for (const [index, word] of (line.match(WORD) ?? []).entries())
        if (gone.has(word) && now[index]) names.set(word, now[index]);
    }
    const rename = (text: string) => text.replace(WORD, (word) => names.get(word) ?? word);
    return before.map((line) => (kept.has(line) ? line : renameIn(line, rename)));
  };
}

/** What an assertion has in quotes is a value that it expects. */
function renameIn(line: string, rename: (text: string) => string): string {
  if (!ASSERTS.test(line) || titleIn(line) !== undefined) return rename(line);
  return line.replace(/"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|([\w$]+)/g, (text, word) => (word ? rename(word) : text));
}

function declaredOnlyIn(text: string, other: string): Set<string> {
  const words = new Set(other.match(WORD));
  const names = [...text.matchAll(DECLARATION)].map(([, name, method]) => name ?? method ?? "");
  return new Set(names.filter((name) => !words.has(name)));
}
