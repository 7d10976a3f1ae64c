import { statSync } from "node:fs";
import { join } from "node:path";
import { afterEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { scene, simulatedAgent } from "../../../test/kit/agent.ts";
import { CONFIG, pause, repository } from "../../../test/kit/repository.ts";
import { Database, withDatabase } from "../../store/database.ts";
import { snapshotsFolder } from "../../tree/snapshots/store.ts";

afterEach(() => vi.useRealTimers());

const WIPE = "git diff --name-only | grep ts | xargs git restore --";
const bash = (command, id = "call") => ({ tool_name: "Bash", tool_input: { command }, tool_use_id: id });
const folderOf = (repo) => snapshotsFolder(repo.path(".git"), repo.home);

test("the snapshots are private, and a read takes none", () => {
  const { repo, agent } = scene({ "a.ts": CONFIG });
  repo.person("echo idea >> a.ts");
  agent.read("a.ts");
  agent.shell("grep -r idea . | wc -l");
  expect(repo.sh(`ls ${folderOf(repo)}`)).not.toContain("small");

  agent.shell("make");
  const [copy] = repo.sh(`ls ${folderOf(repo)}/small`).split("\n");
  const modes = ["..", "", "small", `small/${copy}`].map((path) => statSync(join(folderOf(repo), path)).mode & 0o777);
  expect(modes).toEqual([0o700, 0o700, 0o700, 0o600]);
});

test("with the ledger locked, the copy is made and the loss is told", () => {
  const { repo, agent } = scene({ "a.ts": CONFIG });
  repo.person("echo idea >> a.ts");
  const holder = new Database(join(repo.store, "ledger.db"));
  onTestFinished(() => holder.close());
  holder.exec("BEGIN IMMEDIATE");

  const call = bash(WIPE);
  agent.hook("PreToolUse", call);
  repo.sh(WIPE);
  expect(agent.endBatch({ ...call, tool_response: "" }).told).toContain("Work was lost: a.ts");
});

describe("when no copy can be made", () => {
  function withoutSnapshots() {
    const repo = repository({ "a.ts": CONFIG });
    repo.write(join(repo.home, ".local/share"), "not a folder");
    return { repo, agent: simulatedAgent(repo) };
  }

  test("a call that is known to discard is held once, and no other is", () => {
    const { agent } = withoutSnapshots();
    agent.edit("a.ts", "= 3", "= 5");

    expect(agent.shell("make").held).toBe(false);
    expect(agent.shell("git checkout -b other").held).toBe(false);
    expect(agent.shell("git checkout .").said).toContain("discard files of which no copy could be made");
    expect(agent.shell("git checkout .").held).toBe(false);
  });

  test("so it is if the ledger fails too", () => {
    const { repo, agent } = withoutSnapshots();
    repo.sh("rm .git/holdstrue/ledger.db; mkdir .git/holdstrue/ledger.db");

    expect([1, 2].map(() => agent.shell("git reset --hard").held)).toEqual([true, false]);
  });

  test("a person's work is still held for, and the person hears once that nothing is kept", async () => {
    const { repo, agent } = withoutSnapshots();
    repo.person("echo idea >> a.ts");

    expect(agent.write("a.ts", "other\n")).toMatchObject({
      held: true,
      told: expect.stringContaining("Not all uncommitted work has a copy"),
    });
    expect((await agent.stop()).told).toBeUndefined();
  });

  test("if git fails, what was kept before is still compared", () => {
    const { agent } = scene({ "a.ts": CONFIG }, { before: "echo idea >> a.ts" });

    expect(agent.shell("truncate -s 0 a.ts; seq 99 > .git/index").told).toContain("Work was lost: a.ts");
  });

  test("and what the person has saved since is found by its time", () => {
    const { repo, agent } = scene({ "a.ts": CONFIG });
    repo.person("echo idea >> a.ts; echo plan > new.md; cp .git/index .git/sound; seq 99 > .git/index");

    expect(agent.shell("truncate -s 0 a.ts new.md").told).toMatch(/Work was lost: a\.ts.*new\.md/);
    repo.sh("mv .git/sound .git/index");
    repo.holdstrue(["restore", "."]);
    expect([repo.read("a.ts"), repo.read("new.md")]).toEqual([`${CONFIG}idea\n`, "plan\n"]);
  });

  test("a damaged database is set aside, and keeping goes on", () => {
    const { repo, agent } = scene({ "a.ts": CONFIG }, { before: "echo idea >> a.ts" });
    repo.sh(`cd ${folderOf(repo)}; rm snapshots.db; seq 2000 > snapshots.db`);

    expect(agent.shell(WIPE).told).toContain("Work was lost: a.ts");
  });
});

test("what a killed host's last call lost is told when the next session starts", () => {
  const { repo, agent } = scene({ "a.ts": CONFIG }, { before: "echo idea >> a.ts" });
  agent.hook("PreToolUse", bash(WIPE));
  repo.sh(WIPE);

  expect(simulatedAgent(repo, { start: false }).restart("startup").told).toContain("Work was lost: a.ts");
});

test("what an interrupted call lost is told at the next prompt", () => {
  const { repo, agent } = scene({ "a.ts": CONFIG }, { before: "echo idea >> a.ts" });
  agent.hook("PreToolUse", bash(WIPE));
  repo.sh(WIPE);

  expect(agent.prompt("Stop that").told).toContain("Work was lost: a.ts");
});

test("what a person does after a call was cut off is theirs", () => {
  const { repo, agent } = scene({ "a.ts": CONFIG });
  agent.hook("PreToolUse", bash("make"));
  repo.person("echo idea >> a.ts");
  agent.restart("resume");

  expect(agent.shell(WIPE).told).toContain("a.ts (1 line, yours)");
});

test("a turn that stops ignoring a folder has not made the files in it", async () => {
  const { repo, agent } = scene({ ".gitignore": "out/\n" }, { before: "mkdir out; echo 1,2 > out/results.csv" });
  agent.shell("perl -pi -e s/out/dist/ .gitignore");
  await agent.stop();
  repo.holdstrue(["restore", "--turn"]);

  expect([repo.read(".gitignore"), repo.read("out/results.csv")]).toEqual(["out/\n", "1,2\n"]);
});

test("a call that had no hook before it is compared with the latest look", () => {
  const { repo, agent } = scene({ "a.ts": CONFIG }, { before: "echo idea >> a.ts" });
  repo.person(WIPE);

  expect(agent.endBatch({ ...bash(WIPE), tool_response: "" }).told).toContain("Work was lost: a.ts");
});

describe("a command in the background", () => {
  const BACKGROUND = { command: "npm run dev", run_in_background: true };
  const start = (agent) => agent.call("Bash", BACKGROUND, { shows: "Command running in background with ID: b1" });

  test("loses work after its call has returned", async () => {
    const { repo, agent } = scene({ "a.ts": CONFIG }, { before: "echo idea >> a.ts" });
    start(agent);
    repo.sh(WIPE);

    expect(agent.shell("make").told).toMatch(/Work was lost: a\.ts .*"npm run dev"/);
  });

  test("is not the author of what changes while the agent is idle", async () => {
    const { repo, agent } = scene({ "a.ts": CONFIG, "b.ts": CONFIG }, { before: "echo old > draft.md" });
    agent.read("a.ts");
    start(agent);
    await agent.stop();
    repo.person("sed -i s/3/5/ a.ts b.ts; rm draft.md");

    expect(agent.prompt("Go on")).toMatchObject({ said: expect.stringContaining("not by you"), told: "" });
    expect(agent.shell("git checkout a.ts").said).toContain("that is not yours");
    expect(agent.shell("git checkout b.ts").said).toContain("that is not yours");
    expect((await agent.stop()).told).toBeUndefined();
  });
});

describe("while a permission prompt is open", () => {
  function asking() {
    const { repo, agent } = scene({ "a.ts": CONFIG, "b.ts": CONFIG }, { before: "echo old > draft.md" });
    const call = bash("npm install");
    agent.read("a.ts");
    agent.hook("PreToolUse", call);
    agent.hook("PermissionRequest", call);
    repo.person("sed -i s/3/5/ a.ts b.ts");
    return { repo, agent, call };
  }

  test("a change is the person's", () => {
    const { repo, agent, call } = asking();
    pause(250);
    repo.write("lock.txt", "installed\n");
    const { additionalContext } = agent.hook("PostToolUse", { ...call, tool_response: { stdout: "" }, duration_ms: 5 });

    expect(additionalContext).toContain("a.ts:1 changed after you read it, not by you");
    expect(["rm lock.txt", "git checkout a.ts", "git checkout b.ts"].map((each) => agent.shell(each).held)).toEqual([
      false,
      true,
      true,
    ]);
  });

  /** Waits until the process that keeps looking has found the file's change. */
  async function found(repo, name) {
    const changes = (database) => database.all("SELECT 1 FROM changes WHERE file = ? AND call", repo.path(name));
    await expect
      .poll(() => withDatabase(join(folderOf(repo), "snapshots.db"), changes).length, { timeout: 20_000 })
      .toBe(1);
  }

  test("and is told of if the call then takes it, though the host does not say when the call began", async () => {
    const { repo, agent, call } = asking();
    await found(repo, "b.ts");
    repo.sh("git checkout -q b.ts");

    expect(agent.endBatch({ ...call, tool_response: "" }).told).toContain("Work was lost: b.ts (1 line, yours)");
  });

  test("but one that takes work away may then be the call's", async () => {
    const { repo, agent, call } = asking();
    repo.write("draft.md", "a longer template\n");
    await found(repo, "draft.md");
    repo.write("draft.md", "a longer template\nfilled in\n");

    expect(agent.endBatch({ ...call, tool_response: "" }).told).toContain("Work was lost: draft.md");
  });

  test("and so it is if they refuse the call", () => {
    const { repo, agent } = asking();
    repo.person("rm draft.md");

    expect(agent.prompt("Not that")).toMatchObject({ said: expect.stringContaining("not by you"), told: "" });
    expect(agent.shell("git checkout b.ts").held).toBe(true);
  });
});

describe("the agent's own work stays its own", () => {
  test("after a clear, though a person's and another session's do not become so", async () => {
    const { repo, agent } = scene({ "a.ts": CONFIG, "b.ts": CONFIG, "c.ts": CONFIG }, { before: "echo idea >> b.ts" });
    simulatedAgent(repo).edit("c.ts", "= 3", "= 5");
    agent.edit("a.ts", "= 3", "= 5");
    await agent.stop();
    pause(2);
    agent.hook("SessionEnd", { reason: "clear" });
    const next = simulatedAgent(repo, { start: false });
    next.restart("clear");

    expect(next.shell("git checkout a.ts")).toMatchObject({ held: false, told: "" });
    expect(["b.ts", "c.ts"].map((file) => next.shell(`git checkout ${file}`).held)).toEqual([true, true]);
  });

  test("after a clear whose host does not end the session before it, unless two were at work", async () => {
    async function heldAfterClear(sessions) {
      const repo = repository({ "a.ts": CONFIG, "b.ts": CONFIG });
      for (const file of sessions) simulatedAgent(repo).edit(file, "= 3", "= 5");
      const next = simulatedAgent(repo, { start: false });
      next.restart("clear");
      return sessions.map((file) => next.shell(`git checkout ${file}`).held);
    }

    expect([await heldAfterClear(["a.ts"]), await heldAfterClear(["a.ts", "b.ts"])]).toEqual([[false], [true, true]]);
  });

  test("but what it does after a fork is not the fork's", () => {
    const { repo, agent } = scene({ "a.ts": CONFIG });
    const fork = simulatedAgent(repo, { start: false });
    fork.restart("clear");
    agent.prompt("Go on");
    agent.edit("a.ts", "= 3", "= 5");

    expect(fork.shell("git checkout a.ts").held).toBe(true);
  });

  test("after a rewind of the files", async () => {
    const { repo, agent } = scene({ "a.ts": CONFIG });
    agent.edit("a.ts", "= 3", "= 4");
    const first = repo.read("a.ts");
    agent.edit("a.ts", "= 4", "= 5");
    agent.write("new.ts", "fresh();\n");
    await agent.stop();
    repo.person(() => repo.write("a.ts", first));
    repo.person("rm new.ts");
    agent.prompt("Try again");

    expect(agent.write("new.ts", "fresh();\n").held).toBe(false);
    expect(agent.edit("a.ts", "= 4", "= 5")).toMatchObject({ held: false, told: "" });
    expect(agent.shell("git checkout a.ts")).toMatchObject({ held: false, told: "" });
  });
});

test("a file that the agent has only added to is named, and none of it shown", () => {
  const { repo, agent } = scene({ "keys.txt": "first\n" });
  agent.shell("echo added >> keys.txt");
  repo.person("echo private-line >> keys.txt");

  const said = [agent.shell("true").said, agent.shell("git checkout keys.txt").said];
  expect(said).toEqual([expect.stringContaining("keys.txt"), expect.stringContaining("Held once")]);
  expect(said.join()).not.toContain("private-line");
});

test("what the checks at a stop lose is told above their verdict", async () => {
  const config = "checks: { tidy: 'rm -f notes.md' }\nstop: strict\n";
  const repo = repository({ "a.ts": CONFIG, ".gitignore": "notes.md\n", ".holdstrue/config.yaml": config });
  repo.holdstrue(["trust"]);
  repo.person("echo idea > notes.md");
  const agent = simulatedAgent(repo);
  agent.edit("a.ts", "= 3", "= 5");

  expect((await agent.stop()).told).toMatch(/^\[holdstrue\] Work was lost: notes\.md .*\n.*Verified/);
});
