import { someToken, spell, type Token } from "./scan.ts";

const KEYWORD = /^(assert|throw|raise|should_panic)$/;
/** A project's own assertion may well test something when given only constants. */
const STOCK = /^(expect|require|ok|is|true|\w*[eE]qual|assert(_eq|True|False|Is|IsNone|IsNotNone)?)$/;
const FAILS = /^(fail|unreachable|Fail(Now)?)$/;
const CONSTANT = /^(true|false|True|False|null|undefined|None|nil|not|is|t)$/;
const TESTER = /^(self|this|t|s|suite|chai|pytest)$/;
const HARMLESS =
  /^(print|println|Print(f|ln)?|Logf?|log|debug|info|warn|dbg|len|str|Parallel|Helper|sleep|Sleep|done|Ok|if|for|while|switch|catch|return|function|async|await|not|in)$/;

export interface Assertions {
  /** Whether it holds an assertion that could fail. */
  readonly asserts: boolean;
  /** What else it calls, that may assert. */
  readonly calls: ReadonlySet<string>;
}

export function assertionsIn(body: readonly Token[], assertion: RegExp): Assertions {
  const calls = new Set<string>();

  function visit(tokens: readonly Token[]): boolean {
    for (let index = 0; index < tokens.length; index++) {
      const token = tokens[index];
      if (token === undefined) break;

      if (startsAssertion(tokens, index, assertion)) {
        const end = assertionEnd(tokens, index);
        if (!TESTER.test(receiverOf(tokens, index) ?? "self") || !isTrivial(tokens.slice(index, end))) return true;
        index = end - 1;
      } else if (visit(token.inside)) {
        return true;
      } else if (isCall(tokens, index) && !HARMLESS.test(token.text)) {
        calls.add(token.text);
      }
    }
    return false;
  }

  const asserts = visit(body);
  return { asserts, calls: asserts ? allCalls(body) : calls };
}

export function countAssertions(tokens: readonly Token[], assertion: RegExp): number {
  return tokens.reduce(
    (sum, { inside }, index) =>
      sum + Number(startsAssertion(tokens, index, assertion)) + countAssertions(inside, assertion),
    0,
  );
}

function allCalls(tokens: readonly Token[], calls = new Set<string>()): Set<string> {
  tokens.forEach(({ text, inside }, index) => {
    if (isCall(tokens, index)) calls.add(text);
    allCalls(inside, calls);
  });
  return calls;
}

/** A macro and Rust's `?` count as calls. */
function isCall(tokens: readonly Token[], index: number): boolean {
  const token = tokens[index];
  const next = tokens[index + 1];
  const afterNext = tokens[index + 2];
  if (token?.text === "?") return tokens[index - 1]?.text === "(";
  return token?.kind === "word" && (next?.text === "(" || (next?.text === "!" && afterNext?.kind === "group"));
}

function receiverOf(tokens: readonly Token[], index: number): string | undefined {
  return tokens[index - 1]?.text === "." ? tokens[index - 2]?.text : undefined;
}

function startsAssertion(tokens: readonly Token[], index: number, assertion: RegExp): boolean {
  const token = tokens[index];
  if (token?.kind !== "word" || !(KEYWORD.test(token.text) || /^[(.!<]$/.test(tokens[index + 1]?.text ?? "")))
    return false;

  const receiver = receiverOf(tokens, index);
  return assertion.test(receiver === undefined ? token.text : `${receiver}.${token.text}`);
}

function assertionEnd(tokens: readonly Token[], start: number): number {
  const endsBefore = (token: Token | undefined) =>
    token === undefined || /^[;,]$/.test(token.text) || (token.kind === "word" && token.indent !== undefined);

  let end = start + 1;
  while (!endsBefore(tokens[end])) end++;
  return end;
}

function isTrivial(assertion: readonly Token[]): boolean {
  const isVariable = ({ kind, text }: Token, index: number, siblings: readonly Token[]) =>
    kind === "word" && !CONSTANT.test(text) && siblings[index - 1]?.text !== ".";
  if (!STOCK.test(assertion[0]?.text ?? "") || someToken(assertion.slice(1), isVariable)) return false;

  // `assert False` marks a line that must not be reached, while `assertFalse(False)` says nothing.
  const texts = spell(assertion);
  const negations = texts.filter((text) => /^(\w*[fF]als[ey]|not)$/.test(text)).length;
  return !texts.some((text) => FAILS.test(text)) && negations % 2 === 0 && texts.join("") !== "assert0";
}
