import { fieldsAt, requiredText } from "../payload.ts";
import { currentRun } from "../plugin/run.ts";
import type { Pi } from "./api.ts";
import { refusalOf } from "./permissions.ts";
import { start } from "./plugin.ts";

/** The plugin as a driver loads it. Unlike the ledger, permissions fail closed: in pi a throw blocks the call. */
export default function startForRun(pi: Pi): void {
  const run = currentRun();
  start(pi, { ...run, driven: true });
  pi.on("tool_call", (event) => {
    const reason = refusalOf(run, requiredText(event, "toolName"), fieldsAt(event, "input"));
    return reason === undefined ? undefined : { block: true, reason };
  });
}
