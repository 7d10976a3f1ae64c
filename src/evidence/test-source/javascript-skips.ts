import { isFunction } from "./javascript-arguments.ts";
import { Skip, skipWhen, strongest } from "./language.ts";
import { glance, split, type Token } from "./scan.ts";

/** The skip that calls such as `this.skip()` and `test.skip(condition)` put on the block they stand in. */
export function calledSkip(body: readonly Token[], parameters: readonly string[]): number {
  return skipAmong(body, new Set(["this", ...parameters]));
}

function skipAmong(tokens: readonly Token[], contexts: ReadonlySet<string>): number {
  const skips = tokens.map((token, index) => {
    if (token.kind === "group") {
      return isBranch(tokens, index) ? Math.min(skipAmong(token.inside, contexts), Skip.sometimes) : Skip.never;
    }
    const skip = skipAt(tokens, index, contexts);
    return skip > Skip.sometimes && isGuarded(tokens, index) ? Skip.sometimes : skip;
  });
  return strongest(skips);
}

function skipAt(tokens: readonly Token[], index: number, contexts: ReadonlySet<string>): number {
  const word = tokens[index]?.text ?? "";
  const list = tokens[index + 1];
  if (!/^(skip|todo|fixme|fail)$/.test(word) || list?.text !== "(") return Skip.never;

  const receiver = tokens[index - 1]?.text === "." ? (tokens[index - 2]?.text ?? "") : word;
  const [first, ...others] = split(list.inside, ",");
  const isText = first?.[0]?.kind === "string";
  const declares = isText || others.some(isFunction);
  const isOnContext = contexts.has(receiver) && word !== "fail" && first?.[0]?.kind !== "number";
  if (receiver === "test" ? declares : !isOnContext) return Skip.never;

  if (word === "todo") return Skip.todo;
  return first === undefined || isText ? Skip.always : skipWhen(first);
}

/** Whether the call whose last word is at `index` follows a condition without braces. */
function isGuarded(tokens: readonly Token[], index: number): boolean {
  const start = tokens[index - 1]?.text === "." ? index - 2 : index;
  return /(if\(|else|[&|?:])(return|await)?$/.test(glance(tokens, start - 3, 3));
}

/** A conditional block or a `before` hook. Other callbacks may be tests, which answer for their own skips. */
function isBranch(tokens: readonly Token[], index: number): boolean {
  return /(if\(|else|catch\(?|function\(|=>)\{$|before(Each|All)?\($/.test(glance(tokens, index - 2, 3));
}
