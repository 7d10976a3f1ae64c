import { lockTask } from "../tasks/lock.ts";
import { type Clone, exchange } from "./sync/exchange.ts";
import { exchangeFacts } from "./sync/facts.ts";
import { clearLeftLocks } from "./sync/unfinished.ts";

const SYNC_WAIT_MS = 30_000;

/** Exchanges the facts and every log with the remote. One process in a clone does so at a time. */
export async function syncAll(clone: Clone) {
  const release = lockTask(clone.store, "sync", SYNC_WAIT_MS);
  if (!release) throw new Error("Another sync is under way in this clone. Try again when it has ended.");

  try {
    await clearLeftLocks(clone);
    const facts = await exchangeFacts(clone);
    const { logs } = await exchange(clone);
    return { facts, logs };
  } finally {
    release();
  }
}
