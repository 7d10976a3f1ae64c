/** Nothing is pushed by force, so a push that comes second is refused, and must be made anew on top of the first. */
import { setTimeout as sleep } from "node:timers/promises";
import { PushRefused, type Refs, type Remote } from "./remote.ts";

export interface FailedTry {
  readonly error: unknown;
  /** From 1. */
  readonly number: number;
  /** How many tries in a row have found the remote just as the one before did. */
  readonly unmoved: number;
}

/** The milliseconds to wait before the next try, or undefined to give up. */
export type RetryPolicy = (failed: FailedTry) => number | undefined;

interface RetryOptions {
  /** Refs that the caller has fetched already. The first try uses them. */
  readonly fetched?: Refs;
  readonly policy?: RetryPolicy;
}

/**
 * Fetches the logs with these ids, or all, and calls `push` with their refs, until it does not throw. By default it
 * tries again only for as long as someone else seems to have been quicker.
 */
export async function untilPushed<Result>(
  remote: Pick<Remote, "fetch">,
  ids: readonly string[] | undefined,
  push: (refs: Refs) => Promise<Result>,
  { fetched, policy = whileRacing }: RetryOptions = {},
): Promise<Result> {
  let lastSeen = "";
  let unmoved = 0;

  for (let number = 1; ; number++) {
    try {
      const refs = number === 1 && fetched ? fetched : await remote.fetch(ids);
      const seen = JSON.stringify([...refs]);
      unmoved = seen === lastSeen ? unmoved + 1 : 0;
      lastSeen = seen;

      return await push(refs);
    } catch (error) {
      const pause = policy({ error, number, unmoved });
      if (pause === undefined) throw error;
      await sleep(pause);
    }
  }
}

const MAX_RACES = 12;

function whileRacing({ error, number, unmoved }: FailedTry): number | undefined {
  // One refusal by a remote that has not moved proves nothing: it may have been in the middle of another's push.
  const isRace = error instanceof PushRefused && unmoved <= 1;
  return isRace && number < MAX_RACES ? Math.random() * 50 * number : undefined;
}
