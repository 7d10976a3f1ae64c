import { expect, test } from "vitest";
import { GATED } from "../kit/faults.ts";
import { crashAt, FIX, taskProject } from "../kit/tasks.ts";
import { teamOf } from "../kit/team.ts";

/** The person has the task's branch in their own checkout, and has committed there. */
function withOwnCommit(edit, free = (worktree) => `git -C ${worktree} checkout -q --detach`) {
  const repo = taskProject({ implement: FIX }, { workflow: GATED });
  const task = repo.task();
  const { worktree } = task.run();
  repo.sh(`${free(worktree)}; git checkout -q ${task.branch}`);
  repo.holdstrue(["gate", "show", task.id]);
  repo.sh(`${edit}; git add -A src test; git commit -qm mine; git checkout -q main`);
  return { repo, task, worktree, approve: () => repo.holdstrue(["gate", "approve", task.id]) };
}

const adviceIn = ({ stderr }) => /`(git -C .*?)`/.exec(stderr)[1];

test.each([
  ["detached", undefined],
  ["removed", (worktree) => `git worktree remove --force ${worktree}`],
])("a commit on the branch of a worktree that was %s is verified and delivered, and not undone", (_, free) => {
  const { repo, task, worktree, approve } = withOwnCommit("echo mine > src/mine.txt; rm test/sum.test.mjs", free);
  repo.write(`${worktree}/src/there.txt`, "there\n");
  expect(approve()).toMatchObject({ status: 1, stdout: expect.stringContaining("src/mine.txt") });

  expect([task.run().code, repo.json("gate", "show", task.id).lapsed, approve().status]).toEqual([3, null, 0]);
  expect(task.run().code).toBe(0);
  expect(task.changes()).toEqual(expect.arrayContaining(["src/mine.txt", "src/there.txt", "test/sum.test.mjs"]));
});

test("a file that a person has changed both on the branch and in the worktree is left for them to join", () => {
  const { repo, task, worktree, approve } = withOwnCommit("echo '// here' >> src/sum.mjs");
  repo.sh(`sed -i '1i // there' ${worktree}/src/sum.mjs`);
  const refusal = { status: 2, stderr: expect.stringMatching(/src\/sum.mjs changed in one way .* rebase /) };
  expect([approve(), repo.holdstrue(["run", task.id])]).toMatchObject([refusal, refusal]);

  repo.sh(`git -C ${worktree} commit -qam there; ${adviceIn(approve())} 2>&1`);
  expect([task.run().code, repo.json("gate", "show", task.id).lapsed, approve().status]).toEqual([3, null, 0]);
  task.run();
  expect(task.delivered("src/sum.mjs")).toMatch(/^\/\/ there\n[\s\S]*\/\/ here\n$/);
});

test("a commit that is amended or dropped on the branch is so in the worktree, and stays to be found", () => {
  const { repo, task, worktree } = withOwnCommit("echo one > src/mine.txt");
  function filesAfter(commands) {
    repo.holdstrue(["gate", "show", task.id]);
    repo.sh(`git checkout -q ${task.branch}; ${commands}; git checkout -q main`);
    expect(repo.holdstrue(["gate", "show", task.id]).stderr).toBe("");
    return repo.sh(`cd ${worktree}/src; cat *.txt 2> /dev/null; grep -o 'a . b' sum.mjs`).trim().split("\n");
  }

  expect(filesAfter("echo two > src/mine.txt; git commit -qa --amend --no-edit")).toEqual(["two", "a + b"]);
  expect(filesAfter("git reset -q --hard HEAD~")).toEqual(["a + b"]);
  expect(filesAfter("git checkout main src; git commit -q --amend --allow-empty --no-edit")).toEqual(["a - b"]);
  expect(repo.sh("git for-each-ref refs/holdstrue/aside").trim().split("\n")).toHaveLength(3);
});

