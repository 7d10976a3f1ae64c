import { existsSync, readdirSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { BACKGROUND_VARIABLE } from "../../src/evidence/background/control.ts";
import { processTable } from "../../src/workspace/process-table.ts";
import { CONFIG_FILE } from "../kit/project.ts";
import { startClaude } from "./claude.ts";
import { keepOutOfHome, startCodex } from "./codex.ts";
import { startGemini } from "./gemini.ts";
import { interactiveClaude, interactiveCodex } from "./interactive.ts";
import { startOpenCode } from "./opencode.ts";
import { startPi } from "./pi.ts";

const WAIT = { timeout: 30_000, interval: 50 };
const FAILURE = /After you stopped, test failed in the background[\s\S]*error: the sum is wrong/;
const LINE = "In the background, test failed";

/** The check lasts until the test lets it fail. Its signs are in an ignored folder, which a sandbox lets it write to. */
const SLOW = "echo >> signs/runs; until [ -e signs/end ]; do sleep 0.05; done; echo 'error: the sum is wrong'; exit 1";

const filesWith = (config) => ({
  ".gitignore": "signs/*\n!signs/keep\n",
  "signs/keep": "",
  "slow.sh": SLOW,
  [CONFIG_FILE]: JSON.stringify({ checks: { test: "sh slow.sh" }, stop: "1s", ...config }),
});

const runs = (repo) => (existsSync(repo.path("signs/runs")) ? repo.read("signs/runs").length : 0);
const letFail = (repo) => repo.write("signs/end", "");
const isFailed = (repo) => repo.json("check", "--status").checks[0].status === "failed";
const processesIn = (repo, pids = readdirSync("/proc").map(Number)) =>
  pids.filter((pid) => pid !== process.pid && processTable().folderOf(pid)?.startsWith(repo.root));
const inBackground = () => processTable().marked(BACKGROUND_VARIABLE, () => true);

/** Ends a turn that changed a file. The stop cuts the check short, and the background run begins it again. */
async function leaveRunning({ repo, agent }) {
  await agent.write("new.txt", "new\n");
  const told = await agent.stop();
  await expect.poll(() => runs(repo), WAIT).toBe(2);
  return told;
}

describe.each([
  { host: "Claude Code", start: interactiveClaude },
  { host: "Codex, in its sandbox", start: (files) => interactiveCodex(files, { prepare: keepOutOfHome }) },
])("$host", ({ host, start }) => {
  test("the person sees the wait, and a late failure reaches both at the next prompt and starts no turn", async () => {
    const world = await start(filesWith());
    const { repo, model, agent } = world;
    await Promise.all([leaveRunning(world), agent.shows("holdstrue is running the checks")]);
    const asked = model.bills.filter(({ lane }) => lane === "main").length;
    agent.record(repo.path("../terminal"));
    letFail(repo);

    if (host === "Claude Code")
      await expect.poll(() => repo.read("../terminal"), WAIT).toContain(`]9;[holdstrue] ${LINE}`);
    await expect.poll(() => isFailed(repo), WAIT).toBe(true);
    await agent.prompt("What next?");

    expect(JSON.stringify(agent.conversation.request.items)).toMatch(FAILURE);
    expect(JSON.stringify(agent.conversation.request.items)).not.toContain("since you stopped");
    expect(model.bills.filter(({ lane }) => lane === "main")).toHaveLength(asked + 1);
    await agent.shows(LINE);
  });

  test("with `background: wake` a late failure starts a turn, also after a `cd`", async () => {
    const world = await start(filesWith({ background: "wake" }));
    await world.agent.shell("cd signs");
    await leaveRunning(world);
    letFail(world.repo);

    await world.agent.conversation.receive({ rewrites: true });
    expect(JSON.stringify(world.agent.conversation.request.items)).toMatch(FAILURE);
    await world.agent.shows(LINE);
  });

  test("no process is left when the host is killed", async () => {
    const world = await start(filesWith());
    await leaveRunning(world);
    process.kill(-world.agent.pid, "SIGKILL");

    await expect.poll(() => processesIn(world.repo), WAIT).toEqual([]);
  });
});

describe.each([
  { host: "pi", start: startPi },
  { host: "OpenCode", start: startOpenCode },
])("$host", ({ start }) => {
  test("the person is told of a late failure at once, and the agent at the next prompt", async () => {
    const world = await start(filesWith(), { stops: true });
    await leaveRunning(world);
    letFail(world.repo);

    await expect.poll(() => world.agent.told().join("\n"), WAIT).toContain(LINE);
    expect((await world.agent.say("What next?")).all).toMatch(FAILURE);
    expect(JSON.stringify(world.agent.main.request.items)).not.toContain("since you stopped");
  });

  test("with `background: wake` it starts a turn", async () => {
    const world = await start(filesWith({ background: "wake" }), { stops: true });
    await leaveRunning(world);
    letFail(world.repo);

    expect((await world.agent.main.receive()).all).toMatch(FAILURE);
    expect(world.agent.told().join("\n")).toContain(LINE);
  });
});

test("Codex is asked to run a check that its sandbox has blocked in the background", async () => {
  const files = { ...filesWith(), "slow.sh": SLOW.replace(/echo 'error.*/, "touch .git/denied") };
  const world = await interactiveCodex(files, { prepare: keepOutOfHome });
  await leaveRunning(world);
  letFail(world.repo);
  await expect.poll(() => processesIn(world.repo, inBackground()), WAIT).toEqual([]);
  await world.agent.prompt("What next?");

  expect(JSON.stringify(world.agent.conversation.request.items)).toMatch(
    /test: blocked: .*Read-only file system.* as it stands.*ran in your sandbox/,
  );
});

test("OpenCode, which is idle during a stop, gets a toast if that is slow", async () => {
  const { repo, agent } = await startOpenCode(filesWith({ stop: "strict" }), { stops: true });
  await agent.write("new.txt", "new\n");
  const sentBack = agent.stopInVain();

  await expect.poll(agent.told, WAIT).toContain("holdstrue is running the checks");
  letFail(repo);
  expect((await sentBack).all).toContain("the sum is wrong");
});

test.for([
  ["claude -p", startClaude],
  ["codex exec", startCodex],
  ["gemini -p", startGemini],
])("`%s` waits for a check that a person would not, as nobody would hear of it later", async ([, start]) => {
  const checks = { test: "sleep 6; echo 'error: the sum is wrong'; exit 1" };
  const { agent } = await start({ [CONFIG_FILE]: JSON.stringify({ checks }) }, { sandbox: false });
  await agent.write("new.txt", "new\n");

  expect((await agent.stopInVain()).all).toContain("the sum is wrong");
});
