import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { backUp } from "../../src/store/backups.ts";
import { openDataDatabase } from "../../src/store/data-database.ts";
import { eventsAfter } from "../../src/tasks/chain.ts";
import { lockTask } from "../../src/tasks/lock.ts";
import { storeLog } from "../../src/tasks/signed.ts";
import { simulatedAgent } from "../kit/agent.ts";
import { findingsOf, GATED, garble, query } from "../kit/faults.ts";
import { project } from "../kit/project.ts";
import { FIX, taskProject } from "../kit/tasks.ts";
import { teamOf } from "../kit/team.ts";

const bytesOf = (repo, file) => readFileSync(join(repo.store, file)).toString("latin1");
const addFact = (repo, subject, claim) => repo.json("fact", "add", subject, claim, "--evidence", "src/sum.mjs:2");

test("an altered event is mended from the backup, later ones are kept, and so is the damaged file", () => {
  const repo = taskProject({ implement: FIX }, { workflow: GATED });
  const task = repo.task("Mend the abacus");
  task.run();
  repo.holdstrue(["gate", "approve", task.id]);
  addFact(repo, "half", "It halves");
  const lost = repo.task("Paint the shed");
  for (const words of ['"title":"Mend the abacus"', "Paint the shed"])
    garble(repo, "data.db", words, words.toUpperCase());
  const [damaged, backup] = [bytesOf(repo, "data.db"), bytesOf(repo, "backups/latest.db")];

  expect(repo.holdstrue(["run", task.id])).toMatchObject({ status: 2, stderr: expect.stringContaining("event 1") });
  expect(findingsOf(repo.holdstrue(["doctor", "--json"])).data).toMatch(/^FAIL: .*is altered.*doctor --restore/);
  expect(repo.holdstrue(["doctor", "--restore"], { env: { CLAUDECODE: "1" } }).stderr).toContain("A person must");
  const release = lockTask(repo.store, task.id);
  expect(repo.holdstrue(["doctor", "--restore"]).stderr).toContain(`at work on ${task.id}`);
  release();
  expect([bytesOf(repo, "data.db") === damaged, bytesOf(repo, "backups/latest.db") === backup]).toEqual([true, true]);

  const { restored, findings } = repo.json("doctor", "--restore");
  expect(restored).toMatchObject({
    logs: [
      { id: task.id, from: "database", lost: 0 },
      { id: lost.id, from: null, events: 0, lost: 1 },
    ],
    facts: { count: 1, whole: true },
  });
  expect(findings.find(({ name }) => name === "data").ok).toBe(true);
  expect(readFileSync(restored.kept, "latin1") === damaged).toBe(true);
  expect(task.run()).toMatchObject({ code: 0, title: "Mend the abacus" });
});

test("with no backup, what was synced comes back without the remote, and a worktree keeps its files", () => {
  const repo = taskProject({ implement: FIX }, { workflow: GATED });
  const { remote } = teamOf(repo, 0);
  const task = repo.task();
  const { worktree } = task.run();
  addFact(repo, "synced", "It halves");
  repo.sync();
  addFact(repo, "unsynced", "It halves well");
  writeFileSync(join(worktree, "notes.txt"), "by hand\n");

  for (const path of [remote, join(repo.store, "backups")]) rmSync(path, { recursive: true });
  garble(repo, "data.db", "SQLite format 3");
  const { stdout } = repo.holdstrue(["doctor", "--restore"]);
  expect(stdout).toMatch(/t\w{7}: \d+ events, from the synced refs\. Any later ones are lost/);
  expect(stdout).toContain("A task that was neither backed up, synced nor run is lost");
  expect(stdout).toContain("1 fact. Facts, links and validations that were neither backed up nor synced are lost.");

  expect(repo.json("fact", "list").facts).toMatchObject([{ subject: "synced", state: "current" }]);
  expect(task.run()).toMatchObject({ code: 3, worktree, gate: { stage: "accept" } });
  expect(readFileSync(join(worktree, "notes.txt"), "utf8")).toBe("by hand\n");
});

test("damage to any one index, or to a log's length, is found and loses nothing since the backup", () => {
  const repo = taskProject({ implement: FIX }, { workflow: GATED });
  const task = repo.task();
  task.run();
  const backup = bytesOf(repo, "backups/latest.db");
  repo.holdstrue(["gate", "reject", task.id, "--reason", "No"]);
  addFact(repo, "half", "It halves");
  repo.task("Paint the shed");
  const tables = ["events", "facts", "signatures", "tasks"];
  const rowsOf = (table) => query(repo, "data.db", `SELECT * FROM ${table} ORDER BY 1, 2`);
  const contents = () => tables.flatMap(rowsOf).map((row) => ({ ...row, body: JSON.parse(row.body ?? "null") }));
  const [sound, before] = [bytesOf(repo, "data.db"), contents()];

  const [{ page_size: size }] = query(repo, "data.db", "PRAGMA page_size");
  const zero = (page) => () => {
    const bytes = Buffer.from(sound, "latin1").fill(0, (page - 1) * size, page * size);
    writeFileSync(join(repo.store, "data.db"), bytes);
  };
  const indexes = query(repo, "data.db", "SELECT name, rootpage FROM sqlite_schema WHERE type = 'index'");
  const damages = [
    ...indexes.map(({ name, rootpage }) => [name, zero(rootpage)]),
    ["length", () => query(repo, "data.db", "UPDATE tasks SET length = length - 1")],
  ];
  for (const [name, damage] of damages) {
    writeFileSync(join(repo.store, "data.db"), sound, "latin1");
    writeFileSync(join(repo.store, "backups/latest.db"), backup, "latin1");
    damage();
    expect(repo.json("doctor", "--restore").restored, name).toMatchObject({ facts: { whole: true } });
    expect(contents(), name).toEqual(before);
  }
});

