/** That another machine runs a task or a forest, as the last sync found it on the remote. */
import { rmSync } from "node:fs";
import { join } from "node:path";
import { iso } from "../text/time.ts";
import { readRecord, writeRecord } from "../workspace/record.ts";
import { nounOf } from "./chain.ts";
import { taskFolder } from "./folder.ts";
import { isTaskLocked } from "./lock.ts";

export interface SeenClaim {
  readonly version: 1;
  readonly remote: string;
  /** The machine's or the worker's name. */
  readonly by: string;
  readonly isWorker: boolean;
  readonly at: number;
  /** Whether a person has said that it no longer counts. */
  readonly isTakenOver?: boolean;
}

const claimPath = (store: string, id: string) => join(taskFolder(store, id), "claim.json");

export function seenClaim(store: string, id: string): SeenClaim | undefined {
  return readRecord<SeenClaim>(claimPath(store, id), 1);
}

export function noteClaim(store: string, id: string, claim: SeenClaim | undefined): void {
  if (claim) writeRecord(claimPath(store, id), claim);
  else rmSync(claimPath(store, id), { force: true });
}

/** The claim that a runner here must respect. */
export function claimElsewhere(store: string, id: string): SeenClaim | undefined {
  const claim = seenClaim(store, id);
  return claim?.isTakenOver ? undefined : claim;
}

/** Here or elsewhere. */
export function isRunning(store: string, id: string): boolean {
  return isTaskLocked(store, id) || claimElsewhere(store, id) !== undefined;
}

export function describeClaim(id: string, { by, at }: SeenClaim): string {
  return `At the last sync, ${nounOf(id)} ${id} was running on ${by}, since ${iso(at)}.`;
}
