/** Follows a rollout, which is Codex's transcript, for what no hook's payload says. */
import { join } from "node:path";
import { digest } from "../../basis/digest.ts";
import type { Exit } from "../../evidence/agent-runs/own-runs.ts";
import type { History } from "../../session/event.ts";
import { lastLineWith, linesSince, rowsAfter, sizeOf } from "../hooks/transcript.ts";
import { type Fields, fieldsAt, isFields, numberAt, parseJson, textAt, textsIn } from "../payload.ts";
import { isTruncated, runningSessionIn } from "./result-text.ts";
import { commandsPrinted, textsPrinted } from "./script.ts";

interface Bookmark {
  readonly path: string;
  readonly offset: number;
  /** For each script that is running, digests of the commands whose results it plainly prints. */
  readonly scripts: Record<string, string[]>;
}

/** With no bookmark, only the running script is of interest. */
const FIRST_READ_BYTES = 128 * 1024;
const OF_INTEREST =
  /"type":"(custom_tool_call|custom_tool_call_output|function_call_output|item_completed|thread_rolled_back|compacted)"/;

/**
 * Reads what a rollout has gained. In code mode only the rollout says what the model was shown, and whether a
 * script uses a result or prints it. `nested` is the command that a script is about to run, if any.
 */
export function followRollout(
  path: string | undefined,
  saved: string | undefined,
  nested: string | undefined,
): History {
  const size = sizeOf(path);
  if (path === undefined || size === undefined)
    return { bookmark: saved, continuity: "kept", scripted: nested !== undefined };

  const earlier: Bookmark | undefined = saved === undefined ? undefined : JSON.parse(saved);
  const bookmark = earlier?.path === path && earlier.offset <= size ? earlier : undefined;
  const { lines, offset, skipped } = linesSince(path, bookmark?.offset ?? Math.max(0, size - FIRST_READ_BYTES), size);
  const rows = lines
    .filter((line) => OF_INTEREST.test(line.slice(0, 200)))
    .map(parseJson)
    .filter(isFields);
  const items = rows.map((row) => fieldsAt(row, "payload"));

  const scripts = scriptsAfter(items, bookmark?.scripts);
  const running = Object.values(scripts);
  const printed = nested !== undefined && running.length === 1 && running[0]?.includes(digest(nested));
  const rewound = earlier !== undefined && (!bookmark || items.some(({ type }) => type === "thread_rolled_back"));
  const unsure = skipped || rows.some(({ type }) => type === "compacted");
  return {
    bookmark: JSON.stringify({ path, offset, scripts } satisfies Bookmark),
    continuity: rewound ? "rewound" : unsure ? "unsure" : "kept",
    delivered: items.filter(isOutput).flatMap(({ output }) => textsIn(output).flatMap(textsPrinted)),
    ended: items.flatMap(endedBy),
    exits: items.flatMap(exitIn),
    scripted: nested !== undefined && !printed,
  };
}

/** The scripts that are still running after these items. */
function scriptsAfter(items: readonly Fields[], before: Bookmark["scripts"] = {}): Bookmark["scripts"] {
  const scripts = { ...before };
  for (const item of items) {
    const id = textAt(item, "call_id") ?? "";
    if (item.type === "custom_tool_call" && item.name === "exec")
      scripts[id] = commandsPrinted(textAt(item, "input") ?? "").map(digest);
    if (item.type === "custom_tool_call_output") delete scripts[id];
  }
  return scripts;
}

export function rolloutAt(saved: string | undefined): string | undefined {
  const bookmark = parseJson(saved ?? "");
  return isFields(bookmark) ? textAt(bookmark, "path") : undefined;
}

export function isOutput({ type }: Fields): boolean {
  return type === "custom_tool_call_output" || type === "function_call_output";
}

/** A call that failed or was refused gets no PostToolUse. */
function endedBy(item: Fields): string[] {
  const header = textsIn(item.output).join("\n").slice(0, 300);
  const stillRuns = runningSessionIn(header) !== undefined;
  const id = isOutput(item) && !stillRuns ? textAt(item, "call_id") : textAt(fieldsAt(item, "item"), "id");
  return id === undefined ? [] : [id];
}

/** No payload has a command's exit code. */
function exitIn(row: Fields): [call: string, exit: Exit][] {
  const item = fieldsAt(row, "item");
  const id = textAt(item, "id");
  const code = item.exit_code;
  if (id === undefined || typeof code !== "number") return [];

  const duration = durationOf(item);
  // The shell and its options come before the script.
  const command = Array.isArray(item.command) ? String(item.command.at(-1)) : undefined;
  const text = textAt(item, "aggregated_output") ?? "";
  const output = () => ({ text, whole: !isTruncated(text) });
  return [[id, { code, duration, command, output }]];
}

function durationOf(item: Fields): number | undefined {
  const { secs, nanos } = fieldsAt(item, "duration");
  return Number(secs) * 1000 + Number(nanos) / 1e6 || undefined;
}

/** Codex does not count a command's first 150 ms, nor any of a patch. Twice that allows for a busy machine. */
const UNCOUNTED_MS = 300;

/** At most how long ago a call that has ended began to run. Its row's own start includes the wait for permission. */
export function timeSinceStart(path: string | undefined, call: string): number | undefined {
  const row = rowsAfter(path, 0, JSON.stringify(call))
    ?.map((each) => fieldsAt(each, "payload"))
    .findLast((each) => each.type === "item_completed" && fieldsAt(each, "item").id === call);
  const endedAt = row && numberAt(row, "completed_at_ms");
  if (!row || endedAt === undefined) return undefined;

  return Date.now() - endedAt + (durationOf(fieldsAt(row, "item")) ?? 0) + UNCOUNTED_MS;
}

/** Whether the session's commands are sandboxed. In doubt they are, since nothing may then be run outside it. */
export function isSandboxed(path: string | undefined): boolean {
  return fieldsAt(latestTurn(path), "sandbox_policy").type !== "danger-full-access";
}

/** The settings of the latest turn. Empty if they are not known. */
export function latestTurn(path: string | undefined): Fields {
  const row = parseJson(lastLineWith(path, '"type":"turn_context"') ?? "");
  return isFields(row) ? fieldsAt(row, "payload") : {};
}

/** A rollout is at sessions/YEAR/MONTH/DAY/FILE in Codex's home. */
export function codexHomeOf(rollout: string): string {
  return join(rollout, "../../../../..");
}
