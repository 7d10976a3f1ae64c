import { constants } from "node:os";

/** Aborts at Ctrl-C and its like, which then no longer end the process. Its reason is the exit code that is due. */
export function interruption(): AbortSignal {
  const controller = new AbortController();
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"] as const)
    process.on(signal, () => controller.abort(128 + constants.signals[signal]));
  return controller.signal;
}
