/** A worker's mark on the remote that it has a task. Git moves a ref only from where we saw it, which makes it a lock. */

import { Withheld } from "../runner/sync/allowed.ts";
import { readClaim } from "../runner/sync/claims.ts";
import type { Clone } from "../runner/sync/exchange.ts";
import { claimIn, isKnown } from "../runner/sync/log-commit.ts";
import { eventsToReapply, replace } from "../runner/sync/receive.ts";
import { PushRefused, type Refs } from "../runner/sync/remote.ts";
import { type FailedTry, untilPushed } from "../runner/sync/retry.ts";
import { markShared, pushLogs } from "../runner/sync/send.ts";
import { headOf, sharedLength } from "../tasks/signed.ts";
import { logCommitOf, readLog, storeForest, takeForest } from "./intake.ts";
import { outgoingLogs } from "./outgoing.ts";
import { WorkerProblemError } from "./problem.ts";

/** `at` is when Temporal gave out this try. All claims thus go by one clock, and a later one wins. */
export interface Claimant {
  readonly worker: string;
  readonly at: number;
}

/** A task's join, which is logged only together with the push of its delivery. */
export interface Join {
  readonly forest: string;
  /** Logs it in the forest. Call it inside a transaction. */
  write(): void;
}

/** The forest has moved on or ended, so a join no longer fits it. */
export class Overtaken extends Error {}

/** `decision`: a person has added to the log. `lost`: another worker has claimed the task. */
type RemoteChange = "nothing" | "decision" | "cancelled" | "lost";

/** `rebased`: the result went on top of a person's decisions. `dropped`: it does not count. */
type Release = "pushed" | "rebased" | "dropped";

const MAX_RETRIES = 16;

/** Finished work waits about four minutes for a remote that is away. */
function throughOutage({ error, number }: FailedTry): number | undefined {
  const isFinal = error instanceof Overtaken || error instanceof WorkerProblemError || error instanceof Withheld;
  return isFinal || number > MAX_RETRIES ? undefined : Math.min(25 * 2 ** number, 30_000);
}

export class TaskClaim {
  readonly #clone: Clone;
  readonly #id: string;
  readonly #claimant: Claimant;
  readonly #text: string;
  #refs: Refs;

  constructor(clone: Clone, refs: Refs, id: string, claimant: Claimant) {
    this.#clone = clone;
    this.#refs = refs;
    this.#id = id;
    this.#claimant = claimant;
    this.#text = `${JSON.stringify(claimant)}\n`;
  }

  /** Throws if a later try has the task, or the remote has moved since it was fetched. */
  async make(): Promise<void> {
    const other = readClaim(this.#claimOnRemote());
    if (other && other.clone === undefined && other.at > this.#claimant.at)
      throw new Error("A later claim is on the remote.");

    try {
      await this.#push(this.#text);
    } catch (error) {
      throw reworded("claim", error);
    }
  }

  /** What has happened on the remote since we pushed. */
  async poll(): Promise<RemoteChange> {
    this.#remember(await this.#clone.remote.fetch([this.#id]));
    if (this.#claimOnRemote() !== this.#text) return "lost";
    if (this.#hasRemoteLog()) return "nothing";

    const { theirs } = readLog(this.#clone, this.#refs, this.#id);
    return theirs.events.at(-1)?.payload.type === "cancelled" ? "cancelled" : "decision";
  }

  /** Pushes what is logged so far, and keeps the claim. Call it only after a poll that found nothing. */
  async share(): Promise<void> {
    const { database } = this.#clone;
    if (sharedLength(database, this.#id) < headOf(database, this.#id).number) await this.#push(this.#text);
  }

  /** Pushes the result without the claim, which frees the task. */
  async release(join: Join | undefined): Promise<Release> {
    let isRebased = false;
    const pushResult = async (fetched: Refs): Promise<Release> => {
      this.#remember(fetched);
      if (this.#claimOnRemote() !== this.#text) return "dropped";

      if (!this.#hasRemoteLog()) {
        if (!this.#rebase()) return "dropped";
        isRebased = true;
      }
      if (join) await takeForest(this.#clone, this.#refs, join.forest);

      await this.#push(undefined, join);
      return isRebased ? "rebased" : "pushed";
    };

    try {
      const options = { fetched: this.#refs, policy: throughOutage };
      return await untilPushed(this.#clone.remote, this.#logIds(join), pushResult, options);
    } catch (error) {
      if (error instanceof Overtaken) return "dropped";
      throw reworded("result", error);
    }
  }

  /** Puts our events after the remote's. False if they make no sense there, which is no fork: the work is dropped. */
  #rebase(): boolean {
    const comparison = readLog(this.#clone, this.#refs, this.#id);
    const entries = eventsToReapply(this.#clone.database, comparison);
    return entries !== undefined && replace(this.#clone, comparison.theirs, comparison.ours.length, entries);
  }

  async #push(claim: string | undefined, join?: Join): Promise<void> {
    const { database } = this.#clone;
    const [task, forest] = outgoingLogs(database, this.#logIds(join), join?.write);
    if (!task) return;

    this.#refs = await pushLogs(this.#clone, this.#refs, [{ ...task, claim }, ...(forest ? [forest] : [])]);
    markShared(database, [task]);
    // If the forest's log cannot be stored now, the next fetch brings it.
    if (forest) await storeForest(this.#clone, forest.log).catch(() => undefined);
  }

  #logIds(join: Join | undefined): string[] {
    return join ? [this.#id, join.forest] : [this.#id];
  }

  #remember(fetched: Refs): void {
    this.#refs = new Map([...this.#refs, ...fetched]);
  }

  #hasRemoteLog(): boolean {
    return isKnown(this.#clone.database, this.#id, logCommitOf(this.#clone, this.#refs, this.#id));
  }

  #claimOnRemote(): string | undefined {
    return claimIn(this.#clone.remote.root, logCommitOf(this.#clone, this.#refs, this.#id));
  }
}

/** A refusal's own message advises a sync, which is of no use on a worker. */
function reworded(what: "claim" | "result", error: unknown): unknown {
  return error instanceof PushRefused ? new Error(`Its ${what} was refused: ${error.reason}.`) : error;
}
