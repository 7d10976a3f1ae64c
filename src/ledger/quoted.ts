import { absolute } from "../shell/effects.ts";
import type { Quote } from "./plan.ts";

/** Output that looks like a line of a file. It counts only if the file has that line. */
export interface QuotedLine {
  readonly path: string;
  /** Missing when the output has no line numbers. */
  readonly line?: number;
  readonly text: string;
}

export function claimsIn(output: readonly string[], quote: Quote): QuotedLine[] {
  return quote.diff ? claimsInDiff(output, quote.cwd) : claimsInSearch(output, quote);
}

/** Reads `path:12:text` and `path:text`, the context form `path-12-text`, and all these without the path. */
function claimsInSearch(output: readonly string[], { cwd, file }: Quote): QuotedLine[] {
  const names = new Set(output.flatMap((row) => /^([^:\s][^:]{0,300}):\d+:/.exec(row)?.[1] ?? []));
  return output.flatMap((row): QuotedLine[] => {
    const claims: QuotedLine[] = [];
    if (file !== undefined) {
      const [, digits, text = ""] = /^\s*(\d+)[:\t-](.*)/s.exec(row) ?? [];
      claims.push({ path: file, text: row }, ...(digits ? [{ path: file, line: Number(digits), text }] : []));
    }

    const [prefix = "", name, digits] = contextPrefix(row, names) ?? /^([^:\s][^:]{0,300}):(?:(\d+):)?/.exec(row) ?? [];
    if (name !== undefined)
      claims.push({
        path: absolute(cwd, name),
        line: digits ? Number(digits) : undefined,
        text: row.slice(prefix.length),
      });
    return claims;
  });
}

/** A name can have `-12-` in it too, so only one that also stands before a hit counts. */
function contextPrefix(row: string, names: ReadonlySet<string>): string[] | undefined {
  const marks = names.size > 0 && /-\d+-/.test(row) ? [...row.slice(0, 300).matchAll(/-(\d+)-/g)] : [];
  const mark = marks.find(({ index }) => names.has(row.slice(0, index)));
  return mark && [row.slice(0, mark.index + mark[0].length), row.slice(0, mark.index), mark[1] ?? ""];
}

/** The lines on the new side of a unified diff. */
function claimsInDiff(output: readonly string[], root: string): QuotedLine[] {
  const claims: QuotedLine[] = [];
  let path: string | undefined;
  let line: number | undefined;

  for (const row of output) {
    const file = /^\+\+\+ \w\/([^\t]+)/.exec(row)?.[1];
    const start = /^@@ -\S+ \+(\d+)/.exec(row)?.[1];
    if (file !== undefined) [path, line] = [absolute(root, file), undefined];
    else if (start !== undefined) line = Number(start);
    else if (path !== undefined && line !== undefined && /^([ +]|$)/.test(row))
      claims.push({ path, line: line++, text: row.slice(1) });
    else if (!/^[-\\]/.test(row)) line = undefined;
  }
  return claims;
}
