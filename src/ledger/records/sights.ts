import type { Database } from "../../store/database.ts";
import type { Sight } from "../sight.ts";

interface Row {
  body: string;
}

export function findSight(database: Database, context: number, file: string): Sight | undefined {
  const row = database.get<Row>("SELECT body FROM sights WHERE context = ? AND file = ?", context, file);
  return row && JSON.parse(row.body);
}

export function sightsOf(database: Database, context: number): Sight[] {
  return database.all<Row>("SELECT body FROM sights WHERE context = ?", context).map(({ body }) => JSON.parse(body));
}

/** Sights whose file is no longer as Inform last considered it, with the hash that it has now. */
export function outdatedSights(database: Database, session: number, context: number): { sight: Sight; hash: string }[] {
  const sql = `SELECT body, hash FROM sights JOIN watches ON watches.session = ? AND watches.file = sights.file
    WHERE context = ? AND told != hash`;
  const read = () => JSON.stringify(database.all(sql, session, context));
  const rows: (Row & { hash: string })[] = JSON.parse(database.remember("outdated", `${context}`, read));
  return rows.map(({ body, hash }) => ({ sight: JSON.parse(body), hash }));
}

export function saveSight(database: Database, context: number, sight: Sight): void {
  const sql = "INSERT OR REPLACE INTO sights VALUES (?, ?, ?, ?)";
  database.forget("outdated");
  database.run(sql, context, sight.file, sight.told, JSON.stringify(sight));
}

export function forgetSight(database: Database, context: number, file: string): void {
  database.forget("outdated");
  database.run("DELETE FROM sights WHERE context = ? AND file = ?", context, file);
}

export function forgetSights(database: Database, context: number): void {
  database.forget("outdated");
  database.run("DELETE FROM sights WHERE context = ?", context);
}
