/**
 * `holdstrue hook HOST`, which a host starts at each event: the payload comes on stdin, and the reply goes to stdout.
 * All between those two begins at `receiveHook`. Whatever this file imports is loaded at every tool call.
 */

import { writeSync } from "node:fs";
import { WAKE_HOOK } from "../hosts/claude/alerts.ts";
import { receiveHook } from "../hosts/hooks/answer.ts";
import { WAKE_PROMPT } from "../hosts/words.ts";
import type { Runtime } from "../session/live.ts";
import { homeFolder } from "../workspace/home.ts";
import { readPayload, writeReply } from "./hook-pipes.ts";

// The benchmarks take these from the hook's bundle.
export { answerHook, PROBE_VARIABLE } from "../hosts/hooks/answer.ts";

const STDERR = 2;
const WAKE_CODE = 2;

/** Gives a promise only at a stop, which may run checks. The launcher exits with 0 whatever fails here. */
export function runHook(host: string, validateConfig: Runtime["validateConfig"]): Promise<void> | undefined {
  const payload = readPayload();
  const reply = receiveHook(host, payload, { home: homeFolder(), startedAt: Date.now(), validateConfig });
  if (typeof reply !== "string") return reply.then(writeReply);
  if (host === WAKE_HOOK && reply) wakeClaude();
  writeReply(reply);
}

/** This hook runs beside the session, where its exit code stops no call. */
function wakeClaude(): never {
  writeSync(STDERR, WAKE_PROMPT);
  process.exit(WAKE_CODE);
}
