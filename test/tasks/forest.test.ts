import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { afterJoin, FOREST_FILE, forestProject, statusesIn } from "../kit/forests.ts";
import { crashAt } from "../kit/tasks.ts";

const DIAMOND = { a: {}, b: { needs: "a" }, c: { needs: "a" }, d: { needs: ["b", "c"] } };
const meet = (own, other) => `touch ~/${own}; until [ -e ~/${other} ]; do sleep 0.05; done`;

test("ready tasks run side by side, each from its dependencies' work, and the user's checkout stays as it was", () => {
  const { repo, forest } = forestProject(DIAMOND, {
    "b.implement": `${meet("b", "c")}; cat a.txt > b.txt`,
    "c.implement": `${meet("c", "b")}; cat a.txt > c.txt`,
    "d.implement": "cat b.txt c.txt > d.txt",
  });
  repo.write("README.md", "Mine\n");
  const before = repo.sh("git rev-parse HEAD; git status --short");

  const ran = forest.run("--jobs", "2");

  expect(ran).toMatchObject({ code: 0, status: "done", kept: [] });
  expect(forest.delivered("d.txt")).toBe("a\na\n");
  expect(forest.tips()).toEqual(ran.joined.map((name) => ran.tasks.find((each) => each.name === name).commit));
  expect(repo.calls().toSorted()).toEqual(["a.implement", "b.implement", "c.implement", "d.implement"]);
  expect(repo.sh("git rev-parse HEAD; git status --short")).toBe(before);
  expect(repo.sh("git worktree list").trim().split("\n")).toHaveLength(1);
  expect(repo.holdstrue(["run", FOREST_FILE]).stdout).toContain(`git merge ${forest.branch}`);
});

test("a failed task blocks only its dependants, until it is retried", () => {
  const { repo, forest } = forestProject(
    DIAMOND,
    { "b.implement": ["exit 1", "echo b > b.txt"] },
    { map: { limits: { attempts: 1 } } },
  );

  const ran = forest.run("--jobs", "1");

  expect(ran.code).toBe(1);
  expect(statusesIn(ran)).toEqual({ a: "done", b: "failed", c: "done", d: "blocked" });
  expect(ran.tasks[3]).toMatchObject({ id: null, blockedBy: ["b"] });
  expect(repo.calls()).toEqual(["a.implement", "b.implement", "c.implement"]);
  expect(forest.run("--retry")).toMatchObject({ code: 0, joined: ["a", "c", "b", "d"] });
});

test("of two tasks that fail only together the second goes back, and the integration branch never has both", () => {
  const check = "[ $(cat *.txt | grep -c port=80) -lt 2 ] || { echo 'Error: port 80 is taken'; exit 1; }";
  const { repo, forest } = forestProject(
    { a: {}, b: {} },
    {
      "a.implement": "echo port=80 > a.txt",
      "b.implement": [`${afterJoin("a")}; echo port=80 > b.txt`, "echo port=81 > b.txt"],
    },
    { checks: { test: check } },
  );

  expect(forest.run()).toMatchObject({ code: 0, joined: ["a", "b"] });
  expect(forest.task("b").failures()).toMatchObject([{ type: "test", route: "implement" }]);
  expect(repo.briefOf("b.implement", 2)).toMatch(/The work of a was merged in.*port 80 is taken/s);
  expect(forest.tips().map((tip) => repo.sh(`git grep -h port= ${tip} -- '*.txt'`))).toEqual([
    "port=80\n",
    "port=80\nport=81\n",
  ]);
});

test("a check that only an earlier task's criterion names judges those that join after it", () => {
  const { forest } = forestProject(
    { a: { criteria: ["It is alone (check: alone)"] }, b: {} },
    { "b.implement": [`${afterJoin("a")}; echo b > b.txt`, "mv b.txt b.md"] },
    { checks: { test: "true", alone: { run: "[ ! -e b.txt ]", when: "manual" } } },
  );

  expect(forest.run().code).toBe(0);
  expect(forest.task("b").failures()).toMatchObject([{ type: "test", cause: expect.stringContaining("check alone") }]);
});

