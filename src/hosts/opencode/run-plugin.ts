import { type Fields, fieldsAt } from "../payload.ts";
import { currentRun } from "../plugin/run.ts";
import type { HookOutput, OpenCode } from "./api.ts";
import { start } from "./plugin.ts";

type Hook = (input: Fields, output: HookOutput) => void;

/** The plugin as a driver loads it. */
export default async function startForRun(host: OpenCode): Promise<Fields> {
  const run = currentRun();
  const hooks = await start(host, { ...run, driven: true });
  const ahead = (name: string, first: Hook) => ({
    [name]: async (input: Fields, output: HookOutput) => {
      first(input, output);
      const hook = hooks[name];
      if (typeof hook === "function") await hook(input, output);
    },
  });
  return { ...hooks, ...ahead("event", printRetry) };
}

/** `opencode run` waits for as long as a provider asks, be it days, and prints nothing of that. */
function printRetry(input: Fields): void {
  const { sessionID, ...properties } = fieldsAt(fieldsAt(input, "event"), "properties");
  const status = fieldsAt(properties, "status");
  if (status.type === "retry") process.stdout.write(`${JSON.stringify({ ...status, sessionID })}\n`);
}
