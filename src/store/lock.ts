/**
 * A lock between processes. It is the system's lock on an empty SQLite file, so it ends with its process however that
 * ends, and no process id or time-out is involved.
 */
import { existsSync, mkdirSync } from "node:fs";
import { dirname } from "node:path";
import { Database } from "./database.ts";
import { troubleOf } from "./trouble.ts";

/** Long enough to outlast another process's `isLocked`, which takes the lock for a moment. */
const WAIT_MS = 300;

/** Returns the function that releases the lock, or undefined if another holder still has it after `waitMs`. */
export function takeLock(path: string, waitMs = WAIT_MS): (() => void) | undefined {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  const file = new Database(path);
  if (isBusy(file, `PRAGMA busy_timeout = ${waitMs}; PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE`)) {
    file.close();
    return undefined;
  }

  return () => {
    file.exec("ROLLBACK");
    file.close();
  };
}

/** What `work` returns, or undefined if the lock is taken. The lock is released on return, so `work` must not be async. */
export function withLock<Result>(path: string, work: () => Result, waitMs?: number): Result | undefined {
  const release = takeLock(path, waitMs);
  if (!release) return undefined;

  try {
    return work();
  } finally {
    release();
  }
}

export function isLocked(path: string): boolean {
  if (!existsSync(path)) return false;

  const file = new Database(path);
  try {
    return isBusy(file, "PRAGMA schema_version");
  } finally {
    file.close();
  }
}

function isBusy(file: Database, sql: string): boolean {
  try {
    file.exec(sql);
    return false;
  } catch (error) {
    if (troubleOf(error)?.trouble === "locked") return true;
    throw error;
  }
}