test("an older copy in the data's place does not take a log back behind its backup", () => {
  const repo = taskProject({ implement: FIX });
  const { id } = repo.task();
  const older = bytesOf(repo, "data.db");
  repo.json("task", "cancel", id);
  repo.json("prune");
  const backup = bytesOf(repo, "backups/latest.db");

  writeFileSync(join(repo.store, "data.db"), older, "latin1");
  expect(findingsOf(repo.holdstrue(["doctor", "--json"])).data).toContain(`${id} lacks 1 event that its backup has`);
  repo.holdstrue(["prune"]);
  expect(bytesOf(repo, "backups/latest.db") === backup).toBe(true);
  expect(repo.json("doctor", "--restore").restored.logs).toMatchObject([{ id, from: "backup" }]);
  expect(repo.json("task", "list").tasks).toMatchObject([{ status: "cancelled" }]);
});

test("a log that has dropped only the runner's last events, as a worker's does, is sound", () => {
  const repo = taskProject({ implement: FIX }, { workflow: GATED });
  const task = repo.task();
  task.run();
  repo.json("prune");

  const database = openDataDatabase(repo.store);
  const events = eventsAfter(database, task.id, undefined).slice(0, 2);
  expect(events.at(-1).payload.type).toBe("started");
  database.transaction(() => storeLog(database, { id: task.id, events, signatures: [] }, events.length));
  expect(findingsOf(repo.holdstrue(["doctor", "--json"])).data).toContain("sound");
});

test.each(["before", "after"])("a lost task that was synced %s its run does not wipe its old worktree", (when) => {
  const repo = taskProject({ implement: FIX }, { workflow: GATED });
  teamOf(repo, 0);
  const task = repo.task();
  if (when === "before") repo.sync();
  const { worktree } = task.run();
  if (when === "after") repo.sync();
  writeFileSync(join(worktree, "notes.txt"), "by hand\n");

  rmSync(repo.store, { recursive: true });
  repo.sync();
  const [, kept] = /kept in (\S+)\. Run the command again/.exec(repo.holdstrue(["run", task.id]).stderr);
  expect(task.run()).toMatchObject({ code: 3, worktree });
  expect(readFileSync(join(kept, "notes.txt"), "utf8")).toBe("by hand\n");
});

test.each([
  ["altered in a fact", (repo) => garble(repo, "data.db", "It halves", "It triple")],
  ["emptied", (repo) => writeFileSync(join(repo.store, "data.db"), "")],
  ["deleted", (repo) => rmSync(join(repo.store, "data.db"))],
])("data that is %s never replaces its backup, and is restored from it", (_, damage) => {
  const repo = project({});
  addFact(repo, "half", "It halves");
  const backup = bytesOf(repo, "backups/latest.db");

  damage(repo);
  expect(() => backUp(openDataDatabase(repo.store, { create: true }))).toThrow(/data\.db is damaged/);
  expect(bytesOf(repo, "backups/latest.db") === backup).toBe(true);
  expect(repo.json("doctor", "--restore").restored.facts.count).toBe(1);
  expect(query(repo, "data.db", "SELECT body ->> 'claim' AS claim FROM facts")).toEqual([{ claim: "It halves" }]);
});

test("a damaged backup is passed over, and there are never more than two", () => {
  const repo = project({});
  addFact(repo, "half", "It halves");
  for (let count = 0; count < 3; count++) backUp(openDataDatabase(repo.store));
  expect(readdirSync(join(repo.store, "backups")).sort()).toEqual(["earlier.db", "latest.db"]);

  for (const file of ["data.db", "backups/latest.db"]) garble(repo, file, "SQLite format 3");
  expect(repo.json("doctor", "--restore").restored).toMatchObject({
    backup: join(repo.store, "backups/earlier.db"),
    facts: { count: 1, whole: false },
  });
  expect(query(repo, "backups/latest.db", "SELECT subject FROM facts")).toEqual([{ subject: "half" }]);
});

test("a tool hook neither migrates nor backs up, and a command backs up before it migrates", () => {
  const repo = project({});
  const agent = simulatedAgent(repo);
  addFact(repo, "half", "It halves");
  rmSync(join(repo.store, "backups"), { recursive: true });
  for (const table of ["tasks", "events", "signatures"]) query(repo, "data.db", `DROP TABLE ${table}`);
  query(repo, "data.db", "PRAGMA user_version = 1");

  expect(agent.read("src/sum.mjs").output).toContain("half");
  expect(existsSync(join(repo.store, "backups"))).toBe(false);
  expect(repo.json("fact", "list").facts).toHaveLength(1);
  expect(query(repo, "backups/format-1.db", "SELECT user_version, subject FROM pragma_user_version, facts")).toEqual([
    { user_version: 1, subject: "half" },
  ]);
});
