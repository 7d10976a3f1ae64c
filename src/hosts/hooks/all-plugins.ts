import { opencodeHooks } from "../opencode/hooks.ts";
import { piHooks } from "../pi/hooks.ts";
import type { HostHooks } from "./host-hooks.ts";

/** Hosts whose plugin sends its events to the MCP server. The command hook does not load them. */
export const PLUGIN_HOOKS: ReadonlyMap<string, HostHooks> = new Map([
  ["pi", piHooks],
  ["opencode", opencodeHooks],
]);
