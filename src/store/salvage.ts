/** Takes from a damaged database what can be shown to be as it was written. Any read of it may throw. */
import { orUndefined } from "../text/errors.ts";
import type { Database, Value } from "./database.ts";
import { type EventRow, follows, insertEvent } from "./event-row.ts";

interface LogRow {
  readonly id: string;
  readonly open: number;
  readonly length: number;
  readonly head: string;
  readonly worktree: string | null;
  /** An older format lacks these. */
  readonly shared?: number;
  readonly behind?: string | null;
}

/** By id, the number of events that each log says it has. Undefined if they cannot be listed. */
export function logLengths(database: Database): Map<string, number> | undefined {
  const rows = orUndefined(() => database.all<LogRow>("SELECT id, length FROM tasks ORDER BY rowid"));
  return rows && new Map(rows.map(({ id, length }) => [id, length]));
}

/**
 * Makes a log in `fresh` what it was in `damaged`, if its whole chain can be put together from the events of the two.
 * Part of one is not taken, as it could end between two events that were written as one. Nor is a log that
 * `fresh` has more of, as when an older copy was put in the file's place. Returns whether it was taken.
 */
export function salvageLog(damaged: Database, fresh: Database, id: string): boolean {
  const found = orUndefined(() => readLog(damaged, fresh, id));
  if (!found || hasGonePast(fresh, found.log)) return false;

  const { log, events, signatures } = found;
  const { open, length, head, worktree, shared = 0, behind = null } = log;
  fresh.transaction(() => {
    for (const table of ["events", "signatures"]) fresh.run(`DELETE FROM ${table} WHERE task = ?`, id);
    fresh.run("INSERT OR IGNORE INTO tasks (id, open, length, head) VALUES (?, 1, 0, '')", id);
    const sql = "UPDATE tasks SET open = ?, length = ?, head = ?, worktree = ?, shared = ?, behind = ? WHERE id = ?";
    fresh.run(sql, open, length, head, worktree, shared, behind, id);

    for (const event of events) insertEvent(fresh, id, event);
    for (const { device, number, signature } of signatures)
      fresh.run("INSERT OR REPLACE INTO signatures VALUES (?, ?, ?, ?)", id, device, number, signature);
  });
  return true;
}

function hasGonePast(fresh: Database, { id, length, head }: LogRow): boolean {
  const sql =
    "SELECT 1 FROM tasks JOIN events ON task = id WHERE id = ? AND number = ? AND hash = ? AND length > number";
  return fresh.get(sql, id, length, head) !== undefined;
}

/** It trusts the hashes, and neither an index nor the length that the log states. */
function readLog(damaged: Database, fresh: Database, id: string) {
  const log = rowsOf<LogRow>(damaged, "tasks", "id", id)?.[0];
  if (!log) return undefined;

  // Row by row too, since a page that cannot be read ends a scan.
  const sql = "SELECT * FROM events WHERE task = ? AND number = ?";
  const scanned = new Map(rowsOf<EventRow>(damaged, "events", "task", id)?.map((row) => [row.number, row]));
  const events: EventRow[] = [];
  while (events.at(-1)?.hash !== log.head) {
    const number = events.length + 1;
    const found = [damaged, fresh].map((each) => orUndefined(() => each.get<EventRow>(sql, id, number)));
    const event = [...found, scanned.get(number)].find((row) => row && follows(id, row, events.at(-1)?.hash));
    if (!event) return undefined;
    events.push(event);
  }

  type Signature = Record<"device" | "number" | "signature", Value>;
  const signaturesIn = (each: Database) => rowsOf<Signature>(each, "signatures", "task", id);
  const signatures = signaturesIn(damaged) ?? signaturesIn(fresh) ?? [];
  return { log: { ...log, length: events.length }, events, signatures };
}

function rowsOf<Row>(database: Database, table: string, key: string, id: string): Row[] | undefined {
  const read = (how: string) =>
    orUndefined(() => database.all<Row>(`SELECT * FROM ${table} ${how} WHERE ${key} = ?`, id));
  const indexed = read("");
  return indexed?.length ? indexed : (read("NOT INDEXED") ?? indexed);
}
