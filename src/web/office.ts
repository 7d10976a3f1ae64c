import type { Actor } from "../facts/fact.ts";
import type { Database } from "../store/database.ts";
import type { Forest } from "../tasks/forest/forest.ts";
import type { Plan } from "../tasks/forest/plan.ts";
import type { Repo } from "../tree/repo.ts";

/** What the command line lends the dashboard, so that both go by the same functions. */
export interface Office {
  /** Who started it, and so whom every decision is by. */
  readonly by: Actor;
  /** Why the page may only look, if it may. */
  readonly readOnly: string | undefined;
  /** The store and the config are opened for each request, since either can come or change while it runs. */
  open(): Opening;
  describeError(error: unknown): string;
  /** Each is written as for `--set`. */
  readConstraints(written: readonly string[]): Record<string, string>;
  /** The command that runs holdstrue. */
  readonly program: readonly [node: string, script: string];
  /** Gets each line that a run prints. */
  onRunOutput(id: string, line: string): void;
}

export interface Opening {
  readonly database: Database;
  readonly store: string;
  readonly repo: Repo;
  /** A forest's plan is in a person's file as well as in its log. */
  readonly plans: {
    /** What the file says, if that is not the plan at the gate. */
    edited(forest: Forest): Plan | undefined;
    /** Puts that at the gate. Returns whether it could. */
    reread(forest: Forest): boolean;
    /** `seen` is the number of the plan's event. Returns why nothing was approved, if so. */
    approve(forest: Forest, seen: number): string | undefined;
    reject(forest: Forest, reason: string): void;
  };
}
