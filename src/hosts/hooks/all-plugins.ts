import { opencodeHooks } from "../opencode/hooks.ts";
import { piHooks } from "../pi/hooks.ts";
import type { Hooks } from "./hooks.ts";

/** Hosts whose plugin sends its events to the MCP server. The command hook does not load them. */
export const PLUGIN_HOOKS: ReadonlyMap<string, Hooks> = new Map([
  ["pi", piHooks],
  ["opencode", opencodeHooks],
]);