test("a look at the gate leaves a rebase in the worktree alone", () => {
  const repo = taskProject({ implement: FIX }, { workflow: GATED });
  const task = repo.task();
  const { worktree } = task.run();
  const there = (commands) => repo.sh(`cd ${worktree}; ${commands}`);
  there("for name in a b; do echo $name > $name; git add $name; git commit -qm $name; done");
  there("GIT_SEQUENCE_EDITOR='sed -i 1s/pick/edit/' git rebase -q -i --autostash HEAD~2 2>&1; echo c > c; git add c");
  const before = there("git rev-parse HEAD; git status --short");

  repo.holdstrue(["gate", "show", task.id]);
  expect(there("git rev-parse HEAD; git status --short")).toBe(before);
});

test("the side of a fork that was given up does not come back from a branch that a person has checked out", () => {
  const implement = [FIX, "echo > src/ours.txt", "echo > src/theirs.txt"];
  const repo = taskProject({ implement }, { workflow: GATED });
  const [other] = teamOf(repo, 1).clones;
  const task = repo.task();
  const { worktree } = task.run();
  for (const clone of [repo, other]) clone.sync();
  for (const clone of [repo, other]) {
    clone.holdstrue(["gate", "reject", task.id, "--reason", "More"]);
    expect(clone.holdstrue(["run", task.id]).status).toBe(3);
  }
  other.sync();
  repo.sh(`git -C ${worktree} checkout -q --detach; git checkout -q ${task.branch}`);
  for (const args of [["sync"], ["task", "settle", task.id, "--keep", "theirs"]]) repo.holdstrue(args);

  expect(repo.json("gate", "show", task.id).lapsed).toBe(null);
  expect(repo.sh(`ls ${worktree}/src`)).toBe("sum.mjs\ntheirs.txt\n");
});

const MINE = "echo mine > src/mine.txt; git add src; git commit -qm mine";

/** The gate is approved, and only the delivery is left. `before` is run before the task begins. */
function approved(before = "true") {
  const repo = taskProject({ implement: `${FIX}; echo junk > src/junk.txt` }, { workflow: GATED });
  repo.sh(before);
  const task = repo.task();
  const { worktree } = task.run();
  const approve = () => repo.holdstrue(["gate", "approve", task.id]);
  approve();

  const onBranch = (commands) =>
    repo.sh(`git -C ${worktree} switch -q --detach; git switch -q ${task.branch}; ${commands}; git switch -q main`);
  function deliveredAfterAskingAgain() {
    expect([task.run().code, repo.json("gate", "show", task.id).lapsed, approve().status]).toEqual([3, null, 0]);
    expect(task.run().code).toBe(0);
    return task.changes().filter((path) => path.endsWith(".txt"));
  }
  return { repo, task, worktree, onBranch, deliveredAfterAskingAgain, run: () => repo.holdstrue(["run", task.id]) };
}

const WITHOUT_JUNK = "git rm -q src/junk.txt; git commit -q --amend --no-edit";

test("an amended commit counts where reflogs are switched off", () => {
  const { onBranch, deliveredAfterAskingAgain } = approved("git config core.logAllRefUpdates false");
  onBranch(WITHOUT_JUNK);
  expect(deliveredAfterAskingAgain()).toEqual([]);
});

test("with the reflog expired, the person says which side of an amended commit counts", () => {
  const { repo, onBranch, deliveredAfterAskingAgain, run } = approved();
  onBranch(`${WITHOUT_JUNK}; git reflog expire --expire=now --all`);
  const refusal = run();
  expect(refusal).toMatchObject({ status: 2, stderr: expect.stringContaining("has been rewritten") });

  repo.sh(`${adviceIn(refusal)} 2>&1`);
  expect(deliveredAfterAskingAgain()).toEqual([]);
});

test("a commit on the branch waits for the end of a bisect in the worktree", () => {
  const { repo, worktree, onBranch, deliveredAfterAskingAgain, run } = approved();
  onBranch(`git -C ${worktree} bisect start; ${MINE}`);
  expect(run()).toMatchObject({ status: 2, stderr: expect.stringContaining("A git bisect is under way") });

  repo.sh(`git -C ${worktree} bisect reset 2>&1`);
  expect(deliveredAfterAskingAgain()).toEqual(["src/junk.txt", "src/mine.txt"]);
});

