import type { Hooks } from "./host.ts";

/** Hosts whose plugin sends its events to the MCP server. The command hook does not load them. */
export const PLUGIN_HOOKS: ReadonlyMap<string, Hooks> = new Map();
