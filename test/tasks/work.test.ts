import { expect, test } from "vitest";
import { AUDITED, approve, FIX, QUICK_CHECK, refuse, report, taskProject } from "../kit/tasks.ts";

test("a file that a check only rewrote is delivered, and what it made is not", () => {
  const format = "sed -i 's/ *$//' build/helper.js; mkdir -p dist; date +%N > dist/bundle.js; date +%N > stats.dat";
  const implement = `${FIX}; mkdir build; echo 'help  ' > build/helper.js; echo more >> .holdstrue/plans/roadmap.md`;
  const repo = taskProject(
    { implement },
    { checks: { format, test: QUICK_CHECK }, files: { ".holdstrue/plans/roadmap.md": "ours\n" } },
  );
  const task = repo.task();

  expect(task.run().code).toBe(0);
  expect(task.changes().slice(1)).toEqual([".holdstrue/plans/roadmap.md", "build/helper.js", "src/sum.mjs"]);
  expect(task.delivered("build/helper.js")).toBe("help\n");
});

test("work is not taken for what the set-up wrote", () => {
  const repo = taskProject(
    { implement: [`echo agent >> README.md; ${report({ failure: { type: "requirement", cause: "?" } })}`, FIX] },
    { setup: "true" },
  );
  const task = repo.task();
  expect(task.run().code).toBe(3);

  const killOnce =
    'echo setup >> README.md; echo x > installed; test -e "$HOME/once" || { touch "$HOME/once"; sleep 60; }';
  repo.write(".holdstrue/config.local.yaml", JSON.stringify({ setup: killOnce }));
  repo.holdstrue(["trust"]);
  repo.holdstrue(["run", task.id, "--retry"], { timeout: 3000, killSignal: "SIGKILL" });
  repo.write(`${task.card().worktree}/by-hand.txt`, "mine\n");

  expect(task.run().code).toBe(0);
  expect(task.changes().slice(1)).toEqual(["README.md", "by-hand.txt", "src/sum.mjs"]);
});

test("a refusal stands while the files are the same, and the next auditor is told of it", () => {
  const repo = taskProject({ implement: FIX, verify: [refuse("src/sum.mjs:1: a real bug"), approve("c2")] });
  const task = repo.task(AUDITED);

  expect(task.run()).toMatchObject({ code: 3, blocker: { type: "stalled" } });
  expect(repo.calls()).toEqual(["implement", "verify", "implement", "implement"]);

  const mended = taskProject({
    implement: `${FIX}; echo // >> src/sum.mjs; echo '* -diff' > .gitattributes`,
    verify: [refuse("a real bug"), approve("c2")],
  });
  expect(mended.task(AUDITED).run().code).toBe(0);
  expect(mended.briefOf("verify", 2)).toMatch(/\+export const sum[\s\S]*See whether it is mended\n\n.*a real bug/);
});

test("a criterion that nothing proves on the delivered files goes to a person", () => {
  const workflow = `
stages:
  implement: { skill: implement, exit: [diff, checks] }
  review: { role: auditor, skill: audit, basis: none, exit: criteria }
  polish: { skill: implement, exit: checks }
`;
  const repo = taskProject({ implement: FIX, review: approve("c2"), polish: "echo // >> src/sum.mjs" }, { workflow });
  const task = repo.task(AUDITED);

  expect(task.run().code).toBe(3);
  expect(repo.json("gate", "show", task.id).risks).toEqual([
    'Nothing proves the criterion "It reads well" on these files',
  ]);
  expect(repo.holdstrue(["task", "show", task.id, "--report"]).stdout).toContain("approved earlier files");
});

test("a submodule's new commit is delivered, and an edit inside it goes to a person", () => {
  const setup = "git -c protocol.file.allow=always submodule update --init -q";
  const repo = taskProject({ implement: `${FIX}; git -C lib checkout -q later; echo x >> lib/a` }, { setup });
  repo.sh(
    "git init -q ../lib; cd ../lib; echo 1 > a; git add a; git commit -qm 1; git checkout -qb later; echo 2 > a; git commit -qam 2; git checkout -q -",
  );
  repo.sh('git -c protocol.file.allow=always submodule add -q "$PWD/../lib" lib; git commit -qm lib');
  const task = repo.task();

  expect(task.run().code).toBe(3);
  expect(repo.json("gate", "show", task.id).risks).toEqual(["The changes inside the submodule lib are not delivered"]);
  expect(repo.sh(`git rev-parse ${task.branch}:lib`)).toBe(repo.sh("git -C ../lib rev-parse later"));
});

test.each([
  ["deletes .git", "rm .git"],
  ["makes a repository of its own", "rm .git; git init -q"],
  [
    "commits a file and takes it away",
    "echo x > secret; git add secret; git commit -qm mine; git rm -q secret; git commit -qm oops",
  ],
  ["resets the branch", "git reset -q --soft HEAD~1"],
])("the branch has only holdstrue's commits after an agent that %s", (_, script) => {
  const repo = taskProject({ implement: `${script}; ${FIX}` });
  repo.sh("git commit -q --allow-empty -m later; git branch holdstrue");
  const task = repo.task();

  expect(task.run().code).toBe(0);
  expect(repo.sh(`git log --format=%s ${task.branch}`)).toBe(`Mend the sum\nlater\nstart\n`);
});

test("what an agent spent counts though its report does not fit", () => {
  const task = taskProject({ implement: report({ cost: 5, summary: 3 }) }).task("Mend the sum", "--limit", "cost=1");

  expect(task.run()).toMatchObject({ code: 1, spent: { attempts: 1, cost: 5 } });
});

test("a misspelt heading is read, and what only looks like criteria or a scope is remarked on", () => {
  const repo = taskProject();

  expect(repo.json("task", "new", AUDITED.replace("Acceptance", "Acceptence")).request.criteria).toHaveLength(2);
  expect(repo.json("task", "new", "Mend it\n- [ ] It adds\n\n## Scope\n- backend\n").remarks.join()).toMatch(
    /checkboxes are not criteria.*not enforced/,
  );
});
