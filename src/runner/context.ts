import type { Database } from "../store/database.ts";
import type { Payload, Spending, TaskEvent } from "../tasks/events.ts";
import { append, refresh } from "../tasks/log.ts";
import type { Task } from "../tasks/task.ts";
import type { Repo } from "../tree/repo.ts";
import type { Cast } from "./agents.ts";
import type { TaskFiles } from "./files.ts";
import type { Integration } from "./forest/integration.ts";

export interface Watcher {
  onEvent(event: TaskEvent, task: Task): void;
  /** What is under way, and what it has taken that the log does not have yet. */
  onProgress(doing: string, spending?: Omit<Spending, "time">): void;
}

/** All that one step of a task works with. */
export interface Run {
  readonly database: Database;
  readonly task: Task;
  /** The task's own worktree, with the checks that it pinned. */
  readonly repo: Repo;
  readonly files: TaskFiles;
  readonly cast: Cast;
  /** If the task is part of a forest. */
  readonly integration?: Integration;
  /** The full paths of Node and of this copy of holdstrue. */
  readonly program: readonly [node: string, script: string];
  /** It aborts when the run is interrupted, or the task is cancelled. Its reason says which. */
  readonly signal: AbortSignal;
  readonly watcher: Watcher;
  /** How many events the task had when the step was decided on. */
  readonly decidedAt: number;
}

/** Logs what has happened. A function is called under the write lock, when the task has every event so far. */
export function record(run: Run, payload: Payload | (() => Payload)): void {
  const decide = () => [typeof payload === "function" ? payload() : payload];
  watching(run, () => append(run.database, run.task, { kind: "runner" }, decide));
}

/**
 * Logs conclusions, unless the step was cut short, or a person has had a say since it was decided on. Returns whether
 * it did.
 */
export function conclude(run: Run, ...payloads: readonly Payload[]): boolean {
  return concludeWith(run, undefined, payloads);
}

/** The same, and what `alongside` writes to the database is kept only together with them. */
export function concludeWith(run: Run, alongside: (() => void) | undefined, payloads: readonly Payload[]): boolean {
  const { database, task, signal, decidedAt } = run;
  let stands = false;
  watching(run, () =>
    append(database, task, { kind: "runner" }, () => {
      stands = !signal.aborted && task.events.slice(decidedAt).every(({ actor }) => actor.kind === "runner");
      if (stands) alongside?.();
      return stands ? payloads : [];
    }),
  );
  return stands;
}

export function catchUp(run: Pick<Run, "database" | "task" | "watcher">): void {
  watching(run, () => refresh(run.database, run.task));
}

function watching({ task, watcher }: Pick<Run, "task" | "watcher">, change: () => void): void {
  const known = task.events.length;
  change();
  for (const event of task.events.slice(known)) watcher.onEvent(event, task);
}
