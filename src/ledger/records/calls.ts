import type { Database, Value } from "../../store/database.ts";
import type { Plan } from "../plan.ts";
import type { Verdict } from "../verdict.ts";

export interface CallRecord {
  readonly id: number;
  readonly context: number;
  /** The host's id for the call. */
  readonly name: string;
  /** The tool's name, unless it is the shell. */
  readonly tool?: string;
  readonly plan: Plan;
  /** The session's latest change when the call began. */
  readonly state: number;
  readonly startedAt: number;
  endedAt?: number;
  /** `unconfirmed`: it has ended, but it is not yet known what the model was shown. */
  phase: "running" | "unconfirmed" | "done";
  background: boolean;
  /** Whether the host has asked the person for permission. */
  asked?: boolean;
  /** Whether the host's own rules did not permit it, whatever our verdict was. Known only of a driven agent. */
  denied?: boolean;
  verdict: Verdict["kind"];
  reason: string;
  /** What Inform told the model during this call. */
  notice?: string;
  result?: CallResult;
  /** How many requests holdstrue has taken to be this call's. */
  answered?: number;
}

export interface CallResult {
  readonly hash: string;
  /** The same for two outputs that differ only in timings. */
  readonly gist: string;
  readonly size: number;
  /** Whether the model was given all of it, with nothing changing while it ran. */
  readonly whole: boolean;
  /** Undefined if the host has not said. */
  readonly failed?: boolean;
  readonly refused?: boolean;
  /** Of a call that failed or was refused, a digest that is equal for the same error. */
  readonly error?: string;
}

type Row = { id: number; body: string };

function select(database: Database, rest: string, ...values: Value[]): CallRecord[] {
  const rows = database.all<Row>(`SELECT calls.id, calls.body FROM calls ${rest}`, ...values);
  return rows.map(({ id, body }) => ({ ...JSON.parse(body), id }));
}

export function addCall(database: Database, call: Omit<CallRecord, "id">): CallRecord {
  const id = database.run(
    "INSERT INTO calls (context, name, key, phase, writes, started_at, ended_at, body) VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
    call.context,
    call.name,
    call.plan.key,
    call.phase,
    Number(mayWrite(call.plan) && call.verdict !== "hold"),
    call.startedAt,
    call.endedAt ?? null,
    JSON.stringify(call),
  );
  return { ...call, id };
}

export function mayWrite({ opaque, writes, folders }: Plan): boolean {
  return opaque || writes.length > 0 || folders.length > 0;
}

export function saveCall(database: Database, call: CallRecord): void {
  const sql = "UPDATE calls SET phase = ?, ended_at = ?, body = ? WHERE id = ?";
  database.run(sql, call.phase, call.endedAt ?? null, JSON.stringify(call), call.id);
}

export function callById(database: Database, id: number): CallRecord | undefined {
  return select(database, "WHERE id = ?", id)[0];
}

export function callByName(database: Database, context: number, name: string): CallRecord | undefined {
  return select(database, "WHERE context = ? AND name = ? ORDER BY id DESC LIMIT 1", context, name)[0];
}

/** The latest first. */
export function callsByKey(database: Database, context: number, key: string): CallRecord[] {
  return select(database, "WHERE context = ? AND key = ? ORDER BY id DESC LIMIT 4", context, key);
}

/** The latest first. */
export function recentCalls(database: Database, context: number, limit: number): CallRecord[] {
  return select(database, "WHERE context = ? ORDER BY id DESC LIMIT ?", context, limit);
}

/** The latest `limit` calls of a context up to its call number `last`, the oldest first, and how many it has in all. */
export function callsUpTo(
  database: Database,
  context: number,
  last: number,
  limit: number,
): { calls: CallRecord[]; total: number } {
  const total =
    database.get<{ total: number }>("SELECT count(*) AS total FROM calls WHERE context = ?", context)?.total ?? 0;
  const end = Math.min(last, total);
  const ids = "SELECT id FROM calls WHERE context = ? ORDER BY id LIMIT ? OFFSET ?";
  const start = Math.max(0, end - limit);
  return { calls: select(database, `WHERE id IN (${ids}) ORDER BY id`, context, end - start, start), total };
}

