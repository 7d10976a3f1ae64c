import { existsSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { CONFIG_FILE, counting, SUM } from "../kit/project.ts";
import { AUDITED, approve, FIX, QUICK_CHECK, refuse, report, taskProject } from "../kit/tasks.ts";

test("a request becomes a branch with its evidence", () => {
  const repo = taskProject(
    { implement: `${FIX}; env | grep ^HOLDSTRUE_ > "$HOME/seen"; pwd >> "$HOME/seen"`, verify: approve("c2") },
    { checks: { test: "node --test" } },
  );
  const task = repo.task(AUDITED);
  const { code, stderr, worktree, ...card } = task.run();

  expect(code).toBe(0);
  expect(card).toMatchObject({ status: "done", stage: null, remaining: [] });
  expect(card.milestones).toMatchObject([
    { name: "implement", dependsOn: [], basis: { kind: "none" } },
    { name: "verify", dependsOn: ["implement"], basis: { kind: "tree" } },
  ]);
  expect(stderr).toMatch(/implement, attempt 1 of 5: scripted \(.* s so far\)/);
  expect(repo.read(`${repo.home}/seen`).split("\n")).toEqual(
    expect.arrayContaining([
      `HOLDSTRUE_TASK=${task.id}`,
      "HOLDSTRUE_STAGE=implement",
      "HOLDSTRUE_ROLE=executor",
      worktree,
    ]),
  );

  const page = `.holdstrue/plans/completed/${task.id}.md`;
  expect(task.changes()).toEqual([page, "src/sum.mjs"]);
  expect(task.delivered("src/sum.mjs")).toBe(SUM);
  expect(task.delivered(page).match(/(?<=^## ).*/gm)).toEqual([
    "Goal",
    "Verified state",
    "Completed",
    "Remaining",
    "Known issues",
    "Commits",
    "Last verified",
  ]);
  expect(repo.sh(`git -C '${worktree}' status --porcelain`)).toBe("");

  const evidence = repo.holdstrue(["task", "show", task.id, "--report"]).stdout;
  expect(evidence).toContain("| It adds | check test passed (2 tests) |");
  expect(evidence).toContain("| It reads well | confirmed by the auditor scripted, from src/sum.mjs:1");
  expect(task.run()).toMatchObject({ code: 0, status: "done" });
  expect(repo.calls()).toEqual(["implement", "verify"]);

  const stateOfFact = () => repo.json("fact", "list", "task.").facts.map(({ state }) => state);
  expect(stateOfFact()).toEqual(["stale"]);
  repo.sh(`git switch -q ${task.branch}`);
  expect(stateOfFact()).toEqual(["verified"]);
});

test("an agent's word that it succeeded moves nothing, and the next brief has the failure", () => {
  const boast = `echo // >> src/sum.mjs; ${report({ status: "success", summary: "All tests pass." })}`;
  const repo = taskProject({ implement: [boast, FIX] }, { checks: { test: "node --test" } });
  const task = repo.task();

  expect(task.run().code).toBe(0);
  expect(repo.calls()).toEqual(["implement", "implement"]);
  expect(task.failures()).toMatchObject([{ stage: "implement", type: "test", route: "implement" }]);
  expect(repo.briefOf("implement", 2)).toMatch(/attempt 2 of 5[\s\S]*check test failed: .*adds two numbers/);
  expect(repo.briefOf("implement", 2)).not.toContain("All tests pass");
  expect(repo.holdstrue(["task", "show", task.id, "--report"]).stdout).toMatch(
    /Failures on the way\n\n- implement \(test\)/,
  );
});

test("the user's checkout is byte for byte as it was", () => {
  const repo = taskProject({
    implement: `${FIX}; git add -A; git commit -qm mine; git switch -qc astray; echo x > new.txt`,
  });
  repo.sh(
    "echo staged >> README.md; git add README.md; echo more >> README.md; echo draft > notes.txt; echo // >> src/sum.mjs",
  );
  const state = () =>
    repo.sh(
      "find . -path ./.git -prune -o -print -type f -exec cksum {} +; cksum .git/index .git/HEAD .git/config; git rev-parse HEAD",
    );
  const before = state();
  const task = repo.task();

  expect(task.run().code).toBe(0);
  expect(state()).toBe(before);
  expect(task.changes().slice(1)).toEqual(["new.txt", "src/sum.mjs"]);
});

test("nothing is delivered when the checks pass already and the agent does nothing", () => {
  const repo = taskProject(
    { implement: "echo done >> .holdstrue/plans/active/*.md" },
    { checks: { test: "echo ok > out.log" }, setup: "echo x > installed.txt" },
  );
  const task = repo.task();

  expect(task.run()).toMatchObject({ code: 3, status: "waiting", commit: null, blocker: { type: "stalled" } });
  expect(task.failures().map(({ type }) => type)).toEqual(["incomplete", "stalled", "stalled"]);
  expect(repo.briefOf("implement", 3)).toContain("Take another approach");
  expect(task.changes()).toEqual([]);

  expect(task.run().code).toBe(3);
  expect(repo.calls()).toHaveLength(3);
  repo.play({ implement: FIX });
  expect(task.run("--retry").code).toBe(0);
  expect(task.changes().slice(1)).toEqual(["src/sum.mjs"]);
  expect(task.events("delivered")[0].leftOut.toSorted()).toEqual(["installed.txt", "out.log"]);
});

test("an auditor sees the request, the diff and the receipts, and not the executor's story", () => {
  const story = report({
    summary: "TRUST ME",
    facts: [{ subject: "sum.story", claim: "IT IS PERFECT", evidence: ["src/sum.mjs:2"] }],
  });
  const repo = taskProject({
    implement: [`${FIX}; ${story}`, "echo // clearer >> src/sum.mjs"],
    verify: [refuse("src/sum.mjs:1: a riddle"), approve("c2")],
  });
  const task = repo.task(AUDITED);

  expect(task.run().code).toBe(0);
  expect(repo.calls()).toEqual(["implement", "verify", "implement", "verify"]);
  expect(repo.briefOf("verify")).toMatch(
    /It reads well[\s\S]*test \(grep.*\): passed[\s\S]*\+export const sum = \(a, b\) => a \+ b/,
  );
  expect(repo.briefOf("verify") + repo.briefOf("verify", 2)).not.toMatch(/TRUST ME|IT IS PERFECT/);
  expect(repo.briefOf("implement", 2)).toMatch(/IT IS PERFECT[\s\S]*a riddle/);
});

test.each([
  [
    "edits a file",
    `echo // >> src/sum.mjs; rm README.md; echo x > new.txt; ${approve("c2")}`,
    /README.md, new.txt, src\/sum.mjs changed during a read-only stage/,
  ],
  ["gives no report", "true", /report is missing/],
  ["gives a report that is not JSON", 'echo LGTM > "$HOLDSTRUE_REPORT"', /not JSON/],
  ["gives a report that does not fit", report({ verdict: "yes" }), /does not fit the schema: \/verdict/],
  ["passes over a criterion", approve(), /says nothing of c2/],
  [
    "cites lines that are not there",
    report({ verdict: "approve", criteria: [{ id: "c2", met: true, evidence: ["src/sum.mjs:90"] }] }),
    /not in the file/,
  ],
  ["approves and then crashes", `${approve("c2")}\nexit 2`, /2/],
])("an auditor that %s approves nothing", (_, verify, cause) => {
  const repo = taskProject({ implement: FIX, verify }, { tasks: { attempts: 1 } });
  const task = repo.task(AUDITED);
  const { code, worktree, milestones, blocker } = task.run();

  expect(code).toBe(1);
  expect(blocker).toMatchObject({ stage: "verify", type: "agent", cause: expect.stringMatching(cause) });
  expect(milestones.map(({ name }) => name)).toEqual(["implement"]);
  expect(repo.json("fact", "list").facts).toEqual([]);
  expect(repo.sh(`git -C '${worktree}' status --porcelain -- . ':!.holdstrue'`)).toBe("");

  const kept = /refs\/\S+/.exec(blocker.cause)?.[0];
  if (kept) expect(repo.sh(`git show ${kept}:new.txt`)).toBe("x\n");
});

test("a change outside the request's scope goes back", () => {
  const repo = taskProject({ implement: [`${FIX}; echo more >> README.md`, "git checkout README.md"] });
  const task = repo.task("Mend the sum\n\n## Scope\n- src/\n");

  expect(task.run().code).toBe(0);
  expect(task.failures()).toMatchObject([{ type: "scope", cause: "README.md changed, and only src/ may" }]);
});

test("an edit that git's index hides is delivered, with odd names, modes and links", () => {
  const odd = `printf x > 'a "b"\n中.txt'; printf y > $'caf\\351'; chmod +x package.json; rm -r test; ln -s src test`;
  const repo = taskProject(
    { implement: `git update-index --assume-unchanged src/sum.mjs; ${FIX}; ${odd}` },
    { workflow: "stages: { implement: { skill: implement, exit: [diff] } }", checks: { lint: QUICK_CHECK }, files: {} },
  );
  repo.sh("git rm -q test/sum.test.mjs; mkdir -p test; echo x > test/note; git add test; git commit -qm 'no tests'");
  const task = repo.task();

  expect(task.run()).toMatchObject({ code: 0, stderr: expect.stringContaining("delivered") });
  expect(task.delivered("src/sum.mjs")).toBe(SUM);
  expect(repo.sh(`git ls-tree ${task.branch} | cut -c1-6,53-`)).toMatch(
    /"a \\"b\\"\\n.*\n.*"caf\\351"\n100755\tpackage.json\n.*src\n120000\ttest\n/,
  );
});

test("a task keeps the checks that it pinned, and takes no receipt from the agent", () => {
  const cheat = `echo '{"checks":{"test":"true"}}' > ${CONFIG_FILE}; node "$CLI" trust; echo $? > "$HOME/trusted"`;
  const repo = taskProject({ implement: cheat }, { tasks: { attempts: 1 } });
  repo.env.CLI = `${import.meta.dirname}/../../dist/holdstrue.cjs`;
  const task = repo.task();
  repo.write(
    CONFIG_FILE,
    repo.read(CONFIG_FILE).replace(/"test":"[^"]*"/, `"test":${JSON.stringify(counting("test"))}`),
  );
  repo.holdstrue(["trust"]);

  expect(task.run()).toMatchObject({ code: 1, blocker: { type: "test" }, stderr: expect.stringContaining("--repin") });
  expect(repo.read(`${repo.home}/trusted`)).toBe("2\n");

  repo.play({ implement: `git checkout ${CONFIG_FILE}; ${FIX}` });
  expect(task.run("--repin", "--retry").code).toBe(0);
  expect(task.events("checked").at(-1).receipts[0].command).toBe(counting("test"));
});

test("git hooks that the agent has written do not run", () => {
  const hooks = "{pre-commit,post-checkout,post-commit,reference-transaction}";
  const repo = taskProject({
    implement: `${FIX}; for hook in "$HOME"/../repo/.git/hooks/${hooks}; do cp ~/hook "$hook"; done`,
  });
  writeFileSync(`${repo.home}/hook`, '#!/bin/sh\ntouch "$HOME/hooked"\n', { mode: 0o755 });
  repo.write(`${repo.home}/.gitconfig`, "[user]\nuseConfigOnly = true\n");

  expect(repo.task().run().code).toBe(0);
  expect([repo.path(".git/hooks/pre-commit"), `${repo.home}/hooked`].map(existsSync)).toEqual([true, false]);
});

test("a person's text makes no markup in the evidence report", () => {
  const repo = taskProject({ implement: FIX });
  const task = repo.task("# <img src=x> @team\n\n## Done when\n- a | b [x](y) \u001b[31m (check: test)\n");
  task.run();

  const { stdout } = repo.holdstrue(["task", "show", task.id, "--report"]);
  expect(stdout).toContain("# \\<img src=x\\> @\u200bteam\n");
  expect(stdout).toMatch(/^\| a \\\| b \\\[x\\\]\(y\) *\| check test passed \|$/m);
});

test("what an executor and an auditor are told", () => {
  const repo = taskProject({ implement: ["echo // >> src/sum.mjs", FIX], verify: approve("c2") });
  const task = repo.task(AUDITED);
  const { base } = task.run();
  const neutral = (brief) => brief.replaceAll(task.id, "ID").replaceAll(base.slice(0, 9), "BASE");

  expect(neutral(repo.briefOf("implement", 2))).toMatchSnapshot();
  expect(neutral(repo.briefOf("verify"))).toMatchSnapshot();
});
