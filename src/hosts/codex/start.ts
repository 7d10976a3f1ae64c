/** Tells a thread that goes on from an earlier one from a thread that a new terminal has started. */
import { join } from "node:path";
import { readText, statOf } from "../../workspace/files.ts";
import { type Starting, startReason } from "../hooks/shared-format.ts";
import { firstRow } from "../hooks/transcript.ts";
import { type Fields, fieldsAt, parseJson, textAt } from "../payload.ts";
import { codexHomeOf } from "./rollout.ts";

/** Between /new and its thread, Codex asks the person where that should run. */
const NEW_WITHIN_MS = 20_000;

export function readStart(payload: Fields): Starting {
  const start: Starting = { kind: "start", reason: startReason(payload.source) };
  const rollout = textAt(payload, "transcript_path");
  if (start.reason !== "startup" || rollout === undefined) return start;

  const thread = fieldsAt(firstRow(rollout), "payload");
  const follows = payload.source === "fork" ? textAt(thread, "forked_from_id") : undefined;
  if (follows !== undefined) return { kind: "start", reason: "clear", follows, fork: {} };
  return isMadeByNew(thread, rollout) ? { kind: "start", reason: "clear" } : start;
}

/**
 * The payload and the rollout of /new are those of a new terminal, and all terminals share one process. But Codex
 * keeps a list of the slash commands that were used, which it writes as each is typed.
 */
function isMadeByNew(thread: Fields, rollout: string): boolean {
  if (thread.originator !== "codex-tui") return false;

  const path = join(codexHomeOf(rollout), "slash_command_usage.json");
  const commands = parseJson(readText(path) ?? "");
  const delay = Date.parse(String(thread.timestamp)) - Math.floor(statOf(path)?.mtimeMs ?? Number.NaN);
  return Array.isArray(commands) && commands.at(-1) === "new" && delay >= 0 && delay <= NEW_WITHIN_MS;
}