/** The keys of `recentCalls`. */
export function recentKeys(database: Database, context: number, limit: number): string[] {
  const sql =
    "SELECT group_concat(key) AS list FROM (SELECT key FROM calls WHERE context = ? ORDER BY id DESC LIMIT ?)";
  return database.get<{ list: string | null }>(sql, context, limit)?.list?.split(",") ?? [];
}

/** A context's calls from the id `first` on, each with whether it had made the same call before that. */
export function callsFrom(database: Database, context: number, first: number) {
  const sql = `SELECT body ->> '$.plan.kind' AS kind, key IN (SELECT key FROM calls WHERE context = ? AND id < ?) AS isRepeat
    FROM calls WHERE context = ? AND id >= ?`;
  return database.all<{ kind: Plan["kind"]; isRepeat: number }>(sql, context, first, context, first);
}

const IN_SESSION = "context IN (SELECT id FROM contexts WHERE session = ?)";

export function isRecorded(database: Database, session: number, name: string): boolean {
  return database.get(`SELECT 1 FROM calls WHERE ${IN_SESSION} AND name = ? LIMIT 1`, session, name) !== undefined;
}

export function unfinishedCalls(database: Database, session: number): CallRecord[] {
  return select(database, `INDEXED BY calls_unfinished WHERE phase != 'done' AND ${IN_SESSION}`, session);
}

/** The session's calls that may have written files at some time from `from` to `to`. */
export function writersDuring(database: Database, session: number, from: number, to: number): CallRecord[] {
  const during = "(ended_at IS NULL OR ended_at >= ?) AND started_at <= ?";
  return select(
    database,
    `WHERE writes = 1 AND ${IN_SESSION} AND ${during} LIMIT 500`,
    session,
    Math.floor(from),
    Math.ceil(to),
  );
}

/** The session's calls that began at `time` or later, and may have written files. */
export function writersSince(database: Database, session: number, time: number): CallRecord[] {
  const rows = `FROM calls INDEXED BY calls_writing WHERE writes = 1 AND ${IN_SESSION}`;
  const ids = `SELECT id ${rows} AND ended_at >= ? UNION ALL SELECT id ${rows} AND ended_at IS NULL`;
  return select(database, `WHERE id IN (${ids}) AND started_at >= ?`, session, time, session, time);
}

export interface RunningCall extends LoggedCall {
  /** The worktree of its context's latest event. */
  readonly root: string;
}

/** Of all sessions, the oldest first. */
export function runningCalls(database: Database): RunningCall[] {
  const rows = database.all<Row & Omit<RunningCall, "call">>(
    `SELECT calls.id, calls.body, host, sessions.name AS session, agent, contexts.body ->> 'root' AS root
     FROM calls INDEXED BY calls_unfinished JOIN contexts ON contexts.id = calls.context
     JOIN sessions ON sessions.id = contexts.session WHERE phase != 'done' AND phase = 'running' ORDER BY calls.id`,
  );
  return rows.map(({ id, body, ...owner }) => ({ ...owner, call: { ...JSON.parse(body), id } }));
}

export function nextCallId(database: Database): number {
  return (database.get<{ id: number | null }>("SELECT max(id) AS id FROM calls")?.id ?? 0) + 1;
}

export interface LoggedCall {
  readonly host: string;
  readonly session: string;
  readonly agent: string;
  readonly call: CallRecord;
}

/** The latest calls of all sessions whose name starts with `session`, the oldest first. */
export function loggedCalls(database: Database, session: string, limit: number): LoggedCall[] {
  const rows = database.all<Row & Omit<LoggedCall, "call">>(
    `SELECT calls.id, calls.body, host, sessions.name AS session, agent FROM calls
     JOIN contexts ON contexts.id = calls.context JOIN sessions ON sessions.id = contexts.session
     WHERE instr(sessions.name, ?) = 1 ORDER BY calls.id DESC LIMIT ?`,
    session,
    limit,
  );
  return rows.reverse().map(({ id, body, ...owner }) => ({ ...owner, call: { ...JSON.parse(body), id } }));
}
