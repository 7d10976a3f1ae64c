import type { RecordedEntry, RecordedResult } from "../recordings/recording.ts";

/** How many entries may wait behind a command that has not ended. */
const MAX_HELD = 100;

/** Commands that outlived their call. Such a call gets its command's final status, if that comes soon. */
export interface RunningCommands {
  started(session: string, call: string): void;
  has(session: string): boolean;
  /** May come shortly before `started`, since a call is read only once its step is over. */
  ended(session: string, status: RecordedResult["status"]): void;
  /** Gives back, in order, the entries that need not wait any longer. */
  pass(entries: readonly RecordedEntry[], last?: boolean): RecordedEntry[];
}

export function watchRunning(): RunningCommands {
  const calls = new Map<string, string>();
  const statuses = new Map<string, RecordedResult["status"]>();
  const early = new Map<string, RecordedResult["status"]>();
  const held: RecordedEntry[] = [];

  const statusFor = (entry: RecordedEntry) => (entry.kind === "call" ? statuses.get(entry.call.name) : undefined);
  return {
    started(session, call) {
      calls.set(session, call);
      statuses.set(call, early.get(session) ?? "unknown");
    },
    has: (session) => calls.has(session),
    ended(session, status) {
      const call = calls.get(session);
      if (call !== undefined && statuses.get(call) === "unknown") statuses.set(call, status);
      if (call === undefined) early.set(session, status);
    },
    pass(entries, last = false) {
      for (const entry of entries) held.push(entry);
      if (entries.length > 0) early.clear();

      const oldest = last ? held.length : held.length - MAX_HELD;
      const waiting = held.findIndex((entry, index) => index >= oldest && statusFor(entry) === "unknown");
      return held.splice(0, waiting < 0 ? held.length : waiting).map((entry) => {
        const status = statusFor(entry);
        if (entry.kind !== "call" || status === undefined) return entry;

        statuses.delete(entry.call.name);
        return { ...entry, result: { ...entry.result, status } };
      });
    },
  };
}
