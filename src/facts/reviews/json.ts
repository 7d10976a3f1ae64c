import { createScanner, type ParseError, parse, printParseErrorCode } from "jsonc-parser";
import { orUndefined } from "../../text/errors.ts";

const MAX_DEPTH = 200;

/** Looks past the first bracket, as "[ ] a.ts:1: …" and "[id].tsx:1: …" start with one too. */
export function startsAsJson(text: string): boolean {
  let start = "";
  for (const { sign } of tokensOf(text)) {
    start += sign;
    if (start.length > MAX_DEPTH || !"[],{".includes(sign)) break;
  }
  return /^(?:\[[[\],]*(?:$|\{(?:["}]|$))|\{(?:["}]|$))/.test(start);
}

/** JSON below a title or in a Markdown fence. Blank lines stand for what precedes it, so that line numbers hold. */
export function embeddedJson(text: string): string | undefined {
  const lines = text.split("\n");
  const start = lines.findIndex((line) => /^\s*(?:\[\s*)*(?:\{\s*(?:"|$)|\[\s*(?:\]\s*)?$)/.test(line.slice(0, 200)));
  if (start < 0) return undefined;

  const end = lines.findIndex((line, index) => index > start && /^\s*(?:```|~~~)/.test(line));
  const json = "\n".repeat(start) + lines.slice(start, end < 0 ? undefined : end).join("\n");
  return startsAsJson(json) ? json : undefined;
}

/** The JSON values that follow one another in `text`. Comments and trailing commas are allowed. */
export function parseValues(text: string): unknown[] {
  const whole = orUndefined((): unknown => JSON.parse(text));
  if (whole !== undefined) return [whole];

  const values: unknown[] = [];
  let start = 0;
  let depth = 0;
  for (const { sign, from, to } of tokensOf(text)) {
    if (depth === 0 && sign === ",") continue;
    if (depth === 0) start = from;
    if (sign === "[" || sign === "{") depth++;
    else if (depth === 0) throw errorAt(text, from, "text follows the JSON");
    else if (sign === "]" || sign === "}") depth--;

    if (depth > MAX_DEPTH) throw errorAt(text, from, "the JSON is nested too deeply");
    if (depth === 0) values.push(parseValue(text, start, to));
  }
  if (depth > 0) values.push(parseValue(text, start, text.length));
  return values;
}

function parseValue(text: string, from: number, to: number): unknown {
  const errors: ParseError[] = [];
  const value = orUndefined((): unknown => parse(text.slice(from, to), errors, { allowTrailingComma: true }));
  const [first] = errors;
  if (!first) return value;

  const cause = printParseErrorCode(first.error).replace(/\B[A-Z]/g, " $&");
  throw errorAt(text, from + first.offset, `not valid JSON (${cause.toLowerCase()})`);
}

/** `sign` is a token's first character. */
function* tokensOf(text: string): Generator<{ sign: string; from: number; to: number }> {
  const scanner = createScanner(text, true);
  for (scanner.scan(); scanner.getTokenOffset() < text.length; scanner.scan()) {
    const from = scanner.getTokenOffset();
    const sign = text.charAt(from);
    // Files that were joined keep their byte order marks, which count as space here.
    if (sign.trim() !== "") yield { sign, from, to: scanner.getPosition() };
  }
}

function errorAt(text: string, offset: number, cause: string): Error {
  return new Error(`line ${text.slice(0, offset).split("\n").length}: ${cause}`);
}
