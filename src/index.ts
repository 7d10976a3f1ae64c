/**
 * `holdstrue`, for people who build their own agent.
 * Every export is a promise, and docs/reference/library.md teaches it.
 */
import type { Session, SessionOptions } from "./library/api.ts";
import { startSession } from "./library/session.ts";

export type { Action, Call, Context, Message, Session, SessionOptions } from "./library/api.ts";

/** Gives an agent the ledger and the stop guard. It needs no `init`, and outside a git repository it does nothing. */
export function openSession(options: SessionOptions = {}): Promise<Session> {
  return startSession(options);
}
