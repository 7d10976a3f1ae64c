import { lockTask } from "../tasks/lock.ts";

/** A name that no other process in this clone has, for its own copy of the remote's refs. It is held until this one ends. */
export function takeLane(store: string): string {
  for (let number = 1; ; number++) {
    const release = lockTask(store, `lane-${number}`, 0);
    if (!release) continue;

    process.once("exit", release);
    return `lane-${number}`;
  }
}
