import { existsSync, rmSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { isRunning } from "../kit/project.ts";
import { AUDITED, approve, crashAt, FIX, QUICK_CHECK, taskProject } from "../kit/tasks.ts";

/** Works, leaves a child outside its process group, says so, and never ends. */
const HANG = `echo half > half.txt; setsid sleep 600 >/dev/null 2>&1 & echo $! $$ > "$HOME/pids.tmp"; mv "$HOME/pids.tmp" "$HOME/pids"; sleep 600`;

async function hanging(repo, task) {
  rmSync(`${repo.home}/pids`, { force: true });
  const runner = repo.start(["run", task.id]);
  await expect.poll(() => existsSync(`${repo.home}/pids`), { timeout: 20_000 }).toBe(true);
  const pids = repo.read(`${repo.home}/pids`).trim().split(" ");
  return { ...runner, pids, end: (signal) => runner.child.kill(signal) && runner.closed };
}

test("a cap of 3 gives exactly 3 attempts, though the runner is killed after each failure", () => {
  const repo = taskProject({ implement: "echo // >> src/sum.mjs" });
  const task = repo.task("Mend the sum", "--limit", "attempts=3");

  // Each run logs its start, the attempt, its end, the checks and the failure.
  for (const number of [7, 12, 17]) expect(crashAt(repo, task, number, "after")).toBe(true);
  expect(task.card().trace.at(-1).type).toBe("failed");
  expect(task.run()).toMatchObject({ code: 1, status: "failed" });
  expect(repo.calls()).toHaveLength(3);
});

test("killed twice, a task repeats no finished stage and keeps its uncommitted work", async () => {
  const alive =
    'for pid in $(cat "$HOME/pids"); do grep -s State /proc/$pid/status | grep -v zombie; done >> "$HOME/alive"';
  const repo = taskProject({
    implement: [HANG, `${alive}; ${FIX}`],
    verify: [HANG.replace("half.txt", "/dev/null"), `${alive}; ${approve("c2")}`],
  });
  const task = repo.task(AUDITED, "--limit", "attempts=1");

  const first = await hanging(repo, task);
  expect(task.card().status).toBe("running");
  expect(task.run()).toMatchObject({ code: 2, stderr: expect.stringContaining("Another runner has task") });
  await first.end("SIGKILL");
  expect(isRunning(first.pids[0])).toBe(true);
  expect(task.card().status).toBe("ready");

  repo.sh(`cp "$HOME/pids" "$HOME/first"; touch .git/worktrees/${task.id}/index.lock`);
  const second = repo.start(["run", task.id]);
  await expect
    .poll(() => repo.read(`${repo.home}/pids`), { timeout: 20_000 })
    .not.toBe(repo.read(`${repo.home}/first`));
  second.child.kill("SIGKILL");
  await second.closed;

  expect(task.run().code).toBe(0);
  expect(repo.read(`${repo.home}/alive`)).toBe("");
  expect(repo.calls()).toEqual(["implement", "implement", "verify", "verify"]);
  expect(task.passed()).toEqual(["implement", "verify"]);
  expect(task.delivered("half.txt")).toBe("half\n");
});

test("of several runners that start together, one does the work", async () => {
  const repo = taskProject({ implement: `sleep 2; ${FIX}` });
  const task = repo.task();
  const codes = await Promise.all([1, 2, 3].map(() => repo.start(["run", task.id]).closed));

  expect(codes).toContain(0);
  expect(repo.calls()).toEqual(["implement"]);
  expect(task.events("started")).toHaveLength(1);
});

test("Ctrl-C and a cancellation end the agent, and use no attempt", async () => {
  const repo = taskProject({ implement: HANG });
  const task = repo.task();

  const first = await hanging(repo, task);
  expect(await first.end("SIGINT")).toBe(130);
  expect(task.card()).toMatchObject({ status: "ready", attempt: { number: 1 } });

  const second = await hanging(repo, task);
  expect(repo.holdstrue(["task", "cancel", task.id]).status).toBe(0);
  expect(await second.closed).toBe(1);
  expect([...first.pids, ...second.pids].filter(isRunning)).toEqual([]);
  expect(task.run()).toMatchObject({ code: 1, status: "cancelled" });
  expect(repo.read(`${task.card().worktree}/half.txt`)).toBe("half\n");
});

/** Kills the runner once `verify` has passed. */
function verified(options = {}, ...args) {
  const repo = taskProject(
    { implement: FIX, verify: approve("c2") },
    { checks: { test: `echo >> "$HOME/checked"; ${QUICK_CHECK}` }, ...options },
  );
  const task = repo.task(AUDITED, ...args);
  expect(crashAt(repo, task, 12, "after")).toBe(true);
  expect(task.passed()).toEqual(["implement", "verify"]);
  return { repo, task, checked: () => repo.read(`${repo.home}/checked`).length };
}

test("an edit by hand reopens the stage that rested on the tree, and no other", () => {
  const { repo, task, checked } = verified();
  repo.write(`${task.card().worktree}/README.md`, "by hand\n");

  expect(task.run().code).toBe(0);
  expect(task.events("lapsed")).toMatchObject([{ stage: "verify", cause: "README.md changed" }]);
  expect([repo.calls(), checked()]).toEqual([["implement", "verify", "verify"], 3]);
});

test("after its lifespan a task is verified again, and its work is not redone", async () => {
  const { repo, task, checked } = verified({}, "--limit", "lifespan=3s");
  await sleep(3100);

  expect(task.run().code).toBe(0);
  expect(task.events("expired").length).toBeGreaterThan(0);
  expect([repo.calls(), checked()]).toEqual([["implement", "verify", "verify"], 3]);
});

test("a worktree that was deleted is made again from the branch, and set up again", () => {
  const { repo, task } = verified({ setup: 'echo >> "$HOME/set-up"' });
  rmSync(task.card().worktree, { recursive: true });

  expect(task.run().code).toBe(0);
  expect(repo.calls()).toEqual(["implement", "verify"]);
  expect(repo.read(`${repo.home}/set-up`)).toBe("\n\n");
});