test("a conflict goes back to its task with both sides, and no mark is delivered or committed", () => {
  const { repo, forest } = forestProject(
    { a: {}, b: {} },
    {
      "a.implement": "echo '# A' > README.md",
      "b.implement": [
        `${afterJoin("a")}; echo '# B' > README.md`,
        "cp README.md ~/met; sed -i '/^[<>]/d' README.md",
        "echo '# A and B' > README.md",
      ],
    },
  );

  expect(forest.run().code).toBe(0);
  expect(forest.task("b").failures()).toMatchObject([
    { type: "conflict", route: "implement", cause: "its work and that of a conflict in README.md" },
    { type: "conflict", cause: "conflict marks are left in README.md" },
  ]);
  expect(readFileSync(join(repo.home, "met"), "utf8")).toMatch(/^<+ \w+\n# B\n=+\n# A\n>+ \w+\n$/);
  expect(forest.delivered("README.md")).toBe("# A and B\n");
  expect(repo.sh(`git log -p -m ${forest.branch} -- README.md`)).not.toContain("<<<");
});

test("a conflict that has no marks, and that the agent leaves, is for a person", () => {
  const { repo, forest } = forestProject(
    { a: {}, b: {} },
    { "a.implement": "rm README.md", "b.implement": [`${afterJoin("a")}; echo more >> README.md`, "true"] },
  );

  expect(forest.run()).toMatchObject({ code: 3, joined: ["a"] });
  expect(repo.json("gate", "show", forest.task("b").id).risks).toEqual([
    expect.stringContaining("README.md is as a conflict left it"),
  ]);
});

const REVIEWED = `stages:
  design: { skill: design, access: read, exit: [{ report: { required: [summary] } }] }
  approach: { gate: So? }
  implement: { skill: implement, exit: [diff, checks] }
  accept: { gate: Good? }
`;
const design = 'echo \'{"summary": "So."}\' > "$HOLDSTRUE_REPORT"';
const NUMBERS = { "numbers.md": "1\n2\n3\n4\n5\n6\n7\n8\n9\n" };

/** `b` has an approved design and waits at its last gate, and then `a` joins. */
function overtaken(scripts, { contracts = undefined, ...config } = {}) {
  const tasks = { a: {}, b: { workflow: "own", contracts } };
  const made = forestProject(
    tasks,
    { "b.design": design, ...scripts, "a.implement": ["exit 1", scripts["a.implement"]] },
    { workflow: REVIEWED, ...config, tasks: { attempts: 1 } },
  );
  made.forest.run();
  const b = made.forest.task("b");
  const approve = () => expect(made.repo.holdstrue(["gate", "approve", b.id]).status).toBe(0);
  approve();
  expect(b.run()).toMatchObject({ code: 3, gate: { stage: "accept" } });
  made.forest.run("--retry");
  return { ...made, b, approve };
}

test("approvals hold across a merge that leaves the task's diff as it was, and the set-up and checks run again", () => {
  const { repo, forest, b, approve } = overtaken(
    { "a.implement": "sed -i '1i 0' numbers.md", "b.implement": "sed -i s/9/nine/ numbers.md" },
    { files: NUMBERS, setup: "head -1 numbers.md >> ~/setups", checks: { test: "paste -s numbers.md >> ~/checked" } },
  );
  approve();

  expect(forest.run()).toMatchObject({ code: 0, joined: ["a", "b"] });
  expect(b.events("asked")).toHaveLength(2);
  expect(repo.calls().filter((call) => call.startsWith("b."))).toEqual(["b.design", "b.implement"]);
  expect(readFileSync(join(repo.home, "checked"), "utf8")).toMatch(/^0\t.*nine$/m);
  expect(readFileSync(join(repo.home, "setups"), "utf8")).toBe("1\n1\n0\n");
});

test("an approval lapses when a clean merge changes the task's diff", () => {
  const both = "sed -i s/1/one/ numbers.md";
  const { forest, b, approve } = overtaken(
    { "a.implement": both, "b.implement": `${both}; echo b > b.txt` },
    { files: NUMBERS },
  );
  approve();

  expect(forest.run()).toMatchObject({ code: 3, joined: ["a"] });
  expect(b.card()).toMatchObject({ gate: { stage: "accept" }, approvals: [{ stage: "approach" }] });
});

const SCHEMA = {
  files: { "db/schema.sql": "CREATE TABLE refunds (amount int);\n" },
  map: { contracts: { refunds: "db/" } },
};
const WIDEN = "sed -i s/int/bigint/ db/schema.sql";
const withFact = `echo '{"summary": "So.", "facts": [{"subject": "db.amount", "claim": "It is an int", "evidence": ["db/schema.sql:1"]}]}' > "$HOLDSTRUE_REPORT"`;

test("a change to a shared schema reopens the approved design that rests on it, and its facts go stale", () => {
  const { repo, b } = overtaken(
    { "a.implement": WIDEN, "b.design": [withFact, design] },
    { ...SCHEMA, contracts: "refunds" },
  );
  const { worktree, ...card } = b.card();

  expect(card).toMatchObject({ gate: { stage: "approach" }, approvals: [] });
  expect(repo.briefOf("b.design", 2)).toContain(
    "It changes a contract that this task rests on. Read it again: db/schema.sql",
  );
  expect(repo.holdstrue(["fact", "get", "db.amount"], { cwd: worktree })).toMatchObject({
    status: 1,
    stdout: expect.stringContaining("stale"),
  });
  expect(readFileSync(join(worktree, "b.txt"), "utf8")).toBe("b\n");
});

test("a design that does not rest on the changed contract stands", () => {
  const { repo, b } = overtaken({ "a.implement": WIDEN }, SCHEMA);

  expect(b.card()).toMatchObject({ gate: { stage: "accept" }, approvals: [{ stage: "approach" }] });
  expect(b.events("merged")).toHaveLength(1);
  expect(repo.calls().filter((call) => call === "b.design")).toHaveLength(1);
});

test("a merge neither drops work that the others ignore, nor writes over an ignored file", () => {
  const { repo, forest } = forestProject(
    { a: {}, b: {} },
    {
      "a.implement": `${WIDEN}; echo build/ > .gitignore; echo theirs > own.js`,
      "b.implement": `mkdir build; echo lib > build/lib.js; echo mine | tee .env > own.js; ${afterJoin("a")}`,
    },
    { ...SCHEMA, files: { ...SCHEMA.files, ".gitignore": ".env\nown.js\n" } },
  );

  const { code, stderr } = forest.run();

  expect([code, forest.delivered("build/lib.js"), forest.delivered("own.js")]).toEqual([0, "lib\n", "theirs\n"]);
  expect(forest.changes()).not.toContain(".env");
  expect(repo.read(/stood in its way, and is now (.+)/.exec(stderr)[1])).toBe("mine\n");
});

test("what the set-up regenerates after a merge joins with the task, and a task whose change is there already joins too", () => {
  const late = (script) => `${afterJoin("a")}; ${script}`;
  const { forest } = forestProject(
    { a: {}, b: {}, c: {} },
    {
      "a.implement": "echo 1 > a.in; echo 1 > all",
      "b.implement": late("echo 2 > b.in"),
      "c.implement": `${afterJoin("b")}; echo 2 > b.in`,
    },
    { files: { "0.in": "", all: "" }, setup: "cat *.in > all" },
  );

  expect(forest.run("--jobs", "3")).toMatchObject({ code: 0, joined: ["a", "b", "c"] });
  expect(forest.delivered("all")).toBe("1\n2\n");
});

test("clean-up leaves a cancelled task's worktree while it has an untracked file, and says so", () => {
  const { repo, forest } = forestProject(
    { a: {}, b: { needs: "a" } },
    { "a.implement": "exit 1" },
    { tasks: { attempts: 1 } },
  );
  forest.run();
  const { id, worktree } = forest.task("a").card();
  writeFileSync(join(worktree, "notes.txt"), "Mine\n");
  expect(repo.json("task", "clean", id).kept).toMatchObject([{ kept: "the task is not over" }]);
  expect(statusesIn(repo.json("task", "cancel", forest.id))).toEqual({ a: "cancelled", b: "cancelled" });

  const said = `${id}: kept ${worktree}, as it has work that is untracked or not committed: notes.txt`;
  expect(repo.holdstrue(["task", "clean"]).stdout).toBe(`${said}\n`);
  expect(repo.holdstrue(["run", forest.id])).toMatchObject({ status: 1, stdout: expect.stringContaining(said) });

  repo.sh(`cd ${worktree} && git add notes.txt && git commit -qm notes`);
  expect(repo.json("task", "clean").kept).toMatchObject([
    { kept: "it has commits that are merged into no other branch" },
  ]);
  repo.sh(`git merge -q $(git -C ${worktree} rev-parse HEAD)`);
  for (const command of ["echo draft > draft.txt", "rm draft.txt"])
    repo.holdstrue(["exec", "--session", "one", "--", command], { cwd: worktree });
  expect(repo.json("task", "clean")).toEqual({ removed: [{ task: id, worktree }], kept: [] });
  expect(existsSync(worktree)).toBe(false);
  expect(repo.json("restore").losses).toEqual([]);
});

test("nothing joins a branch that the user has checked out or committed on", () => {
  const { repo, forest } = forestProject(
    { a: {} },
    { "a.implement": ["exit 1", "echo a > a.txt"] },
    { tasks: { attempts: 1 } },
  );
  forest.run();
  const causeOf = (ran) => [ran.code, ran.tasks[0].blocker?.cause];

  repo.sh(`git switch -q ${forest.branch}`);
  expect(causeOf(forest.run("--retry"))).toEqual([3, expect.stringContaining("is checked out in")]);
  repo.sh("git commit -qm mine --allow-empty && git switch -q main");
  expect(causeOf(forest.run())).toEqual([3, expect.stringContaining("has commits that no task brought")]);
  repo.sh(`git branch -f ${forest.branch} main`);
  expect(causeOf(forest.run())).toEqual([0, undefined]);
});

test("a kill before or after any event of a merge and a join loses nothing, and the task joins once", () => {
  const { repo, forest, b, approve } = overtaken({ "a.implement": "echo a > a.txt" });
  approve();

  // Each run logs its start, and is killed at the event after that.
  for (let card = b.card(), kills = 0; card.status !== "done"; card = b.card())
    expect(crashAt(repo, b, card.trace.length + 2, kills++ % 2 ? "after" : "before")).toBe(true);

  expect(forest.run()).toMatchObject({ code: 0, joined: ["a", "b"] });
  expect([b.events("merging").length, b.events("asked").length, forest.tips().length]).toEqual([1, 2, 2]);
  expect(forest.changes().filter((path) => path.endsWith(".txt"))).toEqual(["a.txt", "b.txt"]);
});
