import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { decideOn, writtenKey } from "../../src/config/keys.ts";
import { forestProject, statusesIn } from "../kit/forests.ts";
import { FIX, report, taskProject } from "../kit/tasks.ts";
import { deviceOf, teamOf } from "../kit/team.ts";
import { freePort, launch, temporalServer, textIn, until } from "./kit.ts";

const GATED = `stages:
  design: { skill: design, access: read, slice: false, exit: [{ report: { required: [summary] } }] }
  approach: { gate: So? }
  implement: { skill: implement, uses: details, exit: [diff, checks] }
  accept: { gate: Good? }
`;
const FACT = { subject: "sum.sign", claim: "It halves", evidence: ["src/sum.mjs:2"] };
const DESIGN = report({ summary: "Add.", facts: [FACT] });
const HELD = "touch ~/agent/held; until [ -f ~/agent/go ]; do sleep 0.1; done";

let server: Awaited<ReturnType<typeof temporalServer>>;
beforeAll(async () => {
  server = await temporalServer(25);
  return server.stop;
}, 120_000);

function pool(scripts, config, team, count = 1) {
  const repo = taskProject(scripts, config);
  const task = repo.task();
  const [clone, spare] = teamOf(repo, count, team).clones;
  const at = ["--temporal", server.address, "--task-queue", task.id];
  const note = (file) => join(repo.home, "agent", file);
  return {
    repo,
    clone,
    spare,
    task,
    at,
    work: (env) => launch(clone, ["worker", ...at, "--poll", "0.3"], env),
    run: (...args) => launch(repo, ["run", task.id, ...at, "--json", ...args]),
    say: (...args) => expect(repo.holdstrue(args)).toMatchObject({ status: 0, stderr: "" }),
    held: () => until(() => existsSync(note("held"))),
    letGo: () => writeFileSync(note("go"), ""),
    completion: () => server.client.workflow.getHandle(`holdstrue/${task.id}`).result(),
  };
}

test("a gate that is approved before any worker waits for it lets the task go on, and a sync wakes it at the next", async () => {
  const scripts = { design: DESIGN, implement: [`echo "Error: unlucky"; exit 1`, FIX] };
  const notify = "echo $HOLDSTRUE_EVENT >> ~/agent/told";
  const { repo, task, work, run, say, completion } = pool(scripts, { workflow: GATED, notify });
  expect(task.run().code).toBe(3);
  say("gate", "approve", task.id);

  const detached = run();
  await until(() => detached.output.stderr.includes("which has no worker yet"));
  detached.kill("SIGINT");
  work();
  expect((await detached.ended).code).toBe(130);
  expect(await run().ended).toMatchObject({ code: 3, status: "waiting" });

  say("gate", "approve", task.id);
  repo.sync();
  await completion();
  repo.sync();
  expect(task.delivered("src/sum.mjs")).toContain("a + b");
  expect(repo.calls()).toEqual(["design", "implement", "implement"]);
  await expect.poll(() => repo.read(`${repo.home}/agent/told`), { timeout: 20_000 }).toBe("gate\ngate\nended\n");

  const runs = await server.runsOf(task.id);
  expect(runs.length).toBeGreaterThan(1);
  expect(textIn(runs)).toContain('{"kind":"rest"}');
  expect(textIn(runs)).not.toMatch(/Mend|sum\b|unlucky|halves/);
});

test("a worker refuses an unknown key and an unknown agent, and the person is told what to do", async () => {
  const implement = `${FIX}\n${report({ summary: "Added.", facts: [FACT] })}`;
  const { repo, clone, work, run } = pool({ implement }, {}, { trusting: false });
  decideOn(repo.home, deviceOf(clone), "trusted");
  work();

  const stranger = await run("--agent", "absent").ended;
  expect(stranger.code).toBe(2);
  expect(stranger.stderr).toContain(`holdstrue key trust ${writtenKey(deviceOf(repo))}`);

  decideOn(clone.home, deviceOf(repo), "trusted");
  expect(await run().ended).toMatchObject({ code: 2, stderr: expect.stringContaining("lacks the agent") });
  expect(repo.calls()).toEqual([]);

  expect(await run("--agent", "scripted").ended).toMatchObject({ code: 0, status: "done" });
  expect(repo.holdstrue(["fact", "list"]).stdout).toContain("sum.sign");
});

test("a worker runs no check that it has not trusted or may not run", async () => {
  const { repo, clone, work, run } = pool({ implement: FIX }, { verify: "ask" });
  const trust = (each) => expect(each.holdstrue(["trust"]).status).toBe(0);
  repo.sh(`sed -i 's/grep -q/touch ~\\/agent\\/ran; grep -q/' .holdstrue/config.yaml`);
  trust(repo);
  work();

  expect(await run("--repin").ended).toMatchObject({ code: 2, stderr: expect.stringContaining("not trusted a check") });

  clone.sh(`cp ${repo.root}/.holdstrue/config.yaml .holdstrue/`);
  trust(clone);
  expect(await run().ended).toMatchObject({ code: 2, stderr: expect.stringContaining("--unsandboxed-checks") });
  expect(repo.calls()).toEqual([]);
  expect(existsSync(join(repo.home, "agent", "ran"))).toBe(false);
});

