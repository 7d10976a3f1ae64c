import { existsSync, statSync } from "node:fs";
import { join, relative } from "node:path";
import { expect, test, vi } from "vitest";
import { digest } from "../../src/basis/digest.ts";
import { KEPT_MS, pruneLedger } from "../../src/ledger/bounds.ts";
import { saveSession, sessionsSince } from "../../src/ledger/records/sessions.ts";
import { dropUnused, trimSession } from "../../src/ledger/records/trim.ts";
import { openLedgerDatabase } from "../../src/store/ledger-database.ts";
import { scene, simulatedAgent } from "../kit/agent.ts";
import { HOUR, query } from "../kit/faults.ts";
import { work } from "../kit/project.ts";
import { CONFIG, lines } from "../kit/repository.ts";
import { FIX, QUICK_CHECK, taskProject } from "../kit/tasks.ts";

const count = (repo, table) => query(repo, "ledger.db", `SELECT count(*) AS rows FROM ${table}`)[0].rows;
const makeOld = (repo) => repo.sh(`find ${repo.store} -exec touch -d '40 days ago' {} +`);

const copiesOf = (number) =>
  `WITH RECURSIVE copies(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM copies WHERE n < ${number})`;

function copyCall(repo, number) {
  const columns = "context, name, key, phase, writes, started_at, ended_at, body";
  query(repo, "ledger.db", `${copiesOf(number)} INSERT INTO calls (${columns}) SELECT ${columns} FROM calls, copies`);
}

/** Trims as a hook would, to limits that a test can reach. */
function trim(repo, limits) {
  const database = openLedgerDatabase(repo.store);
  const allowance = { subagents: 1, calls: 3, changes: 2, foreignChanges: 2, originalBytes: 100, ...limits };
  database.transaction(() => {
    for (const session of sessionsSince(database, 0)) {
      trimSession(database, session, allowance);
      saveSession(database, session, Date.now());
    }
    dropUnused(database);
  });
}

test("prune removes what is old and gives the space back, and leaves what a task, a fact or a live session needs", () => {
  const repo = taskProject({ implement: FIX }, { files: { "big.ts": lines(8000) } });
  const [ended, open] = [repo.task(), repo.task("Another")];
  expect(ended.run().code).toBe(0);
  repo.sh(FIX);
  repo.check();
  repo.json("fact", "add", "tests", "They pass", "--evidence", "check:test", "--evidence", "src/sum.mjs:1");
  const [gone, live] = [simulatedAgent(repo), simulatedAgent(repo)];
  gone.read("big.ts", 1, 5);
  gone.hook("SessionEnd");
  live.read("src/sum.mjs");

  const litter = ["data.db.4321.tmp", "ledger.db.corrupt", "gap-old", `evidence/receipts/${digest("lint")}`];
  const timings = ["evidence/related/old.json", "evidence/builds/old.json"];
  const needed = [`tasks/${open.id}/2-implement.log`, `tasks/${ended.id}/given-up-1.tw`, "data.db.damaged-1"];
  for (const file of [...litter.slice(0, 3), `${litter[3]}/1.json`, ...timings, ...needed])
    repo.write(join(repo.store, file), "x");
  expect(repo.json("prune")).toMatchObject({ files: [], ledger: { sessions: 0 } });

  makeOld(repo);
  const size = () => statSync(join(repo.store, "ledger.db")).size;
  const before = size();
  const planned = repo.json("prune", "--older-than", "0", "--dry-run");
  expect([size(), existsSync(join(repo.store, litter[0]))]).toEqual([before, true]);

  const { files, ledger } = repo.json("prune", "--older-than", "0");
  const removed = files.map(({ path }) => relative(repo.store, path));
  expect(removed).toEqual(
    expect.arrayContaining([...litter, ...timings, expect.stringMatching(`${ended.id}/.*implement.log`)]),
  );
  expect(files).toEqual(expect.arrayContaining(planned.files.filter(({ kind }) => kind !== "cache")));
  expect(files.filter(({ path }) => existsSync(path))).toEqual([]);
  expect(needed.filter((file) => !existsSync(join(repo.store, file)))).toEqual([]);
  expect([ledger.sessions, ledger.bytes > 200_000, size()]).toEqual([1, true, before - ledger.bytes]);

  expect(repo.json("fact", "list").facts).toMatchObject([{ subject: "tests", state: "current" }]);
  repo.personReplaces("src/sum.mjs", "a + b", "b + a");
  expect(live.shell("true").said).toContain("b + a");
  expect(repo.holdstrue(["prune", "--older-than", "7"]).stderr).toContain("with its unit");
});

