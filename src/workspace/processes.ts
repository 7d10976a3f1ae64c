/** Other processes: whether one still lives, and ending those that bear a mark. */
import { readFileSync, readlinkSync } from "node:fs";
import { orUndefined } from "../text/errors.ts";
import { processTable } from "./process-table.ts";

/** Tells a process from a later one that has its id. */
export interface ProcessName {
  readonly pid: number;
  readonly namespace: string;
  /** When it began, in the system's own ticks. Undefined where the system does not say. */
  readonly birth?: string;
}

/** A process id means something only in its own namespace, and a sandbox or container has another. */
export function processNamespace(): string {
  return orUndefined(() => readlinkSync("/proc/self/ns/pid")) ?? "";
}

/** The fields of /proc/PID/stat that follow the program's name, which may have spaces. */
function statusOf(pid: number): { state?: string; birth?: string } {
  const text = orUndefined(() => readFileSync(`/proc/${pid}/stat`, "latin1"));
  const fields = text?.slice(text.lastIndexOf(")") + 2).split(" ");
  return { state: fields?.[0], birth: fields?.[19] };
}

export function nameOfProcess(pid: number): ProcessName {
  return { pid, namespace: processNamespace(), birth: statusOf(pid).birth };
}

/** Undefined for a process of another namespace. */
export function isAlive({ pid, namespace, birth }: ProcessName): boolean | undefined {
  if (namespace !== processNamespace()) return undefined;
  if (birth === undefined) return pid > 0 && orUndefined(() => process.kill(pid, 0)) === true;

  const status = statusOf(pid);
  return status.birth === birth && status.state !== "Z";
}

const LOOK_MS = 10;

/** Blocks this whole process, for a caller that cannot give a promise. Returns whether it came true in time. */
export function blockUntil(isOver: () => boolean, patience: number): boolean {
  const never = new Int32Array(new SharedArrayBuffer(4));
  for (const end = performance.now() + patience; !isOver(); Atomics.wait(never, 0, 0, LOOK_MS))
    if (performance.now() > end) return false;
  return true;
}

const GRACE_MS = 500;

/** Ends each process that has this value in its environment, also one that has left its group, and waits for that. */
export function endMarked(variable: string, value: string): void {
  const marked = () => processTable().marked(variable, (each) => each === value);
  const send = (signal: NodeJS.Signals) => marked().map((pid) => orUndefined(() => process.kill(pid, signal)));
  if (send("SIGTERM").length === 0 || blockUntil(() => marked().length === 0, GRACE_MS)) return;

  blockUntil(() => send("SIGKILL").length === 0, GRACE_MS);
}
