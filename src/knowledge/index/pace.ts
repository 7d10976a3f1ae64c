import { setImmediate } from "node:timers/promises";

const TURN_MS = 20;

let turnEndsAt = 0;

/** Long work awaits this often, so that whatever else the process is doing gets its turn. */
export async function pace(): Promise<void> {
  if (performance.now() < turnEndsAt) return;

  await setImmediate();
  turnEndsAt = performance.now() + TURN_MS;
}
