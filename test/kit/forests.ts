import { expect } from "vitest";
import { stringify } from "yaml";
import { taskIn, taskProject } from "./tasks.ts";

export const FOREST_FILE = "forest.yaml";

/** A shell command that waits until another task has joined. */
export const afterJoin = (name) =>
  `until git log --branches='holdstrue/refunds-*' --format=%s | grep -qx 'Do ${name}'; do sleep 0.05; done`;

/**
 * A project with a forest file. `tasks` is by name, what the file says of each beside its title. Unless `scripts` has
 * another for `NAME.implement`, a task writes `NAME.txt`.
 */
export function forestProject(tasks, scripts = {}, { map = {}, approved = true, ...config } = {}) {
  const writes = Object.keys(tasks).map((name) => [`${name}.implement`, `echo ${name} > ${name}.txt`]);
  const repo = taskProject({ ...Object.fromEntries(writes), ...scripts }, { checks: { test: "true" }, ...config });
  function describe(all) {
    const titled = Object.entries(all).map(([name, entry]) => [name, { title: `Do ${name}`, ...entry }]);
    repo.write(FOREST_FILE, stringify({ goal: "Refunds", ...map, tasks: Object.fromEntries(titled) }));
  }
  describe(tasks);

  const { id, branch } = repo.json("plan", FOREST_FILE);
  if (approved) expect(repo.holdstrue(["gate", "approve", id]).stderr).toBe("");
  const forest = taskIn(repo, { id, branch });
  const member = (name) => forest.card().tasks.find((each) => each.name === name);
  return {
    repo,
    forest: Object.assign(forest, {
      describe,
      task: (name) => taskIn(repo, { id: member(name).id, branch: undefined }),
      /** Each commit that the integration branch has been at, the oldest first. */
      tips: () => repo.sh(`git rev-list --first-parent --reverse main..${branch}`).split("\n").filter(Boolean),
    }),
  };
}

export const statusesIn = ({ tasks }) => Object.fromEntries(tasks.map(({ name, status }) => [name, status]));
