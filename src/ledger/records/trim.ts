/** Keeps the ledger bounded. What goes can make holdstrue say less, but never that something holds. */
import type { Database } from "../../store/database.ts";
import { contextsOf, type Session, saveContext } from "./sessions.ts";

/** How much one session keeps. */
export interface Allowance {
  readonly subagents: number;
  /** Of each context. */
  readonly calls: number;
  readonly changes: number;
  /** Before those, of each file, the changes that are not the main agent's. They are what a hold protects. */
  readonly foreignChanges: number;
  readonly originalBytes: number;
}

/** It changes `session`, which the caller saves. Returns whether content may now be unused. */
export function trimSession(database: Database, session: Session, allowance: Allowance): boolean {
  const contexts = contextsOf(database, session);
  const subagents = contexts.filter(({ agent }) => agent !== "").sort((a, b) => b.seenAt - a.seenAt);
  const dropped = subagents.slice(allowance.subagents);

  for (const context of contexts) {
    const kept = dropped.includes(context) ? 0 : allowance.calls;
    const sql = "SELECT id FROM calls WHERE context = ? ORDER BY id DESC LIMIT 1 OFFSET ?";
    const last = database.get<{ id: number }>(sql, context.id, kept)?.id;
    if (last === undefined) continue;

    dropCalls(database, session, context.id, last);
    saveContext(database, { ...context, visibleFrom: Math.max(context.visibleFrom, last + 1) });
  }
  for (const { id } of dropped) database.run("DELETE FROM contexts WHERE id = ?", id);

  dropOriginals(database, session.id, allowance.originalBytes);
  const main = contexts.find(({ agent }) => agent === "")?.id ?? 0;
  return dropChanges(database, session.id, main, allowance) || dropped.length > 0;
}

/** A command in the background stays, as it may still change files. */
function dropCalls(database: Database, { turn }: Session, context: number, last: number): void {
  const old = "FROM calls WHERE context = ? AND id <= ? AND (phase = 'done' OR NOT body ->> 'background')";
  // The stop guard must not take a turn for one that wrote less.
  if (turn && database.get(`SELECT 1 ${old} AND writes AND started_at >= ? LIMIT 1`, context, last, turn.startedAt))
    turn.gap = true;
  database.run(`DELETE ${old}`, context, last);
}

function dropOriginals(database: Database, session: number, bytes: number): void {
  database.run(
    `DELETE FROM originals WHERE call IN (SELECT call FROM (
       SELECT call, sum(octet_length(text)) OVER (ORDER BY call DESC) AS total FROM originals
       CROSS JOIN calls ON calls.id = call CROSS JOIN contexts ON contexts.id = context WHERE session = ?) WHERE total > ?)`,
    session,
    bytes,
  );
}

/** Of the older ones a file keeps its first state and its main agent's latest, so that Inform still has an author. */
function dropChanges(database: Database, session: number, main: number, allowance: Allowance): boolean {
  const sql = "SELECT id FROM changes WHERE session = ? ORDER BY id DESC LIMIT 1 OFFSET ?";
  const last = database.get<{ id: number }>(sql, session, allowance.changes)?.id;
  if (last === undefined) return false;

  database.run(
    `DELETE FROM changes WHERE id IN (SELECT id FROM (
       SELECT id, own, row_number() OVER (PARTITION BY file, own ORDER BY id DESC) AS place FROM (
         SELECT id, file, cause ->> 'by' IS ? AS own FROM changes WHERE session = ? AND id <= ? AND NOT original))
     WHERE place > iif(own, 1, ?))`,
    main,
    session,
    last,
    allowance.foreignChanges,
  );
  dropDeletedFiles(database, session, last);
  return true;
}

/** Each event looks at every watched file, and an agent's scratch files would add up. */
function dropDeletedFiles(database: Database, session: number, last: number): void {
  const sql = `SELECT file FROM watches WHERE session = ? AND hash = ''
    AND (SELECT max(id) FROM changes WHERE changes.file = watches.file AND changes.session = watches.session) <= ?`;
  for (const { file } of database.all<{ file: string }>(sql, session, last)) {
    for (const table of ["watches", "changes"])
      database.run(`DELETE FROM ${table} WHERE session = ? AND file = ?`, session, file);
    database.run(
      "DELETE FROM sights WHERE context IN (SELECT id FROM contexts WHERE session = ?) AND file = ?",
      session,
      file,
    );
  }
}

export function dropSession(database: Database, id: number): void {
  database.run("DELETE FROM sessions WHERE id = ?", id);
}

/** Removes the versions of files that nothing refers to, at most `limit` of them, and the revisions of unwatched files. */
export function dropUnused(database: Database, limit = -1): void {
  const used = `SELECT hash FROM watches UNION ALL SELECT origin ->> 'hash' FROM watches WHERE origin IS NOT NULL
    UNION ALL SELECT before FROM changes UNION ALL SELECT after FROM changes UNION ALL SELECT told FROM sights
    UNION ALL SELECT body ->> 'version' FROM sights UNION ALL SELECT body ->> 'believed' FROM sights`;
  const unused = `SELECT rowid FROM versions WHERE hash NOT IN (${used}) LIMIT ?`;
  database.run(`DELETE FROM versions WHERE rowid IN (${unused})`, limit);

  const roots = "SELECT visit.key FROM sessions, json_each(body, '$.worktrees') AS visit";
  database.exec(`DELETE FROM files WHERE file NOT IN (SELECT file FROM watches UNION ALL ${roots});
    DELETE FROM worktrees WHERE root NOT IN (${roots})`);
}
