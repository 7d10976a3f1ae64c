import { CONFIG_FILE } from "../config/config.ts";
import type { Player } from "../runner/agents.ts";
import type { Catalogue } from "../runner/catalogue.ts";
import type { Run } from "../runner/context.ts";
import type { Clone } from "../runner/sync/exchange.ts";
import type { Repo } from "../tree/repo.ts";
import { WorkerProblemError } from "./problem.ts";

/** A worker's clone, as one of its jobs has it. */
export interface WorkerClone extends Clone, Pick<Run, "program" | "watcher"> {
  readonly signal: AbortSignal;
  /** How often the remote is looked at while a step runs. */
  readonly pollMs: number;
  catalogue(): Catalogue;
  /** Throws unless the operator lets these agents' code be checked here. */
  consent(repo: Repo, players: readonly Player[]): Promise<void>;
  /** Tells people where a job has left a task. The job began with the first `known` events. */
  notify(id: string, known: number): void;
  /** For the operator. */
  say(line: string): void;
}

/** After an edit, the config that was last trusted stays in force. */
export function assertConfigured({ config }: Repo): void {
  if (config.problem || !(config.trusted || config.everTrusted))
    throw new WorkerProblemError(
      { reason: "config" },
      config.problem ?? `${CONFIG_FILE} is not trusted in this clone. Read it, then run \`holdstrue trust\`.`,
    );
}
