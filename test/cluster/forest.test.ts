import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { readTaskFile } from "../../src/tasks/file/read.ts";
import { forestProject } from "../kit/forests.ts";
import { deviceOf, teamOf } from "../kit/team.ts";
import { launch, temporalServer, textIn, until } from "./kit.ts";

const NAMES = Array.from({ length: 20 }, (_, index) => `part${index + 1}`);
const NEEDS = { part3: "part1", part4: "part3", part19: ["part2", "part4"], part20: "part19" };

/** The first attempt says where it is, and writes what must never be delivered once it is let go. */
const stalling = (name) => [
  `echo stale > ${name}.txt; echo "$HOME" > ~/agent/${name}.new; mv ~/agent/${name}.new ~/agent/${name}.home
   until [ -f ~/agent/${name}.go ]; do sleep 0.1; done; touch ~/agent/${name}.ended`,
  `echo ${name} > ${name}.txt`,
];

test("20 tasks on 3 workers are each delivered once, through a death, a pause and a restart of the server", async () => {
  const server = await temporalServer(250);
  onTestFinished(server.stop);
  const tasks = Object.fromEntries(NAMES.map((name) => [name, { needs: NEEDS[name] }]));
  const scripts = { "part1.implement": stalling("part1"), "part3.implement": stalling("part3") };
  const { repo, forest } = forestProject(tasks, scripts);
  const { clones, remote } = teamOf(repo, 3);
  const at = ["--temporal", server.address];
  const workers = clones.map((clone) => launch(clone, ["worker", ...at, "--jobs", "2", "--poll", "2"]));
  const note = (file) => join(repo.home, "agent", file);
  async function workerOf(name) {
    await until(() => existsSync(note(`${name}.home`)));
    return workers[clones.findIndex(({ home }) => home === readFileSync(note(`${name}.home`), "utf8").trim())];
  }
  const inRemote = (command) => repo.sh(`git -C ${remote} ${command}`).trim();
  const joins = () => inRemote(`log --first-parent --format=%s main..${forest.branch}`).split("\n");
  await until(() => workers.every(({ output }) => output.stderr.includes("takes work")));
  const run = launch(repo, ["run", forest.id, ...at, "--jobs", "5", "--heartbeat", "4", "--json"]);

  const sleeper = await workerOf("part1");
  sleeper.pause();
  writeFileSync(note("part1.go"), "");
  await until(() => existsSync(note("part1.ended")) && existsSync(note("part1.implement.2.brief")));
  sleeper.resume();
  await until(() => sleeper.output.stderr.includes("Its result is dropped"));

  (await workerOf("part3")).kill("SIGKILL");
  await until(() => existsSync(note("part3.implement.2.brief")));
  await server.restart();

  expect(await run.ended).toMatchObject({ code: 0, status: "done" });
  expect(joins().toSorted()).toEqual(NAMES.map((name) => `Do ${name}`).toSorted());
  expect(inRemote(`grep -h . ${forest.branch} -- '*.txt'`).split("\n").toSorted()).toEqual(NAMES.toSorted());
  expect(repo.sh(`git rev-parse ${forest.branch}`).trim()).toBe(inRemote(`rev-parse ${forest.branch}`));

  // Reading a log verifies its chain, its signatures and its state.
  const refs = inRemote("for-each-ref --format='%(refname)' refs/holdstrue/tasks").split("\n");
  const logs = refs.map((name) => readTaskFile({ name, bytes: Buffer.from(inRemote(`show ${name}:log.tw`)) }));
  const counts = (type) => logs.map(({ events }) => events.filter(({ payload }) => payload.type === type).length);
  expect(counts("delivered")).toEqual([0, ...NAMES.map(() => 1)]);
  expect(counts("joined")[0]).toBe(20);
  expect(refs.filter((ref) => inRemote(`ls-tree ${ref} claim`))).toEqual([]);
  const signers = new Set(logs.flatMap(({ signatures }) => signatures.map(({ device }) => device)));
  expect(clones.filter((clone) => signers.has(deviceOf(clone))).length).toBeGreaterThan(1);

  const runs = await server.runsOf(forest.id);
  expect(runs.length).toBeGreaterThan(1);
  expect(textIn(runs)).toContain(logs[1].id);
  expect(textIn(runs)).not.toMatch(/part\d|Refunds|stale|holdstrue-\w+\/repo/);
});
