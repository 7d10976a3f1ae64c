import { type ChildProcessByStdio, spawn } from "node:child_process";
import type { Readable, Writable } from "node:stream";
import { LineSplitter } from "../../text/lines.ts";
import { type Fields, fieldsAt, isFields, parseJson, textAt } from "../payload.ts";

/** The Node and the copy of holdstrue that a plugin starts. */
export interface ServerProgram {
  readonly node: string;
  readonly script: string;
}

interface Waiter {
  resolve(result: Fields): void;
  reject(error: Error): void;
}

const CLIENT = { name: "holdstrue-plugin", version: "1" };
const START_MS = 15_000;
const MAX_REPLY_LENGTH = 128 * 1024 * 1024;

/**
 * One run of `holdstrue mcp`, which ends with its input. Only a request that is waiting keeps the host alive, which
 * the MCP SDK's client cannot do. That client would also have to be loaded at each start of the host.
 */
export class ServerProcess {
  /** Why it is of no more use. */
  failure: string | undefined;
  readonly #child: ChildProcessByStdio<Writable, Readable, null>;
  readonly #waiting = new Map<unknown, Waiter>();
  readonly #ready: Promise<void>;
  #count = 0;

  constructor({ node, script }: ServerProgram, cwd: string, env: NodeJS.ProcessEnv) {
    const child = spawn(node, [script, "mcp"], { cwd, env, stdio: ["pipe", "pipe", "ignore"] });
    this.#child = child;
    child.on("error", (error) => this.#fail(`its server could not be started (${error.message})`));
    child.on("exit", (code, signal) => this.#fail(`its server ended (${signal ?? `exit code ${code}`})`));
    child.stdin.on("error", () => this.#fail("its server ended"));

    const lines = new LineSplitter(MAX_REPLY_LENGTH, (line) => this.#take(parseJson(line)));
    child.stdout.on("data", (chunk: Buffer) => lines.add(chunk));

    for (const handle of [child, child.stdin, child.stdout])
      if ("unref" in handle && typeof handle.unref === "function") handle.unref();

    const hello = { protocolVersion: "2025-06-18", capabilities: {}, clientInfo: CLIENT };
    this.#ready = this.#ask("initialize", hello, START_MS).then(
      () => this.#send({ method: "notifications/initialized" }),
      (error: Error) => this.#fail(error.message),
    );
  }

  /** A server that does not answer in time is ended. */
  async request(method: string, params: Fields, timeout: number, signal?: AbortSignal): Promise<Fields> {
    await this.#ready;
    return this.#ask(method, params, timeout, signal);
  }

  close(): void {
    this.#child.stdin.end();
  }

  async #ask(method: string, params: Fields, timeout: number, signal?: AbortSignal): Promise<Fields> {
    if (this.failure) throw new Error(this.failure);
    signal?.throwIfAborted();

    const id = ++this.#count;
    const timer = setTimeout(() => this.#fail(`its server did not answer in ${timeout / 1000} s`), timeout);
    const cancel = () => {
      this.#send({ method: "notifications/cancelled", params: { requestId: id } });
      this.#waiting.get(id)?.reject(new Error("The call was cancelled."));
    };
    signal?.addEventListener("abort", cancel);

    try {
      return await new Promise<Fields>((resolve, reject) => {
        this.#waiting.set(id, { resolve, reject });
        this.#send({ id, method, params });
      });
    } finally {
      clearTimeout(timer);
      signal?.removeEventListener("abort", cancel);
      this.#waiting.delete(id);
    }
  }

  #send(message: Fields): void {
    if (!this.failure) this.#child.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
  }

  #take(message: unknown): void {
    if (!isFields(message)) return;

    const waiter = this.#waiting.get(message.id);
    if (isFields(message.result)) waiter?.resolve(message.result);
    else waiter?.reject(new Error(textAt(fieldsAt(message, "error"), "message") ?? "its server gave no result"));
  }

  #fail(cause: string): void {
    this.failure ??= cause;
    for (const waiter of this.#waiting.values()) waiter.reject(new Error(this.failure));
    this.#child.kill("SIGKILL");
  }
}
