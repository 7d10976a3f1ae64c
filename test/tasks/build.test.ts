import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { approve, raise, report, taskProject } from "../kit/tasks.ts";

/** Each file in cases/ is a test, which passes if its part says "works". */
const TAP = `echo "TAP version 13"; n=0; bad=0
for id in $(ls cases 2>/dev/null); do n=$((n+1))
  if grep -qs works parts/$id; then echo "ok $n - $id works"; else echo "not ok $n - $id works"; bad=1; fi
done; echo "1..$n"; exit $bad`;

const idsUpTo = (count) => Array.from({ length: count }, (_, index) => `f${index + 10}`);
const BUILD_IT = "mkdir -p cases parts; touch cases/$HOLDSTRUE_FEATURE; echo works > parts/$HOLDSTRUE_FEATURE";
const NAME_IT = 'echo "{\\"check\\":\\"test\\",\\"tests\\":[\\"$HOLDSTRUE_FEATURE works\\"]}" > "$HOLDSTRUE_REPORT"';

function building(count, scripts = {}, args = [], check = TAP) {
  const features = idsUpTo(count).map((id) => ({ id, description: `Part ${id} works`, passes: true }));
  const repo = taskProject(
    {
      plan: report({ spec: "A product of parts." }),
      initialize: `echo 'echo ran >> "$HOME/script"' > init.sh; ${report({ features })}`,
      manage: `echo "{\\"feature\\":\\"$(grep -om1 '^- f[0-9]*' "$BRIEF" | cut -c3-)\\"}" > "$HOLDSTRUE_REPORT"`,
      propose: NAME_IT,
      agree: approve(),
      implement: BUILD_IT,
      audit: approve(),
      ...scripts,
    },
    { checks: { test: check } },
  );
  const task = repo.task("Build it", "--workflow", "build", ...args);
  expect(task.run()).toMatchObject({ code: 3, gate: { stage: "approve" } });
  expect(existsSync(`${repo.home}/script`)).toBe(false);
  const accept = () => expect(repo.holdstrue(["gate", "approve", task.id]).status).toBe(0);
  const story = () =>
    task.events("marked", "regressed").map(({ type, feature, features }) => `${type} ${feature ?? features}`);
  return { repo, task, accept, story };
}

test("20 features are built through a regression and a kill -9, and the briefs do not grow", async () => {
  const once = (id, script) =>
    `if [ $HOLDSTRUE_FEATURE = ${id} ] && mkdir "$HOME/${id}" 2>/dev/null; then ${script}; fi`;
  const implement = [
    BUILD_IT,
    'grep -q "have regressed" "$BRIEF" && echo works > parts/f12',
    once("f17", "echo broken > parts/f12"),
    once("f22", "sleep 600"),
  ].join("\n");
  const { repo, task, accept, story } = building(20, { implement }, ["--limit", "milestones=10"]);
  expect(repo.json("gate", "show", task.id).background).toMatch(
    /A product of parts[\s\S]*f29: Part f29 works[\s\S]*init.sh, which runs if you approve:\n {2}echo ran/,
  );
  accept();

  const runner = repo.start(["run", task.id]);
  await expect.poll(() => existsSync(`${repo.home}/f22`), { timeout: 200_000 }).toBe(true);
  runner.child.kill("SIGKILL");
  await runner.closed;
  expect(task.card().features.filter(({ passed }) => passed)).toHaveLength(12);

  expect(task.run().code).toBe(0);
  expect(story()).toEqual(
    idsUpTo(20)
      .map((id) => `marked ${id}`)
      .toSpliced(7, 0, "regressed f12"),
  );
  expect(task.card().features.every(({ passed }) => passed)).toBe(true);
  expect(repo.read(`${repo.home}/script`)).toBe("ran\n");

  // The branch has one commit that lists the features, and the check passes on each milestone.
  expect(repo.sh(`git log --format=%B main..${task.branch}`).match(/^- Part|^Holdstrue-Task/gm)).toHaveLength(21);
  const commits = repo.sh("git for-each-ref --format='%(objectname)' refs/holdstrue/milestones").trim().split("\n");
  expect(commits.length).toBeGreaterThanOrEqual(20);
  for (const commit of commits) expect(repo.run("git", ["grep", "-q", "broken", commit, "--", "parts"]).status).toBe(1);

  for (const name of ["manage", "propose", "agree", "implement", "audit"]) {
    const last = repo.calls().filter((each) => each === name).length;
    // But for the digits and plurals of two counts.
    expect(repo.briefOf(name, last).length, name).toBeLessThanOrEqual(repo.briefOf(name, 2).length + 5);
  }
}, 300_000);

test("an agent's own mark, and a test that is missing, mark nothing", () => {
  const tick = `sed -i 's/\\[ \\]/[x]/' .holdstrue/plans/active/*.md; echo x > note; ${report({ passed: true, features: [{ id: "f10", passes: true }] })}`;
  const { task, accept } = building(
    1,
    { implement: tick },
    ["--limit", "attempts=2"],
    `${TAP.replace("n=0;", 'n=1; echo "ok 1 - half of f10 works";')}`,
  );
  accept();

  expect(task.run()).toMatchObject({ code: 1, features: [{ passed: false }] });
  expect(task.failures()[0].cause).toBe('in check test, the test "f10 works" did not run');
});

