import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { HOLDSTRUE } from "../kit/repository.ts";
import { FEATURE, FIX, raise, report, taskProject } from "../kit/tasks.ts";

const stage = (more) => `{ skill: implement, access: read, exit: { report: { required: [summary] } }, ${more} }`;
const TRIP = `
stages:
  search: ${stage("uses: [city]")}
  compare: ${stage("uses: [budget]")}
  details: ${stage("uses: [passport]")}
  pay: { gate: Pay? }
  void-papers: ${stage("repairs: passport")}
`;
const DONE = report({ summary: "Done." });

/** Says that it is at work, and goes on once the test lets it. */
const PAUSE = 'touch "$HOME/working"; until [ -e "$HOME/go" ]; do sleep 0.05; done';

async function amendedAtWork(repo, task, ...args) {
  const runner = repo.start(["run", task.id]);
  await expect.poll(() => existsSync(`${repo.home}/working`), { timeout: 20_000 }).toBe(true);
  expect(repo.holdstrue(["task", "amend", task.id, ...args]).stderr).toBe("");
  repo.write(`${repo.home}/go`, "");
  return runner.closed;
}

test("a correction in the third stage runs its repair, and not the stages before", async () => {
  const repo = taskProject(
    { search: DONE, compare: DONE, details: [`${PAUSE}; ${DONE}`, DONE], "void-papers": DONE },
    { workflow: TRIP },
  );
  const task = repo.task("Book a trip", "--set", "city=Oslo", "--set", "passport=A1", "--limit", "attempts=1");

  expect(await amendedAtWork(repo, task, "Use my new passport", "--set", "passport=B2")).toBe(3);
  expect(repo.calls()).toEqual(["search", "compare", "details", "void-papers", "details"]);
  expect(repo.briefOf("details", 2)).toMatch(/passport = B2[\s\S]*Use my new passport/);
  expect(task.card().milestones.map(({ constraints }) => constraints)).toEqual([
    { city: "Oslo" },
    {},
    { passport: "B2" },
  ]);

  const amend = (...args) => repo.holdstrue(["task", "amend", task.id, ...args]);
  expect(amend("--set", "pasport=C3").stderr).toContain('Did you mean "passport"?');
  expect(amend("--set", "passport=B2").stderr).toContain("already");
  expect(amend(" ").status).toBe(2);
  expect(amend("Cheaper", "--set", "budget=500").stdout).toContain("reopens: compare, details, pay");
  expect([task.run().code, repo.holdstrue(["gate", "approve", task.id]).status, task.run().code]).toEqual([3, 0, 0]);
  expect(repo.calls().slice(5)).toEqual(["compare", "details"]);
  expect(amend("Too late").stderr).toContain("is done");
  expect(repo.json("task", "list").tasks).toHaveLength(1);
});

test("a running agent hears of a correction at its next call, once, and its attempt stands", async () => {
  const call = `node ${HOLDSTRUE} exec --session "$HOLDSTRUE_SESSION" -- true 2>> "$HOME/heard"`;
  const repo = taskProject({ implement: `${PAUSE}; ${call}; ${call}; ${FIX}` });
  const task = repo.task();

  expect(await amendedAtWork(repo, task, "Keep the name")).toBe(0);
  expect(repo.read(`${repo.home}/heard`)).toBe(
    "[holdstrue] A person has corrected your task. This overrides your brief:\n  | Keep the name\n",
  );
  expect(repo.calls()).toEqual(["implement"]);
});

test("an agent that never heard the correction is followed by one that has it in its brief", async () => {
  const repo = taskProject({ implement: `${PAUSE}; ${FIX}` });
  const task = repo.task("Mend the sum", "--limit", "attempts=1");

  expect(await amendedAtWork(repo, task, "Keep the name")).toBe(0);
  expect(repo.briefOf("implement", 2)).toContain("Keep the name");
});

test.each([
  [{ tests: "Cover zero." }, ["clarify", "test", "review"], "accept"],
  [{ interface: "It takes a list." }, ["clarify", "design"], "approach"],
  [{}, ["clarify", "locate", "design"], "approach"],
  [{ unheard: "of" }, ["clarify", "locate", "design"], "approach"],
])("free text goes to clarify, whose keys %j decide what reopens", (constraints, calls, gate) => {
  const clarify = [
    report({ summary: "Add.", constraints: { tests: "Any.", details: "the agent's" } }),
    report({ summary: "Add.", constraints }),
  ];
  const repo = taskProject({ ...FEATURE, clarify });
  const task = repo.task("Mend the sum", "--workflow", "feature", "--set", "details=mine");
  expect([task.run().code, repo.holdstrue(["gate", "approve", task.id]).status, task.run().code]).toEqual([3, 0, 3]);

  repo.holdstrue(["task", "amend", task.id, "I have changed my mind"]);
  expect(task.run()).toMatchObject({
    code: 3,
    gate: { stage: gate },
    constraints: { details: "mine", tests: "Any.", ...constraints },
  });
  expect(repo.calls().slice(6)).toEqual(calls);
  expect(repo.briefOf("clarify", 2)).toMatch(/I have changed my mind[\s\S]*tests \(for test\)/);
});

test("a correction answers an agent's question", () => {
  const repo = taskProject({ implement: [raise("requirement", "Add or multiply?"), FIX] });
  const task = repo.task();

  expect(task.run()).toMatchObject({ code: 3, action: expect.stringContaining("task amend") });
  repo.holdstrue(["task", "amend", task.id, "Add"]);
  expect(task.run().code).toBe(0);
});

test("a value that is set after some words is not replaced by what clarify makes of those", () => {
  const clarify = [
    report({ summary: "Add." }),
    report({ summary: "Add.", constraints: { details: "theirs", tests: "zero" } }),
  ];
  const repo = taskProject({ ...FEATURE, clarify });
  const task = repo.task("Mend the sum", "--workflow", "feature");
  task.run();
  repo.holdstrue(["task", "amend", task.id, "Some words"]);
  repo.holdstrue(["task", "amend", task.id, "--set", "details=mine"]);

  expect(task.run().constraints).toEqual({ details: "mine", tests: "zero" });
});
