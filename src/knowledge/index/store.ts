import { rmSync } from "node:fs";
import { version } from "../../../package.json";
import { Database } from "../../store/database.ts";
import { type IndexEntry, namesDefinedIn, tokensOf } from "./entry.ts";

/** Raise it whenever the tables change, or what a reader makes of a file. */
const FORMAT_VERSION = 5;
const FORMAT = `${FORMAT_VERSION} ${version}`;
const LOCK_WAIT_MS = 10_000;

/** How many entries are kept beyond a worktree's own, for other branches and worktrees, if it has fewer itself. */
const MIN_SPARE = 1000;
const DAY_MS = 24 * 60 * 60 * 1000;

const TABLES = `
  DROP TABLE IF EXISTS files; DROP TABLE IF EXISTS entries; DROP TABLE IF EXISTS tokens; DELETE FROM format;
  CREATE TABLE files (id INTEGER PRIMARY KEY AUTOINCREMENT, key TEXT NOT NULL UNIQUE, day INTEGER NOT NULL,
    readable INTEGER NOT NULL);
  CREATE TABLE entries (id INTEGER PRIMARY KEY, specifiers TEXT NOT NULL, names TEXT NOT NULL, body TEXT NOT NULL);
  CREATE VIRTUAL TABLE tokens USING fts5(text, content='', contentless_delete=1, detail=none, tokenize='ascii');
`;

export interface IndexRow {
  readonly id: number;
  /** A content hash and a path, since what a file declares depends on both. */
  readonly key: string;
  /** When it was last needed. */
  readonly day: number;
  readonly readable: number;
}

export interface Fresh {
  readonly key: string;
  /** Undefined for a file that is too large, binary or minified. */
  readonly content?: { readonly entry: IndexEntry; readonly text: string };
}

const today = () => Math.floor(Date.now() / DAY_MS);

/** The index's file, which any number of processes may use at once. It can be thrown away. */
export class IndexStore {
  readonly #database: Database;

  constructor(path: string) {
    this.#database = new Database(path);
    try {
      this.#prepare();
    } catch (error) {
      this.#database.close();
      throw error;
    }
  }

  static discard(path: string): void {
    for (const suffix of ["", "-wal", "-shm"]) rmSync(path + suffix, { force: true });
  }

  #prepare(): void {
    const database = this.#database;
    database.exec(`PRAGMA busy_timeout = ${LOCK_WAIT_MS}; PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF;
      PRAGMA journal_size_limit = 8000000; CREATE TABLE IF NOT EXISTS format (name TEXT NOT NULL)`);

    const isCurrent = () => database.get<{ name: string }>("SELECT name FROM format")?.name === FORMAT;
    if (isCurrent()) return;

    database.transaction(() => {
      if (isCurrent()) return;
      database.exec(TABLES);
      database.run("INSERT INTO format VALUES (?)", FORMAT);
    });
  }

  /** As one text, which takes a fraction of the time that so many rows would. */
  rows(after = 0): IndexRow[] {
    const sql = "SELECT json_group_array(json_array(id, key, day, readable)) AS list FROM files WHERE id > ?";
    const rows: [number, string, number, number][] = JSON.parse(
      this.#database.get<{ list: string }>(sql, after)?.list ?? "[]",
    );
    return rows.map(([id, key, day, readable]) => ({ id, key, day, readable }));
  }

  /** Changes whenever another connection writes. */
  revision(): number | undefined {
    return this.#database.get<{ data_version: number }>("PRAGMA data_version")?.data_version;
  }

  has(key: string): boolean {
    return this.#database.get("SELECT 1 FROM files WHERE key = ?", key) !== undefined;
  }

  add(batch: readonly Fresh[]): void {
    const database = this.#database;
    const prepared = batch.map(({ key, content }) => ({
      key,
      tokens: content && tokensOf(content.entry, content.text),
      entry: content?.entry,
    }));

    database.transaction(() => {
      for (const { key, tokens = "", entry } of prepared.filter(({ key }) => !this.has(key))) {
        const id = database.run("INSERT INTO files VALUES (NULL, ?, ?, ?)", key, today(), entry ? 1 : 0);
        if (!entry) continue;

        const lists = [entry.unit.specifiers, namesDefinedIn(entry)].map((list) => list.join("\n"));
        database.run("INSERT INTO entries VALUES (?, ?, ?, ?)", id, ...lists, JSON.stringify(entry));
        database.run("INSERT INTO tokens (rowid, text) VALUES (?, ?)", id, tokens);
      }
    });
  }

  /** Notes which of the rows are needed, and drops the others that have waited longest, if there are too many. */
  tidy(rows: readonly IndexRow[], isNeeded: (key: string) => boolean): void {
    const database = this.#database;
    const needed = rows.filter(({ key }) => isNeeded(key));
    const spare = rows.filter(({ key }) => !isNeeded(key)).sort((a, b) => b.day - a.day || b.id - a.id);
    const aged = needed.filter(({ day }) => day < today());
    const dropped = spare.slice(Math.max(MIN_SPARE, needed.length));
    if (aged.length + dropped.length === 0) return;

    database.transaction(() => {
      for (const { id } of aged) database.run("UPDATE files SET day = ? WHERE id = ?", today(), id);
      for (const { id } of dropped)
        for (const table of ["files", "entries", "tokens"]) database.run(`DELETE FROM ${table} WHERE rowid = ?`, id);
    });
  }

  /** Until `release`, every read sees the same rows, whatever other processes drop. */
  hold(): void {
    this.#database.exec("BEGIN");
  }

  release(): void {
    this.#database.exec("COMMIT");
  }

  entry(id: number): IndexEntry | undefined {
    const row = this.#database.get<{ body: string }>("SELECT body FROM entries WHERE id = ?", id);
    return row && JSON.parse(row.body);
  }

  withToken(token: string): number[] {
    const rows = this.#database.all<{ rowid: number }>("SELECT rowid FROM tokens WHERE tokens MATCH ?", `"${token}"`);
    return rows.map(({ rowid }) => rowid);
  }

  lists(column: "specifiers" | "names"): { id: number; items: string[] }[] {
    return this.#database
      .all<{ id: number; list: string }>(`SELECT id, ${column} AS list FROM entries WHERE ${column} != ''`)
      .map(({ id, list }) => ({ id, items: list.split("\n") }));
  }

  close(): void {
    this.#database.close();
  }
}
