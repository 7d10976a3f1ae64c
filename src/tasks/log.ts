import { hash, randomInt } from "node:crypto";
import canonicalize from "canonicalize";
import { listOf, quote } from "../basis/plain.ts";
import type { Database } from "../store/database.ts";
import { type Charter, LOG_FORMAT, type Payload, type TaskEvent } from "./events.ts";
import { apply, begin } from "./fold.ts";
import { isOver, type Task } from "./task.ts";

/** `actor` and `payload` are canonical JSON (RFC 8785). */
interface Row {
  readonly number: number;
  readonly at: number;
  readonly actor: string;
  readonly payload: string;
  readonly hash: string;
}

/** Random, so that tasks from two clones can meet. */
export function newTaskId(): string {
  return `t${randomInt(36 ** 7)
    .toString(36)
    .padStart(7, "0")}`;
}

export function createTask(database: Database, id: string, actor: TaskEvent["actor"], charter: Charter): Task {
  database.transaction(() => {
    database.run("INSERT INTO tasks VALUES (?, 1, 0, '', NULL)", id);
    insert(database, id, undefined, actor, { type: "created", format: LOG_FORMAT, ...charter });
  });
  return loadTask(database, id);
}

/** Throws if the log is not as it was written. */
export function loadTask(database: Database, id: string): Task {
  const [first, ...rest] = eventsAfter(database, id, undefined);
  if (!first) throw damaged(id, 1);

  const task = begin(id, first);
  for (const event of rest) apply(task, event);
  return task;
}

/** Takes in what other processes have added. */
export function refresh(database: Database, task: Task): void {
  for (const event of eventsAfter(database, task.id, task.events.at(-1))) apply(task, event);
}

/**
 * Adds the events that `decide` gives, all or none. It sees the task as it is under the write lock, and what it
 * writes to the database is kept together with them.
 */
export function append(
  database: Database,
  task: Task,
  actor: TaskEvent["actor"],
  decide: () => readonly Payload[],
): void {
  database.transaction(() => {
    refresh(database, task);
    let last: Link | undefined = task.events.at(-1);
    for (const payload of decide()) last = insert(database, task.id, last, actor, payload);
  });
  refresh(database, task);
}

type Link = Pick<Row, "number" | "hash">;

function insert(
  database: Database,
  id: string,
  last: Link | undefined,
  by: TaskEvent["actor"],
  payload: Payload,
): Link {
  const row = { number: (last?.number ?? 0) + 1, at: Date.now(), actor: canonical(by), payload: canonical(payload) };
  const head = hashOf(id, row, last?.hash);
  database.run("INSERT INTO events VALUES (?, ?, ?, ?, ?, ?)", id, row.number, row.at, row.actor, row.payload, head);

  const open = Number(payload.type !== "delivered" && payload.type !== "cancelled");
  database.run("UPDATE tasks SET length = ?, head = ?, open = open AND ? WHERE id = ?", row.number, head, open, id);
  return { number: row.number, hash: head };
}

/** Half of a surrogate pair has no canonical form, so it becomes the replacement character. */
function canonical(value: object): string {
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

function eventsAfter(database: Database, id: string, known: Link | undefined): TaskEvent[] {
  const head = database.get<Link>("SELECT length AS number, head AS hash FROM tasks WHERE id = ?", id);
  if (!head) throw damaged(id, 1);

  const sql =
    "SELECT number, at, actor, payload, hash FROM events WHERE task = ? AND number > ? AND number <= ? ORDER BY number";
  let last = known;
  const events = database.all<Row>(sql, id, known?.number ?? 0, head.number).map((row): TaskEvent => {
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

function damaged(id: string, number: number): Error {
  return new Error(
    `The log of task ${id} is damaged: event ${number} is altered or missing. Restore data.db from a backup, or start a new task.`,
  );
}

/** The latest first. */
export function taskIds(database: Database, which: "open" | "all"): string[] {
  const sql = "SELECT id FROM tasks WHERE open >= ? ORDER BY rowid DESC";
  return database.all<{ id: string }>(sql, Number(which === "open")).map(({ id }) => id);
}

/** By its id, or by a start of that which no other has. */
export function findTask(database: Database, written: string): Task {
  const start = written.trim().toLowerCase();
  const ids = taskIds(database, "all").filter((id) => start !== "" && id.startsWith(start));
  const [id] = ids;
  if (id === undefined) throw new Error(`There is no task ${quote(written)}. \`holdstrue task list\` shows them.`);
  if (ids.length > 1) throw new Error(`${quote(written)} could be ${listOf(ids)}. Give more of the id.`);
  return loadTask(database, id);
}

export function assertOpen(task: Task): void {
  if (isOver(task)) throw new Error(`Task ${task.id} is ${task.delivery ? "done" : "cancelled"}. Start a new one.`);
}

/** Where a task's worktree is on this machine, which is no part of its log. */
export function worktreePath(database: Database, id: string): string | undefined {
  return (
    database.get<{ worktree: string | null }>("SELECT worktree FROM tasks WHERE id = ?", id)?.worktree ?? undefined
  );
}

export function noteWorktree(database: Database, id: string, path: string | undefined): void {
  database.run("UPDATE tasks SET worktree = ? WHERE id = ?", path ?? null, id);
}
