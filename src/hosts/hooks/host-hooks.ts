import type { Alert, Answer, Event } from "../../session/event.ts";
import type { OutageSigns } from "../../session/outage.ts";
import type { Fields } from "../payload.ts";

/** The part of a host that runs in every hook. */
export interface HostHooks {
  /** Undefined for an event that is of no interest. Throws if the payload is not as the host documents it. */
  read(payload: Fields): Event | Alert | undefined;
  /** What to print for the host, if anything. */
  reply(payload: Fields, answer: Answer): object | undefined;
  /** The folder in which the session was started. */
  project(): string | undefined;
  /** Makes a payload of the arguments of an `mcp_tool` hook. Undefined if a command hook has this event too. */
  unpack?(input: Fields, meta: Fields): Fields | undefined;
  /** For an event at which lost calls are to be looked for, how to find those that the host has run. */
  audit?(payload: Fields, isResident: boolean): OutageSigns["callsSince"];
}
