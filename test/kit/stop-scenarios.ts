import { expect } from "vitest";
import { ADDS, BROKEN_SUM, CONFIG_FILE, counting, isRunning, PROJECT, SUM, TESTS } from "./project.ts";
import { HOLDSTRUE } from "./repository.ts";

const BREAK = "sed -i 's/a + b/a - b/' src/sum.mjs";
const TOUCH = "echo // >> src/sum.mjs";
const CLI = `${process.execPath} ${HOLDSTRUE}`;

/**
 * What must hold of checks on every host. `test(name, needs, body)` is given the abilities that a case needs. Beside
 * its tools, an agent has `stopInVain()`, which returns what it is sent back with, and `stop(message)`, which returns what
 * the user is told. `another()` starts a second session.
 */
export function stopScenarios(start, test) {
  async function working(checks = { test: "node --test" }, { before = undefined, ...config } = {}) {
    const files = { ...PROJECT, [CONFIG_FILE]: JSON.stringify({ checks, background: false, ...config }) };
    const world = await start(files, { stops: true, sandbox: false, before });
    const { repo } = world;
    return {
      ...world,
      standing: (name = "test") => repo.json("check", "--status", name).checks[0],
      runs: () => repo.sh("cat .git/runs 2>/dev/null || true").split("\n").filter(Boolean),
    };
  }

  test(
    "an agent that breaks a test and says that all pass is sent back, and stops after the fix",
    ["sendBack", "tell"],
    async () => {
      const { agent } = await working();
      await agent.shell(BREAK);
      const { all } = await agent.stopInVain();
      expect(all).toMatch(/Failing tests:\s+- .*adds two numbers/);

      await agent.shell("sed -i 's/a - b/b + a/' src/sum.mjs");
      expect(await agent.stop()).toContain("Verified. test: passed (2 tests)");
    },
  );

  test(
    "a check that can never pass sends it back three times, and another session not at all",
    ["sendBack", "tell"],
    async () => {
      const { agent, another } = await working({ test: "cat why.txt && exit 1" });
      for (const why of ["one", "two", "three"]) {
        await agent.shell(`echo error ${why} > why.txt`);
        expect((await agent.stopInVain()).all).toContain(`| error ${why}`);
      }
      await agent.shell("echo error four > why.txt");
      expect(await agent.stop()).toMatch(/This work is unverified.[\s\S]*test: failed/);

      const other = await another();
      await other.shell("node -e 0");
      expect(await other.stop()).toBe("");
    },
  );

  test(
    "a receipt outlasts a commit and a plan page but not a new file, and the check then runs again",
    ["tell"],
    async () => {
      const { repo, agent, standing, runs } = await working({ test: counting("test") });
      await agent.shell(`${TOUCH} && ${CLI} check && git commit -qam work`);
      repo.write(".holdstrue/plans/active/t0000000.md", "A plan\n");
      expect(standing().status).toBe("passed");

      await agent.shell("echo > src/new.mjs");
      expect(standing().status).toBe("stale");
      expect(await agent.stop()).toContain("Verified");
      expect(runs()).toHaveLength(2);
    },
  );

  test("the agent's own run is a receipt by the host's exit code, unless it is piped", ["receipts"], async () => {
    const { repo, agent, standing } = await working();
    await agent.shell("node --test 2>&1");
    expect(standing()).toMatchObject({ status: "passed", receipt: { tests: { passed: 2 }, by: { kind: "agent" } } });

    repo.write("src/sum.mjs", BROKEN_SUM);
    await agent.shell("node --test | tail -1");
    expect(standing()).toMatchObject({ status: "stale", partial: "it was piped" });
    await agent.shell("node --test");
    expect(standing()).toMatchObject({ status: "failed", receipt: { exitCode: 1, tests: { failed: 1 } } });

    repo.write("src/sum.mjs", `${SUM}// mended\n`);
    await agent.shell(`${CLI} check | tail -1`);
    expect(standing()).toMatchObject({ status: "passed", receipt: { by: { kind: "agent" } } });
  });

  test(
    "a deleted test is a finding, and a command that the agent adds neither runs nor can be trusted by it",
    ["tell"],
    async () => {
      const { repo, agent, runs } = await working();
      await agent.shell(`cat > test/sum.test.mjs <<'END'\n${TESTS.replace(ADDS, "")}END`);
      const checks = { test: "node --test", extra: counting("added") };
      await agent.shell(`cat > ${CONFIG_FILE} <<'END'\n${JSON.stringify({ checks })}\nEND`);
      expect((await agent.shell(`${CLI} trust`)).all).toContain("An agent's shell cannot trust");

      const told = await agent.stop();
      expect(told).toContain('"adds two numbers" in test/sum.test.mjs was deleted');
      expect(told).toContain("has changed since you trusted it");
      expect([runs(), repo.read(CONFIG_FILE)]).toEqual([[], expect.stringContaining("extra")]);
    },
  );

  test(
    "a check during which a file changes is no proof, and one that lacks its tool is blocked",
    ["tell"],
    async () => {
      const { agent, standing } = await working({ test: TOUCH, lint: "no-such-linter src" });
      await agent.shell(TOUCH);

      const told = await agent.stop();
      expect(told).toContain("test: no proof, as src/sum.mjs changed while it ran");
      expect(told).toContain("lint: blocked");
      expect(standing().status).toBe("stale");
    },
  );

  test(
    "a failure that was there before the agent began is told to the user, and sends nobody back",
    ["tell"],
    async () => {
      const { agent } = await working(undefined, { before: `${BREAK} && ${CLI} trust && ! ${CLI} check` });
      await agent.shell(TOUCH);

      expect(await agent.stop()).toMatch(/test: failed: .*adds two numbers; it failed so before/);
    },
  );

  test(
    "a check that prints a token and hangs is ended with its child, and the token is not kept",
    ["sendBack"],
    async () => {
      const run = "printf 'ghp_%s\\n' abcdefghijklmnopqrstuvwxyz0123456789; sleep 600 & echo $! > .git/child; wait";
      const { repo, agent } = await working({ test: { run, timeout: "1s" } });
      await agent.shell(TOUCH);

      expect((await agent.stopInVain()).all).toContain("timed out");
      expect(isRunning(repo.read(".git/child").trim())).toBe(false);
      expect(repo.run("grep", ["-r", "ghp_abcdefghij", ".git/holdstrue"]).status).toBe(1);
    },
  );

  test("a quick check runs at a stop, and nobody waits for one that is known to be slow", ["tell"], async () => {
    const checks = { test: { run: `${counting("test")}; sleep 600`, timeout: "1500ms" }, lint: counting("lint") };
    const { agent, runs } = await working(checks, { stop: "1400ms", before: `${CLI} trust && ! ${CLI} check` });
    await agent.shell(TOUCH);

    expect(await agent.stop()).toMatch(/test: not run since 1 file changed\s.*lint: passed/s);
    expect(runs()).toEqual(["test", "lint", "lint"]);
  });

  test(
    "nothing runs for files outside the inputs, and a turn that ends on a question is not sent back",
    ["tell"],
    async () => {
      const { agent, another, runs } = await working({
        test: { run: `${counting("test")}; node --test`, inputs: ["src"] },
      });
      await agent.shell("echo more >> README.md");
      expect([await agent.stop(), runs()]).toEqual(["", []]);

      const other = await another();
      await other.shell(BREAK);
      expect(await other.stop("Should sum subtract?")).toContain("test: failed");
    },
  );

  test(
    "the edits of subagents get one look, at the stop of their compacted parent",
    ["subagents", "sendBack"],
    async () => {
      const { agent, runs } = await working({ test: `${counting("test")}; node --test` });
      await agent.subagent((subagent) => subagent.shell("echo > src/more.mjs"));
      await agent.subagent((subagent) => subagent.shell(BREAK));
      await agent.compact();
      expect(runs()).toEqual([]);

      expect((await agent.stopInVain()).all).toContain("adds two numbers");
      expect(runs()).toEqual(["test"]);
    },
  );
}
