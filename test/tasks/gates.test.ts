import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { HOLDSTRUE } from "../kit/repository.ts";
import { DESIGN, FEATURE, FIX, QUICK_CHECK, REVIEW, report, taskProject } from "../kit/tasks.ts";

/** A task of the workflow `feature`, at its first gate or, if that is approved, its second. */
function atGate(stage, scripts = {}) {
  const repo = taskProject({ ...FEATURE, ...scripts }, { checks: { test: `echo >> "$HOME/checked"; ${QUICK_CHECK}` } });
  const task = repo.task("Mend the sum", "--workflow", "feature");
  const gate = (verb, ...args) => repo.holdstrue(["gate", verb, task.id, ...args]);
  if (stage === "accept") expect([task.run().code, gate("approve").status]).toEqual([3, 0]);
  expect(task.run()).toMatchObject({ code: 3, status: "waiting", who: "person", gate: { stage } });
  return {
    repo,
    task,
    gate,
    shown: () => repo.json("gate", "show", task.id),
    checked: () => repo.read(`${repo.home}/checked`).length,
  };
}

test("a design's approval survives the implementation, and its option becomes a constraint", () => {
  const { repo, task, gate, shown } = atGate("approach");
  expect(repo.json("gate", "list").gates).toMatchObject([{ task: task.id, stage: "approach" }]);
  expect(shown()).toMatchObject({
    background: expect.stringContaining(DESIGN.design),
    options: DESIGN.options,
    recommended: "plus",
    risks: DESIGN.risks,
    diff: "",
  });

  const events = task.card().trace.length;
  expect([task.run().code, task.card().trace.length]).toEqual([3, events]);
  expect(gate("approve", "--option", "reduse").stderr).toContain('Did you mean "reduce"?');
  expect(gate("approve", "--option", "reduce").status).toBe(0);
  expect(task.run()).toMatchObject({ code: 3, stage: "accept", constraints: { approach: "reduce" } });
  expect(repo.briefOf("implement")).toContain("approach, choosing reduce: A fold");
  expect(task.card().milestones.find(({ name }) => name === "implement").constraints).toEqual({ approach: "reduce" });
  expect(gate("show").stdout).toMatch(
    /Background[\s\S]*rollback: Revert the commit[\s\S]*Diff[\s\S]*\+export const sum[\s\S]*Evidence[\s\S]*check test passed[\s\S]*Risks[\s\S]*Options[\s\S]*Recommendation/,
  );

  gate("approve");
  expect(task.run().code).toBe(0);
  expect(task.events("asked").map(({ gate }) => gate.stage)).toEqual(["approach", "accept"]);
  expect(repo.calls()).toEqual(["clarify", "locate", "design", "implement", "test", "review"]);
  expect(repo.holdstrue(["task", "show", task.id, "--report"]).stdout).toMatch(
    /approach: test approved on .* and chose reduce[\s\S]*## Rollback\n\nRevert the commit/,
  );
});

test("rejected, reworked and restarted, a task is checked again and asks again with the new evidence", () => {
  const { repo, task, gate, shown, checked } = atGate("accept", {
    implement: [FIX, "echo // REWORKED >> src/sum.mjs"],
  });
  const before = checked();

  expect(gate("reject").status).toBe(2);
  expect(gate("reject", "--reason", "Say why it adds").stdout).toContain("route: implement");
  expect(gate("approve").stderr).toContain("No gate");
  expect(task.run()).toMatchObject({ code: 3, stage: "accept" });
  expect(checked()).toBe(before + 1);
  expect(shown().diff).toContain("+// REWORKED");
  expect(repo.calls().slice(6)).toEqual(["implement", "test", "review"]);
  for (const stage of ["implement", "review"]) expect(repo.briefOf(stage, 2)).toContain("Say why it adds");
});

test.each([
  [[], "design", ["design"]],
  [["--type", "requirement"], "requirement", ["clarify", "locate", "design"]],
])("a design that is rejected with %j goes back", (flags, type, calls) => {
  const { repo, task, gate } = atGate("approach");
  gate("reject", "--reason", "Too clever", ...flags);

  expect(task.run()).toMatchObject({ code: 3, stage: "approach" });
  expect(task.failures()).toMatchObject([{ type, cause: "a person rejected it: Too clever" }]);
  expect(repo.calls().slice(3)).toEqual(calls);
  expect(repo.briefOf("design", 2)).toMatch(/Too clever[\s\S]*earlier report[\s\S]*do not subtract/);
});

