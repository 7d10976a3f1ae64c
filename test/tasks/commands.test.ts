import { expect, test } from "vitest";
import { simulatedAgent } from "../kit/agent.ts";
import { CONFIG_FILE } from "../kit/project.ts";
import { AUDITED, FIX, taskIn, taskProject } from "../kit/tasks.ts";

function refusal(repo, args, options = undefined) {
  const { status, stdout, stderr } = repo.holdstrue(args, options);
  expect([status, stdout, stderr.split("\n").length]).toEqual([2, "", 2]);
  return stderr;
}

test("a task is made from a file or from text, on a base and with chosen checks", () => {
  const repo = taskProject({}, { checks: { lint: "true", test: "true", slow: { run: "true", when: "manual" } } });
  repo.sh("git tag old; git commit -q --allow-empty -m later");
  repo.write("task.md", AUDITED.replaceAll("\n", "\r\n"));

  expect(repo.json("task", "new", "修复求和")).toMatchObject({
    title: "修复求和",
    status: "ready",
    stage: "implement",
    worktree: null,
    checks: ["lint", "test"],
  });
  expect(repo.json("task", "new", "task.md", "--base", "old", "--check", "slow")).toMatchObject({
    branch: expect.stringMatching(/^holdstrue\/mend-the-sum-t\w{7}$/),
    base: repo.sh("git rev-parse old").trim(),
    checks: ["test", "slow"],
    limits: { lifespan: 72 * 3_600_000, milestones: 20 },
  });
  expect(repo.json("task", "list").tasks.map(({ title }) => title)).toEqual(["Mend the sum", "修复求和"]);
});

test("a mistake gets one line, and no task is made", () => {
  const repo = taskProject();
  repo.write("task.md", AUDITED.replace("check: test", "check: tset"));
  repo.write(".holdstrue/workflows/own.yaml", "stages:\n  work:\n    skill: implement\n    exit: [dif]\n");
  const making = (...args) => refusal(repo, ["task", "new", ...args]);

  expect(making("task.md")).toMatch(/task.md:4: .*"tset".*Did you mean "test"/);
  expect(making("tsak.md")).toContain("tsak.md: there is no such file");
  expect(making("Mend", "--workflow", "own")).toContain(
    '.holdstrue/workflows/own.yaml:4: "dif" is no condition. Did you mean "diff"?',
  );
  expect(refusal(repo, ["trust"])).toContain("own.yaml:4:");
  expect(making("Mend", "--workflow", "fox")).toContain('Did you mean "fix"?');
  expect(making("Mend", "--check", "tests")).toContain('Did you mean "test"?');
  expect(making("Mend", "--base", "nowhere")).toContain("names no commit");
  expect(making("Mend", "--limit", "attempts=0")).toContain("above 0");
  expect(making("Mend", "--limit", "milestones=1")).toContain("1 live milestone");
  expect(refusal(taskProject({}, { checks: {} }), ["task", "new", "Mend"])).toContain("Nothing could prove this task");
  expect(refusal(repo, ["run", "t0"])).toContain("There is no task");
  expect(repo.json("task", "list").tasks).toEqual([]);
});

test("a project's skill overrides the built-in one once it is trusted, and a task pins it", () => {
  const repo = taskProject({ implement: FIX });
  const skill = ".holdstrue/skills/implement/SKILL.md";
  repo.write(skill, "\ufeff---\r\nname: implement\r\n---\r\nOUR OWN WAY\r\n");

  expect(refusal(repo, ["task", "new", "Mend"])).toContain(`${skill} is not trusted`);
  expect(repo.holdstrue(["trust"]).stdout).toContain(skill);
  const task = repo.task();
  repo.write(skill, "ANOTHER WAY");

  expect(task.run().code).toBe(0);
  expect(repo.briefOf("implement")).toContain("question.\n\nOUR OWN WAY\n\n## The request");
});

test("an agent that cannot be started, or is not trusted, uses no attempt", () => {
  const repo = taskProject({}, { agents: { lost: "./no-such-agent" } });
  const task = repo.task();
  repo.write(CONFIG_FILE, repo.read(CONFIG_FILE).replace('"agents":{', '"agents":{"new":"true",'));

  expect(task.run("--agent", "new")).toMatchObject({ code: 2, stderr: expect.stringContaining('no agent "new"') });
  expect(task.run("--agent", "codex")).toMatchObject({ code: 2, stderr: expect.stringContaining("PATH") });
  expect(task.run()).toMatchObject({ code: 3, attempt: { number: 1 }, blocker: { type: "environment" } });
});

test("checks run outside a sandbox only with a person's consent", () => {
  const repo = taskProject({ implement: FIX }, { verify: "ask" });
  const task = repo.task();

  expect(refusal(repo, ["run", task.id])).toContain("--unsandboxed-checks");
  expect(refusal(repo, ["run", task.id, "--unsandboxed-checks"], { env: { CLAUDECODE: "1" } })).toContain(
    "A person must",
  );
  expect(repo.calls()).toEqual([]);
  expect(task.run("--unsandboxed-checks").code).toBe(0);
});

test("a brief has each open task's card and what remains", () => {
  const repo = taskProject({ implement: FIX });
  const [open, done] = [repo.task("Still open"), taskIn(repo, repo.json("task", "new", "Finished"))];
  done.run();
  const line = `- ${open.id} "Still open": ready; remains: implement, verify, delivery`;

  expect(repo.json("brief")).toMatchObject({ text: expect.stringContaining(line), tasks: [{ id: open.id }] });
  expect(JSON.stringify(simulatedAgent(repo, { start: false }).restart("startup"))).toContain(
    `${open.id} \\"Still open\\"`,
  );
});

test("task list --open says that none is open, where all have ended", () => {
  const repo = taskProject();
  repo.json("task", "cancel", repo.task("Mend the sum").id);

  expect(repo.holdstrue(["task", "list", "--open"]).stdout).toMatch(/^There are no open tasks\./);
});

test("init lists an agent apart from the checks", () => {
  const repo = taskProject({}, { checks: { test: "true" }, agents: { mine: "./agent.sh" } });

  expect(repo.holdstrue(["init", "--host", "claude"]).stdout).toMatch(
    /stops:\n {2}test {2}true\n.*`related` command.\nProbes and agents, which facts and tasks may run:\n {2}agent mine: \.\/agent\.sh\n/,
  );
});
