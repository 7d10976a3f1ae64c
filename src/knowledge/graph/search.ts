import { isCompound, keyOf, wordsIn } from "../code/names.ts";
import type { Codebase } from "./codebase.ts";
import type { CodeFile } from "./file.ts";
import type { Reference } from "./references.ts";

interface Search {
  /** Whether snake and camel case count as the same. */
  readonly anySpelling?: boolean;
  readonly among?: (file: CodeFile) => boolean;
}

export const isComment = (line: string) => /^\s*(\/\/|\/\*(?!.*\*\/\s*\S)|\*(\s|\/|$)|#(\s|$)|--\s)/.test(line);

/** The lines that have a name as a whole word. In a parsed file, that is a match by name alone. */
export function searchText(codebase: Codebase, name: string, { anySpelling, among }: Search = {}): Reference[] {
  const words = wordsIn(name);
  const key = keyOf(name);
  const [longest] = words.toSorted((a, b) => b.length - a.length);
  if (longest === undefined) return [];

  const isName = (word: string) => word === name || (anySpelling && keyOf(word) === key);
  const hasName = (line: string) => (longest === name ? wordsIn(line).some(isName) : line.includes(name));

  return codebase.having(longest, "mentioned").flatMap((path) => {
    const file = codebase.file(path);
    if (!file || (among && !among(file))) return [];

    return codebase.lines(path).flatMap((line, index): Reference[] => {
      if (!hasName(line) || isComment(line)) return [];

      // In parsed code, a bare word is a variable of its own. One in a string may be a column or a key.
      const isQuoted = /["'`]/.test(line.slice(0, Math.max(0, line.indexOf(name))));
      const carries = isCompound(name) && (!file.language || isQuoted);
      return [{ file, line: index + 1, match: file.language ? "name" : "text", carries }];
    });
  });
}
