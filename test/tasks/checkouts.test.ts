/** Tasks in a checkout that git converts, filters or leaves incomplete. */
import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { GATED } from "../kit/faults.ts";
import { FIX, taskProject } from "../kit/tasks.ts";
import { CAPITALS } from "../kit/tree.ts";

const SPARSE = "git sparse-checkout init --cone; git sparse-checkout set src .holdstrue";
const workOf = (task) => task.changes().filter((path) => !path.startsWith(".holdstrue/"));

test.each([
  ["detached", (worktree) => `git -C ${worktree} checkout -q --detach`],
  ["removed", (worktree) => `git worktree remove --force ${worktree}`],
])("in a sparse worktree that was %s, a person's commits are delivered, and all else stays", (_, free) => {
  const files = { "docs/kept": "1\n", "docs/edited": "1\n", "docs/removed": "1\n" };
  const repo = taskProject({ implement: FIX }, { workflow: GATED, files });
  repo.sh(SPARSE);
  const task = repo.task();
  const { worktree } = task.run();
  repo.sh(`${free(worktree)}; git clone -q . ../whole -b ${task.branch}; cd ../whole
    echo 2 | tee docs/edited docs/added src/added; rm docs/removed; git add -A; git commit -qm mine; git push -q`);

  expect(task.run().code).toBe(3);
  repo.holdstrue(["gate", "show", task.id]);
  expect([repo.holdstrue(["gate", "approve", task.id]).status, task.run().code]).toEqual([0, 0]);
  expect(workOf(task)).toEqual(["docs/added", "docs/edited", "docs/removed", "src/added", "src/sum.mjs"]);
  expect(task.delivered("docs/edited")).toBe("2\n");
});

test("a task in a sparse, blobless clone fetches only what its worktree has", () => {
  const repo = taskProject({ implement: FIX }, { files: { "docs/far": "far away\n" } });
  repo.sh(`git config uploadpack.allowFilter true; mv "$PWD" ../origin; cd ..
    git clone -q --filter=blob:none --no-checkout "file://$PWD/origin" repo; cd repo; ${SPARSE}; git checkout -q main`);
  const task = repo.task();

  const { code, worktree } = task.run();
  expect([code, workOf(task)]).toEqual([0, ["src/sum.mjs"]]);

  // Before 2.36, git makes a new worktree whole.
  const isFetched = !repo
    .sh("git rev-list --objects --missing=print main")
    .includes(`?${repo.sh("git rev-parse main:docs/far")}`);
  expect(isFetched).toBe(existsSync(`${worktree}/docs/far`));
});

test("a task that needs a filter waits for trust, and then delivers what git would store", () => {
  const repo = taskProject({ implement: `${FIX}; echo more >> a.up` });
  repo.sh(`${CAPITALS}; echo one | tee a.up b.up; git add -A; git commit -qm up; rm ~/filtered`);
  const task = repo.task();
  expect(task.run()).toMatchObject({ code: 2, stderr: expect.stringContaining("run `holdstrue trust`") });
  expect(existsSync(`${repo.home}/filtered`)).toBe(false);

  repo.holdstrue(["trust"]);
  expect([task.run().code, workOf(task), task.delivered("a.up")]).toEqual([0, ["a.up", "src/sum.mjs"], "ONE\nMORE\n"]);
});

test("where git ignores case, a change of a name's case is delivered", () => {
  const repo = taskProject({ implement: `${FIX}; mv README.md Readme.md` });
  repo.sh("git config core.ignoreCase true; git config diff.renames false");
  const task = repo.task();

  expect([task.run().code, workOf(task)]).toEqual([0, ["README.md", "Readme.md", "src/sum.mjs"]]);
});

test.each([
  ["in one character", "donn\u00e9es", "donne\u0301es"],
  ["in two characters", "donne\u0301es", "donn\u00e9es"],
  ["in other letters", "secrets", "Secrets"],
])("a risky path that is typed %s opens a gate", (_, typed, folder) => {
  const repo = taskProject(
    { implement: `${FIX}; mkdir ${folder}; echo > ${folder}/x` },
    { tasks: { risky: [`${typed}/`] } },
  );

  expect(repo.task().run().code).toBe(3);
});
