import { existsSync, readdirSync, readFileSync, readlinkSync, rmSync } from "node:fs";
import { getPriority } from "node:os";
import { describe, expect, test, vi } from "vitest";
import { alertPath } from "../../src/evidence/background/alert.ts";
import { mayClash } from "../../src/evidence/background/clash.ts";
import { BACKGROUND_VARIABLE, changeState } from "../../src/evidence/background/control.ts";
import { runInBackground } from "../../src/evidence/background/run.ts";
import { checksLeft } from "../../src/evidence/background/state.ts";
import { takeAlert, takeWake } from "../../src/evidence/background/wake.ts";
import { expectedDuration, receiptsOf } from "../../src/evidence/checks/receipt.ts";
import { updateWork } from "../../src/evidence/stop/work.ts";
import * as priority from "../../src/workspace/priority.ts";
import { nameOfProcess } from "../../src/workspace/processes.ts";
import { simulatedAgent } from "../kit/agent.ts";
import { backgroundWork, gated, until } from "../kit/background.ts";
import { BROKEN_SUM, CONFIG_FILE, counting, isRunning, SUM } from "../kit/project.ts";

const nameOf = ({ session }) => ({ host: "claude", session });

/** A server that has left the check's process group. */
const DETACHES = "setsid sleep 600 >/dev/null 2>&1 & echo $! > .git/server";

function brokenWork(checks = undefined, options = {}) {
  const made = backgroundWork(checks, options);
  made.agent.write("src/sum.mjs", BROKEN_SUM);
  return made;
}

describe("the run", () => {
  test("takes the checks in order at low priority, shows in status, and leaves receipts and nothing else", async () => {
    const { repo, agent, run } = backgroundWork({ lint: counting("lint"), test: gated("true") });
    const pids = await run.start({ names: ["test", "lint"] });

    expect(pids.map((pid) => getPriority(pid))).toEqual(Array(2).fill(Math.max(10, getPriority())));
    expect([0, 1, 2].map((each) => readlinkSync(`/proc/${pids[0]}/fd/${each}`))).toEqual(Array(3).fill("/dev/null"));
    expect(repo.holdstrue(["status"]).stdout).toMatch(/In the background: test, begun \d+ s ago; then lint/);
    expect(repo.json("status").background).toEqual([
      { check: "test", since: expect.stringMatching(/Z$/), queued: false },
      { check: "lint", since: expect.stringMatching(/Z$/), queued: true },
    ]);

    run.release();
    await run.gone(pids);
    expect(repo.runs()).toEqual(["test", "lint"]);
    expect(repo.standing("test")).toMatchObject({ status: "passed", receipt: { by: { kind: "background" } } });
    expect(run.state()).toBeUndefined();
    expect(agent.prompt("Go on")).toMatchObject({ said: "", told: "" });
  });

  test("is started by a stop, and taken up by the next if it gave way in a turn that changed nothing", async () => {
    vi.stubEnv("CLAUDE_CODE_SESSION_ATTENDED", "1");
    const { agent, run } = brokenWork({ test: gated("false") }, { stop: "1s" });
    expect((await agent.stop()).back).toBeUndefined();
    const first = await run.begun();

    agent.prompt("Which tests are there?");
    agent.shell("npm test -- --list", { shows: "" });
    await run.gone(first);
    expect((await agent.stop()).back).toBeUndefined();

    const second = await run.begun();
    run.release();
    await run.gone(second);
    expect(agent.prompt("Go on").said).toContain("After you stopped, test failed");
  });

  test.each([
    ["a build", { test: "rm -rf dist && tsc" }, {}, {}],
    ["a check for the push", { test: { run: "true", when: "push" } }, {}, {}],
    ["background: false", { test: "true" }, { background: false }, {}],
    ["verify: ask", { test: "true" }, { verify: "ask" }, {}],
    ["a host whose process is not known", { test: "true" }, {}, { hostProcess: undefined }],
  ])("does not start for %s", (_, checks, config, request) => {
    const { run } = backgroundWork(checks, config);

    expect(run.ask(request)).toBe(false);
    expect(run.state()).toBeUndefined();
  });

  test("runs no build and no untrusted command, whatever its state and the config come to say", async () => {
    const checks = { test: gated("true"), lint: counting("lint"), build: counting("build") };
    const { repo, run } = backgroundWork(checks);
    const pids = await run.start({ names: ["test", "lint"] });

    changeState(run.open().evidenceStore, ({ sessions }) => sessions[0].checks.push("build", "other"));
    repo.write(CONFIG_FILE, JSON.stringify({ checks: { ...checks, lint: counting("new"), other: counting("other") } }));
    run.release();
    await run.gone(pids);
    expect(repo.runs()).toEqual(["test"]);
  });

  test("is behind the config's sandbox, or else the lent one, and is not shared across sandboxes", async () => {
    const check = { test: gated("true", 'echo "in $BOX" >> .git/boxes') };
    const configured = backgroundWork(check, { sandbox: "env BOX=config" });
    await configured.run.toEnd();
    expect(configured.repo.read(".git/boxes")).toBe("in config\n");

    const { repo, run } = backgroundWork(check);
    const first = await run.start();
    await run.start({ by: simulatedAgent(repo), sandbox: "env BOX=lent" });
    expect(first.filter(isRunning)).toEqual([]);
    expect(repo.read(".git/boxes")).toBe("in \nin lent\n");
  });

  test("ends a check at its limit, which later stops then expect it to exceed, and tells the person", async () => {
    const { agent, run } = backgroundWork();
    const { evidenceStore } = run.open();
    const own = nameOfProcess(process.pid);
    const listener = { ...nameOf(agent), hostProcess: own, checks: ["test"], askedAt: 1, known: [], earlier: [] };
    changeState(evidenceStore, (state) => {
      state.run = { id: "limited", process: own, sandbox: "", check: "test", since: 1 };
      state.sessions = [{ ...listener, results: [] }];
    });
    vi.stubEnv(BACKGROUND_VARIABLE, "limited");
    vi.spyOn(priority, "lowerPriority").mockReturnValue();
    vi.spyOn(priority, "lowerChildSessions").mockReturnValue();

    await runInBackground({ id: "limited", open: run.open, signal: new AbortController().signal, limit: 400 });
    expect(expectedDuration(receiptsOf(evidenceStore, "test"))).toBeGreaterThan(400);
    expect(checksLeft(evidenceStore, nameOf(agent))).toEqual([]);
    expect(agent.prompt("Go on")).toMatchObject({ said: "", told: expect.stringContaining("test was ended after") });
  });
});

