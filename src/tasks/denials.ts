/** The calls that a host did not let a task's agents make. */
import type { AttemptWork, Payload } from "./events.ts";

export type Denial = NonNullable<AttemptWork["denied"]>[number];

export function denialsIn(payload: Payload): readonly Denial[] {
  return payload.type === "returned" || payload.type === "interrupted" ? (payload.denied ?? []) : [];
}

export function describeDenial({ call, allow, args }: Denial): string {
  const [key, values] = allow ? ["allow", allow] : ["args", args];
  return values ? `${call} (to permit it, give the agent ${key}: ${JSON.stringify(values)})` : call;
}
