import { refusalOfTool } from "../drivers/wide-rules.ts";
import { type Fields, fieldsAt, requiredText } from "../payload.ts";
import { currentRun } from "../plugin/run.ts";
import type { HookOutput, OpenCode } from "./api.ts";
import { start } from "./plugin.ts";

type Hook = (input: Fields, output: HookOutput) => void;

/** The plugin as a driver loads it. */
export default async function startForRun(host: OpenCode): Promise<Fields> {
  const run = currentRun();
  const hooks = await start(host, { ...run, driven: true });
  const extended = (name: string, more: Hook) => ({
    [name]: async (input: Fields, output: HookOutput) => {
      const hook = hooks[name];
      if (typeof hook === "function") await hook(input, output);
      more(input, output);
    },
  });

  // Unlike the ledger, permissions fail closed: a throw blocks the call.
  function refuse({ tool }: Fields, output: HookOutput): void {
    const reason = tool === "bash" && refusalOfTool(run, requiredText(fieldsAt(output, "args"), "command"));
    if (reason) throw new Error(reason);
  }
  return { ...hooks, ...extended("event", printRetry), ...extended("tool.execute.before", refuse) };
}

/** `opencode run` waits for as long as a provider asks, be it days, and prints nothing of that. */
function printRetry(input: Fields): void {
  const { sessionID, ...properties } = fieldsAt(fieldsAt(input, "event"), "properties");
  const status = fieldsAt(properties, "status");
  if (status.type === "retry") process.stdout.write(`${JSON.stringify({ ...status, sessionID })}\n`);
}
