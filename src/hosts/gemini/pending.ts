/** A hook can add text only after a call, so what is due before one waits in a file until then. */
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { digest } from "../../basis/digest.ts";
import { userStateFolder } from "../../store/faults.ts";
import { readText } from "../../workspace/files.ts";
import { type Fields, isFields, parseJson, requiredText, textAt } from "../payload.ts";

export interface Pending {
  readonly note: string;
  /** Set if the call was made into a pointer: whose it is. The chat has only the call that the model asked for. */
  readonly reusedBy?: string;
}

function folderOf(payload: Fields): string {
  return join(userStateFolder(process.env.HOME ?? ""), "pending", digest(requiredText(payload, "session_id")));
}

function fileOf(payload: Fields, input: unknown): string {
  const entries = Object.entries(isFields(input) ? input : {}).sort(([a], [b]) => (a < b ? -1 : 1));
  return join(folderOf(payload), digest(JSON.stringify([payload.tool_name, entries])));
}

/** `input` is the call's as it will run. */
export function leavePending(payload: Fields, input: unknown, pending: Pending): void {
  mkdirSync(folderOf(payload), { recursive: true, mode: 0o700 });
  writeFileSync(fileOf(payload, input), JSON.stringify(pending));
}

export function pendingFor(payload: Fields): Pending | undefined {
  const kept = parseJson(readText(fileOf(payload, payload.tool_input)) ?? "");
  return isFields(kept) ? { note: textAt(kept, "note") ?? "", reusedBy: textAt(kept, "reusedBy") } : undefined;
}

export function dropPending(payload: Fields): void {
  rmSync(fileOf(payload, payload.tool_input), { force: true });
}

/** Those of calls that the user refused are left until then. */
export function dropAllPending(payload: Fields): void {
  rmSync(folderOf(payload), { recursive: true, force: true });
}
