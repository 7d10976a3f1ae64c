/**
 * How an idle Claude Code hears of a late failure. It shows nothing that an `async` hook prints, but it watches files
 * for its hooks. One hook tells the person. Only the exit code of another, with `asyncRewake`, can wake the agent.
 */
import { alertFileOf } from "../../session/alert.ts";
import type { Alert, Answer } from "../../session/event.ts";
import { plain } from "../../text/plain.ts";
import type { HostHooks } from "../hooks/host-hooks.ts";
import { type Fields, requiredText } from "../payload.ts";

export const WAKE_HOOK = "claude-wake";

export function projectFolder(): string | undefined {
  return process.env.CLAUDE_PROJECT_DIR || undefined;
}

/** No payload says so. Versions that lack the first variable have the second, which is `sdk-cli` under `-p`. */
export function isAttended(): boolean | undefined {
  const { CLAUDE_CODE_SESSION_ATTENDED: attended, CLAUDE_CODE_ENTRYPOINT: entry } = process.env;
  if (attended) return attended !== "0";
  return entry ? !entry.startsWith("sdk-") : undefined;
}

/** For the answers at a session's start and after each `cd`, which makes the host forget what it watched. */
export function filesToWatch(payload: Fields): { watchPaths?: string[] } {
  const file = isAttended() ? alertFileOf(requiredText(payload, "cwd"), projectFolder()) : undefined;
  return file === undefined ? {} : { watchPaths: [file] };
}

export function readAlert(payload: Fields): Alert {
  const session = requiredText(payload, "session_id");
  return { kind: "alert", host: "claude", session, cwd: requiredText(payload, "cwd"), canTell: true, canWake: false };
}

/** The host shows the line for a few seconds, and a terminal that knows OSC 9 makes a desktop notification of it. */
export function alertOutput({ tell }: Answer): object | undefined {
  return tell ? { systemMessage: tell, terminalSequence: `\x1b]9;${plain(tell, 200)}\x07` } : undefined;
}

/** Any reply of this hook means that the agent is to be woken. */
export const claudeWakeHooks: HostHooks = {
  read: (payload) => ({ ...readAlert(payload), canTell: false, canWake: true }),
  reply: (_, { wakes }) => (wakes ? {} : undefined),
  project: projectFolder,
};
