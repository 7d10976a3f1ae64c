/** A log as it is stored: one linear hash chain. Tasks and forests each have one. */
import { hash, randomInt } from "node:crypto";
import canonicalize from "canonicalize";
import type { Signer } from "../config/device.ts";
import type { Actor } from "../facts/fact.ts";
import type { Database } from "../store/database.ts";
import { type EventRow, follows, hashOf, insertEvent } from "../store/event-row.ts";
import { listOf, quote } from "../text/plain.ts";
import { CLOCK_SKEW_MS } from "../workspace/clock.ts";
import type { rewound } from "./event-schema.ts";
import type { Infer } from "./infer.ts";
import { redactedEvents } from "./secrets/events.ts";

export interface Logged<Payload> {
  /** From 1. */
  readonly number: number;
  readonly at: number;
  readonly actor: Actor | { readonly kind: "runner" };
  /** The key of the device that wrote it, unless that had none. */
  readonly device?: string;
  readonly payload: Payload;
  readonly hash: string;
}

export interface Typed {
  readonly type: string;
}

/** A person has settled a fork: the events between number `to` and this one stay in the log, and no longer count. */
type Rewinding = Infer<typeof rewound>;

export type EventActor = Logged<unknown>["actor"];

type Link = Pick<EventRow, "number" | "hash">;

/** The first letter of an id says what it names. */
export type IdPrefix = "t" | "f";

export const nounOf = (id: string) => (id.startsWith("f") ? "forest" : "task");

const ID_RANGE = 36 ** 7;

/** Random, so that logs from two clones can meet. With a `seed` it follows from that, so that a rerun finds it again. */
export function newId(kind: IdPrefix, seed?: string): string {
  const number = seed === undefined ? randomInt(ID_RANGE) : hash("sha256", seed, "buffer").readUIntBE(0, 6) % ID_RANGE;
  return `${kind}${number.toString(36).padStart(7, "0")}`;
}

const signers = new WeakMap<Database, () => Signer | undefined>();

/** All that is added through this connection is signed so. `find` is called once, when something first is. */
export function signWith(database: Database, find: () => Signer | undefined): void {
  let signer: Signer | undefined;
  signers.set(database, () => {
    signer ??= find();
    return signer;
  });
}

/** What a device signs. The hash covers all earlier events, so the cost of one more does not grow with them. */
export function statementOf(id: string, { number, hash }: Link, device: string): string {
  return canonical({ device, hash, number, task: id, type: "holdstrue-head" });
}

/** Returns whether there was a key to do it with. */
export function signHead(database: Database, id: string, head: Link): boolean {
  const signer = signers.get(database)?.();
  if (!signer) return false;

  const signature = signer.sign(statementOf(id, head, signer.device));
  database.run("INSERT OR REPLACE INTO signatures VALUES (?, ?, ?, ?)", id, signer.device, head.number, signature);
  return true;
}

/** Adds events, redacted, after `last`, or begins a log if there is none. Call it inside a transaction. */
export function extend(
  database: Database,
  id: string,
  last: Link | undefined,
  by: EventActor,
  payloads: readonly Typed[],
  at = Date.now(),
): Link | undefined {
  if (payloads.length === 0) return last;
  if (!last) database.run("INSERT INTO tasks (id, open, length, head) VALUES (?, 1, 0, '')", id);

  const device = signers.get(database)?.()?.device;
  let head = last ?? { number: 0, hash: "" };
  for (const payload of redactedEvents(database, id, payloads)) {
    const row = { number: head.number + 1, at, actor: canonical(by), device, payload: canonical(payload) };
    head = { number: row.number, hash: hashOf(id, row, head.hash) };
    insertEvent(database, id, { ...row, ...head });

    const sql = "UPDATE tasks SET length = ?, head = ?, open = (open OR ?) AND ? WHERE id = ?";
    database.run(sql, head.number, head.hash, Number(isRewinding(payload)), Number(isOpen(payload)), id);
  }
  signHead(database, id, head);
  return head;
}

/** Whether a task or forest can go on after this. */
export const isOpen = ({ type }: Typed) => type !== "delivered" && type !== "cancelled";

const isRewinding = (payload: Typed): payload is Rewinding => payload.type === "rewound";

