import { createInterface } from "node:readline/promises";
import { invocation } from "../cli/terminal/invocation.ts";
import { RUNNING_VARIABLE } from "../evidence/checks/run.ts";
import type { Actor } from "../facts/fact.ts";
import { identify } from "../session/actor.ts";
import { orUndefined } from "../text/errors.ts";
import type { Worktree } from "../workspace/repository.ts";
import { agentOf } from "./agent-shell.ts";

/** A check runs code that an agent wrote, so it is no person either. */
export function isAgentsShell(): boolean {
  return Boolean(agentOf(process.env) || process.env.HOLDSTRUE_TASK || process.env[RUNNING_VARIABLE]);
}

/** Who has typed a command about a task. */
export function callerIn(worktree: Worktree): Actor {
  return identify(worktree, { ownRequest: undefined, from: isAgentsShell() ? {} : undefined }).actor;
}

/** `what` is a verb with its object. */
export function objectionTo(caller: Actor, what: string): string | undefined {
  return caller.kind === "person"
    ? undefined
    : `An agent's shell cannot ${what}. A person must, in their own terminal.`;
}

export function assertPerson(caller: Actor, what: string): void {
  const objection = objectionTo(caller, what);
  if (objection) throw new Error(objection);
}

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