describe("it gives way", () => {
  test("to an edit of the check's inputs, and to no other write, and the next stop can take it up", async () => {
    const writes = "mkdir -p tmp-1 coverage; echo 1 > tmp-1/fixture.js; echo 1 > coverage/lcov.info";
    const { repo, agent, run } = backgroundWork({ test: { run: gated("true", writes), inputs: ["**", "!*.md"] } });
    const pids = await run.start();

    repo.write("README.md", "# Other\n");
    await until(() => readFileSync(`${repo.store}/background-writes.json`, "utf8").includes("lcov.info"));
    expect(pids.filter(isRunning)).toEqual(pids);

    repo.write("src/sum.mjs", BROKEN_SUM);
    await run.gone(pids);
    expect(run.outcomes()).toEqual(["interrupted"]);
    expect(checksLeft(run.open().evidenceStore, nameOf(agent))).toEqual(["test"]);

    await run.start({ names: [] });
    expect(run.running()).toEqual(["test"]);
  });

  test.each([
    ["a new file of code", "echo 1 > src/other.mjs"],
    ["an edit of a draft that git does not have", "echo two >> draft.yaml"],
  ])("to %s", async (_, act) => {
    const { repo, run } = backgroundWork(undefined, { before: (repo) => repo.write("draft.yaml", "one\n") });
    const pids = await run.start();

    repo.person(act);
    await run.gone(pids);
    expect(run.outcomes()).toEqual(["interrupted"]);
  });

  test("before the agent's tests, and is gone with all that it started, even what ignores SIGTERM", async () => {
    const { repo, agent, run } = backgroundWork({ test: gated("true", `${DETACHES}; trap '' TERM`) });
    const pids = [...(await run.start()), Number(repo.read(".git/server"))];

    agent.shell("git status && grep -r build src; node -e 1");
    expect(pids.filter(isRunning)).toEqual(pids);

    let left = pids;
    agent.shell("npm test 2>&1 | tail", { shows: "", during: () => (left = pids.slice(1).filter(isRunning)) });
    expect(left).toEqual([]);
    expect(run.outcomes()).toEqual(["interrupted"]);
    await run.gone(pids);
  });

  test("and is killed if it does not answer", async () => {
    const { repo, agent, run } = backgroundWork({ test: gated("true", DETACHES) });
    const pids = [...(await run.start()), Number(repo.read(".git/server"))];
    process.kill(pids[0], "SIGSTOP");

    agent.shell("npm install", { shows: "" });
    expect(pids.filter(isRunning)).toEqual([]);
    expect(run.outcomes()).toEqual([]);
  });

  test("to the commands that could want its ports, databases or locks", () => {
    const files = { "package.json": '{ "scripts": { "dev": "vite" } }', Makefile: "serve:\n\tpython -m http.server\n" };
    const { repo, run } = backgroundWork({ lint: "ruff check ." }, { files });
    const clashes = (command) => mayClash(run.open(), command, repo.root);

    const clashing = [
      "cd src && uv run pytest -x",
      "ruff check src",
      "go build ./...",
      "cargo clippy",
      "pip install -e .",
      "npm run dev",
      "make serve",
    ];
    const harmless = ["git commit -m 'build it'", "ls build", "python -c 1", "npx holdstrue check", "curl localhost"];
    expect(clashing.filter((command) => !clashes(command))).toEqual([]);
    expect(harmless.filter(clashes)).toEqual([]);

    repo.write("hooks/pre-push", "npm test\n");
    repo.sh("chmod +x hooks/pre-push && git config core.hooksPath hooks");
    expect(["git commit -m it", "git push"].filter(clashes)).toEqual(["git push"]);
  });

  test("to another check, but a caller who wants the same one shares it", async () => {
    const lint = "! kill -0 $(cat .git/watched)";
    const { repo, run } = backgroundWork({ test: gated("true"), lint });
    const first = await run.start({ names: ["test"] });
    repo.write(".git/watched", String(first[1]));
    expect(repo.check("lint").status).toBe("passed");

    await run.start({ names: [] });
    const caller = repo.start(["check", "test"]);
    await until(() => caller.stdout.includes("waiting"));
    run.release();
    expect(await caller.closed).toBe(0);
    expect(run.outcomes()).toEqual(["passed", "interrupted"]);
  });

  test.each([
    ["the session's end", ({ agent }) => agent.hook("SessionEnd")],
    ["the host's death", ({ host }) => host.child.kill("SIGKILL")],
    ["uninstall", ({ repo }) => repo.holdstrue(["uninstall"])],
    ["the removal of the store", ({ repo }) => rmSync(repo.store, { recursive: true, maxRetries: 5 })],
  ])("and leaves no process at %s", async (_, act) => {
    const { repo, agent, run } = backgroundWork({ test: gated("true", DETACHES) });
    const host = repo.launch("sleep", ["600"]);
    const pids = [...(await run.start({ hostProcess: host.child.pid })), Number(repo.read(".git/server"))];

    act({ repo, agent, host });
    await run.gone(pids);
    expect(run.state()).toBeUndefined();
    expect(run.outcomes().filter((outcome) => outcome !== "interrupted")).toEqual([]);
  });

  test("and leaves no process when it is killed itself", async () => {
    const { repo, run } = backgroundWork({ test: gated("true", DETACHES) });
    const pids = await run.start();

    process.kill(pids[0], "SIGKILL");
    await run.gone([...pids, Number(repo.read(".git/server"))]);
    expect(run.running()).toEqual([]);

    await run.toEnd({ names: [] });
    expect(run.outcomes()).toEqual(["passed"]);
  });
});

