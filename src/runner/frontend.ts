/** The person's side of a run: where it tells of its progress, and how it asks. */

import type { Actor } from "../facts/fact.ts";
import type { Forest } from "../tasks/forest/forest.ts";
import type { Member } from "../tasks/forest/members.ts";
import type { Task } from "../tasks/task.ts";
import type { Watcher } from "./context.ts";
import type { Deciding } from "./decide.ts";
import type { Project } from "./project.ts";

/** `elsewhere`: the question was dropped, since the log moved on, as by a decision in the dashboard. */
export type GateAnswer = "decided" | "elsewhere" | "later" | "interrupted";

export interface TaskWatcher extends Watcher {
  finish(): void;
}

export interface ForestWatcher {
  watcherFor(name: string): Watcher;
  onChange(members: readonly Member[]): void;
  finish(): void;
}

export interface Frontend {
  say(line: string): void;
  /** From this call on, an interruption aborts the signal and no longer ends the process. */
  interruption(): AbortSignal;
  watchTask(task: Task): TaskWatcher;
  watchForest(): ForestWatcher;

  /** Whether the caller is a person who is there to answer. Only then may the questions below be asked. */
  canAsk(caller: Actor): boolean;
  confirm(question: string): Promise<boolean>;
  /** Shows a task's gate, and carries out the decision. `isOvertaken` can end the question early. */
  askAtGate(deciding: Deciding, isOvertaken?: () => boolean): Promise<GateAnswer>;
  /** Shows a forest's plan, and carries out the decision. Returns whether there was one. */
  askForPlan(project: Project, forest: Forest): Promise<boolean>;
}
