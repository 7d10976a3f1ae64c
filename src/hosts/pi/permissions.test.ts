import { expect, test } from "vitest";
import { repository } from "../../../test/kit/repository.ts";
import { refusalOf } from "./permissions.ts";

const RUN = { script: "/h/holdstrue.cjs", commands: ["cd app && npm test"], allow: ["bash(npm install *)"], tools: [] };

test.each([
  ["cd app && npm test", true],
  ["cd app && npm test -- -t 'one case' 2>&1", true],
  ["git diff HEAD", true],
  ["npm install left-pad", true],
  ["cd app && npm test && touch x", false],
  ["npm install $(touch x)", false],
  ["git diff --out''put=x", false],
  ["git log\ntouch x", false],
  ["git push", false],
])("under run, %j is permitted: %s", (command, permitted) => {
  expect(refusalOf(RUN, "bash", { command }) === undefined).toBe(permitted);
});

test("the check is permitted as an agent is told to run it, from a path with a space", () => {
  const run = { ...RUN, script: "/my tools/holdstrue.cjs" };

  expect(refusalOf(run, "bash", { command: "node '/my tools/holdstrue.cjs' check test" })).toBeUndefined();
});

test("files are permitted only where their links lead into the worktree", () => {
  const repo = repository();
  repo.sh("ln -s ../home out && ln -s ../missing dangling");
  const isPermitted = (path) => refusalOf({ ...RUN, root: repo.root }, "write", { path }) === undefined;

  const paths = ["new/file.ts", "../repo2/x", "out/x", "dangling", "~/x", ".git", ".git/config"];
  expect(paths.filter(isPermitted)).toEqual(["new/file.ts"]);
});
