import { createInterface } from "node:readline/promises";
import type { Actor } from "../../facts/fact.ts";
import { orUndefined } from "../../text/errors.ts";
import { invocation } from "./invocation.ts";

export function isAtTerminal(caller: Actor): boolean {
  const { stdin, stderr } = invocation();
  return caller.kind === "person" && stdin === undefined && process.stdin.isTTY === true && stderr.isTTY === true;
}

/** How soon a question is dropped once it has been answered elsewhere. */
const MOOT_MS = 300;

/** Undefined if the person ends the input, or interrupts. It gives "" as soon as `isMoot` says so. */
export async function ask(question: string, isMoot = () => false): Promise<string | undefined> {
  const terminal = createInterface({ input: process.stdin, output: invocation().stderr });
  const closed = new Promise<undefined>((resolve) => terminal.once("close", () => resolve(undefined)));
  const moot = new AbortController();
  const timer = setInterval(() => orUndefined(isMoot) && moot.abort(), MOOT_MS);
  const answered = terminal
    .question(question, { signal: moot.signal })
    .catch(() => (moot.signal.aborted ? "" : undefined));
  try {
    return (await Promise.race([answered, closed]))?.trim();
  } finally {
    clearInterval(timer);
    terminal.close();
  }
}
