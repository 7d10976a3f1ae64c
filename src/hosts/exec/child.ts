import { type StdioOptions, spawn } from "node:child_process";
import { existsSync, fstatSync, lstatSync, readdirSync, readlinkSync } from "node:fs";
import { constants } from "node:os";
import { codeOf } from "../../text/errors.ts";
import type { Excerpt } from "./excerpt.ts";
import { openOutputPipe, reachesReader } from "./output-pipe.ts";

export interface ChildExit {
  readonly code: number;
  /** The signal that was sent to us, if the command died of it. */
  readonly obeyed?: NodeJS.Signals;
}

const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGUSR1", "SIGUSR2"] as const;

/** Runs a program as if our caller had, and copies into `output` what a reader gets of it. */
export async function runChild(
  program: string,
  args: readonly string[],
  inherited: readonly number[],
  output: Excerpt,
): Promise<ChildExit> {
  // Only one pipe for both outputs keeps their order.
  const merged = isSameFile(1, 2);
  const stdout = reachesReader(1) ? openOutputPipe(process.stdout, output) : undefined;
  const stderr = stdout && !merged && reachesReader(2) ? openOutputPipe(process.stderr, output) : undefined;
  if (!stdout) {
    output.lose();
    output.endsLine = !merged;
  }

  const standard = [0, stdout?.input ?? 1, (merged ? stdout : stderr)?.input ?? 2];
  const stdio = Array.from(
    { length: Math.max(2, ...inherited) + 1 },
    (_, descriptor) => standard[descriptor] ?? (inherited.includes(descriptor) ? descriptor : "ignore"),
  );
  const exit = await runToExit(program, args, stdio).catch((error: unknown) => cannotRun(program, error));
  await Promise.all([stdout?.finish(), stderr?.finish()]);
  return exit;
}

/** Waits for the program alone, and not for what it has left in the background. */
async function runToExit(program: string, args: readonly string[], stdio: StdioOptions): Promise<ChildExit> {
  const received = new Set<NodeJS.Signals>();
  const forward = (signal: NodeJS.Signals) => {
    received.add(signal);
    child.kill(signal);
  };

  for (const signal of SIGNALS) process.on(signal, forward);
  const child = spawn(program, args, { stdio });
  return new Promise<ChildExit>((resolve, reject) => {
    child.on("error", reject);
    child.on("exit", (code, signal) =>
      resolve({
        code: code ?? 128 + (signal ? constants.signals[signal] : 0),
        obeyed: signal && received.has(signal) ? signal : undefined,
      }),
    );
  }).finally(() => {
    for (const signal of SIGNALS) process.off(signal, forward);
  });
}

function cannotRun(program: string, error: unknown): ChildExit {
  const code = codeOf(error);
  const cause = code === "EACCES" ? "permission denied" : `cannot be run (${code})`;
  process.stderr.write(`holdstrue: ${program}: ${code === "ENOENT" ? "command not found" : cause}\n`);
  return { code: code === "ENOENT" ? 127 : 126 };
}

function isSameFile(first: number, second: number): boolean {
  const one = fstatSync(first, { bigint: true });
  const other = fstatSync(second, { bigint: true });
  return one.dev === other.dev && one.ino === other.ino;
}

const DESCRIPTORS = "/proc/self/fd";

/**
 * The descriptors above 2 that our caller passed, which Node would close in a child. Call it before a file is opened.
 * Node's own are its event queues, and pipes of which it has both ends. Only Linux lets us tell them apart.
 */
export function inheritedDescriptors(): number[] {
  const open = (existsSync(DESCRIPTORS) ? readdirSync(DESCRIPTORS) : []).flatMap((name) => {
    const path = `${DESCRIPTORS}/${name}`;
    const link = lstatSync(path, { throwIfNoEntry: false });
    return link ? [{ descriptor: Number(name), target: readlinkSync(path), access: link.mode }] : [];
  });

  const isNodes = ({ target, access }: (typeof open)[number]) =>
    target.startsWith("anon_inode:") ||
    (target.startsWith("pipe:") && open.some((other) => other.target === target && other.access !== access));
  return open.filter((each) => each.descriptor > 2 && !isNodes(each)).map(({ descriptor }) => descriptor);
}
