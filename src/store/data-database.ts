import { mkdirSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { orUndefined } from "../text/errors.ts";
import { backUp, backupsIn, isBackupDue } from "./backups.ts";
import { Database } from "./database.ts";
import { logFault } from "./faults.ts";
import { storeError } from "./trouble.ts";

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
 * that has none gets none, and an empty one stands in. A tool hook is `hurried`, and leaves a migration to others.
 */
export function openDataDatabase(store: string, { create = false, waitMs = 10_000, hurried = false } = {}): Database {
  const inode = () => orUndefined(() => statSync(dataPath(store), { throwIfNoEntry: false })?.ino);
  // A new one in its place would hide the loss.
  if (inode() === undefined && backupsIn(store).length > 0 && inode() === undefined)
    throw storeError(dataPath(store), "damaged", "it is missing, but has a backup");

  const exists = inode() !== undefined;
  const path = exists || create ? dataPath(store) : ":memory:";
  if (create) mkdirSync(store, { recursive: true, mode: 0o700 });

  // A server can outlive the file that it opened.
  const known = kept.get(path);
  const database = exists && known && known.inode === inode() ? known.database : new Database(path);
  kept.set(path, { inode: inode(), database });
  database.exec(`PRAGMA busy_timeout = ${waitMs}; PRAGMA synchronous = FULL`);
  if (path === ":memory:") return migrated(database);

  const format = readableFormat(database);
  if (format === 0 && backupsIn(store).length > 0 && database.format() === 0)
    throw storeError(path, "damaged", "it is empty, but has a backup");
  if (format > 0 && format < MIGRATIONS.length) {
    if (hurried) throw new Error(`${path} has an older format. Run \`holdstrue doctor\`, which brings it up to date.`);
    backUp(database, `format-${format}.db`);
  }

  migrated(database).onCommit ??= backingUp(database);
  return database;
}

/** Throws if it is a later one than ours. */
export function readableFormat(database: Database): number {
  const format = database.format();
  if (format > MIGRATIONS.length)
    throw storeError(database.path, "newer", `it has format ${format}, and this one reads up to ${MIGRATIONS.length}`);
  return format;
}

export function migrated(database: Database): Database {
  if (database.format() < MIGRATIONS.length)
    database.transaction(() =>
      database.exec(
        `${MIGRATIONS.slice(readableFormat(database)).join("")} PRAGMA user_version = ${MIGRATIONS.length}`,
      ),
    );
  return database;
}

const RETRY_MS = 60_000;

/** No tool hook commits a transaction here, so none waits for a backup. One that fails does not undo the write. */
function backingUp(database: Database): () => void {
  let retryAt = 0;
  return () => {
    try {
      if (performance.now() >= retryAt && isBackupDue(database.path, true)) backUp(database);
    } catch (error) {
      retryAt = performance.now() + RETRY_MS;
      logFault([dirname(database.path)], "backup", dirname(database.path), error);
    }
  };
}
