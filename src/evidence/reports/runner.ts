/** Follows one test runner through a stream of output, over any number of its runs. */
export interface RunnerReader {
  /** True claims the next line, which no other runner then sees: it may be text that a test printed. */
  line(text: string): boolean;
  /** Gives up waiting for the rest of a run, and tallies what is known of it. */
  end(): void;
}

/** The sum of the numbers before some words in a summary such as "2 failed, 3 passed". */
export function countOf(summary: string, ...words: readonly string[]): number {
  const parts = [...summary.matchAll(/\b(\d{1,9}) ([a-z]+(?: [a-z]+)?)/g)];
  return parts.reduce((sum, [, count, word = ""]) => sum + (words.includes(word) ? Number(count) : 0), 0);
}

export function indentOf(text: string): number {
  let indent = 0;
  while (text[indent] === " ") indent += 1;
  return indent;
}
