export type Value = string | number | null;

interface Statement {
  all<Row>(...values: Value[]): Row[];
  run(...values: Value[]): { lastInsertRowid: number | bigint };
}

interface Connection {
  exec(sql: string): void;
  prepare(sql: string): Statement;
  close(): void;
}

interface Driver {
  DatabaseSync: new (path: string) => Connection;
}

/** Older versions have a rare corruption bug, and the Node releases that carry them call the module experimental. */
const MIN_BUILT_IN_SQLITE = 3_051_003;

let driver: Driver | undefined;

function loadDriver(): Driver {
  const builtIn = (process.versions.sqlite ?? "0").split(".").reduce((total, part) => total * 1000 + Number(part), 0);
  // Node 22 has the module, but warns on stderr each time that it is loaded.
  if (builtIn >= MIN_BUILT_IN_SQLITE && Number.parseInt(process.versions.node, 10) >= 24) return require("node:sqlite");

  try {
    return prebuiltAddon() ?? require("@photostructure/sqlite");
  } catch (cause) {
    throw new Error("SQLite could not be loaded. Use a current Node 24 or later, or reinstall holdstrue.", { cause });
  }
}

/** The fallback's own loader takes four times as long as its binary, so the usual place for that is tried first. */
function prebuiltAddon(): Driver | undefined {
  const folder = `${__dirname}/../node_modules/@photostructure/sqlite/prebuilds/${process.platform}-${process.arch}`;
  const addon: { exports: Partial<Driver> } = { exports: {} };
  try {
    process.dlopen(addon, `${folder}/@photostructure+sqlite.glibc.node`);
    const { DatabaseSync } = addon.exports;
    return DatabaseSync && { DatabaseSync };
  } catch {
    return undefined;
  }
}

/** One SQLite connection. Values reach it only as bound parameters. */
export class Database {
  readonly #connection: Connection;
  readonly #statements = new Map<string, Statement>();
  readonly #remembered = new Map<string, { readonly key: string; readonly text: string }>();
  #dataVersion: number | undefined;

  constructor(path: string) {
    driver ??= loadDriver();
    this.#connection = new driver.DatabaseSync(path);
  }

  exec(sql: string): void {
    if (sql.includes("ROLLBACK")) this.#remembered.clear();
    this.#connection.exec(sql);
  }

  all<Row>(sql: string, ...values: Value[]): Row[] {
    return this.#prepare(sql).all<Row>(...values);
  }

  get<Row>(sql: string, ...values: Value[]): Row | undefined {
    return this.all<Row>(sql, ...values)[0];
  }

  /** Returns the id of the row that was inserted, if any. */
  run(sql: string, ...values: Value[]): number {
    return Number(this.#prepare(sql).run(...values).lastInsertRowid);
  }

  /**
   * What `read` gave when it was last asked under this name and key, unless another connection has written since.
   * Whoever changes its answer through this one must `forget` the name.
   */
  remember(name: string, key: string, read: () => string): string {
    const version = this.get<{ data_version: number }>("PRAGMA data_version")?.data_version;
    if (version !== this.#dataVersion) this.#remembered.clear();
    this.#dataVersion = version;

    const known = this.#remembered.get(name);
    const text = known?.key === key ? known.text : read();
    this.#remembered.set(name, { key, text });
    return text;
  }

  forget(...names: string[]): void {
    for (const name of names) this.#remembered.delete(name);
  }

  /** Runs `work` under the write lock, and ends as told. It rolls back if `work` throws. */
  transaction<Result>(work: () => Result, end: "COMMIT" | "ROLLBACK" = "COMMIT"): Result {
    this.exec("BEGIN IMMEDIATE");
    try {
      const result = work();
      this.exec(end);
      return result;
    } catch (error) {
      try {
        this.exec("ROLLBACK");
      } catch {
        // After some errors, such as a full disk, SQLite has rolled back already.
      }
      throw error;
    }
  }

  close(): void {
    this.#connection.close();
  }

  #prepare(sql: string): Statement {
    const statement = this.#statements.get(sql) ?? this.#connection.prepare(sql);
    this.#statements.set(sql, statement);
    return statement;
  }
}
