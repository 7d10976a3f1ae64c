/** Whether the user's data is as it was written, in any format up to ours. Each answer is the first flaw, if any. */
import { orUndefined } from "../text/errors.ts";
import { counted } from "../text/numbers.ts";
import type { Database } from "./database.ts";
import { type EventRow, follows } from "./event-row.ts";
import { damageFrom } from "./trouble.ts";

/** The format that brought logs. */
const WITH_LOGS = 2;

/** Of the whole file, or of one table with its indexes. */
export function flawInPages(
  database: Database,
  table: "facts" | "links" | "validations" | null = null,
): string | undefined {
  const said = database.get<{ integrity_check: string }>(`PRAGMA main.integrity_check(${table ?? 1})`)?.integrity_check;
  return said === "ok" ? undefined : `SQLite finds: ${said?.split("\n").at(-1)}`;
}

/** Whether a table has all its rows. With an index that cannot be read at all, the other indexes and a scan decide. */
export function hasAllRows(database: Database, table: "facts" | "links" | "validations"): boolean {
  if (orUndefined(() => !flawInPages(database, table))) return true;

  const count = (how: string) =>
    orUndefined(() => database.get<{ rows: number }>(`SELECT count(1) AS rows FROM ${table} ${how}`)?.rows);
  const indexes =
    orUndefined(() => database.all<{ name: string }>("SELECT name FROM pragma_index_list(?)", table)) ?? [];
  const rows = count("NOT INDEXED");
  const counts = indexes.map(({ name }) => count(`INDEXED BY "${name}"`));
  return rows !== undefined && counts.includes(undefined) && counts.every((each) => (each ?? rows) === rows);
}

/** `columns` is by table, the one that holds JSON. */
export function flawInJson(database: Database, columns: Readonly<Record<string, string>>): string | undefined {
  const [table] =
    Object.entries(columns).find(([name, column]) =>
      database.get(`SELECT 1 FROM ${name} WHERE NOT json_valid(${column})`),
    ) ?? [];
  return table && `a row of its ${table} cannot be read`;
}

export function flawInData(database: Database): string | undefined {
  return damageFrom(
    () =>
      flawInPages(database) ??
      flawInJson(database, { facts: "body", links: "body", validations: "body", versions: "lines" }) ??
      (database.format() >= WITH_LOGS ? flawInLogs(database) : undefined),
  );
}

function flawInLogs(database: Database): string | undefined {
  for (const { id } of database.all<{ id: string }>("SELECT id FROM tasks")) {
    // In one statement, since another process may be adding to it.
    const sql = "SELECT events.*, head, length FROM tasks JOIN events ON task = id WHERE id = ? ORDER BY number";
    const rows = database.all<EventRow & { head: string; length: number }>(sql, id);
    const broken = rows.findIndex((row, index) => !follows(id, row, rows[index - 1]?.hash));
    const last = rows.at(-1);
    if (broken >= 0 || !last || last.hash !== last.head)
      return `event ${(broken < 0 ? rows.length : broken) + 1} of ${id} is altered or missing`;
    if (last.number !== last.length) return `the length of ${id} is altered`;
  }
  return undefined;
}

/** Facts have no hashes, but no row of theirs ever changes or goes. Nor does a log go. So an earlier copy is a witness. */
export function lossSince(database: Database, earlier: string): string | undefined {
  database.run("ATTACH ? AS earlier", earlier);
  try {
    const hasLogs = database.get("SELECT 1 FROM earlier.sqlite_schema WHERE name = 'tasks'") !== undefined;
    const kinds = [
      ["fact", "facts", "*"],
      ["link", "links", "*"],
      ["validation", "validations", "*"],
      ["cited file", "versions", "*"],
      ...(hasLogs ? [["log", "tasks", "id"] as const] : []),
    ] as const;
    for (const [noun, table, columns] of kinds) {
      const rows = `SELECT ${columns} FROM earlier.${table} EXCEPT SELECT ${columns} FROM main.${table}`;
      const lost = database.get<{ lost: number }>(`SELECT count(*) AS lost FROM (${rows})`)?.lost;
      if (lost) return `${counted(lost, noun)} in its backup ${lost > 1 ? "are" : "is"} altered or missing`;
    }
    return hasLogs ? setBackLog(database) : undefined;
  } finally {
    database.exec("DETACH earlier");
  }
}

/** A worker drops its own events that it could not push. Nothing drops anyone else's without putting others there. */
function setBackLog(database: Database): string | undefined {
  const log = database.get<{ id: string; lost: number }>(
    `SELECT now.id, was.length - now.length AS lost FROM main.tasks now JOIN earlier.tasks was USING (id)
     JOIN earlier.events ON task = now.id AND number = now.length AND hash = now.head
     WHERE EXISTS (SELECT 1 FROM earlier.events WHERE task = now.id AND number > now.length AND actor ->> 'kind' != 'runner')`,
  );
  return log && `${log.id} lacks ${counted(log.lost, "event")} that its backup has`;
}
