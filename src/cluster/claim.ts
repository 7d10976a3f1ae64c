/** A worker's word on the remote that it has a task. Git moves a ref only from where we saw it, which makes it a lock. */
import { setTimeout as sleep } from "node:timers/promises";
import type { Clone } from "../runner/sync/exchange.ts";
import { claimIn, isKnown, pushLogs } from "../runner/sync/log-commit.ts";
import { reapplied, replace } from "../runner/sync/receive.ts";
import type { Refs } from "../runner/sync/remote.ts";
import { headOf, sharedLength } from "../tasks/signed.ts";
import { orUndefined } from "../text/errors.ts";
import { logCommitOf, readLog, storeForest, takeForest } from "./intake.ts";
import { markShared, outgoingLogs } from "./outgoing.ts";
import { WorkerProblemError } from "./problem.ts";

/** `at` is when Temporal gave out this try. All claims thus go by one clock, and a later one wins. */
export interface Claimant {
  readonly worker: string;
  readonly at: number;
}

/** `write` logs it, inside a transaction. */
export interface Join {
  readonly forest: string;
  write(): void;
}

/** Finished work waits this long for a remote that is away: about four minutes. */
const PUSH_TRIES = 16;
const pauseBefore = (count: number) => Math.min(50 * 2 ** count, 30_000);

export class Claim {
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
    const other: Partial<Claimant> | undefined = orUndefined(() => JSON.parse(this.#onRemote() ?? ""));
    if (Number(other?.at) > this.#claimant.at) throw new Error("A later claim is on the remote.");

    const refusal = await this.#push(this.#text);
    if (refusal !== undefined) throw new Error(`Its claim was refused: ${refusal}.`);
  }

  /** What has happened on the remote since we pushed. `word`: a person has added to the log. */
  async look(): Promise<"nothing" | "word" | "cancelled" | "lost"> {
    await this.#fetch();
    if (this.#onRemote() !== this.#text) return "lost";

    const logCommit = logCommitOf(this.#clone, this.#refs, this.#id);
    if (isKnown(this.#clone.database, this.#id, logCommit)) return "nothing";

    const { theirs } = readLog(this.#clone, this.#id, logCommit);
    return theirs.events.at(-1)?.payload.type === "cancelled" ? "cancelled" : "word";
  }

  /** Pushes what is logged so far, and keeps the claim. Call it only after a look that found nothing. */
  async share(): Promise<void> {
    const { database } = this.#clone;
    if (sharedLength(database, this.#id) < headOf(database, this.#id).number) await this.#push(this.#text);
  }

  /** Pushes the result, and so lets go. `rebased`: it went on top of a person's words. `dropped`: it does not count. */
  async settle(join: Join | undefined): Promise<"pushed" | "rebased" | "dropped"> {
    let isRebased = false;
    for (let count = 0; ; count++) {
      try {
        if (count > 0) await this.#fetch(join);
        if (this.#onRemote() !== this.#text) return "dropped";

        if (!isKnown(this.#clone.database, this.#id, logCommitOf(this.#clone, this.#refs, this.#id))) {
          if (!this.#rebase()) return "dropped";
          isRebased = true;
        }
        if (join) await takeForest(this.#clone, this.#refs, join.forest);

        const refusal = await this.#push(undefined, join);
        if (refusal === undefined) return isRebased ? "rebased" : "pushed";
        throw new Error(`Its result was refused: ${refusal}.`);
      } catch (error) {
        if (error instanceof Overtaken) return "dropped";
        if (error instanceof WorkerProblemError || count === PUSH_TRIES) throw error;
        await sleep(pauseBefore(count));
      }
    }
  }

  #rebase(): boolean {
    const { database } = this.#clone;
    const { theirs, common } = readLog(this.#clone, this.#id, logCommitOf(this.#clone, this.#refs, this.#id));
    const entries = sharedLength(database, this.#id) <= common ? reapplied(database, theirs, common) : undefined;
    return entries !== undefined && replace(this.#clone, theirs, headOf(database, this.#id).number, entries);
  }

  async #push(claim: string | undefined, join?: Join): Promise<string | undefined> {
    const [task, forest] = outgoingLogs(this.#clone, join ? [this.#id, join.forest] : [this.#id], join?.write);
    if (!task) return undefined;

    const pushed = await pushLogs(this.#clone.remote, this.#refs, [{ ...task, claim }, ...(forest ? [forest] : [])]);
    if (typeof pushed === "string") return pushed;

    this.#refs = pushed;
    markShared(this.#clone, task);
    // The next fetch brings it, if it cannot be stored now.
    if (forest) await storeForest(this.#clone, forest.log).catch(() => undefined);
    return undefined;
  }

  async #fetch(join?: Join): Promise<void> {
    const fetched = await this.#clone.remote.fetch(join ? [this.#id, join.forest] : [this.#id]);
    this.#refs = new Map([...this.#refs, ...fetched]);
  }

  #onRemote(): string | undefined {
    return claimIn(this.#clone.remote.root, logCommitOf(this.#clone, this.#refs, this.#id));
  }
}

/** The forest has moved on or ended, so a join no longer fits it. */
export class Overtaken extends Error {}