/** The log without its rewinds, and without the events that they skip. */
export function eventsThatCount<Payload extends Typed>(events: readonly Logged<Payload>[]): Logged<Payload>[] {
  const counted: Logged<Payload>[] = [];
  let event = events.at(-1);
  while (event) {
    const { payload, number } = event;
    if (!isRewinding(payload)) counted.push(event);

    const previous = isRewinding(payload) ? Math.min(payload.to, number - 1) : number - 1;
    event = events[previous - 1];
  }
  return counted.reverse();
}

/** Half of a surrogate pair has no canonical form, so it becomes the replacement character. */
export function canonical(value: object): string {
  const text = JSON.stringify(value).replace(/\\(\\|ud[89a-f]\w\w)/g, (escaped) =>
    escaped.length > 2 ? "\ufffd" : escaped,
  );
  return canonicalize(JSON.parse(text)) ?? "";
}

export function hasLog(database: Database, id: string): boolean {
  return database.get("SELECT 1 FROM tasks WHERE id = ?", id) !== undefined;
}

/** Throws if the log is not as it was written. */
export function eventsAfter<Payload>(database: Database, id: string, known: Link | undefined): Logged<Payload>[] {
  const head = database.get<Link>("SELECT length AS number, head AS hash FROM tasks WHERE id = ?", id);
  if (!head) throw damaged(id, 1);

  const sql =
    "SELECT number, at, actor, device, payload, hash FROM events WHERE task = ? AND number > ? AND number <= ? ORDER BY number";
  let last = known;
  const events = database.all<EventRow>(sql, id, known?.number ?? 0, head.number).map((row): Logged<Payload> => {
    if (!follows(id, row, last?.hash)) throw damaged(id, (last?.number ?? 0) + 1);
    last = row;
    return {
      number: row.number,
      at: row.at,
      hash: row.hash,
      actor: JSON.parse(row.actor),
      ...(row.device && { device: row.device }),
      payload: JSON.parse(row.payload),
    };
  });
  if (last?.hash !== head.hash) throw damaged(id, (last?.number ?? 0) + 1);
  return events;
}

export function damaged(id: string, number: number): Error {
  return new Error(
    `The log of ${nounOf(id)} ${id} is damaged: event ${number} is altered or missing. Run \`holdstrue doctor\`, which examines data.db.`,
  );
}

/** An approval is dated, and must not come before its question. */
export function assertAskedEarlier(id: string, asked: Pick<Logged<unknown>, "at"> | undefined): void {
  if (asked && asked.at > Date.now() + CLOCK_SKEW_MS)
    throw new Error(
      `The gate of ${nounOf(id)} ${id} opened at ${new Date(asked.at).toISOString()}, which by this machine's clock is yet to come. Set the clock right. If it is right, reject the gate, so that it is asked anew.`,
    );
}

export function settledMeanwhile(id: string): Error {
  return new Error(`A fork of ${nounOf(id)} ${id} was settled meanwhile. Run the command again.`);
}

export function tooNew(id: string): Error {
  const subject = nounOf(id) === "task" ? "Task" : "Forest";
  return new Error(`${subject} ${id} has an event that a newer holdstrue wrote. Upgrade holdstrue.`);
}

/** The latest first. */
export function idsOf(database: Database, kind: IdPrefix, which: "open" | "all"): string[] {
  const sql = "SELECT id FROM tasks WHERE open >= ? AND substr(id, 1, 1) = ? ORDER BY rowid DESC";
  return database.all<{ id: string }>(sql, Number(which === "open"), kind).map(({ id }) => id);
}

/** How every log stands. */
export function logHeads(database: Database): { id: string; head: string; open: number }[] {
  return database.all("SELECT id, head, open FROM tasks ORDER BY rowid DESC");
}

/** By the whole id, or by a start of that which no other has. */
export function findId(database: Database, kind: IdPrefix, written: string): string {
  const start = written.trim().toLowerCase();
  const ids = idsOf(database, kind, "all").filter((id) => start !== "" && id.startsWith(start));
  const [id] = ids;
  if (id === undefined)
    throw new Error(`There is no ${nounOf(kind)} ${quote(written)}. \`holdstrue task list\` shows them.`);
  if (ids.length > 1) throw new Error(`${quote(written)} could be ${listOf(ids)}. Give more of the id.`);
  return id;
}