test("a clone that has lost its trust keeps its receipts", () => {
  const repo = taskProject({ implement: FIX });
  repo.sh(FIX);
  repo.check();
  repo.sh(`rm -r ${repo.home}/.config/holdstrue/trusted`);
  makeOld(repo);

  expect(repo.json("prune", "--older-than", "0").files.filter(({ kind }) => kind === "evidence")).toEqual([]);
  repo.holdstrue(["trust"]);
  expect(repo.holdstrue(["check", "--status"]).status).toBe(0);
});

test("old sessions and files go by themselves when a session starts, and not during a turn", () => {
  const { repo, agent } = scene({ "config.ts": CONFIG });
  agent.read("config.ts");
  repo.write(join(repo.store, "gap-old"), "");
  makeOld(repo);
  agent.shell("true");
  expect(existsSync(join(repo.store, "gap-old"))).toBe(true);

  const { now } = Date;
  vi.spyOn(Date, "now").mockImplementation(() => now() + 31 * 24 * HOUR);
  simulatedAgent(repo);
  expect(existsSync(join(repo.store, "gap-old"))).toBe(false);
  expect(["sessions", "versions", "calls"].map((table) => count(repo, table))).toEqual([1, 0, 0]);
});

/** Ended copies of the first session, of which the first is the longest idle. */
function addSessions(repo, number) {
  const body = "json_set(body, '$.id', 100 + n, '$.name', 'old' || n, '$.ended', json('true'))";
  const rows = `SELECT 100 + n, host, 'old' || n, seen_at - 1000 + n, ${body} FROM sessions, copies WHERE id = 1`;
  query(repo, "ledger.db", `${copiesOf(number)} INSERT INTO sessions ${rows}`);
  return () => query(repo, "ledger.db", "SELECT id FROM sessions ORDER BY id").map(({ id }) => id);
}

test("beyond 500 sessions the longest idle go: two as a session starts, and the rest at prune", () => {
  const { repo } = scene({ "config.ts": CONFIG });
  const ids = addSessions(repo, 510);

  simulatedAgent(repo);
  expect([ids().length, ...ids().slice(0, 2)]).toEqual([510, 1, 103]);
  expect(repo.json("prune").ledger.sessions).toBe(10);
  expect([ids().length, ...ids().slice(0, 2)]).toEqual([500, 1, 113]);
});

test("a ledger over 256 MiB keeps less of each session, and lets idle ones go early", () => {
  const { repo, agent } = scene({ "config.ts": CONFIG });
  agent.read("config.ts");
  copyCall(repo, 1500);
  const ids = addSessions(repo, 3);
  repo.json("prune");
  expect([count(repo, "calls"), ids()]).toEqual([1501, [1, 101, 102, 103]]);

  query(repo, "ledger.db", `CREATE TABLE ballast AS SELECT zeroblob(${256 * 2 ** 20})`);
  const database = openLedgerDatabase(repo.store);
  database.transaction(() => pruneLedger(database, Date.now(), KEPT_MS));
  expect([count(repo, "calls"), ids()]).toEqual([1000, [1, 103]]);
});

test("a session that never ends its turn is trimmed as it goes", () => {
  const { repo, agent } = scene({ "config.ts": CONFIG });
  agent.read("config.ts");
  copyCall(repo, 4000);
  query(repo, "ledger.db", "UPDATE sessions SET body = json_set(body, '$.untrimmed', 998)");

  agent.read("config.ts", 1, 1);
  expect(count(repo, "calls")).toBe(3000);
});

test("a trimmed session still holds a write over someone's change, and points to no call that has gone", () => {
  const { repo, agent } = scene({ "config.ts": CONFIG, "a.ts": lines(200), "own.ts": "0\n" });
  agent.shell("cat a.ts");
  agent.read("config.ts");
  repo.personReplaces("config.ts", "= 3", "= 5");
  agent.write("scratch.ts", "x\n");
  agent.shell("rm scratch.ts");
  for (let round = 1; round <= 12; round++) agent.write("own.ts", `${round}\n`);
  for (const subagent of [agent.spawn(), agent.spawn()]) subagent.read("own.ts");
  query(repo, "ledger.db", "INSERT INTO originals SELECT id, printf('%60s', 'x') FROM calls");

  trim(repo);
  const tables = ["contexts", "calls", "changes", "watches", "versions", "originals"];
  expect(tables.map((table) => count(repo, table))).toEqual([2, 4, 4, 3, 7, 1]);
  expect(agent.shell("cat a.ts").reused).toBe(false);
  expect(agent.write("config.ts", CONFIG).held).toBe(true);
  expect(existsSync(join(repo.store, "faults.jsonl"))).toBe(false);
});

test("the stop guard sees a write whose call has been trimmed away", async () => {
  const { repo, agent } = work({ test: QUICK_CHECK });
  agent.edit("src/sum.mjs", "a + b", "a - b");
  agent.read("README.md");
  trim(repo, { calls: 1 });
  expect((await agent.stop()).back).toContain("the sum is wrong");
});
