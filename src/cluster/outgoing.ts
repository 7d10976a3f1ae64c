/** Logs on their way to the remote. */
import type { Clone } from "../runner/sync/exchange.ts";
import { type OutgoingLog, objectsOf } from "../runner/sync/log-commit.ts";
import { noteShared, signLog } from "../tasks/signed.ts";

/**
 * These logs as they would be after `write`, which is then undone. All the jobs of a worker read one forest log, so that
 * never holds an event which the remote may yet refuse.
 */
export function outgoingLogs({ database }: Clone, ids: readonly string[], write?: () => void): OutgoingLog[] {
  return database.transaction(() => {
    write?.();
    return ids.map((id) => ({ log: signLog(database, id), objects: objectsOf(database, id) }));
  }, "ROLLBACK");
}

export function markShared({ database }: Clone, { log }: OutgoingLog): void {
  database.transaction(() => noteShared(database, log));
}
