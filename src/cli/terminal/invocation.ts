/** The command that is being carried out: its arguments, input and output, and what it leaves to be done at its end. */
import { constants } from "node:os";
import type { Writable } from "node:stream";

export type OutputStream = Writable & { readonly isTTY?: boolean; readonly columns?: number };

export interface CommandCall {
  /** The words after `holdstrue`. */
  readonly args: readonly string[];
  readonly stdout: OutputStream;
  readonly stderr: OutputStream;
  /** All of its input. Without this it reads the process's own, and can ask questions at a terminal. */
  readonly stdin?: Buffer;
  /** When it was asked for, in milliseconds since 1970. By default now. */
  readonly startedAt?: number;
}

interface RunningCommand extends CommandCall {
  readonly startedAt: number;
  exitCode: number;
  /** Work that goes on beside the command, which ends only when that has. None of it may reject. */
  readonly background: Promise<void>[];
  readonly cleanUps: (() => void)[];
}

let running: RunningCommand | undefined;

export function invocation(): RunningCommand {
  if (!running) throw new Error("No command is running.");
  return running;
}

/** Returns the exit code. Commands cannot overlap, since they share the process's folder and environment. */
export async function invoke(given: CommandCall, command: () => Promise<void>): Promise<number> {
  if (running) throw new Error("Another command is running in this process.");

  const own: RunningCommand = {
    ...given,
    startedAt: given.startedAt ?? Date.now(),
    exitCode: 0,
    background: [],
    cleanUps: [],
  };
  running = own;
  try {
    await command();
    await Promise.all(own.background);
    return own.exitCode;
  } finally {
    for (const cleanUp of own.cleanUps) cleanUp();
    running = undefined;
  }
}

/** Aborts at Ctrl-C and its like, which then no longer end the process. Its reason is the exit code that is due. */
export function interruption(): AbortSignal {
  const controller = new AbortController();
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"] as const) {
    const abort = () => controller.abort(128 + constants.signals[signal]);
    process.on(signal, abort);
    invocation().cleanUps.push(() => process.off(signal, abort));
  }
  return controller.signal;
}
