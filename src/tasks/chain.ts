/** A log as it is stored: one linear hash chain. Tasks and forests each have one. */
import { hash, randomInt } from "node:crypto";
import canonicalize from "canonicalize";
import { listOf, quote } from "../basis/plain.ts";
import type { Actor } from "../facts/fact.ts";
import type { Database } from "../store/database.ts";

export interface Logged<Payload> {
  /** From 1. */
  readonly number: number;
  readonly at: number;
  readonly actor: Actor | { readonly kind: "runner" };
  readonly payload: Payload;
  readonly hash: string;
}

export type Author = Logged<unknown>["actor"];

/** `actor` and `payload` are canonical JSON (RFC 8785). */
interface Row {
  readonly number: number;
  readonly at: number;
  readonly actor: string;
  readonly payload: string;
  readonly hash: string;
}

type Link = Pick<Row, "number" | "hash">;

/** The first letter of an id says what it names. */
export type Kind = "t" | "f";

export const nounOf = (id: string) => (id.startsWith("f") ? "forest" : "task");

const ID_RANGE = 36 ** 7;

/** Random, so that logs from two clones can meet. With a `seed` it follows from that, so that a rerun finds it again. */
export function newId(kind: Kind, seed?: string): string {
  const number = seed === undefined ? randomInt(ID_RANGE) : hash("sha256", seed, "buffer").readUIntBE(0, 6) % ID_RANGE;
  return `${kind}${number.toString(36).padStart(7, "0")}`;
}

/** Adds events after `last`, or begins a log if there is none. Call it inside a transaction. */
export function extend(
  database: Database,
  id: string,
  last: Link | undefined,
  by: Author,
  payloads: readonly { readonly type: string }[],
): void {
  if (!last) database.run("INSERT INTO tasks VALUES (?, 1, 0, '', NULL)", id);

  let link = last;
  for (const payload of payloads) {
    const row = { number: (link?.number ?? 0) + 1, at: Date.now(), actor: canonical(by), payload: canonical(payload) };
    const head = hashOf(id, row, link?.hash);
    database.run("INSERT INTO events VALUES (?, ?, ?, ?, ?, ?)", id, row.number, row.at, row.actor, row.payload, head);

    const open = Number(payload.type !== "delivered" && payload.type !== "cancelled");
    database.run("UPDATE tasks SET length = ?, head = ?, open = open AND ? WHERE id = ?", row.number, head, open, id);
    link = { number: row.number, hash: head };
  }
}

/** Half of a surrogate pair has no canonical form, so it becomes the replacement character. */
export function canonical(value: object): string {
  const text = JSON.stringify(value).replace(/\\(\\|ud[89a-f]\w\w)/g, (escaped) =>
    escaped.length > 2 ? "\ufffd" : escaped,
  );
  return canonicalize(JSON.parse(text)) ?? "";
}

/** SHA-256 of the event's canonical JSON, in which the payload stands as its own SHA-256. */
function hashOf(id: string, { number, at, actor, payload }: Omit<Row, "hash">, previous = ""): string {
  const fields = `"at":${at},"number":${number},"payload":"${hash("sha256", payload)}","previous":"${previous}"`;
  return hash("sha256", `{"actor":${actor},${fields},"task":"${id}"}`);
}

export function hasLog(database: Database, id: string): boolean {
  return database.get("SELECT 1 FROM tasks WHERE id = ?", id) !== undefined;
}

/** Throws if the log is not as it was written. */
export function eventsAfter<Payload>(database: Database, id: string, known: Link | undefined): Logged<Payload>[] {
  const head = database.get<Link>("SELECT length AS number, head AS hash FROM tasks WHERE id = ?", id);
  if (!head) throw damaged(id, 1);

  const sql =
    "SELECT number, at, actor, payload, hash FROM events WHERE task = ? AND number > ? AND number <= ? ORDER BY number";
  let last = known;
  const events = database.all<Row>(sql, id, known?.number ?? 0, head.number).map((row): Logged<Payload> => {
    if (row.hash !== hashOf(id, row, last?.hash)) throw damaged(id, (last?.number ?? 0) + 1);
    last = row;
    return {
      number: row.number,
      at: row.at,
      hash: row.hash,
      actor: JSON.parse(row.actor),
      payload: JSON.parse(row.payload),
    };
  });
  if (last?.hash !== head.hash) throw damaged(id, (last?.number ?? 0) + 1);
  return events;
}

export function damaged(id: string, number: number): Error {
  return new Error(
    `The log of ${nounOf(id)} ${id} is damaged: event ${number} is altered or missing. Restore data.db from a backup, or start a new ${nounOf(id)}.`,
  );
}

export function tooNew(id: string): Error {
  const subject = nounOf(id) === "task" ? "Task" : "Forest";
  return new Error(`${subject} ${id} has an event that a newer holdstrue wrote. Upgrade holdstrue.`);
}

/** The latest first. */
export function idsOf(database: Database, kind: Kind, which: "open" | "all"): string[] {
  const sql = "SELECT id FROM tasks WHERE open >= ? AND substr(id, 1, 1) = ? ORDER BY rowid DESC";
  return database.all<{ id: string }>(sql, Number(which === "open"), kind).map(({ id }) => id);
}

/** By the whole id, or by a start of that which no other has. */
export function findId(database: Database, kind: Kind, written: string): string {
  const start = written.trim().toLowerCase();
  const ids = idsOf(database, kind, "all").filter((id) => start !== "" && id.startsWith(start));
  const [id] = ids;
  if (id === undefined)
    throw new Error(`There is no ${nounOf(kind)} ${quote(written)}. \`holdstrue task list\` shows them.`);
  if (ids.length > 1) throw new Error(`${quote(written)} could be ${listOf(ids)}. Give more of the id.`);
  return id;
}
