import { type Fields, fieldsAt, isFields, textAt } from "../../hosts/payload.ts";
import type { RecordedEntry, RecordingFormat, RecordingReader } from "../../hosts/recordings/recording.ts";
import { positive, rowsOf } from "./chat.ts";
import { isOpenHandsChat, readChat } from "./openhands-chat.ts";
import { createEventReader, isEvent } from "./openhands-events.ts";
import { type RawEntry, type RunReader, startRun, wholeRun } from "./run.ts";

/** A value is a run's events, a run's chat messages, a row of an evaluation that holds either, or a single event. */
export const OPENHANDS: RecordingFormat = {
  name: "openhands",
  matches: (first) => first.some(isRun) || rowsOf(first).filter(isEvent).length > 1,
  open,
};

/** How much of a stream of single events is held back to tell the root by. */
const OPENING_ITEMS = 200;

function open(): RecordingReader {
  const readEvent = createEventReader();
  const held: RawEntry[] = [];
  let run: RunReader | undefined;

  const release = (): RecordedEntry[] => {
    if (held.length === 0) return [];
    if (run) return held.splice(0).map(run.enter);

    run = startRun(held, { keepsShell: true });
    return [run.begin, ...release()];
  };

  const read = (value: unknown, skip: () => void): RecordedEntry[] => {
    if (isRun(value)) return readRun(value, skip);

    held.push(...readEvent(isFields(value) ? value : {}, skip));
    return run || held.length >= OPENING_ITEMS ? release() : [];
  };
  return { read, end: release };
}

/** The oldest evaluations pair each action with its observation. */
function listIn(value: unknown): unknown[] {
  const lists = isFields(value) ? [value.history, value.messages, value.trajectory, value.events] : [value];
  return lists.find(Array.isArray)?.flat() ?? [];
}

function isRun(value: unknown): boolean {
  const rows = rowsOf(listIn(value));
  return rows.some(isEvent) || isOpenHandsChat(rows);
}

function readRun(value: unknown, skip: () => void): RecordedEntry[] {
  const row: Fields = isFields(value) ? value : {};
  const rows = rowsOf(listIn(value), skip);
  const readEvent = createEventReader(positive(fieldsAt(fieldsAt(row, "metadata"), "llm_config").max_message_chars));
  const items = rows.some(isEvent) ? rows.flatMap((event) => readEvent(event, skip)) : readChat(rows, skip);
  return wholeRun(items, { name: textAt(row, "instance_id"), keepsShell: true });
}
