import { expect, test } from "vitest";
import { AUDITED, approve, crashAt, FIX, taskProject } from "../kit/tasks.ts";

/** It goes by its brief alone, as a fresh context does. Its first try fails the check. */
const SCRIPTS = {
  implement: `if grep -q "the sum is wrong$" "$BRIEF"; then ${FIX}; else echo first > tried.txt; fi`,
  verify: approve("c2"),
};

function endOf(repo, task) {
  const { code, status, milestones, commit } = task.run();
  const { trace } = task.card();
  const those = (type) => trace.filter((event) => event.type === type);
  return {
    end: {
      code,
      status,
      milestones: milestones.map(({ name, basis }) => ({ name, basis })),
      returned: those("returned").map(({ stage }) => stage),
      passed: those("passed").map(({ milestone }) => milestone.name),
      failed: those("failed").map(({ failure }) => failure.cause),
      tree: those("delivered").map(({ tree }) => tree),
      changes: task.changes().map((path) => path.replace(task.id, "ID")),
      commits: repo.sh(`git rev-list --count main..${task.branch}`),
      isOnBranch: repo.sh(`git rev-parse ${task.branch}`).trim() === commit,
    },
    events: trace.length,
  };
}

test.each(["before", "after"])(
  "a runner that is killed %s each event in turn always comes to the same end",
  (moment) => {
    const repo = taskProject(SCRIPTS, { setup: "echo x > installed.txt" });
    const { end, events } = endOf(repo, repo.task(AUDITED));
    expect(end).toMatchObject({ code: 0, returned: ["implement", "implement", "verify"], isOnBranch: true });

    for (let number = 2; number <= events; number++) {
      const task = repo.task(AUDITED);
      expect(crashAt(repo, task, number, moment)).toBe(true);
      expect(endOf(repo, task).end, `event ${number}`).toEqual(end);
    }
  },
  300_000,
);