describe("a late failure", () => {
  test("reaches the agent and the person once, and each of two sessions that share the run", async () => {
    const { repo, agent, run } = brokenWork();
    const [other, third, fourth] = [simulatedAgent(repo), simulatedAgent(repo), simulatedAgent(repo)];
    const pids = await run.start();
    run.ask({ by: other });
    run.ask({ by: fourth });
    fourth.hook("SessionEnd");
    run.release();
    await run.gone(pids);

    expect(repo.runs()).toEqual(["test"]);
    expect(agent.spawn().shell("true").said).toBe("");
    const { said, told } = agent.prompt("Go on");
    expect(said).toMatch(
      /^\[holdstrue\] After you stopped, test failed in the background\.\n.*Failing tests:\n {2}- .*adds two numbers\n {2}\| /s,
    );
    expect(told).toMatch(/^\[holdstrue\] In the background, test failed: .*adds two numbers\.$/);
    expect(agent.shell("true")).toMatchObject({ said: "", told: "" });
    expect(other.read("README.md").said).toContain("adds two numbers");
    expect(third.prompt("Go on").said).toBe("");
    expect(run.state()).toBeUndefined();
  });

  test("reaches the person at a stop, and says if the files have changed", async () => {
    const { repo, agent, run } = brokenWork();
    const asker = simulatedAgent(repo);
    await run.toEnd({ by: asker });

    expect(await asker.stop()).toEqual({ told: expect.stringContaining("In the background, test failed") });

    agent.write("src/sum.mjs", SUM);
    const { said, told } = asker.prompt("Go on");
    expect(said).toContain("That was before src/sum.mjs changed, and may no longer be so.");
    expect(told).toBe("");
  });

  test("is not told to an agent that has just read it in the output of `check`", async () => {
    const { repo, agent, run } = brokenWork();
    const call = { tool_name: "Bash", tool_input: { command: "holdstrue check" }, tool_use_id: "own" };
    const pids = await run.start();
    agent.hook("PreToolUse", call);
    run.release();
    await run.gone(pids);

    const { all, told } = agent.endBatch({ ...call, tool_response: repo.holdstrue(["check", "--status"]).stdout });
    expect(run.outcomes()).toEqual(["failed"]);
    expect(all + agent.shell("true").said).not.toContain("After you stopped");
    expect(told).toContain("In the background, test failed");
  });

  test("is not told to an agent that a stop has sent back for it before the result was stored", async () => {
    const { agent, run } = brokenWork();
    await run.toEnd();
    const { evidenceStore } = run.open();
    const { sessions } = run.state();
    changeState(evidenceStore, (state) => state.sessions.splice(0));
    expect((await agent.stop()).back).toContain("adds two numbers");

    changeState(evidenceStore, (state) => state.sessions.push(...sessions));
    expect(agent.shell("true").said).toBe("");
  });

  test("is not told once the check has passed", async () => {
    const { repo, agent, run } = brokenWork();
    await run.toEnd();

    repo.person(() => repo.write("src/sum.mjs", SUM));
    expect(repo.check().status).toBe("passed");
    expect(agent.prompt("Go on").all).not.toContain("background");
    expect(run.state()).toBeUndefined();
  });

  test("is not told if it is known, or is from before the work, but a new one beside it is", async () => {
    const before = (repo) => {
      repo.write("src/sum.mjs", BROKEN_SUM);
      repo.write(".git/go", "");
      repo.check();
      rmSync(repo.path(".git/pid"));
    };
    const { agent, run } = backgroundWork(undefined, { before });
    agent.write("README.md", "# One\n");
    await run.toEnd();
    expect(run.outcomes()).toEqual(["failed", "failed"]);
    expect(run.state()).toBeUndefined();

    agent.write("src/sum.mjs", BROKEN_SUM.replace("/ 2", "/ 3"));
    const known = receiptsOf(run.open().evidenceStore, "test")[0].tests.failing;
    await run.toEnd({ known });
    const { said } = agent.shell("true");
    expect(said).toContain("halves");
    expect(said).toContain("new with this work");

    agent.write("README.md", "# Two\n");
    await run.toEnd({ known: receiptsOf(run.open().evidenceStore, "test")[0].tests.failing });
    expect(run.state()).toBeUndefined();
  });

  test("raises an alert, and with `wake` wakes an idle agent, as often as a stop may send it back", async () => {
    const { repo, agent, run } = brokenWork(undefined, { background: "wake" });
    await run.toEnd({ wakeCommand: ["touch", repo.path(".git/woken; true")] });

    await until(() => existsSync(repo.path(".git/woken; true")));
    expect(existsSync(alertPath(run.open().worktree))).toBe(true);
    expect(takeWake(run.open(), nameOf(agent))).toBe(false);
    expect(takeAlert(run.open(), nameOf(agent))).toContain("In the background, test failed");
    expect(takeAlert(run.open(), nameOf(agent))).toBeUndefined();
    expect(agent.shell("true")).toMatchObject({
      said: expect.stringContaining("adds two"),
      told: expect.stringContaining("test failed"),
    });
    expect(readdirSync(`${repo.home}/.local/state/holdstrue/wake`)).toEqual([]);

    await run.toEnd();
    const wakesAfter = (reasons) => {
      updateWork(run.open().evidenceStore, nameOf(agent), { returns: { promptAt: 1, reasons } });
      return takeWake(run.open(), nameOf(agent));
    };
    expect(wakesAfter([["a"], ["b"], ["c"]])).toBe(false);
    expect(wakesAfter([["a"], ["b"]])).toBe(true);
  });

  test("wakes no agent, and names the files, if a person's edit came before the run", async () => {
    const { repo, agent, run } = backgroundWork(undefined, { background: "wake" });
    const pids = await run.start();
    repo.person(() => repo.write("src/sum.mjs", BROKEN_SUM));
    await run.gone(pids);
    await run.toEnd({ names: [] });

    expect(takeWake(run.open(), nameOf(agent))).toBe(false);
    expect(agent.prompt("Go on").said).toContain("It may not be yours: someone else had changed src/sum.mjs.");
  });

  test("wakes the agent for a failure that leaves a file, which is not someone else's edit", async () => {
    const { agent, run } = brokenWork({ test: gated("date +%N > sum.actual; false") }, { background: "wake" });
    await run.toEnd();

    expect(takeWake(run.open(), nameOf(agent))).toBe(true);
    expect(agent.prompt("Go on").said).toContain("After you stopped, test failed in the background.\n");
  });

  test("wakes no agent by default", async () => {
    const { agent, run } = brokenWork({ test: gated("false") });
    await run.toEnd();

    expect(takeWake(run.open(), nameOf(agent))).toBe(false);
    expect(agent.prompt("Go on").said).toContain("failed with exit code 1");
  });
});

