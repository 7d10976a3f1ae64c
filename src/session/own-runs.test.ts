import { describe, expect, test } from "vitest";
import { simulatedAgent } from "../../test/kit/agent.ts";
import { BROKEN_SUM, project, SUM, work } from "../../test/kit/project.ts";
import { HOLDSTRUE, repository } from "../../test/kit/repository.ts";

describe("the agent's own run", () => {
  test("is a receipt, with its tests and who ran it", () => {
    const { repo, agent } = work({ test: "npm test" });
    agent.shell("cd src && cd .. && CI=1 npm run test 2>&1");
    expect(repo.standing()).toMatchObject({
      status: "passed",
      receipt: { exitCode: 0, tests: { passed: 2 }, by: { kind: "agent", host: "claude", session: agent.session } },
    });

    agent.write("src/sum.mjs", BROKEN_SUM);
    agent.shell("npm test");
    expect(repo.standing()).toMatchObject({
      status: "failed",
      receipt: { tests: { failing: [expect.stringContaining("adds")] } },
    });
  });

  test("piped into tail is partial, while holdstrue's own run piped into tail is true", () => {
    const { repo, agent } = work();
    agent.write("src/sum.mjs", BROKEN_SUM);
    agent.shell("node --test | tail -3");
    expect(repo.standing()).toMatchObject({ status: "missing", partial: "it was piped" });

    expect(agent.shell(`node ${HOLDSTRUE} check | tail -1`).output).toMatch(/^test +failed +.*adds two numbers/);
    expect(repo.standing().status).toBe("failed");
  });

  test("in a chain proves each check if it passes, and if it fails only a test that it names", () => {
    const { repo, agent } = work({ lint: "node --check src/sum.mjs", test: "node --test" });
    const statuses = () =>
      repo.json("check", "--status").checks.map(({ status, receipt }) => [status, receipt.tests?.passed]);
    agent.shell("node --check src/sum.mjs && node --test");
    expect(statuses()).toEqual([
      ["passed", undefined],
      ["passed", 2],
    ]);

    agent.write("src/sum.mjs", BROKEN_SUM);
    agent.shell("node --check src/sum.mjs && node --test");
    expect(statuses().map(([status]) => status)).toEqual(["stale", "failed"]);
  });

  test("between a stash and its pop proves nothing, however often it is made", () => {
    const { repo, agent } = work();
    agent.write("src/sum.mjs", BROKEN_SUM);
    for (let round = 0; round < 2; round++) agent.shell("git stash && node --test && git stash pop");

    expect(repo.standing()).toMatchObject({ status: "stale", changed: ["src/sum.mjs"] });
  });

  test("between two writes by redirect proves nothing, however often it is made", () => {
    const { repo, agent } = work({ test: "test -s flag" }, { files: { flag: "" } });
    for (let round = 0; round < 2; round++) agent.shell("echo on > flag && test -s flag && : > flag");

    expect(repo.standing()).toMatchObject({ status: "stale", changed: ["flag"] });
  });

  test.each([
    ["PostToolUse", { tool_response: { stdout: "", backgroundTaskId: "b1", timedOutAfterMs: 120_000 } }],
    ["PostToolUse", { tool_response: { stdout: "", interrupted: true } }],
    ["PostToolUse", { tool_response: { stdout: "", exitMeaning: "no_match" } }],
    ["PostToolUseFailure", { error: "Exit code 124" }],
    ["PostToolUseFailure", { error: "Exit code 143\nCommand timed out" }],
  ])("is partial after %s with %j", (event, fields) => {
    const { repo, agent } = work();
    const call = { tool_name: "Bash", tool_input: { command: "node --test" }, tool_use_id: "one" };
    agent.hook("PreToolUse", call);
    agent.hook(event, { ...call, ...fields });

    expect(repo.standing()).toMatchObject({ status: "missing", partial: expect.stringContaining("timed out") });
  });

  test("is partial if another hook rewrote it", () => {
    const { repo, agent } = work();
    const call = (command) => ({ tool_name: "Bash", tool_input: { command }, tool_use_id: "one" });
    agent.hook("PreToolUse", call("node --test"));
    agent.hook("PostToolUse", { ...call("node --test | tail"), tool_response: { stdout: "" } });

    expect(repo.standing()).toMatchObject({ status: "missing", partial: "another hook rewrote it" });
  });

  test("through exec is a receipt too", () => {
    const repo = project();
    repo.holdstrue(["exec", "--session", "s", "--", "node --test"]);

    expect(repo.standing()).toMatchObject({ status: "passed", receipt: { by: { host: "exec" } } });
  });
});

describe("a push", () => {
  const pushing = () => {
    const scene = work();
    scene.repo.sh("git init -q --bare ../remote.git && git remote add origin ../remote.git");
    return scene;
  };

  test("on checks that do not pass runs, with one note for each tree", () => {
    const { repo, agent } = pushing();
    expect(agent.shell("git push origin main").said).toMatch(/not proven: test missing\. Run ".* check"/);
    expect(repo.sh("git -C ../remote.git branch")).toContain("main");
    expect(agent.shell("git push origin main").said).toBe("");

    agent.write("src/sum.mjs", BROKEN_SUM);
    repo.check();
    expect(agent.shell("git commit -qam work && git -C . push origin main").said).toContain("test failed");
  });

  test("has no note if the checks pass, or run on the same line", () => {
    const { agent } = pushing();
    expect(agent.shell("node --test && git push origin main").said).toBe("");
    expect(agent.shell("git push origin main").said).toBe("");

    agent.write("src/sum.mjs", `${SUM}\n`);
    expect(agent.shell("git stash push -q && git stash pop -q && echo git push").said).toBe("");
  });

  test.each([
    ["git push; holdstrue check", true],
    ["git push && node --test", true],
    ["holdstrue check lint && git push", true],
    ["holdstrue check --related && git push", true],
    ["holdstrue check && git push", false],
    ["git -C ../remote.git push", false],
    ["cd ../remote.git && git push", false],
  ])("in %j is noted: %s", (command, noted) => {
    expect(pushing().agent.shell(command, { shows: "" }).said.includes("not proven")).toBe(noted);
  });

  test("that also commits unseen changes gets both notes", () => {
    const { repo, agent } = pushing();
    repo.person("echo more >> README.md");

    expect(agent.shell("git commit -qam work && git push origin main").said).toMatch(
      /not seen, in README.md.*\n.*not proven/,
    );
  });
});

test("an agent is told of `check` once, at the start, and only if there are checks", () => {
  const agent = simulatedAgent(project(), { start: false });

  expect(agent.restart("startup").said).toMatch(/checks are test\. ".* check \[NAME\.\.\.\]".*even if you pipe it/);
  expect(agent.prompt("Go").said + agent.shell("ls").said).toBe("");
  expect(agent.restart("resume").said).not.toContain("pipe");
  expect(simulatedAgent(repository(), { start: false }).restart("startup").said).toBe("");
});
