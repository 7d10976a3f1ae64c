/** What a plugin and the server say to each other. A payload is a `Speaker`, an `event` and that event's fields. */
import type { Sent } from "../../session/event.ts";
import type { KeptBatch } from "../batch.ts";
import type { Fields } from "../payload.ts";

export type PluginEvent =
  "start" | "prompt" | "before" | "permission" | "after" | "request" | "compacting" | "stop" | "alert" | "end";

export type Speaker = {
  readonly cwd: string;
  readonly session_id: string;
  /** Only for a subagent. */
  readonly agent_id?: string;
};

/** A piece of a request's history. The server reads a result as it read that of the call itself. */
export interface HistoryPiece extends Sent {
  readonly tool?: unknown;
  readonly input?: unknown;
  readonly result?: Fields;
}

/** The model of a request, with what the host's own list says of it. */
export interface ListedModel {
  readonly name: string;
  /** The prices of a token: uncached, read from the cache, and written to it for the usual time. */
  readonly input?: number;
  readonly read?: number;
  readonly write?: number;
  /** Whether the host asks for the cache that lasts longer. */
  readonly isLong?: boolean;
  /** In milliseconds. */
  readonly lifetime?: number;
}

export interface Reply {
  /** What the model gets in the place of the call's result. */
  readonly reuse?: string;
  readonly hold?: string;
  readonly note?: string;
  readonly view?: string;
  /** All that has been collected, now or earlier. */
  readonly collected?: KeptBatch;
  readonly sendBack?: string;
  readonly tell?: string;
  /** At a stop, the file whose change the plugin reports as an `alert`. */
  readonly watch?: string;
  /** At an alert, the words that wake the agent. */
  readonly wake?: string;
}

export function joined(...texts: readonly (string | undefined)[]): string {
  return texts.filter(Boolean).join("\n");
}
