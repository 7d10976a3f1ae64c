import { parseJson } from "../payload.ts";

/** The JSON object that ends a message, bare or in a code fence. */
export function reportIn(message: string): string | undefined {
  const text = message
    .trimEnd()
    .replace(/(?<![`~])(`+|~{3,})$/, "")
    .trimEnd();
  const start = text.endsWith("}") ? openingOf(text) : undefined;
  const report = start === undefined ? undefined : text.slice(start);
  return report !== undefined && parseJson(report) !== undefined ? report : undefined;
}

/** Where the last brace was opened. It reads backwards, since the prose before may have any quotes and braces. */
function openingOf(text: string): number | undefined {
  let depth = 0;
  let quoted = false;
  for (let index = text.length - 1; index >= 0; index--) {
    const character = text[index];
    if (character === '"' && !isEscaped(text, index)) quoted = !quoted;
    if (quoted) continue;

    if (character === "}") depth++;
    if (character === "{" && --depth === 0) return index;
  }
  return undefined;
}

function isEscaped(text: string, index: number): boolean {
  let start = index;
  while (text[start - 1] === "\\") start--;
  return (index - start) % 2 === 1;
}
