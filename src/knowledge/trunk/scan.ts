/** Finds the shape of a text without parsing it, so that any dialect can be read, and a file that is half written. */

export interface TextSpan {
  readonly start: number;
  readonly end: number;
}

export interface Piece extends TextSpan {
  readonly text: string;
}

const QUOTED = String.raw`"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'`;
const BLOCK_COMMENT = String.raw`/\*[^]*?(?:\*/|$)`;

/** Matches a language's strings, and in its first group the comments. */
function lexerRules(comments: string, strings = QUOTED): RegExp {
  return new RegExp(`(${comments})|${strings}`, "g");
}

export const LEXER_RULES = {
  slashes: lexerRules(`//.*|${BLOCK_COMMENT}`, `${QUOTED}|\`(?:[^\`\\\\]|\\\\[^])*\``),
  hashes: lexerRules("#.*", `"""[^]*?"""|'''[^]*?'''|${QUOTED}`),
  both: lexerRules(`(?://|#).*|${BLOCK_COMMENT}`),
  sql: lexerRules(
    String.raw`--.*|(?<=^|\n)#.*|${BLOCK_COMMENT}`,
    String.raw`'(?:[^'\\]|\\[^']|\\'(?![\s,;)])|\\(?='))*'|"[^"\n]*"`,
  ),
};

/** Two copies of a text, in which everything keeps its offset. */
export interface Masked {
  /** With spaces for comments. */
  readonly code: string;
  /** Also with spaces inside strings. */
  readonly shape: string;
  /** Just past the bracket that closes the one at `open`, or the end of the text. */
  closeOf(open: number): number;
}

export function mask(text: string, pattern: RegExp): Masked {
  const blank = (part: string) => part.replace(/[^\n]/g, " ");
  const hollow = (part: string) => part.charAt(0) + blank(part.slice(1, -1)) + part.slice(-1);
  const code = text.replace(pattern, (part, comment) => (comment ? blank(part) : part));
  const shape = text.replace(pattern, (part, comment) => (comment ? blank(part) : hollow(part)));
  const closes = closesIn(shape);
  return { code, shape, closeOf: (open) => closes.get(open) ?? shape.length };
}

/** Pairs all brackets in one pass, since a search from each unclosed one would run to the end of the text. */
function closesIn(shape: string): Map<number, number> {
  const closes = new Map<number, number>();
  const unclosed: number[] = [];
  for (const { 0: bracket, index } of shape.matchAll(/[()[\]{}]/g)) {
    if ("([{".includes(bracket)) unclosed.push(index);
    else closes.set(unclosed.pop() ?? index, index + 1);
  }
  return closes;
}

/** The matches that start in code, and not inside a string. `pattern` is global. */
export function matchesIn({ code, shape }: Masked, pattern: RegExp): RegExpExecArray[] {
  return [...code.matchAll(pattern)].filter(({ index }) => shape[index] === code[index]);
}

/** What lies between the bracket at `open` and its partner, or else `limit`. */
export function inside({ shape, closeOf }: Masked, open: number, limit = shape.length): TextSpan {
  const end = Math.min(closeOf(open), limit);
  return { start: open + 1, end: ")]}".includes(shape.charAt(end - 1)) ? end - 1 : end };
}

/** A span, cut at each of `separators` that is outside brackets, and trimmed. With "}", a block ends its piece. */
export function piecesOf({ code, shape, closeOf }: Masked, span: TextSpan, separators: string): Piece[] {
  const pieces: Piece[] = [];
  const add = (from: number, to: number) => {
    const text = code.slice(from, to).trimStart();
    const start = to - text.length;
    if (text !== "") pieces.push({ text: text.trimEnd(), start, end: start + text.trimEnd().length });
  };

  let from = span.start;
  for (let at = from; at < span.end; at++) {
    if ("([{".includes(shape.charAt(at))) at = Math.min(closeOf(at), span.end) - 1;
    if (!separators.includes(shape.charAt(at))) continue;

    add(from, shape[at] === "}" ? at + 1 : at);
    from = at + 1;
  }
  add(from, span.end);
  return pieces;
}

export function spanOf({ index, 0: text }: RegExpExecArray): TextSpan {
  return { start: index, end: index + text.length };
}