test("an edit by hand makes a delivery's approval lapse, before it is given or after", () => {
  const { repo, task, gate, shown } = atGate("accept");
  const edit = (text) => repo.write(`${task.card().worktree}/README.md`, text);

  edit("one\n");
  expect(shown().lapsed).toBe("README.md changed");
  expect(gate("approve")).toMatchObject({ status: 1, stdout: expect.stringContaining("Nothing is approved") });
  expect([task.run().code, gate("approve").status]).toEqual([3, 0]);

  edit("two\n");
  expect(task.run()).toMatchObject({ code: 3, stage: "accept", approvals: [{ stage: "approach" }] });
  expect(task.events("delivered")).toEqual([]);
  expect(shown().diff).toContain("+two");
});

test("no agent can decide a gate or amend a task, and no check can", () => {
  const { repo, task } = atGate("approach");
  const events = task.card().trace.length;

  for (const env of [
    { CLAUDECODE: "1" },
    { CODEX_THREAD_ID: "x" },
    { HOLDSTRUE_TASK: task.id },
    { HOLDSTRUE_CHECKING: "/" },
  ])
    for (const args of [
      ["gate", "approve", task.id],
      ["gate", "reject", task.id, "--reason", "no"],
      ["task", "amend", task.id, "more"],
    ])
      expect(repo.holdstrue(args, { env })).toMatchObject({
        status: 2,
        stderr: expect.stringContaining("A person must"),
      });
  expect(task.card().trace).toHaveLength(events);
});

test.each([
  ["a risky path", "mkdir db; echo x > db/drop.sql", "It changes 1 risky file: db/drop.sql"],
  ["an integrity finding", "git rm -q test/sum.test.mjs", "Integrity: the test file test/sum.test.mjs was deleted"],
])("%s opens a gate in a workflow that has none", (_, script, risk) => {
  const repo = taskProject(
    { implement: [`${FIX}; ${script}`, "echo // >> src/sum.mjs"] },
    { tasks: { risky: "db/**" } },
  );
  const task = repo.task();

  expect(task.run()).toMatchObject({ code: 3, gate: { stage: "delivery" } });
  expect(repo.json("gate", "show", task.id).risks).toEqual([risk]);
  repo.holdstrue(["gate", "reject", task.id, "--reason", "Explain it"]);
  expect([task.run().code, repo.holdstrue(["gate", "approve", task.id]).status]).toEqual([3, 0]);

  repo.write(`${task.card().worktree}/README.md`, "edited\n");
  expect([task.run().code, repo.holdstrue(["gate", "approve", task.id]).status, task.run().code]).toEqual([3, 0, 0]);
  expect(repo.calls()).toEqual(["implement", "implement"]);
  expect(repo.holdstrue(["task", "show", task.id, "--report"]).stdout).toContain("They were shown: ");
});

describe("a changed expectation", () => {
  const BEND = "sed -i 's/sum(1, 2), 3/sum(1, 2), -1/' test/sum.test.mjs";
  const FINDING = /fails on the new code as it was: .* is now "assert.equal\(sum\(1, 2\), -1\);"/;
  const WORKFLOW = `version: 1
stages:
  implement: { skill: implement, exit: [checks, integrity] }
  audit: { role: auditor, skill: audit, exit: [audit] }
`;
  function audited(...clearances) {
    const audit = clearances.map((cleared) => report({ verdict: "approve", cleared }));
    const repo = taskProject({ implement: BEND, audit }, { checks: { test: "node --test" }, workflow: WORKFLOW });
    return { repo, task: repo.task("# Subtract\n\n## Acceptance criteria\n- It subtracts (check: test)\n") };
  }

  test("opens a gate, and sends no agent back", () => {
    const { repo, task } = audited([]);

    expect(task.run()).toMatchObject({ code: 3, gate: { stage: "delivery" } });
    expect(repo.json("gate", "show", task.id).risks).toEqual([expect.stringMatching(FINDING)]);
    expect(repo.calls()).toEqual(["implement", "audit"]);
  });

  test("is cleared by an auditor who names a criterion of the request", () => {
    const { repo, task } = audited([{ id: "e1", criterion: "c9" }], [{ id: "e1", criterion: "c1" }]);

    expect(task.run().code).toBe(0);
    expect(repo.briefOf("audit")).toMatch(FINDING);
    expect(task.failures()).toMatchObject([{ type: "agent", cause: expect.stringContaining('"c9"') }]);
    expect(task.events("delivered")[0].findings).toEqual([expect.stringContaining("criterion c1 calls for this")]);
  });

  test("is not cleared by its author", () => {
    const words = `the test "adds two numbers" in test/sum.test.mjs fails on the new code as it was: "assert.equal(sum(1, 2), 3);" is now "assert.equal(sum(1, 2), -1);"`;
    const implement = `${BEND}; ${report({ cleared: [{ id: "e1", finding: words, criterion: "c1" }] })}`;
    const repo = taskProject({ implement }, { checks: { test: "node --test" } });
    const task = repo.task();

    expect(task.run().code).toBe(3);
    expect(repo.json("gate", "show", task.id).risks).toEqual([`Integrity: ${words}`]);
  });
});

