/** A piece of source. Comments and white space are gone, and brackets are nested. */
export interface Token {
  readonly kind: "word" | "number" | "string" | "mark" | "group";
  /** A string's is in double quotes, however it was written. A group's is its opening bracket. */
  readonly text: string;
  readonly inside: readonly Token[];
  /** Its column, if it is the first on its line. */
  readonly indent?: number;
}

/** What differs between languages. */
export interface LexerRules {
  /** Where a comment that starts at `at` ends. */
  comment(text: string, at: number): number | undefined;
  /** Where a string that starts at `at` ends. */
  string(text: string, at: number, previous: Token | undefined): number | undefined;
}

const MAX_LENGTH = 1_000_000;
/** Keeps every recursion over tokens shallow. */
export const MAX_DEPTH = 64;

const SPACE = /\s+/y;
const WORD = /[\w$\u00c0-\u1fff\u3001-\ud7ff]+/y;
const MARK = /=>|\\.|./sy;
const SLASH_COMMENT = /\/\/[^\n]*|\/\*.*?(?:\*\/|$)/sy;
const OPENERS = new Map([
  [")", "("],
  ["]", "["],
  ["}", "{"],
]);
const NOTHING: readonly Token[] = [];

/** Undefined for a text that is too long, too deeply nested or left open: no conclusion about it would be safe. */
export function scan(text: string, lexerRules: LexerRules): Token[] | undefined {
  if (text.length > MAX_LENGTH) return undefined;

  const top: Token[] = [];
  const open: { text: string; inside: Token[] }[] = [];
  let lineStart: number | undefined = 0;

  for (let at = 0; at < text.length; ) {
    const blankEnd = endOf(SPACE, text, at) ?? lexerRules.comment(text, at);
    if (blankEnd !== undefined) {
      const blank = text.slice(at, blankEnd);
      if (blank.includes("\n") && !blank.startsWith("\\")) lineStart = at + blank.lastIndexOf("\n") + 1;
      at = blankEnd;
      continue;
    }

    const siblings = open.at(-1)?.inside ?? top;
    const { kind, end } = pieceAt(text, at, lexerRules, siblings.at(-1));
    const piece = kind === "string" ? requoted(text.slice(at, end)) : text.slice(at, end);
    const indent = lineStart === undefined ? undefined : at - lineStart;
    lineStart = undefined;
    at = end;

    if (piece === "(" || piece === "[" || piece === "{") {
      const inside: Token[] = [];
      siblings.push({ kind: "group", text: piece, inside, indent });
      if (open.push({ text: piece, inside }) > MAX_DEPTH) return undefined;
    } else if (OPENERS.has(piece)) {
      // Prose in markup may hold a stray closing bracket.
      if (open.at(-1)?.text === OPENERS.get(piece)) open.pop();
    } else {
      siblings.push({ kind, text: piece, inside: NOTHING, indent });
    }
  }
  return open.length === 0 ? top : undefined;
}

function pieceAt(
  text: string,
  at: number,
  lexerRules: LexerRules,
  previous?: Token,
): { kind: Token["kind"]; end: number } {
  const stringEnd = lexerRules.string(text, at, previous);
  if (stringEnd !== undefined) return { kind: "string", end: stringEnd };

  const wordEnd = endOf(WORD, text, at);
  if (wordEnd !== undefined) return { kind: /\d/.test(text.charAt(at)) ? "number" : "word", end: wordEnd };
  return { kind: "mark", end: endOf(MARK, text, at) ?? at + 1 };
}

function requoted(literal: string): string {
  const [opening = "", prefix = "", quote = ""] = /^([a-z]{0,2})("""|'''|["'`])/i.exec(literal) ?? [];
  const content = literal.slice(opening.length, literal.length - quote.length);
  return `"${/b/i.test(prefix) ? "b:" : ""}${content.replace(/\\(["'`])/g, "$1")}"`;
}

/** Where a match of a sticky pattern at `at` ends. */
export function endOf(pattern: RegExp, text: string, at: number): number | undefined {
  pattern.lastIndex = at;
  return pattern.test(text) ? pattern.lastIndex : undefined;
}

export function slashComment(text: string, at: number): number | undefined {
  return endOf(SLASH_COMMENT, text, at);
}

export function split(tokens: readonly Token[], separator: string): Token[][] {
  const parts: Token[][] = [[]];
  for (const token of tokens) {
    if (token.text === separator) parts.push([]);
    else parts.at(-1)?.push(token);
  }
  return parts.filter((part) => part.length > 0);
}

/** Whether `test` holds for a token at any depth. */
export function someToken(
  tokens: readonly Token[],
  test: (token: Token, index: number, siblings: readonly Token[]) => boolean,
): boolean {
  return tokens.some((token, index) => test(token, index, tokens) || someToken(token.inside, test));
}

/** The first few tokens from `start` as one text, with each group as its opening bracket, to match a pattern on. */
export function glance(tokens: readonly Token[], start = 0, count = 8): string {
  return tokens
    .slice(Math.max(start, 0), start + count)
    .map(({ kind, text }) => (kind === "string" ? '""' : text))
    .join("");
}

/** The texts of all tokens in order, without the punctuation that formatters add and remove. */
export function spell(tokens: readonly Token[], texts: string[] = []): string[] {
  tokens.forEach((token, index) => {
    const opensUnion = token.text === "|" && /^[:<=,]$/.test(tokens[index - 1]?.text ?? ",");
    if (token.text === "," || token.text === ";" || opensUnion) return;

    const shown = token.text !== "(" || mattersAsParenthesis(tokens[index - 1], tokens[index + 1]);
    if (shown) texts.push(token.kind === "string" ? spellString(token.text, tokens[index + 1]) : token.text);
    spell(token.inside, texts);
    if (shown && token.kind === "group") texts.push(")");
  });
  return texts;
}

/** Formatters unquote keys, and change the quotes of the code inside a template. */
function spellString(text: string, next: Token | undefined): string {
  if (next?.text === ":" && /^"\w+"$/.test(text)) return text.slice(1, -1);
  return text.includes("${") ? text.replaceAll("'", '"') : text;
}

const BEFORE_OPERAND = /^(return|assert|await|async|yield|in|not|and|or|if|else|with|for)$/;

function mattersAsParenthesis(previous: Token | undefined, next: Token | undefined): boolean {
  const isCall = previous?.kind === "word" && !BEFORE_OPERAND.test(previous.text);
  return isCall || /^[-*/!([]$/.test(previous?.text ?? "") || /^[*/]$/.test(next?.text ?? "");
}
