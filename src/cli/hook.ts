import { readSync, writeSync } from "node:fs";
import { MAX_PAYLOAD_BYTES, OVERSIZED, receiveHook } from "../hosts/hooks/answer.ts";
import { isFields, parseJson } from "../hosts/payload.ts";
import type { Runtime } from "../session/live.ts";
import { homeFolder } from "../workspace/home.ts";

export { answerHook, PROBE_VARIABLE } from "../hosts/hooks/answer.ts";

/** The whole of `holdstrue hook HOST`. The caller exits with 0 whatever happens here. */
export function runHook(host: string, validateConfig: Runtime["validateConfig"]): Promise<void> | undefined {
  const payload = readPayload();
  const reply = receiveHook(host, payload, { home: homeFolder(), startedAt: Date.now(), validateConfig });
  if (typeof reply !== "string") return reply.then(send);
  send(reply);
}

function send(text: string): void {
  const reply = Buffer.from(text);
  for (let written = 0; written < reply.length; ) written += patiently(() => writeSync(1, reply, written));
}

const SPACE = 0x20;
const CLOSING_BRACE = 0x7d;

/** Reads to the end of the JSON and no further, in case the host leaves the pipe open. Undefined if it is not JSON. */
function readPayload(): unknown {
  const chunks: Buffer[] = [];
  for (let size = 0; ; ) {
    const chunk = readChunk();
    chunks.push(chunk);
    size += chunk.length;
    if (size > MAX_PAYLOAD_BYTES) return OVERSIZED;

    const mayBeWhole = chunk.length === 0 || chunk.findLast((byte) => byte > SPACE) === CLOSING_BRACE;
    const text = mayBeWhole ? Buffer.concat(chunks).toString() : undefined;
    const payload = text === undefined ? undefined : parseJson(text.replace(/^\uFEFF/, ""));
    if (chunk.length === 0 || payload !== undefined) return payload;

    // The rest may never come. Once Node has made its stream, which takes milliseconds, a read no longer blocks.
    process.stdin.pause();
  }
}

/** Empty at the end of the input, and when no more comes in time. */
function readChunk(): Buffer {
  const chunk = Buffer.allocUnsafe(256 * 1024);
  try {
    const size = patiently(() => readSync(0, chunk));
    return chunk.subarray(0, size);
  } catch {
    return Buffer.alloc(0);
  }
}

const PIPE_WAIT_MS = 1000;

/** A pipe that does not block answers EAGAIN until the other side is ready. */
function patiently(transfer: () => number): number {
  for (const deadline = Date.now() + PIPE_WAIT_MS; ; ) {
    try {
      return transfer();
    } catch (error) {
      if (!isFields(error) || error.code !== "EAGAIN" || Date.now() > deadline) throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1);
    }
  }
}
