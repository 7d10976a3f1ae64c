import { chmodSync, existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { forestProject } from "../kit/forests.ts";
import { FIX, QUICK_CHECK, report, taskIn, taskProject } from "../kit/tasks.ts";
import { deviceOf, teamOf } from "../kit/team.ts";

const GATED = `stages:
  design: { skill: design, access: read, slice: false, uses: style, exit: [{ report: { required: [summary] } }] }
  approach: { gate: So? }
  implement: { skill: implement, uses: details, exit: [diff, checks] }
  accept: { gate: Good? }
`;
const FACT = { subject: "sum.sign", claim: "It halves", evidence: ["src/sum.mjs:2"] };
const SCRIPTS = { design: report({ summary: "Add.", facts: [FACT] }), implement: FIX };

/** A task at its first gate in the first clone. */
function begun(count, { scripts = {}, ...options } = {}) {
  const a = taskProject(
    { ...SCRIPTS, ...scripts },
    { workflow: GATED, checks: { test: `echo >> ~/checked; ${QUICK_CHECK}` } },
  );
  const task = a.task();
  task.run();
  const { remote, clones } = teamOf(a, count, options);
  const file = join(a.base, "task.tw");
  return {
    a,
    clones,
    remote,
    id: task.id,
    at: (repo) => taskIn(repo, task),
    approve: (repo) => expect(repo.holdstrue(["gate", "approve", task.id])).toMatchObject({ status: 0, stderr: "" }),
    exported: (repo) => repo.holdstrue(["task", "export", task.id, "-o", "-"]).stdout,
    imported(repo, text) {
      writeFileSync(file, text);
      const { status: code, stdout } = repo.holdstrue(["task", "import", file, "--json"]);
      return { code, ...JSON.parse(stdout) };
    },
  };
}

const signersIn = ({ trace }) => [...new Set(trace.map(({ device }) => device))];

test("a task begins in one clone, is approved in a second and ends in a third, which runs the checks itself", () => {
  const { a, clones, at, approve, remote } = begun(2);
  const [b, c] = clones;
  approve(a);
  at(a).run();
  a.sync();

  b.sync();
  expect(b.json("gate", "show", at(b).id).diff).toContain("+export const sum = (a, b) => a + b;");
  approve(b);
  b.sync();
  c.sync();
  expect(existsSync(join(c.home, "checked"))).toBe(false);
  expect(at(c).run().code).toBe(0);
  c.sync();
  a.sync();

  const card = at(a).card();
  expect(card.status).toBe("done");
  expect(signersIn(card)).toEqual([a, b, c].map(deviceOf));
  expect(a.calls()).toEqual(["design", "implement"]);
  expect(
    at(a)
      .events("checked")
      .map(({ device }) => device),
  ).toEqual([a, c].map(deviceOf));
  expect(a.sh(`git rev-parse ${card.branch}; git -C ${remote} rev-parse ${card.branch}`)).toBe(
    `${card.commit}\n`.repeat(2),
  );
  expect(a.sh(`git -C ${card.worktree} status --short`)).toBe("");
  expect(c.json("fact", "get", "sum.sign").fact).toMatchObject({ state: "current" });
  expect(a.sync()).toMatchObject({ logs: [], facts: { received: 0, sent: false } });
});

test("a file alone carries a task that has no code yet, once its key is trusted, and an older copy changes nothing", () => {
  const { a, clones, at, approve, exported, imported } = begun(1, { trusting: false });
  const [b] = clones;
  const first = exported(a);
  const before = b.sh("git for-each-ref; git status --short; git worktree list");

  const refused = imported(b, first);
  expect(refused).toMatchObject({ code: 1, received: "refused" });
  b.holdstrue(/holdstrue (key trust [\w:-]+)/.exec(refused.refusal)[1].split(" "));
  expect(imported(b, first)).toMatchObject({ code: 0, received: "new", status: "waiting" });
  expect(b.sh("git for-each-ref; git status --short; git worktree list")).toBe(before);

  approve(b);
  expect(at(b).run()).toMatchObject({ code: 3, gate: { stage: "accept" } });
  const { trace } = at(b).card();
  expect(imported(b, first)).toMatchObject({ code: 0, received: "older" });
  expect(at(b).card().trace).toEqual(trace);

  a.holdstrue(["key", "trust", `ed25519:${deviceOf(b)}`]);
  expect(imported(a, exported(b)).received).toBe("longer");
  expect(a.holdstrue(["gate", "approve", at(a).id]).stderr).toContain("are not in this clone");
});

test.each(["mine", "theirs"])("two clones that advance the same stage have a fork, and a person keeps %s", (keep) => {
  const { a, clones, at, approve, id, remote } = begun(1, {
    scripts: { implement: [`${FIX}; echo a > by`, `${FIX}; echo b > by`] },
  });
  const [b] = clones;
  approve(a);
  a.sync();
  b.sync();
  for (const repo of [a, b]) at(repo).run();
  a.sync();

  expect(b.sync(3).logs).toMatchObject([{ id, received: "fork", sent: false }]);
  expect(at(b).run()).toMatchObject({ code: 3, forked: true });
  const sides = b.json("task", "settle", id);
  expect([sides.mine, sides.theirs].map(([{ device }]) => device)).toEqual([b, a].map(deviceOf));

  const { givenUp } = b.json("task", "settle", id, "--keep", keep);
  b.sync();
  a.sync();
  approve(a);
  const { code, branch } = at(a).run();
  a.sync();

  expect([code, a.sh(`git -C ${remote} show ${branch}:by`)]).toEqual([0, keep === "mine" ? "b\n" : "a\n"]);
  const kept = keep === "mine" ? at(a).events("returned").slice(1) : [JSON.parse(readFileSync(givenUp, "utf8"))];
  expect(kept).toHaveLength(keep === "mine" ? 2 : 1);
  expect(b.sh(`for ref in $(git for-each-ref --format='%(refname)'); do git show $ref:by; done 2>&1; true`)).toMatch(
    /^b$/m,
  );
});

test.each(["the correction", "the stage"])(
  "a correction here and a finished stage there make one log, when %s is pushed first",
  (first) => {
    const { a, clones, at, approve, id } = begun(1);
    const [b] = clones;
    approve(a);
    a.sync();
    b.sync();
    at(a).run();
    b.holdstrue(["task", "amend", id, "--set", "details=short"]);

    const [one, other] = first === "the stage" ? [a, b] : [b, a];
    one.sync();
    expect(other.sync().logs).toMatchObject([{ received: "reapplied", sent: true }]);
    one.sync();

    expect(at(a).card().trace).toEqual(at(b).card().trace);
    expect(at(b).run()).toMatchObject({ code: 3, gate: { stage: "accept" }, constraints: { details: "short" } });
    expect(a.calls()).toEqual(["design", "implement", "implement"]);
    expect(a.briefOf("implement", 2)).toMatch(/details = short\n.*Changed since \w+, and kept: src\/sum\.mjs/s);
  },
);

test("a correction that a sync brings during an attempt is not taken for heard", async () => {
  const wait = `${FIX}; touch ~/begun; until [ -e ~/synced ]; do sleep 0.05; done`;
  const { a, clones, approve, id } = begun(1, { scripts: { implement: [wait, FIX] } });
  const [b] = clones;
  approve(a);
  const running = a.start(["run", id]);
  await expect.poll(() => existsSync(join(a.home, "begun")), { timeout: 30_000 }).toBe(true);

  a.sync();
  b.sync();
  b.holdstrue(["task", "amend", id, "--set", "details=short"]);
  b.sync();
  a.sync();
  a.sh("touch ~/synced");

  expect(await running.closed).toBe(3);
  expect(a.briefOf("implement", 2)).toContain("details = short");
});

test("work that is not committed travels, and an edit by hand outlasts what comes back", () => {
  const a = taskProject(
    { implement: ["echo half > notes; exit 1", `${FIX}; cat notes > copy`] },
    { tasks: { attempts: 1 } },
  );
  const task = a.task();
  const { worktree } = task.run();
  const [b] = teamOf(a, 1).clones;
  a.sync();
  b.sync();
  writeFileSync(join(worktree, "README.md"), "Mine\n");

  expect(taskIn(b, task).run("--retry").code).toBe(0);
  b.sync();
  a.sync();

  expect(task.delivered("copy")).toBe("half\n");
  expect(a.sh(`git -C ${worktree} status --short`)).toBe(" M README.md\n");
});

test("a remote that goes away in the middle of a sync gives a clear error, and the next sync completes", () => {
  const { a, clones, at, remote } = begun(1);
  const hook = join(remote, "hooks/pre-receive");
  writeFileSync(hook, `#!/bin/sh\ngrep -q tasks/ || exit 0\nmv ${remote} ${remote}.gone; exit 1\n`);
  chmodSync(hook, 0o755);

  const { status, stderr } = a.holdstrue(["sync"]);
  expect(status).toBe(2);
  expect(stderr).toMatch(
    /^holdstrue: Could not fetch from origin: .*remote\.git.* the next sync goes on from here\.\n$/,
  );

  a.sh(`mv ${remote}.gone ${remote}; rm ${hook}`);
  expect(a.sync().logs).toMatchObject([{ sent: true }]);
  clones[0].sync();
  expect(at(clones[0]).card().trace).toEqual(at(a).card().trace);
});

test("what an unknown key has signed is refused, and nothing is pushed over it", () => {
  const { a, clones, id } = begun(1, { trusting: false });
  a.sync();

  const { logs, facts } = clones[0].sync(1);

  expect(logs).toEqual([
    { id, received: "refused", sent: false, withheld: false, remark: expect.stringContaining("holdstrue key trust") },
  ]);
  expect(facts).toMatchObject({ received: 0, refusals: [expect.stringContaining("holdstrue key trust")] });
  expect(clones[0].json("task", "list").tasks).toEqual([]);
});

test("a forest goes on in another clone, from the tasks that have joined", () => {
  const { repo: a, forest } = forestProject(
    { a: {}, b: { needs: "a" } },
    { "b.implement": ["exit 1", "cat a.txt > b.txt"] },
    { tasks: { attempts: 1 } },
  );
  forest.run();
  const [b] = teamOf(a, 1).clones;
  a.sync();
  b.sync();

  expect(taskIn(b, forest).run("--retry")).toMatchObject({ code: 0, joined: ["a", "b"] });
  b.sync();
  a.sync();
  expect(forest.delivered("b.txt")).toBe("a\n");
});

test("when a delivery is given up for a rejection, so is its join, and a task that joined after it joins again", () => {
  const { repo: a, forest } = forestProject(
    { a: { workflow: "own" }, b: { workflow: "own" } },
    { "a.implement": ["echo bad > a.txt", "echo good > a.txt"] },
    { workflow: "stages:\n  implement: { skill: implement, exit: [diff] }\n  accept: { gate: Good? }\n" },
  );
  const [first, second] = forest.run().tasks.map(({ id }) => id);
  const [b] = teamOf(a, 1).clones;
  a.sync();
  b.sync();
  b.holdstrue(["gate", "reject", first, "--reason", "Bad"]);
  b.sync();
  for (const id of [first, second]) a.holdstrue(["gate", "approve", id]);
  forest.run("--jobs", "1");
  a.sync(3);

  a.holdstrue(["task", "settle", first, "--keep", "theirs"]);
  expect(forest.run()).toMatchObject({ code: 3, joined: ["b"] });
  expect(forest.changes()).not.toContain("a.txt");
  a.holdstrue(["gate", "approve", first]);
  expect(forest.run().code).toBe(0);
  expect([forest.delivered("a.txt"), a.calls().filter((call) => call === "b.implement")]).toEqual([
    "good\n",
    ["b.implement"],
  ]);
});

test("a person's commit on the branch is delivered, and a log that came ahead of its files gets them later", () => {
  const { a, clones, at, approve, exported, imported } = begun(1);
  const [b] = clones;
  approve(a);
  const { branch } = at(a).run();
  imported(b, exported(a));
  expect(b.sync().logs).toMatchObject([{ sent: true, remark: expect.stringContaining("not in this clone") }]);
  expect(a.sync().logs).toMatchObject([{ sent: true }]);
  b.sync();

  b.sh(`git fetch -q && git switch -q ${branch} && echo mine > mine && git add mine && git commit -qm mine`);
  expect(b.json("gate", "show", at(b).id).lapsed).toBe("mine changed");
  expect(at(b).run()).toMatchObject({ code: 2, stderr: expect.stringContaining("is checked out in") });
  b.sh("git switch -q main");
  at(b).run();
  b.holdstrue(["gate", "show", at(b).id]);
  approve(b);
  expect([at(b).run().code, at(b).delivered("mine")]).toEqual([0, "mine\n"]);
});