test("a late pass with findings is one line for the person", async () => {
  const { agent, run } = backgroundWork();
  agent.edit("test/sum.test.mjs", 'test("halves"', 'test.skip("halves"');
  await run.toEnd();

  const { said, told } = agent.prompt("Go on");
  expect(said).toBe("");
  expect(told).toMatch(/^\[holdstrue\] In the background, test passed with findings: .*halves.*$/);
});

describe("what it writes", () => {
  const WRITES = "date +%N > run.log; date +%N > seen.txt";

  test("is nobody's work, while what a person writes meanwhile is theirs", async () => {
    const { repo, agent, run } = backgroundWork({ test: { run: gated(WRITES), inputs: ["src/**"] } });
    agent.shell("echo 1 > run.log");
    agent.shell("cat run.log README.md");
    const pids = await run.start();

    repo.personReplaces("README.md", "Sums", "Sums and halves");
    repo.person("mkdir reports; echo mine > reports/notes.md; echo 1,2 > results.csv");
    run.release();
    await run.gone(pids);

    const { said } = agent.prompt("Tidy up");
    expect(said).toMatch(/README\.md:1 changed after you read it, not by you/);
    expect(said).toContain("Changed: run.log:1. Read again");
    expect(agent.write("run.log", "mine\n").held).toBe(false);
    expect(agent.shell("rm run.log")).toMatchObject({ said: "", told: "" });
    for (const command of ["rm results.csv", "rm reports/notes.md", "git checkout README.md"])
      expect(agent.shell(command).held, command).toBe(true);
  });

  test.each(["survey.json", "results.json"])("is not %s, which a person saves during every run", async (name) => {
    const { repo, agent, run } = backgroundWork({ test: gated("unlink .git/go") });
    let pids = await run.start();
    for (const draft of ["one", "two"]) {
      if (draft === "two") pids = await run.begun();
      repo.person(`echo ${draft} > ${name}`);
      run.release();
    }
    await run.gone(pids);

    expect(repo.standing().status).toBe("stale");
    expect(agent.prompt("Tidy up").told).toContain(`test gave no proof, as ${name} changed while it ran`);
    expect(agent.shell(`rm ${name}`).held).toBe(true);
  });

  test("keeps no failure from being told, nor a pass from counting if it is the same each time", async () => {
    const failing = backgroundWork({ test: gated(`${WRITES}; false`) });
    await failing.run.toEnd();
    expect(failing.agent.prompt("Go on").said).toContain("After you stopped, test failed");

    const { repo, run } = backgroundWork({ test: gated("echo same > seen.txt") });
    await run.toEnd();
    expect(repo.standing().status).toBe("passed");
  });

  test("is no change of the turn and no loss, though a command of the agent's ran beside it", async () => {
    const writesAndWaits = `${WRITES}; touch .git/wrote; while [ -e .git/hold ]; do sleep 0.02; done`;
    const { repo, agent, run } = backgroundWork({ test: gated(writesAndWaits), lint: counting("lint") });
    repo.write(".git/go", "");
    expect(repo.check("test").status).toBe("passed");
    repo.person("echo mine > run.log; echo more >> README.md; rm .git/pid .git/wrote; touch .git/hold");

    const pids = await run.start({ names: ["test"] });
    agent.prompt("Look around");
    const beside = agent.shell("node -e 1; touch .git/go; until [ -e .git/wrote ]; do sleep 0.02; done");
    expect(beside).toMatchObject({ said: "", told: "" });

    expect(await agent.stop()).toEqual({});
    expect(repo.runs()).not.toContain("lint");
    expect(pids.filter(isRunning)).toEqual(pids);
    expect(agent.shell("rm seen.txt")).toMatchObject({ said: "", told: "" });
  });
});
