import { createHash } from "node:crypto";
import { rmSync } from "node:fs";
import canonicalize from "canonicalize";
import { expect, test } from "vitest";
import { repository } from "../../test/kit/repository.ts";
import { DEFAULT_LIMITS } from "../config/limits.ts";
import { dataPath, openDataDatabase } from "../store/data-database.ts";
import { Database } from "../store/database.ts";
import { append, createTask, loadTask } from "./log.ts";

const RUNNER = { kind: "runner" };
const started = (name) => ({ type: "started", agents: { "": name }, retry: false });

function logged(store = repository().store) {
  const database = openDataDatabase(store, { create: true });
  const definition = { contract: { stages: [] }, limits: DEFAULT_LIMITS, checks: [], constraints: {} };
  const task = createTask(database, "t1", RUNNER, definition);
  append(database, task, RUNNER, () => ["a", "中 \\ud800 \ud800", "c"].map(started));
  return { database, task };
}

test("each event's hash is that of its canonical JSON, with its payload's hash and the hash before it", () => {
  const { database, task } = logged();
  const sha256 = (value) => createHash("sha256").update(canonicalize(value)).digest("hex");
  const { events } = loadTask(database, "t1");

  expect(events).toEqual(task.events);
  expect(events[2].payload.agents[""]).toBe("中 \\ud800 \ufffd");
  for (const [index, { hash, payload, ...rest }] of events.entries())
    expect(hash).toBe(
      sha256({ ...rest, task: "t1", payload: sha256(payload), previous: events[index - 1]?.hash ?? "" }),
    );
});

test.each([
  ["UPDATE events SET payload = replace(payload, 'false', 'true') WHERE number = 3", 3],
  ["UPDATE events SET at = at + 1 WHERE number = 1", 1],
  ["DELETE FROM events WHERE number = 2", 2],
  ["DELETE FROM events WHERE number = 4", 4],
])("a log is refused after %s", (sql, number) => {
  const { database } = logged();
  database.exec(sql);

  expect(() => loadTask(database, "t1")).toThrow(`event ${number} is altered or missing`);
});

test("a writer that is behind adds to the end, and one that throws adds nothing", () => {
  const { database, task } = logged();
  const behind = loadTask(database, "t1");
  append(database, task, RUNNER, () => [started("d")]);
  append(database, behind, RUNNER, () => [started(`after ${behind.agents[""]}`)]);

  expect(() => append(database, task, RUNNER, () => [started("e"), undefined])).toThrow();
  expect(loadTask(database, "t1").agents).toEqual({ "": "after d" });
});

test("an event of a later version is not passed over", () => {
  const { database, task } = logged();

  expect(() => append(database, task, RUNNER, () => [{ type: "invented" }])).toThrow("Upgrade holdstrue");
});

test("a store from before tasks keeps its facts, and takes tasks", () => {
  const repo = repository({ "a.txt": "a\n" });
  const { id } = repo.json("fact", "add", "old", "It holds.", "--evidence", "a.txt:1");
  rmSync(`${repo.store}/backups`, { recursive: true });
  new Database(dataPath(repo.store)).exec(
    "DROP TABLE tasks; DROP TABLE events; DROP TABLE signatures; PRAGMA user_version = 1",
  );

  expect(logged(repo.store).task.events).toHaveLength(4);
  expect(repo.json("fact", "get", "old").fact).toMatchObject({ id, state: "current" });
});

test("a store from before signatures keeps its tasks, and they go on", () => {
  const { store } = repository();
  const { database, task } = logged(store);
  database.exec(`DROP TABLE signatures; ALTER TABLE events DROP COLUMN device;
    ALTER TABLE tasks DROP COLUMN shared; ALTER TABLE tasks DROP COLUMN behind; PRAGMA user_version = 2`);

  append(openDataDatabase(store), task, RUNNER, () => [started("d")]);
  expect(loadTask(database, "t1")).toMatchObject({ events: task.events, agents: { "": "d" } });
});
