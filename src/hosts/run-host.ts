import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { once } from "node:events";
import { lastLine } from "../text/plain.ts";

const TIME_LIMIT_MS = 30_000;

interface Launch {
  readonly cwd: string;
  readonly env: NodeJS.ProcessEnv;
  /** Talks to the host. By default its input is closed. */
  readonly drive?: (child: ChildProcessWithoutNullStreams) => void;
}

/** Runs a host to its end, or for half a minute, and returns its output. */
export async function runHost(program: string, args: readonly string[], { cwd, env, drive }: Launch) {
  const child = spawn(program, args, { cwd, env, timeout: TIME_LIMIT_MS });
  let [stdout, stderr] = ["", ""];
  child.stdout.setEncoding("utf8").on("data", (chunk) => {
    stdout += chunk;
  });
  child.stderr.setEncoding("utf8").on("data", (chunk) => {
    stderr += chunk;
  });
  // A host that exits early closes its input; its output says why.
  child.stdin.on("error", () => undefined);

  if (drive) drive(child);
  else child.stdin.end();
  const [code] = await once(child, "close");
  return { succeeded: code === 0, stdout, lastError: lastLine(stderr) };
}
