/** Whether a command was typed by a person, or comes from an agent. */
import { RUNNING_VARIABLE } from "../evidence/checks/run.ts";
import type { Actor } from "../facts/fact.ts";
import { identify } from "../session/actor.ts";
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
