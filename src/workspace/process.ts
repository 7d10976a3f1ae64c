/** Runs a program to its end and takes its output. For a script that may start others, see process-group.ts. */
import type * as ChildProcess from "node:child_process";
import { orUndefined } from "../text/errors.ts";

export interface RunOptions {
  readonly cwd: string;
  /** The time by which it must have ended, in milliseconds since 1970. By default there is none. */
  readonly deadline?: number;
  readonly input?: string | Buffer;
  /** By default this process's own. */
  readonly env?: NodeJS.ProcessEnv;
}

export interface Ended {
  /** Null if it could not be started, or a signal ended it. */
  readonly status: number | null;
  readonly signal: NodeJS.Signals | null;
  readonly stdout: Buffer;
  /** If it could not be started, the reason. */
  readonly stderr: string;
}

export class OutOfTime extends Error {
  override readonly name = "OutOfTime";

  /** Each bundle has a class of its own, and one may catch what another throws. */
  static override [Symbol.hasInstance](value: unknown): boolean {
    return value instanceof Error && value.name === "OutOfTime";
  }
}

const MAX_OUTPUT_BYTES = 256 * 1024 * 1024;

/** Loaded late because most hooks start no program, and the module takes several milliseconds to load. */
const childProcess = (): typeof ChildProcess => require("node:child_process");

/** Throws only when time runs out. */
export function runProgram(program: string, args: readonly string[], options: RunOptions): Ended {
  const spawnOptions = { ...spawnOptionsFor(program, options), input: options.input };
  const { status, signal, stdout, stderr, error } = childProcess().spawnSync(program, args, spawnOptions);
  if (signal && isPast(options.deadline)) throw tooSlow(program, spawnOptions.timeout);

  const failure = status === null ? error?.message : undefined;
  return { status, signal, stdout: stdout ?? Buffer.alloc(0), stderr: failure ?? stderr.toString() };
}

/** As `runProgram`, but the caller goes on while it runs. */
export function runProgramLater(program: string, args: readonly string[], options: RunOptions): Promise<Ended> {
  return new Promise((resolve, reject) => {
    const spawnOptions = { ...spawnOptionsFor(program, options), encoding: "buffer" } as const;
    const child = childProcess().execFile(program, args, spawnOptions, (error, stdout, stderr) => {
      const signal = child.signalCode;
      if (signal && isPast(options.deadline)) return reject(tooSlow(program, spawnOptions.timeout));

      const failure = typeof error?.code === "string" ? error.message : undefined;
      resolve({ status: failure ? null : child.exitCode, signal, stdout, stderr: failure ?? stderr.toString() });
    });
    child.stdin?.on("error", () => undefined);
    orUndefined(() => child.stdin?.end(options.input));
  });
}

/** Starts a program that goes on after this process has ended, and of which nothing more is heard. Returns its id. */
export function startDetached(
  program: string,
  args: readonly string[],
  cwd: string,
  env = process.env,
): number | undefined {
  const child = childProcess().spawn(program, args, { cwd, env, detached: true, stdio: "ignore" });
  child.on("error", () => undefined).unref();
  return child.pid;
}

/** Has a command started when this process ends, even by SIGKILL. Returns the function that calls that off. */
export function startAtExit(argv: readonly string[], cwd: string, env: NodeJS.ProcessEnv): () => void {
  const args = ["-c", 'read -r _; exec "$@"', "sh", ...argv];
  const child = childProcess().spawn("/bin/sh", args, {
    cwd,
    env,
    detached: true,
    stdio: ["pipe", "ignore", "ignore"],
  });
  child.on("error", () => undefined).unref();
  return () => void child.kill("SIGKILL");
}

function spawnOptionsFor(program: string, { cwd, deadline, env }: RunOptions) {
  if (isPast(deadline)) throw new OutOfTime(`no time was left to run ${program}`);

  // A timer may fire a millisecond early, and the program must not be ended before its deadline.
  const timeout = deadline === undefined ? undefined : Math.ceil(deadline - Date.now()) + 2;
  return { cwd, env, timeout, killSignal: "SIGKILL", maxBuffer: MAX_OUTPUT_BYTES } as const;
}

function isPast(deadline: number | undefined): boolean {
  return deadline !== undefined && Date.now() >= deadline;
}

function tooSlow(program: string, timeout: number | undefined): OutOfTime {
  return new OutOfTime(`${program} did not finish in ${timeout} ms`);
}
