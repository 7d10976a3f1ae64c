/** Reads and writes on a pipe that does not block, which answers EAGAIN until the other side is ready. */
import { readSync, writeSync } from "node:fs";
import { codeOf } from "../text/errors.ts";

const RETRY_MS = 1;

/** Gives how many bytes were read, which is 0 at the end of the input. Throws if none come within `waitMs`. */
export function readWhenReady(descriptor: number, buffer: Buffer, waitMs = Infinity): number {
  return whenReady(() => readSync(descriptor, buffer), waitMs);
}

/** Writes all of `bytes`. Throws if the reader takes none for `waitMs`. */
export function writeWhenReady(descriptor: number, bytes: Buffer, waitMs: number): void {
  let written = 0;
  while (written < bytes.length) written += whenReady(() => writeSync(descriptor, bytes, written), waitMs);
}

function whenReady(transfer: () => number, waitMs: number): number {
  const deadline = Date.now() + waitMs;
  for (;;) {
    try {
      return transfer();
    } catch (error) {
      if (codeOf(error) !== "EAGAIN" || Date.now() > deadline) throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, RETRY_MS);
    }
  }
}