test("with the contract and the auditor switched off, a deleted test is still a regression", () => {
  const implement = [`${BUILD_IT}; ${NAME_IT}`, `${BUILD_IT}; rm cases/f10; ${NAME_IT}`, `touch cases/f10; ${NAME_IT}`];
  const { repo, task, accept, story } = building(2, { implement }, ["--skip", "contract", "--skip", "audit"]);
  accept();

  expect(task.run().code).toBe(0);
  expect(repo.calls().slice(2)).toEqual(["manage", "implement", "manage", "implement", "implement"]);
  expect(story()).toEqual(["marked f10", "regressed f10", "marked f11"]);
});

test("a feature that is broken by hand comes before any other, and before the delivery", () => {
  const { repo, task, accept, story } = building(2, { implement: `${BUILD_IT}; mkdir -p db; touch db/x` });
  repo.write(".holdstrue/config.local.yaml", "tasks: { risky: db }");
  repo.holdstrue(["trust"]);
  accept();
  expect(task.run()).toMatchObject({ code: 3, gate: { stage: "delivery" } });
  const calls = repo.calls().length;

  repo.write(`${task.card().worktree}/parts/f10`, "broken\n");
  expect(task.run()).toMatchObject({ code: 3, gate: { stage: "delivery" } });
  expect(story().slice(2)).toEqual(["regressed f10", "marked f10"]);
  expect(repo.calls().slice(calls)).toEqual(["implement", "audit"]);
});

test("a script that changes is approved again before it runs, and the marks stay", () => {
  const implement = [BUILD_IT, `${BUILD_IT}; echo 'echo changed >> "$HOME/script"' > init.sh`, BUILD_IT];
  const { repo, task, accept, story } = building(2, { implement });
  accept();

  expect(task.run()).toMatchObject({ code: 3, gate: { stage: "approve" } });
  expect(repo.read(`${repo.home}/script`)).toBe("ran\n");
  accept();
  expect(task.run().code).toBe(0);
  expect(repo.read(`${repo.home}/script`)).toBe("ran\nchanged\n");
  expect(story()).toEqual(["marked f10", "marked f11"]);
});

test("a wrong pick, a contract outside the checks and a refused one go back to their own stages", () => {
  const { repo, task, accept } = building(1, {
    manage: [report({ feature: "f99" }), report({ feature: "f10" })],
    propose: [report({ check: "rm -rf", tests: ["x"] }), report({ check: "test", tests: ["vague"] }), NAME_IT],
    agree: [report({ verdict: "reject", findings: ["too vague"] }), approve()],
  });
  accept();

  expect(task.run().code).toBe(0);
  expect(task.failures().map(({ stage, route }) => `${stage} > ${route}`)).toEqual([
    "manage > manage",
    "propose > propose",
    "agree > propose",
  ]);
  expect(repo.briefOf("agree", 2)).toContain('in the check test: "f10 works"');
});

test("a check that names no tests proves no feature, and a person is told why", () => {
  const { task, accept } = building(1, {}, [], "echo fine");
  accept();

  expect(task.run()).toMatchObject({ code: 3, blocker: { cause: expect.stringContaining("verbose reporter") } });
});

test("a correction reaches the features that have passed, and no half-built work is committed meanwhile", () => {
  const implement = [
    BUILD_IT,
    `touch cases/f11; ${raise("requirement", "Which database?")}`,
    `${BUILD_IT}; echo works > parts/f11`,
  ];
  const { repo, task, accept, story } = building(2, { implement });
  accept();
  expect(task.run().code).toBe(3);
  const commit = repo.sh(`git rev-parse ${task.branch}`);

  repo.holdstrue(["task", "amend", task.id, "Use Postgres"]);
  expect(task.run()).toMatchObject({
    code: 3,
    gate: { stage: "approve" },
    features: [{ passed: false }, { passed: false }],
  });
  expect(repo.sh(`git rev-parse ${task.branch}`)).toBe(commit);

  accept();
  expect(task.run().code).toBe(0);
  expect(story()).toEqual(["marked f10", "marked f10", "marked f11"]);
  for (const brief of [repo.briefOf("implement", 3), repo.briefOf("audit", 2)])
    expect(brief).toMatch(/Use Postgres[\s\S]*passed before a person's correction.*\n\n- f10/);
});

test("a rejected spec goes back to the planner, and a script that is a link or partly hidden is not passed off", () => {
  const listing = report({ features: [{ id: "f10", description: "It works" }] });
  const initialize = [
    `echo true > init.sh; ${listing}`,
    `echo true > real.sh; ln -sf real.sh init.sh; ${listing}`,
    `rm init.sh; echo 'PASSWORD=hunter22' > init.sh; ${listing}`,
  ];
  const { repo, task } = building(1, { initialize });
  repo.holdstrue(["gate", "reject", task.id, "--reason", "The spec is wrong"]);

  expect(task.run()).toMatchObject({ code: 3, gate: { stage: "approve" } });
  expect(repo.calls().slice(2)).toEqual(["plan", "initialize", "initialize"]);
  expect(task.failures().at(-1).cause).toContain("init.sh must be a file of the work");
  expect(repo.json("gate", "show", task.id).risks).toEqual([expect.stringContaining("Part of init.sh is hidden")]);
});

test("with no contract, tests that are named in no check of the task mark nothing", () => {
  const implement = `${BUILD_IT}; ${report({ check: "node --test", tests: ["never written"] })}`;
  const { task, accept } = building(1, { implement }, ["--skip", "contract", "--limit", "attempts=1"]);
  accept();

  expect(task.run()).toMatchObject({
    code: 1,
    blocker: { cause: expect.stringContaining("is no check of this task") },
  });
});
