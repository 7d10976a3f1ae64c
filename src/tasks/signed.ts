/** A log as it leaves this store, or comes into it: whole, and with each writer's signature. */
import type { Database } from "../store/database.ts";
import { insertEvent } from "../store/event-row.ts";
import { canonical, eventsAfter, eventsThatCount, isOpen, type Logged, signHead, type Typed } from "./chain.ts";

/** A device's word for all events up to this number. Only its latest is kept. */
export interface Signature {
  readonly device: string;
  readonly number: number;
  readonly signature: string;
}

export interface SignedLog<Payload = Typed> {
  readonly id: string;
  readonly events: readonly Logged<Payload>[];
  /** In the order of their numbers. */
  readonly signatures: readonly Signature[];
}

/** An event that was written where no key could be had is signed for now, by this device. */
export function signedLog<Payload extends Typed>(database: Database, id: string): SignedLog<Payload> {
  return database.transaction(() => signLog(database, id));
}

/** The same inside a transaction. */
export function signLog<Payload extends Typed>(database: Database, id: string): SignedLog<Payload> {
  const sql = "SELECT device, number, signature FROM signatures WHERE task = ? ORDER BY number";
  const read = () => database.all<Signature>(sql, id).map((row) => ({ ...row }));
  const events = eventsAfter<Payload>(database, id, undefined);
  const head = events.at(-1);
  if (head && read().at(-1)?.number !== head.number && !signHead(database, id, head))
    throw new Error("This device has no key, and none could be made. `holdstrue key show` says where it goes.");
  return { id, events, signatures: read() };
}

/** How many events two logs begin with alike. */
export function commonLength(one: readonly Logged<unknown>[], other: readonly Logged<unknown>[]): number {
  const differing = one.findIndex((event, index) => event.hash !== other[index]?.hash);
  return differing < 0 ? one.length : differing;
}

/** Makes the stored log this one, of which it has the first `kept` events already. Call it inside a transaction. */
export function storeLog(database: Database, { id, events, signatures }: SignedLog, kept: number): void {
  database.run("INSERT OR IGNORE INTO tasks (id, open, length, head) VALUES (?, 1, 0, '')", id);
  database.run("DELETE FROM events WHERE task = ? AND number > ?", id, kept);
  for (const { actor, payload, ...rest } of events.slice(kept))
    insertEvent(database, id, { ...rest, actor: canonical(actor), payload: canonical(payload) });

  database.run("DELETE FROM signatures WHERE task = ?", id);
  for (const { device, number, signature } of signatures)
    database.run("INSERT INTO signatures VALUES (?, ?, ?, ?)", id, device, number, signature);

  const open = Number(eventsThatCount(events).every(({ payload }) => isOpen(payload)));
  const sql = "UPDATE tasks SET open = ?, length = ?, head = ?, shared = ? WHERE id = ?";
  database.run(sql, open, events.length, events.at(-1)?.hash ?? "", events.length, id);
}

/** How many of a log's events others may have. Those are never written anew. */
export function sharedLength(database: Database, id: string): number {
  return database.get<{ shared: number }>("SELECT shared FROM tasks WHERE id = ?", id)?.shared ?? 0;
}

export function noteShared(database: Database, id: string, length: number): void {
  database.run("UPDATE tasks SET shared = max(shared, ?) WHERE id = ?", length, id);
}

export function headOf(database: Database, id: string): { number: number; hash: string } {
  const sql = "SELECT length AS number, head AS hash FROM tasks WHERE id = ?";
  return database.get<{ number: number; hash: string }>(sql, id) ?? { number: 0, hash: "" };
}

export function hasEvent(database: Database, id: string, number: number, hash: string): boolean {
  return (
    database.get("SELECT 1 FROM events WHERE task = ? AND number = ? AND hash = ?", id, number, hash) !== undefined
  );
}
