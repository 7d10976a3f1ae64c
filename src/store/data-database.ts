import { mkdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { attempt } from "../basis/attempt.ts";
import { Database } from "./database.ts";

/** Each takes the database from the format of its index to the next. A released one never changes. */
const MIGRATIONS = [
  `CREATE TABLE facts (id TEXT NOT NULL UNIQUE, subject TEXT NOT NULL COLLATE NOCASE, body TEXT NOT NULL);
   CREATE INDEX facts_by_subject ON facts (subject);
   CREATE TABLE links (source TEXT NOT NULL, type TEXT NOT NULL, target TEXT NOT NULL, body TEXT NOT NULL,
     PRIMARY KEY (source, type, target));
   CREATE INDEX links_by_target ON links (target, type);
   CREATE TABLE validations (fact TEXT NOT NULL, body TEXT NOT NULL);
   CREATE INDEX validations_by_fact ON validations (fact);
   CREATE TABLE fact_files (path TEXT NOT NULL, fact TEXT NOT NULL);
   CREATE INDEX fact_files_by_path ON fact_files (path);
   CREATE TABLE versions (hash TEXT PRIMARY KEY, sealed INTEGER NOT NULL, lines TEXT NOT NULL);`,
  `CREATE TABLE tasks (id TEXT NOT NULL UNIQUE, open INTEGER NOT NULL, length INTEGER NOT NULL, head TEXT NOT NULL,
     worktree TEXT);
   CREATE TABLE events (task TEXT NOT NULL, number INTEGER NOT NULL, at INTEGER NOT NULL, actor TEXT NOT NULL,
     payload TEXT NOT NULL, hash TEXT NOT NULL, PRIMARY KEY (task, number));`,
  `ALTER TABLE events ADD COLUMN device TEXT;
   ALTER TABLE tasks ADD COLUMN shared INTEGER NOT NULL DEFAULT 0;
   ALTER TABLE tasks ADD COLUMN behind TEXT;
   CREATE TABLE signatures (task TEXT NOT NULL, device TEXT NOT NULL, number INTEGER NOT NULL, signature TEXT NOT NULL,
     PRIMARY KEY (task, device));`,
];

export function dataPath(store: string): string {
  return join(store, "data.db");
}

/** The fallback driver frees a closed connection's file only at a garbage collection, so connections are kept. */
const kept = new Map<string, { readonly inode: number | undefined; readonly database: Database }>();

/**
 * The user's own data, which unlike the ledger is never thrown away: each write waits for the disk. It has no
 * write-ahead log, so that a sandbox that cannot write to the store can still read it. Unless `create` is set, a store
 * that has none gets none, and an empty one stands in.
 */
export function openDataDatabase(store: string, { create = false, waitMs = 10_000 } = {}): Database {
  const inode = () => attempt(() => statSync(dataPath(store), { throwIfNoEntry: false })?.ino);
  const exists = inode() !== undefined;
  const path = exists || create ? dataPath(store) : ":memory:";
  if (create) mkdirSync(store, { recursive: true, mode: 0o700 });

  // A server can outlive the file that it opened.
  const known = kept.get(path);
  const database = exists && known && known.inode === inode() ? known.database : new Database(path);
  kept.set(path, { inode: inode(), database });
  database.exec(`PRAGMA busy_timeout = ${waitMs}; PRAGMA synchronous = FULL`);

  const version = () => database.get<{ user_version: number }>("PRAGMA user_version")?.user_version ?? 0;
  if (version() > MIGRATIONS.length)
    throw new Error(`${path} has format ${version()}, which a newer holdstrue wrote. Upgrade holdstrue.`);
  if (version() < MIGRATIONS.length)
    database.transaction(() =>
      database.exec(`${MIGRATIONS.slice(version()).join("")} PRAGMA user_version = ${MIGRATIONS.length}`),
    );
  return database;
}
