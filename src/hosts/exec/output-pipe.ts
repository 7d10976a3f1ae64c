/** Passes a command's output on through a FIFO, which behaves for the command as a shell's pipe would. */

import { spawn } from "node:child_process";
import { closeSync, constants, fstatSync, mkdtempSync, openSync, readSync, rmSync, writeSync } from "node:fs";
import { Socket } from "node:net";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { StringDecoder } from "node:string_decoder";
import { isatty } from "node:tty";
import { orUndefined } from "../../text/errors.ts";
import { runProgram } from "../../workspace/process.ts";
import type { Excerpt } from "./excerpt.ts";

type OwnOutput = typeof process.stdout | typeof process.stderr;

interface Pipe {
  readonly input: number;
  /** Two descriptors for the reading end: one for a stream, which closes it, and one that outlives the stream. */
  readonly streamed: number;
  readonly kept: number;
}

const READ_END = constants.O_RDONLY | constants.O_NONBLOCK;
/** The most that Linux lets a pipe hold. */
const MAX_PIPE_BYTES = 1024 * 1024;
const RELEASE_EVERY_MS = 50;

/** Output that goes to a file or to /dev/null may be data for later, and is not known to reach a model. */
export function reachesReader(descriptor: number): boolean {
  const stats = fstatSync(descriptor);
  return stats.isFIFO() || stats.isSocket() || isatty(descriptor);
}

/** Undefined if no pipe can be made, as when the temporary folder is read-only. */
export function openOutputPipe(to: OwnOutput, excerpt: Excerpt): OutputPipe | undefined {
  try {
    return new OutputPipe(makePipe(), to, excerpt);
  } catch {
    return undefined;
  }
}

/** What Node calls a pipe is a socket, which `> /dev/stdout` cannot open and which sends its writer no SIGPIPE. */
function makePipe(): Pipe {
  const folder = mkdtempSync(resolve(tmpdir(), "holdstrue-exec-"));
  try {
    const path = join(folder, "pipe");
    // If this fails there is no pipe, and so the first `openSync` throws.
    runProgram("mkfifo", [path], { cwd: folder, env: { PATH: `/usr/bin:/bin:${process.env.PATH}` } });
    return { streamed: openSync(path, READ_END), kept: openSync(path, READ_END), input: openSync(path, "w") };
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

/** A pipe from a command to one of our outputs, which keeps an excerpt of what passes. */
class OutputPipe {
  /** The descriptor for the command to write to. */
  readonly input: number;
  readonly #stream: Socket;
  readonly #decoder = new StringDecoder();
  #kept: number | undefined;
  #releasing: NodeJS.Timeout | undefined;

  constructor(
    { input, streamed, kept }: Pipe,
    private readonly to: OwnOutput,
    private readonly excerpt: Excerpt,
  ) {
    this.input = input;
    this.#kept = kept;
    this.#stream = new Socket({ fd: streamed, readable: true, writable: false });
    this.#stream.on("data", (chunk: Buffer) => this.#pass(chunk));
    to.on("drain", () => this.#stream.resume());
    to.on("error", () => this.#break());
  }

  /** Passes on all that the command wrote before it ended. `cat` takes over for any process that it left behind. */
  async finish(): Promise<void> {
    closeSync(this.input);
    clearInterval(this.#releasing);
    if (this.#kept === undefined) return;

    // Each read gives the listener what the stream has buffered.
    while (this.#stream.read() !== null);
    this.#stream.destroy();
    const ended = this.#drain(this.#kept);
    await new Promise((done) => this.to.write("", done));
    if (ended || this.#kept === undefined) return;

    this.excerpt.cut = true;
    spawn("cat", [], { stdio: [this.#kept, this.to.fd, "ignore"] })
      .on("error", () => undefined)
      .unref();
  }

  #pass(chunk: Buffer): void {
    this.excerpt.add(this.#decoder.write(chunk));
    if (!this.to.write(chunk)) this.#stream.pause();
  }

  /** Returns whether the last writer has gone. */
  #drain(descriptor: number): boolean {
    for (let room = MAX_PIPE_BYTES; room >= 0; ) {
      const chunk = Buffer.allocUnsafe(64 * 1024);
      try {
        const size = readSync(descriptor, chunk);
        if (size === 0) return true;
        this.#pass(chunk.subarray(0, size));
        room -= size;
      } catch {
        return false;
      }
    }
    return false;
  }

  /** Our reader has gone, so the command's goes too, and it gets SIGPIPE. */
  #break(): void {
    if (this.#kept === undefined) return;

    const running = !this.#stream.destroyed;
    this.excerpt.lose();
    this.#stream.destroy();
    if (running && process.platform === "linux") {
      this.#fill();
      this.#releasing = setInterval(() => this.#release(), RELEASE_EVERY_MS);
    }
    closeSync(this.#kept);
    this.#kept = undefined;
  }

  /** A release gives the pipe a reader for a moment. With no room in it, a write in that moment still fails. */
  #fill(): void {
    const path = `/proc/self/fd/${this.input}`;
    const descriptor = orUndefined(() => openSync(path, constants.O_WRONLY | constants.O_NONBLOCK));
    if (descriptor === undefined) return;

    for (const filler of [Buffer.alloc(4096), Buffer.alloc(1)])
      while (orUndefined(() => writeSync(descriptor, filler)));
    closeSync(descriptor);
  }

  /** On Linux `> /dev/stdout` opens the pipe anew, and would wait for ever for a reader. */
  #release(): void {
    try {
      closeSync(openSync(`/proc/self/fd/${this.input}`, READ_END));
    } catch {
      clearInterval(this.#releasing);
    }
  }
}
