import { readFileSync, renameSync, rmSync } from "node:fs";
import { orUndefined } from "../text/errors.ts";
import type { Event } from "./event.ts";

/** Set for a task's agent, to the file in which a person's corrections wait for it. */
export const NOTICES_VARIABLE = "HOLDSTRUE_NOTICES";

/** The main agent hears each once, at a call. Taking the file away is how the runner knows that it has. */
export function takeNotices({ kind, agent }: Event): string | undefined {
  const path = process.env[NOTICES_VARIABLE];
  if (!path || agent !== "" || (kind !== "before" && kind !== "after")) return undefined;

  const taken = `${path}.${process.pid}`;
  return orUndefined(() => {
    renameSync(path, taken);
    const text = readFileSync(taken, "utf8").trimEnd();
    rmSync(taken);
    return text;
  });
}
