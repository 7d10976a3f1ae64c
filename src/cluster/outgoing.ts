import { type OutgoingLog, objectsOf } from "../runner/sync/log-commit.ts";
import type { Database } from "../store/database.ts";
import { signLog } from "../tasks/signed.ts";

/**
 * These logs as they would be after `write`, which is then undone. All the jobs of a worker read one forest log, so that
 * log must never hold an event which the remote may yet refuse.
 */
export function outgoingLogs(database: Database, ids: readonly string[], write?: () => void): OutgoingLog[] {
  return database.transaction(() => {
    write?.();
    return ids.map((id) => ({ log: signLog(database, id), objects: objectsOf(database, id) }));
  }, "ROLLBACK");
}
