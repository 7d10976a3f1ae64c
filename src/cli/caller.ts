import { createInterface } from "node:readline/promises";
import { RUNNING_VARIABLE } from "../evidence/run.ts";
import type { Actor } from "../facts/fact.ts";
import { agentOf } from "../hosts/agent-shell.ts";
import { identify } from "../session/actor.ts";
import type { Worktree } from "../workspace/repository.ts";

/** A check runs code that an agent wrote, so it is no person either. */
export function isAgentsShell(): boolean {
  return Boolean(agentOf(process.env) || process.env.HOLDSTRUE_TASK || process.env[RUNNING_VARIABLE]);
}

/** Who has typed a command about a task. */
export function callerIn(worktree: Worktree): Actor {
  return identify(worktree, { errand: undefined, from: isAgentsShell() ? {} : undefined }).actor;
}

/** `what` is a verb with its object. */
export function assertPerson(caller: Actor, what: string): void {
  if (caller.kind !== "person")
    throw new Error(`An agent's shell cannot ${what}. A person must, in their own terminal.`);
}

export function isAtTerminal(caller: Actor): boolean {
  return caller.kind === "person" && process.stdin.isTTY === true && process.stderr.isTTY === true;
}

/** Undefined if the person ends the input, or interrupts. */
export async function ask(question: string): Promise<string | undefined> {
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const closed = new Promise<undefined>((resolve) => terminal.once("close", () => resolve(undefined)));
  try {
    return (await Promise.race([terminal.question(question).catch(() => undefined), closed]))?.trim();
  } finally {
    terminal.close();
  }
}
