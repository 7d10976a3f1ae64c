/** Finds the host's process from inside a command hook. */
import { readFileSync } from "node:fs";
import { basename } from "node:path";
import { decodeExactly } from "../text/decode.ts";
import { orUndefined } from "../text/errors.ts";
import { runProgram } from "../workspace/process.ts";

export interface HostProcess {
  readonly pid: number;
  readonly parent: number;
  /** The program and its arguments. Only Linux tells an argument with spaces from several. */
  readonly words: readonly string[];
}

const SHELL = /^-?(ba|da|z|k|fi|t?c)?sh$/;
const MAX_ANCESTORS = 8;

/** The nearest ancestor that is not there to start the hook, as a shell or a version manager's shim is. */
export function findHostProcess(host: string): HostProcess | undefined {
  const startsHook = ({ words }: HostProcess) =>
    SHELL.test(basename(words[0] ?? "")) || words.slice(-2).join(" ") === `hook ${host}`;

  let ancestor = processAt(process.ppid);
  for (let depth = 0; ancestor && depth < MAX_ANCESTORS; depth++) {
    if (!startsHook(ancestor)) return ancestor;
    ancestor = processAt(ancestor.parent);
  }
  return undefined;
}

function processAt(pid: number): HostProcess | undefined {
  return orUndefined(() => (process.platform === "linux" ? readProcess(pid) : askPs(pid)));
}

function readProcess(pid: number): HostProcess {
  const read = (name: string) => decodeExactly(readFileSync(`/proc/${pid}/${name}`));
  const parent = Number(/^PPid:\s*(\d+)/m.exec(read("status"))?.[1]);
  return { pid, parent, words: read("cmdline").replace(/\0+$/, "").split("\0") };
}

function askPs(pid: number): HostProcess | undefined {
  const { stdout } = runProgram("/bin/ps", ["-ww", "-o", "ppid=", "-o", "args=", "-p", String(pid)], { cwd: "/" });
  const [parent, ...words] = stdout.toString().trim().split(/\s+/);
  return words.length > 0 ? { pid, parent: Number(parent), words } : undefined;
}
