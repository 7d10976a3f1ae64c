/** A claim is a file beside a log on the remote, which says that a worker or a clone's own runner has the task. */
import { hostname } from "node:os";
import * as z from "zod";
import { oneWayDigest } from "../../basis/digest.ts";
import { signerAt } from "../../config/device.ts";
import { assertPerson } from "../../hosts/caller.ts";
import { idsOf, nounOf } from "../../tasks/chain.ts";
import { claimElsewhere, describeClaim, noteClaim, seenClaim } from "../../tasks/claims.ts";
import { isTaskLocked } from "../../tasks/lock.ts";
import { loadTask } from "../../tasks/log.ts";
import { statusOf } from "../../tasks/task.ts";
import { orUndefined } from "../../text/errors.ts";
import { plain } from "../../text/plain.ts";
import { readBlobs } from "../../workspace/git-blobs.ts";
import type { RunRequest } from "../start.ts";
import type { Clone } from "./exchange.ts";
import { CLAIM_FILE } from "./log-commit.ts";
import type { LogStore } from "./receive.ts";
import { type Refs, TASKS } from "./remote.ts";

/** A worker's has no `clone`, and no `version`. */
const claimSchema = z.object({ worker: z.string(), at: z.number().min(0).max(8e15), clone: z.string().optional() });

type Claim = z.infer<typeof claimSchema>;

export function readClaim(text: string | undefined): Claim | undefined {
  return claimSchema.safeParse(orUndefined(() => JSON.parse(text ?? ""))).data;
}

/** Two clones on one machine have one key. */
export function cloneName({ store, home }: LogStore): string {
  return oneWayDigest(`${signerAt(home)?.device} ${store}`);
}

/** By id, the claims that the remote has on the logs that are open here. */
export function claimsOnRemote({ database, repo }: Clone, refs: Refs): Map<string, string | undefined> {
  const ids = [...idsOf(database, "t", "open"), ...idsOf(database, "f", "open")];
  const sent = ids.filter((id) => refs.has(`${TASKS}${id}`));
  const names = sent.map((id) => ({ name: `${refs.get(`${TASKS}${id}`)?.commit}:${CLAIM_FILE}` }));
  const texts = readBlobs(repo.worktree, names).map((blob) => ("bytes" in blob ? blob.bytes.toString() : undefined));
  const found = new Map(sent.map((id, index) => [id, texts[index]]));
  return new Map(ids.map((id) => [id, found.get(id)]));
}

/** Keeps those of other clones, for the cards and for `run`. */
export function noteClaims(clone: Clone, refs: Refs): void {
  const { store, remote } = clone;
  const own = cloneName(clone);
  for (const [id, text] of claimsOnRemote(clone, refs)) {
    const claim = readClaim(text);
    const seen = seenClaim(store, id);
    if (!claim || claim.clone === own) {
      if (seen?.remote === oneWayDigest(remote.name)) noteClaim(store, id, undefined);
    } else if (seen?.at !== claim.at)
      noteClaim(store, id, {
        version: 1,
        remote: oneWayDigest(remote.name),
        by: plain(claim.worker, 80),
        isWorker: claim.clone === undefined,
        at: claim.at,
      });
  }
}

/** The claim that an open log is to have after a sync. Another's stays, unless a person has taken the task over. */
export function claimToSend(clone: Clone, id: string, onRemote: string | undefined): string | undefined {
  const { database, store } = clone;
  const own = cloneName(clone);
  const isOwn = readClaim(onRemote)?.clone === own;
  if (onRemote !== undefined && !isOwn && !seenClaim(store, id)?.isTakenOver) return onRemote;

  // A runner that asks at a gate does no work, and the answer may come from another machine.
  const isAtWork =
    isTaskLocked(store, id) && (nounOf(id) === "forest" || statusOf(loadTask(database, id), true) === "running");
  if (!isAtWork) return undefined;
  return isOwn ? onRemote : `${JSON.stringify({ version: 1, worker: hostname(), at: Date.now(), clone: own })}\n`;
}

/** Throws if another machine runs one of these, unless a person takes them over. */
export function assertUnclaimed({ store, caller, options }: RunRequest, ids: readonly string[]): void {
  for (const id of ids) {
    const claim = claimElsewhere(store, id);
    if (!claim) continue;
    if (!options.takeOver)
      throw new Error(
        `${describeClaim(id, claim)} When it has ended, run \`holdstrue sync\` there and here. If that run is gone, add --take-over.`,
      );

    assertPerson(caller, "take over a task that runs elsewhere");
    noteClaim(store, id, { ...claim, isTakenOver: true });
  }
}
