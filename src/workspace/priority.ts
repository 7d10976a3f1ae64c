/** Leaves the machine to the person. Where the system refuses, the priority stays as it was. */
import { writeFileSync } from "node:fs";
import { getPriority, setPriority } from "node:os";
import { orUndefined } from "../text/errors.ts";
import { readText } from "./files.ts";

/** It gets a tenth of a processor that others want. At 19 it would get 1.5%, and sound tests would time out. */
const LOW = 10;

/** For this process and all that it starts. On Linux the priority of their reads and writes follows from it. */
export function lowerPriority(): void {
  orUndefined(() => setPriority(Math.max(LOW, getPriority())));
}

/**
 * Linux may share the processors between sessions first, whatever the priority of their processes, and a detached child
 * leads a session of its own. Call this only while every child is a detached one.
 */
export function lowerChildSessions(): void {
  const children = orUndefined(() => readText(`/proc/self/task/${process.pid}/children`))?.match(/\d+/g) ?? [];
  for (const pid of children) orUndefined(() => writeFileSync(`/proc/${pid}/autogroup`, `${LOW}`, { flag: "r+" }));
}