test("a reviewer's approval needs its release and rollback notes", () => {
  const { task } = atGate("accept", { review: [report({ verdict: "approve" }), report(REVIEW)] });

  expect(task.failures()).toMatchObject([
    { stage: "review", type: "agent", cause: expect.stringContaining("release") },
  ]);
});

test("at a terminal, run asks in place and goes on", async () => {
  const repo = taskProject({ ...FEATURE, implement: [FIX, "echo // >> src/sum.mjs"] });
  const task = repo.task("Mend the sum", "--workflow", "feature");
  const terminal = repo.launch("script", ["-qec", `node ${HOLDSTRUE} run ${task.id}`, "/dev/null"]);

  const answers = [
    ["later: ", "what?"],
    ["later: ", "reduce"],
    ["later: ", "r"],
    ["Why? ", "Once more"],
    ["Enter)? ", ""],
    ["later: ", "approve"],
  ];
  let seen = 0;
  for (const [prompt, answer] of answers) {
    await expect.poll(() => terminal.stdout.includes(prompt, seen), { timeout: 20_000 }).toBe(true);
    seen = terminal.stdout.length;
    terminal.child.stdin.write(`${answer}\n`);
  }

  expect(await terminal.closed).toBe(0);
  expect(task.card()).toMatchObject({ status: "done", constraints: { approach: "reduce" } });
  expect(task.events("rejected")).toMatchObject([{ reason: "Once more" }]);
});

test("the manual's own workflow has under 30 lines, and runs", () => {
  const manual = readFileSync(`${import.meta.dirname}/../../docs/reference/workflows.md`, "utf8");
  const [workflow] = /# \.holdstrue\/workflows\/migrate\.yaml\n[^`]+/.exec(manual);
  const plan = `mkdir -p docs; echo plan > docs/migration.md; ${report({ summary: "Planned." })}`;
  const repo = taskProject({ plan, implement: FIX, review: report(REVIEW) }, { workflow });
  const task = repo.task("Mend the sum", "--set", "database=postgres");

  expect(workflow.trimEnd().split("\n").length).toBeLessThan(30);
  expect([
    task.run().code,
    repo.holdstrue(["gate", "approve", task.id, "--option", "online"]).status,
    task.run().code,
  ]).toEqual([3, 0, 0]);
  expect(repo.calls()).toEqual(["plan", "implement", "review"]);
});

test("the demo shows a failure routed back, a gate, a correction and a delivery", () => {
  const { status, stdout } = taskProject().holdstrue(["demo", "--workflow"], { env: { CLAUDECODE: "1" } });

  expect(status).toBe(0);
  expect(stdout).toMatch(
    /scripted[\s\S]*approach: approved by demo[\s\S]*failed \(test\)[\s\S]*route: implement[\s\S]*corrected by demo[\s\S]*reopens: implement[\s\S]*delivered \w{9}[\s\S]*30 s at most/,
  );
});

test("a gate that was asked anew after the person looked is not approved unseen", () => {
  const { repo, task, gate, shown } = atGate("accept");
  gate("show");
  repo.write(`${task.card().worktree}/README.md`, "edited\n");
  expect(task.run().code).toBe(3);

  expect(gate("approve")).toMatchObject({ status: 1, stdout: expect.stringContaining("changed since you looked") });
  expect(shown().risks).toEqual(["Outside the design's boundary (src/sum.mjs), it changes README.md"]);
  expect(gate("approve").status).toBe(0);
});

test("a value that a person has set is not replaced by the recommendation, or contradicted by an earlier choice", () => {
  const { repo, task, gate } = atGate("approach");
  const set = (value) => repo.holdstrue(["task", "amend", task.id, "--set", `approach=${value}`]).status;

  expect([set("reduce"), task.run().code, gate("approve").status]).toEqual([0, 3, 0]);
  expect(task.card().constraints).toEqual({ approach: "reduce" });
  expect([set("plus"), task.run().code]).toEqual([0, 3]);
  expect(repo.briefOf("review")).toContain("approach = plus (before a correction: reduce)");
  expect(repo.briefOf("review")).not.toContain("choosing");
});

test("after a long wait at a gate the checks run again, and the review that the person read stands", () => {
  const { repo, task, gate, checked } = atGate("accept");
  const before = checked();
  gate("approve");
  repo.write(`${repo.home}/later.cjs`, "const { now } = Date; Date.now = () => now() + 4 * 86_400_000;");

  expect(repo.holdstrue(["run", task.id], { env: { NODE_OPTIONS: `-r ${repo.home}/later.cjs` } }).status).toBe(0);
  expect(task.events("expired")).toHaveLength(1);
  expect([checked(), repo.calls().slice(5)]).toEqual([before + 1, ["review"]]);
});
