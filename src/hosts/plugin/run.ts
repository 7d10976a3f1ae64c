import { type Permitted, readPermitted } from "../drivers/permitted-commands.ts";
import { isFields, parseJson, requiredText } from "../payload.ts";
import type { ServerProgram } from "./server.ts";

/** By this a driver tells its plugin of the run, as JSON. */
export const RUN_VARIABLE = "HOLDSTRUE_PLUGIN_RUN";

export interface DrivenRun extends ServerProgram, Permitted {
  readonly isolated: boolean;
  readonly guarded: boolean;
}

/** Throws outside a run. */
export function currentRun(): DrivenRun {
  const run = parseJson(process.env[RUN_VARIABLE] ?? "");
  if (!isFields(run)) throw new Error("This plugin is only for `holdstrue run`.");

  return {
    ...readPermitted(run),
    node: requiredText(run, "node"),
    isolated: run.isolated === true,
    guarded: run.guarded === true,
  };
}
