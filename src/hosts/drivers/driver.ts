import type { Denial } from "../../tasks/denials.ts";
import type { StageFault } from "../../tasks/events.ts";
import type { Worktree } from "../../workspace/repository.ts";

/** One fresh context's work. */
export interface Assignment {
  readonly prompt: string;
  readonly worktree: Worktree;
  readonly access: "read" | "write";
  /** Whether it must hear nothing that other agents have recorded, as an auditor must not. */
  readonly isolated: boolean;
  /** Whether the stop guard looks at its work, where the host allows that. A task has conditions instead. */
  readonly guarded?: boolean;
  /** Whether it has what `init --collect` sets up. By default it has that where the repository does. */
  readonly collect?: boolean;
  /** Names this attempt and no other. */
  readonly id: string;
  /** A folder of ours outside the worktree, for the files that the attempt needs while it runs. */
  readonly scratch: string;
  /** Added to the user's environment. */
  readonly variables: Readonly<Record<string, string>>;
  /** The commands of the project's checks, which the agent may run. */
  readonly commands: readonly string[];
  /** The full paths of Node and of this copy of holdstrue. */
  readonly program: readonly [node: string, script: string];
  readonly home: string;
  readonly model?: string;
  /** The most model turns, and the most dollars and tokens, that it may take. */
  readonly turns?: number;
  readonly cost?: number;
  readonly tokens?: number;
  /** More tools to permit, and more arguments, in the host's own words. */
  readonly allow: readonly string[];
  readonly args: readonly string[];
  /** When it aborts, the agent is ended. */
  readonly signal: AbortSignal;
  readonly onUsage: (usage: Usage) => void;
}

/** So far as the host has said. `cost` is in dollars. */
export interface Usage {
  readonly cost?: number;
  readonly tokens?: number;
}

/** Of the tokens, those that were read from the prompt cache and those that the model wrote. */
export interface Shares {
  readonly cached?: number;
  readonly output?: number;
}

export interface AgentEnding extends Usage {
  /** How often the model was asked, if the host lets that be seen. */
  readonly turns?: number;
  /** From a host that names no cost. */
  readonly shares?: Shares;
  /**
   * `exhausted`: out of turns, context or budget. `looping`: ended for a loop that a nudge did not end. `unavailable`:
   * the model could not be reached, which may pass. `unusable`: it cannot work until a person acts. `aborted`: by
   * the signal.
   */
  readonly how: "finished" | "crashed" | "exhausted" | "looping" | "unavailable" | "unusable" | "aborted";
  /** One redacted line, unless it finished. Where a person must act, it says how. */
  readonly cause?: string;
  /** Why the model's provider turned it away, if it did, and from when the host says that it may try again. */
  readonly refused?: StageFault["refused"];
  readonly until?: number;
  readonly denied?: Denial[];
  /** The text that it gave as its report, not yet parsed. */
  readonly report?: string;
  /** Its last words, where they are not the report. */
  readonly message?: string;
  /** Its context in the ledger. */
  readonly context: { readonly host: string; readonly session: string };
  /** What it printed, redacted and bounded. */
  readonly log: string;
}

/** Runs an agent with no person at it. */
export interface Driver {
  /** Where it gives its report: in the file `HOLDSTRUE_REPORT`, or at the end of its last message. */
  readonly reports: "file" | "message";
  /** Whether our hooks hand it the facts as it starts. */
  readonly hooked: boolean;
  /** What keeps it from being started at all, in a line for a person. */
  obstacle(): string | undefined;
  /** Whether it runs its commands in a sandbox. */
  sandboxes(root: string, home: string): boolean;
  /** What would keep an assignment's `collect` from having an effect. Only a host that heeds that key has this. */
  readonly whyNotCollecting?: ((home: string) => Promise<string | undefined>) | undefined;
  /** Never rejects, and leaves none of the agent's processes behind. */
  run(assignment: Assignment): Promise<AgentEnding>;
}
