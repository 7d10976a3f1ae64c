/** Starts a host for a moment, to set it up or to see that it works. An agent's whole run is in drivers/. */
import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { once } from "node:events";
import { shellQuote } from "../shell/quote.ts";
import { decodeExactly } from "../text/decode.ts";
import { lastLine } from "../text/plain.ts";
import { runInGroup } from "../workspace/process-group.ts";

const TIME_LIMIT_MS = 30_000;

interface Where {
  readonly cwd: string;
  readonly env: NodeJS.ProcessEnv;
}

interface HostOutput {
  readonly succeeded: boolean;
  readonly stdout: string;
  readonly lastError: string;
}

/** Runs a program with no input until it ends or `signal` aborts, and leaves none of its processes behind. */
export async function runToEnd(words: readonly string[], where: Where, signal: AbortSignal) {
  const stdout: Buffer[] = [];
  const stderr: Buffer[] = [];
  const code = await runInGroup({
    ...where,
    script: `exec ${words.map(shellQuote).join(" ")}`,
    signal,
    onOutput: (chunk) => void stdout.push(chunk),
    onErrors: (chunk) => stderr.push(chunk),
  });
  return { code, stdout: textOf(stdout), stderr: textOf(stderr) };
}

/** Runs a host to its end, or for half a minute. */
export async function runHost(program: string, args: readonly string[], where: Where): Promise<HostOutput> {
  const { code, stdout, stderr } = await runToEnd([program, ...args], where, AbortSignal.timeout(TIME_LIMIT_MS));
  return { succeeded: code === 0, stdout, lastError: lastLine(stderr) };
}

/** As `runHost`, for a program that must be answered while it runs. `drive` writes its input, and closes that. */
export async function talkToHost(
  program: string,
  args: readonly string[],
  { cwd, env, drive }: Where & { readonly drive: (child: ChildProcessWithoutNullStreams) => void },
): Promise<Omit<HostOutput, "stdout">> {
  const child = spawn(program, args, { cwd, env, timeout: TIME_LIMIT_MS });
  const stderr: Buffer[] = [];
  child.stderr.on("data", (chunk: Buffer) => stderr.push(chunk));
  child.stdout.resume();
  // A host that exits early closes its input; its output says why.
  child.stdin.on("error", () => undefined);

  drive(child);
  const [code] = await once(child, "close");
  return { succeeded: code === 0, lastError: lastLine(textOf(stderr)) };
}

function textOf(chunks: readonly Buffer[]): string {
  return decodeExactly(Buffer.concat(chunks));
}
