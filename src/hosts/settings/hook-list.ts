import { STOP_TIMEOUT_SECONDS } from "../../session/stop.ts";
import type { Fields } from "../payload.ts";
import type { Scope } from "./hook-command.ts";
import { SERVER_NAME } from "./server-command.ts";
import type { Setup } from "./setup.ts";

export const HOOK_TOOL = "hook";

/** How the events of tool calls reach us: through the MCP server, or by starting a command for each. */
export type Route = "mcp" | "command";

/** One hook in a host's settings. */
export interface Hook {
  readonly event: string;
  /** Undefined if it runs for every tool. */
  readonly matcher: string | undefined;
  readonly handler: Fields;
}

/** All the hooks that a host needs. `run` marks those that a driver passes, which do not stand aside. */
export function hooksFor(setup: Setup, command: string, route: Route, scope: Scope | "run"): Hook[] {
  const { name, events, resident } = setup;
  return Object.entries(events).map(([event, matcher]) => {
    const timeout = timeoutOf(setup, event);
    const fields = route === "mcp" ? resident?.fields[event] : undefined;
    const label = event === stopEventOf(setup) ? setup.stopLabel : {};
    if (!fields) return { event, matcher, handler: { type: "command", command, timeout, ...label } };

    const placeholders = Object.fromEntries(fields.map((field) => [field, `\${${field}}`]));
    const input = { host: name, scope, hook_event_name: event, ...resident?.marks, ...placeholders };
    return { event, matcher, handler: { type: "mcp_tool", server: SERVER_NAME, tool: HOOK_TOOL, input, timeout } };
  });
}

/** What `init` writes beside those. `commandFor` gives the command that runs `holdstrue hook NAME`. */
export function alertHooksFor(setup: Setup, commandFor: (name: string) => string): Hook[] {
  return (setup.alertHooks ?? []).map(({ event, matcher, name = setup.name, options }) => ({
    event,
    matcher,
    handler: { type: "command", command: commandFor(name), timeout: timeoutOf(setup, event), ...options },
  }));
}

export function routeOf(hooks: readonly Hook[]): Route {
  return hooks.some(({ handler }) => handler.type === "mcp_tool") ? "mcp" : "command";
}

/** Well above our own limits, which it backs up. Codex allows a SessionEnd hook no more than 3 s. */
export function timeoutOf(setup: Setup, event: string): number {
  const seconds = { SessionEnd: 3, [stopEventOf(setup)]: STOP_TIMEOUT_SECONDS }[event] ?? 15;
  return seconds * (setup.timeoutsPerSecond ?? 1);
}

export function stopEventOf({ stopEvent = "Stop" }: Setup): string {
  return stopEvent;
}
