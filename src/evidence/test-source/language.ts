import type { LexerRules, Token } from "./scan.ts";

/** How surely a test is kept from counting. An expected failure is a skip too. */
export const Skip = { never: 0, sometimes: 1, todo: 2, always: 3 } as const;

/** A file, a suite or a test, as a language's reader finds it. */
export interface Block {
  readonly name: string;
  /** A `Skip`, by its own marks alone. */
  readonly skip: number;
  readonly focused?: boolean;
  readonly children: readonly Block[];
  /** Only a test has one. */
  readonly body?: readonly Token[];
  /** What belongs to a test but stands outside its body, such as its table of cases. */
  readonly extras?: readonly Token[];
  readonly parametrised?: boolean;
}

export interface TestLanguage {
  lexerRules(): LexerRules;
  read(tokens: readonly Token[], text: string): Pick<Block, "skip" | "children">;
  /** Matches a word that starts an assertion, given as `word`, or as `receiver.word` after a dot. */
  readonly assertion: RegExp;
}

export function strongest(skips: readonly number[]): number {
  return skips.reduce((most, skip) => Math.max(most, skip), Skip.never);
}

/** The skip that a condition gives. Only a lone constant is known to hold or not. */
export function skipWhen(condition: readonly Token[] | undefined, skipsOn = true): number {
  const text = condition?.length === 1 ? (condition[0]?.text ?? "") : "";
  if (/^(true|True|1)$/.test(text)) return skipsOn ? Skip.always : Skip.never;
  if (/^(false|False|0)$/.test(text)) return skipsOn ? Skip.never : Skip.always;
  return Skip.sometimes;
}

/** The skip that a bare `return` at the start of a body amounts to. */
export function earlyReturn([first, next]: readonly Token[]): number {
  const isBare = next === undefined || next.indent !== undefined || /^(;|None|undefined|Ok)$/.test(next.text);
  return first?.text === "return" && isBare ? Skip.always : Skip.never;
}