test("a worker that shuts down hands in its agent's work, and a cancellation ends the next agent", async () => {
  const implement = [`env > ~/agent/env; echo kept > notes.txt; ${HELD}`, "cp notes.txt ~/agent/; sleep 600"];
  const { repo, task, work, run, say, held } = pool({ implement });
  const first = work({ TEMPORAL_GRPC_META_AUTHORIZATION: "Bearer made-up" });
  const following = run();
  await held();
  first.kill("SIGTERM");
  expect((await first.ended).code).toBe(0);
  expect(repo.sh("cat ~/agent/env")).not.toContain("made-up");

  work();
  await until(() => existsSync(join(repo.home, "agent", "notes.txt")));
  following.kill("SIGINT");
  await following.ended;
  say("task", "cancel", task.id);
  expect(await run().ended).toMatchObject({ code: 1, status: "cancelled" });
});

test("a correction that is synced under a claim keeps the agent's work, and reopens its stage", async () => {
  const workflow =
    "stages:\n  implement: { skill: implement, uses: details, exit: [diff, checks] }\n  accept: { gate: Good? }\n";
  const implement = [`${HELD}; ${FIX}`, "grep -q 'a + b' src/sum.mjs && echo more > more.txt"];
  const { repo, task, work, run, say, held, letGo } = pool({ implement }, { workflow });
  work();
  const following = run();
  await held();
  following.kill("SIGINT");
  await following.ended;
  say("task", "amend", task.id, "--set", "details=brief");
  repo.sync();
  letGo();

  expect(await run().ended).toMatchObject({ code: 3 });
  expect(repo.calls()).toEqual(["implement", "implement"]);
  expect(repo.briefOf("implement", 2)).toContain("brief");
  expect(repo.json("gate", "show", task.id).diff).toContain("more.txt");
});

test("a worker that falls asleep swallows at most one more try of its task, however many jobs it has room for", async () => {
  const { clone, spare, at, task, run, held, letGo } = pool({ implement: [HELD, FIX] }, {}, {}, 2);
  const sleeper = launch(clone, ["worker", ...at, "--jobs", "6", "--poll", "0.3"]);
  const following = run("--heartbeat", "4");
  await held();
  const other = launch(spare, ["worker", ...at, "--poll", "0.3"]);
  await until(() => other.output.stderr.includes("takes work"));
  sleeper.pause();

  expect(await following.ended).toMatchObject({ code: 0 });
  letGo();
  const events = (await server.runsOf(task.id)).flat();
  const tries = events.map((event) => event.activityTaskStartedEventAttributes?.attempt ?? 0);
  expect(Math.max(...tries)).toBeLessThanOrEqual(3);
});

test("a result with a secret stays on the worker, and its task waits with the file's name", async () => {
  const leak = `${FIX}; echo ghp_madeUp0123456789madeUp0123456789abcd > token.txt`;
  const { repo, clone, work, run } = pool({ implement: leak });
  work();

  expect(await run().ended).toMatchObject({ code: 3, blocker: { cause: expect.stringContaining("token.txt has") } });
  expect(repo.calls()).toEqual(["implement"]);
  expect(repo.sh("git -C ../remote.git cat-file --batch-all-objects --batch")).not.toContain("ghp_madeUp");

  expect(clone.holdstrue(["sync", "--allow", "token.txt"]).status).toBe(0);
  expect(await run().ended).toMatchObject({ code: 0, status: "done" });
});

test("a run without Temporal leaves a task to the worker that has claimed it", async () => {
  const { repo, task, work, run, held, letGo } = pool({ implement: `${HELD}; ${FIX}` });
  work();
  const following = run();
  await held();
  await until(() => task.card().status === "running");

  expect(task.run()).toMatchObject({ code: 2, stderr: expect.stringContaining("was running on") });
  letGo();
  expect(await following.ended).toMatchObject({ code: 0 });
  expect(repo.calls()).toEqual(["implement"]);
});

test("a server that is not there is named in one line", async () => {
  const { clone } = pool({});
  const address = `127.0.0.1:${await freePort()}`;
  const { code, stderr } = await launch(clone, ["worker", "--temporal", address]).ended;

  expect(code).toBe(2);
  expect(stderr).toMatch(new RegExp(`^holdstrue: Could not use Temporal at ${address}: .*\\n$`));
});

test("in a forest, a changed contract wakes a task at its gate, and a failure blocks only what needs it", async () => {
  const workflow = "stages:\n  implement: { skill: implement, exit: [diff, checks] }\n  accept: { gate: Good? }\n";
  const tasks = { gated: { workflow: "own", contracts: "api" }, change: {}, broken: {}, later: { needs: "broken" } };
  const scripts = { "change.implement": "echo 2 > api.txt", "broken.implement": "exit 1" };
  const map = { contracts: { api: "api.txt" }, limits: { attempts: 1 } };
  const { repo, forest } = forestProject(tasks, scripts, { workflow, map, files: { "api.txt": "1\n" } });
  const [clone] = teamOf(repo, 1).clones;
  const at = ["--temporal", server.address, "--task-queue", forest.id];
  expect(clone.holdstrue(["trust"]).status).toBe(0);
  launch(clone, ["worker", ...at]);

  const ended = await launch(repo, ["run", forest.id, ...at, "--jobs", "1", "--json"]).ended;
  expect(ended.code).toBe(3);
  expect(statusesIn(ended)).toEqual({ gated: "waiting", change: "done", broken: "failed", later: "blocked" });
  expect(repo.calls().filter((call) => call === "gated.implement")).toHaveLength(2);
});
