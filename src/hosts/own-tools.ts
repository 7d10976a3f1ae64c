import { type Effect, OPAQUE } from "../shell/effects.ts";
import { toolRequest } from "../shell/own-request.ts";
import type { Fields } from "./payload.ts";

/** The effects of a call of one of our tools, as any host names it. Undefined for any other tool. */
export function ownToolEffects(tool: string, input: Fields): Effect[] | undefined {
  const name = /^(?:mcp__holdstrue__|(?:mcp_)?holdstrue_)(\w+)$/.exec(tool)?.[1];
  return name === undefined
    ? undefined
    : [{ kind: "ownRequest", ...toolRequest(name, input) }, ...(name === "check" ? [OPAQUE] : [])];
}
