import { appendFileSync, readSync, writeSync } from "node:fs";
import { messageOf } from "../basis/attempt.ts";
import { isSwitchedOff } from "../config/policy.ts";
import { standsAside } from "../hosts/hook-command.ts";
import { HOOKS } from "../hosts/hooks.ts";
import type { Hooks } from "../hosts/host.ts";
import { type Fields, isFields, parseJson, textAt } from "../hosts/payload.ts";
import type { Answer } from "../session/event.ts";
import { answerLive, chooseWorktree, faultFolders, type Runtime } from "../session/live.ts";
import { logFault, markGap } from "../store/faults.ts";
import { openLedgerDatabase } from "../store/ledger-database.ts";
import { storeFolder } from "../workspace/repository.ts";
import { homeFolder } from "./home.ts";

/** `doctor` sets this to a file, to which a hook then reports that it ran, and does nothing else. */
export const PROBE_VARIABLE = "HOLDSTRUE_PROBE";

export type HookRuntime = Omit<Runtime, "source" | "project">;

/** Answers one payload with the text to print. Only a stop can give a promise. Never throws, and never rejects. */
export function answerHook(host: string, payload: unknown, runtime: HookRuntime): string | Promise<string> {
  const source = `hook ${host}`;
  const hooks = HOOKS.get(host);
  const fail = (error: unknown) => {
    const fields = isFields(payload) ? payload : {};
    const { cwd, worktree } = placeOf(fields, hooks);
    const folders = faultFolders(worktree, runtime.home);
    const session = textAt(fields, "session_id");
    logFault(folders, source, cwd, error);
    if (worktree && session !== undefined) markGap(folders, `${host} ${session}`);
    return "";
  };

  try {
    if (!hooks) throw new Error(`Unknown host "${host}". The hosts are ${[...HOOKS.keys()].join(" and ")}.`);
    if (!isFields(payload)) throw new Error("The payload is not a JSON object.");

    const event = hooks.read(payload);
    if (!event) return "";

    const print = (answer: Answer) => {
      const reply = hooks.reply(payload, answer);
      return reply ? `${JSON.stringify(reply)}\n` : "";
    };
    const live = { ...runtime, source, project: hooks.project() };
    const answer = answerLive(event, live);
    return answer instanceof Promise ? answer.then(print).catch(fail) : print(answer);
  } catch (error) {
    return fail(error);
  }
}

function placeOf(payload: Fields, hooks: Hooks | undefined) {
  const cwd = textAt(payload, "cwd") ?? process.cwd();
  return { cwd, worktree: chooseWorktree(cwd, hooks?.project()) };
}

/** The whole of `holdstrue hook HOST`. The caller exits with 0 whatever happens here. */
export function runHook(host: string, validateConfig: Runtime["validateConfig"]): Promise<void> | undefined {
  const payload = readPayload();
  if (isSwitchedOff(process.env)) return;

  const probe = process.env[PROBE_VARIABLE];
  if (probe) {
    appendFileSync(probe, `${selfTest(host, payload)}\n`);
    return;
  }
  if (standsAside(process.env)) return;

  const runtime = { home: homeFolder(), startedAt: Date.now(), validateConfig };
  const reply = answerHook(host, payload, runtime);
  if (typeof reply !== "string") return reply.then(send);
  send(reply);
}

function send(text: string): void {
  const reply = Buffer.from(text);
  for (let written = 0; written < reply.length; ) written += patiently(() => writeSync(1, reply, written));
}

function selfTest(host: string, payload: unknown): string {
  try {
    const hooks = HOOKS.get(host);
    if (!hooks || !isFields(payload)) throw new Error("the payload is not understood");

    hooks.read(payload);
    const { worktree } = placeOf(payload, hooks);
    if (!worktree) throw new Error("no repository was found");
    openLedgerDatabase(storeFolder(worktree));
    return "ok";
  } catch (error) {
    return messageOf(error);
  }
}

const SPACE = 0x20;
const CLOSING_BRACE = 0x7d;

/** Reads to the end of the JSON and no further, in case the host leaves the pipe open. Undefined if it is not JSON. */
function readPayload(): unknown {
  const chunks: Buffer[] = [];
  for (;;) {
    const chunk = readChunk();
    chunks.push(chunk);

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
