/** Copies of the user's data. One takes the place of another only if it is sound, and lacks nothing that the other has. */
import { closeSync, existsSync, fsyncSync, mkdirSync, openSync, readdirSync, renameSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { orUndefined } from "../text/errors.ts";
import { statOf } from "../workspace/files.ts";
import { type Database, withDatabase } from "./database.ts";
import { flawInData, lossSince } from "./soundness.ts";
import { damageFrom, storeError } from "./trouble.ts";

const LATEST = "latest.db";
const EARLIER = "earlier.db";
const DAY_MS = 24 * 60 * 60 * 1000;

/** A copy takes time by its size, so a minute passes between two for each of these. */
const BYTES_A_MINUTE = 2 * 2 ** 20;

export const backupFolder = (store: string) => join(store, "backups");

/** The latest first, by their names, which no clock can confuse. */
export function backupsIn(store: string): string[] {
  const names = orUndefined(() => readdirSync(backupFolder(store))) ?? [];
  const ofFormats = names
    .filter((name) => /^format-\d+\.db$/.test(name))
    .sort((a, b) => b.localeCompare(a, "en", { numeric: true }));
  return [...[LATEST, EARLIER].filter((name) => names.includes(name)), ...ofFormats].map((name) =>
    join(backupFolder(store), name),
  );
}

export function soundBackup(store: string): string | undefined {
  return backupsIn(store).find((path) => damageFrom(() => withDatabase(path, flawInData)) === undefined);
}

/** What is wrong with the data, by itself or beside its backup. */
export function damageIn(database: Database, store: string): string | undefined {
  const lossBeside = (backup: string | undefined) => backup && damageFrom(() => lossSince(database, backup));
  // A backup is examined only where it disagrees, as it may be the damaged one.
  return flawInData(database) ?? (lossBeside(backupsIn(store)[0]) && lossBeside(soundBackup(store)));
}

/** Whether the database has been written since its latest backup. `patient`: and that is no longer a recent one. */
export function isBackupDue(path: string, patient: boolean): boolean {
  const data = statOf(path);
  const backup = statOf(join(backupFolder(dirname(path)), LATEST));
  if (!data || !backup) return data !== undefined;

  const age = Date.now() - backup.mtimeMs;
  // After a clock is set back, the times say nothing.
  if (age < -1000) return true;
  return data.mtimeMs >= backup.mtimeMs && (!patient || age > 60_000 * Math.max(1, data.size / BYTES_A_MINUTE));
}

/** Call it outside a transaction. If it throws, the backups are as they were. */
export function backUp(database: Database, name = LATEST): void {
  const store = dirname(database.path);
  const target = join(backupFolder(store), name);
  const earlier = join(backupFolder(store), EARLIER);
  const copy = `${target}.${process.pid}.tmp`;
  mkdirSync(backupFolder(store), { recursive: true, mode: 0o700 });
  rmSync(copy, { force: true });

  try {
    // SQLite writes the copy, and it is examined before it takes the place of another. So `writeAtomically` cannot serve.
    database.run("VACUUM INTO ?", copy);
    if (withDatabase(copy, (opened) => damageIn(opened, store))) {
      const damage = damageIn(database, store);
      if (damage) throw storeError(database.path, "damaged", damage);
      // Another process has made a later one meanwhile.
      return;
    }
    flush(copy);

    const isEarlierOld = Math.abs(Date.now() - (statOf(earlier)?.mtimeMs ?? 0)) > DAY_MS;
    if (name === LATEST && isEarlierOld && existsSync(target)) orUndefined(() => renameSync(target, earlier));
    renameSync(copy, target);
  } finally {
    for (const suffix of ["", "-journal"]) rmSync(copy + suffix, { force: true });
  }
}

function flush(path: string): void {
  const descriptor = openSync(path, "r+");
  try {
    fsyncSync(descriptor);
  } finally {
    closeSync(descriptor);
  }
}
