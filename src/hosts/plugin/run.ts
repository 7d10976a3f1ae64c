import { isFields, parseJson, requiredText } from "../payload.ts";
import type { ServerProgram } from "./server.ts";

/** By this a driver tells its plugin of the run, as JSON. */
export const RUN_VARIABLE = "HOLDSTRUE_PLUGIN_RUN";

export interface DrivenRun extends ServerProgram {
  readonly isolated: boolean;
  readonly guarded: boolean;
  readonly root: string;
  /** The checks' commands, and the agent's `allow`. */
  readonly commands: readonly string[];
  readonly allow: readonly string[];
}

/** Throws outside a run. */
export function currentRun(): DrivenRun {
  const run = parseJson(process.env[RUN_VARIABLE] ?? "");
  if (!isFields(run)) throw new Error("This plugin is only for `holdstrue run`.");

  const texts = (value: unknown) => (Array.isArray(value) ? value.map(String) : []);
  return {
    node: requiredText(run, "node"),
    script: requiredText(run, "script"),
    root: requiredText(run, "root"),
    isolated: run.isolated === true,
    guarded: run.guarded === true,
    commands: texts(run.commands),
    allow: texts(run.allow),
  };
}