test.each([
  ["", "true", "true"],
  [", and had no reflog", "git reflog expire --expire=now --all", "true"],
  [", and was detached afterwards", "true", "git switch -q --detach"],
])("a commit counts that was made while the worktree had the branch too%s", (_, before, afterwards) => {
  const { repo, task, worktree, deliveredAfterAskingAgain } = approved();
  repo.sh(`${before}; git switch -q --ignore-other-worktrees ${task.branch}; ${MINE}; git switch -q main`);
  repo.sh(`cd ${worktree}; ${afterwards}`);
  expect(deliveredAfterAskingAgain()).toEqual(["src/junk.txt", "src/mine.txt"]);
});

test("a commit counts on a branch that has lost the task's base", () => {
  const { repo, task, onBranch, deliveredAfterAskingAgain } = approved();
  const base = repo.sh("git rev-parse main").trim();
  repo.sh("git commit -q --amend -m reworded");
  onBranch(`git rebase -q --onto main ${base}; ${MINE}`);
  repo.sh(`git reset -q ${base}`);
  expect([deliveredAfterAskingAgain(), task.delivered("src/mine.txt")]).toEqual([
    ["src/junk.txt", "src/mine.txt"],
    "mine\n",
  ]);
});

test.each([
  ["another file", "src/there.txt", ["src/junk.txt", "src/there.txt"]],
  ["the same file", "src/sum.mjs", ["src/junk.txt"]],
])("a dropped commit stays dropped when the worktree has a commit of %s on top", (_, path, delivered) => {
  const { repo, task, worktree, onBranch, deliveredAfterAskingAgain, run } = approved();
  onBranch(`printf '\\n\\n\\n// mine\\n' >> src/sum.mjs; ${MINE}`);
  run();
  repo.sh(`cd ${worktree}; git switch -q --detach; touch ${path}; { echo // there; cat ${path}; } > ../new`);
  repo.sh(`cd ${worktree}; mv ../new ${path}; git add src; git commit -qm there`);
  onBranch("git reset -q --hard $(git log -1 --format=%H --grep=mine)~");

  const { stderr } = repo.holdstrue(["gate", "show", task.id]);
  expect(stderr !== "").toBe(path === "src/sum.mjs");
  if (stderr) repo.sh(`${adviceIn({ stderr })} 2>&1`);
  expect(deliveredAfterAskingAgain()).toEqual(delivered);
  expect(task.delivered(path)).toMatch(/^\/\/ there(?![\s\S]*mine)/);
});

test("a commit on the branch after a crash in an attempt is delivered", () => {
  const repo = taskProject({ implement: FIX }, { workflow: GATED });
  const task = repo.task();
  crashAt(repo, task, 4, "after");
  expect(task.card().trace.at(-1).type).toBe("attempted");
  repo.sh(
    `git -C ${task.card().worktree} switch -q --detach; git switch -q ${task.branch}; ${MINE}; git switch -q main`,
  );

  expect([task.run().code, repo.holdstrue(["gate", "approve", task.id]).status, task.run().code]).toEqual([3, 0, 0]);
  expect(task.delivered("src/mine.txt")).toBe("mine\n");
});

test("what a person drops from the branch after a crash in an attempt is not delivered", () => {
  const { repo, task, onBranch, run } = approved();
  onBranch(MINE);
  run();
  repo.holdstrue(["gate", "reject", task.id, "--reason", "More"]);
  crashAt(repo, task, task.card().trace.length + 2, "after");
  expect(task.card().trace.at(-1).type).toBe("attempted");
  onBranch("git reset -q --hard $(git log -1 --format=%H --grep=mine)~");

  expect([task.run().code, repo.holdstrue(["gate", "approve", task.id]).status, task.run().code]).toEqual([3, 0, 0]);
  expect(task.changes()).not.toContain("src/mine.txt");
});

test("a person's commit in the worktree can be taken back there without another commit", () => {
  const { repo, task, worktree, run } = approved();
  repo.sh(`cd ${worktree}; ${MINE}; git rm -q src/mine.txt`);
  expect([run().status, task.changes().includes("src/mine.txt")]).toEqual([0, false]);
});
