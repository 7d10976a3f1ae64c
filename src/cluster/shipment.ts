/** Logs on their way to the remote. */
import type { Post } from "../runner/sync/exchange.ts";
import { type Cargo, cargoOf, labelOf, pack } from "../runner/sync/parcel.ts";
import { TASKS } from "../runner/sync/remote.ts";
import { noteShared, type SignedLog, signLog } from "../tasks/signed.ts";
import type { Refs } from "./intake.ts";

export interface Shipment {
  readonly log: SignedLog;
  readonly cargo: Cargo;
  readonly claim?: string;
}

/**
 * These logs as they would be after `write`, which is then undone. All the jobs of a worker read one forest log, so that
 * never holds an event which the remote may yet refuse.
 */
export function shipmentsOf({ database }: Post, ids: readonly string[], write?: () => void): Shipment[] {
  return database.transaction(() => {
    write?.();
    return ids.map((id) => ({ log: signLog(database, id), cargo: cargoOf(database, id) }));
  }, "ROLLBACK");
}

/** Pushes all or none, and only on top of `refs`. Returns the refs as they then are, or git's reason. */
export async function ship({ remote }: Post, refs: Refs, shipments: readonly Shipment[]): Promise<Refs | string> {
  const after = new Map(refs);
  const updates = shipments.flatMap(({ log, cargo, claim }) => {
    const packed = pack(remote.root, log, cargo, refs, claim);
    const label = log.events.slice(-1).map(labelOf).join();
    for (const [commit, ref] of packed) after.set(ref, { commit, subject: ref.startsWith(TASKS) ? label : "" });
    return packed;
  });
  return (await remote.push(updates)) ?? after;
}

export function noteShipped({ database }: Post, { log }: Shipment): void {
  database.transaction(() => noteShared(database, log));
}
