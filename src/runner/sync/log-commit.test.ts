import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { repository } from "../../../test/kit/repository.ts";
import { readTaskFile } from "../../tasks/file/read.ts";
import { updatedRefs } from "./log-commit.ts";
import { Remote } from "./remote.ts";

test("a branch that was tied to the other side of a fork follows the next push, with no fetch between", async () => {
  const repo = repository({ "a.txt": "a\n" });
  repo.sh("git init -q --bare ../remote.git; git remote add origin ../remote.git");
  const commit = (message, parent) => repo.sh(`git commit-tree -m ${message} -p ${parent} HEAD^{tree}`).trim();
  const [givenUp, kept] = [commit("theirs", "HEAD"), commit("ours", "HEAD")];
  const next = commit("next", kept);
  const bytes = readFileSync(new URL("../../../test/fixtures/0.1.0/task.tw", import.meta.url));
  const log = readTaskFile({ name: "task.tw", bytes });

  let refs = new Map();
  for (const tip of [givenUp, kept, next]) {
    const objects = {
      branch: "holdstrue/x",
      isBranchDue: true,
      tip,
      commits: [givenUp, kept, next],
      parents: [tip],
      trees: [],
    };
    const updated = updatedRefs(repo.root, { log, objects }, refs);
    await new Remote(repo.root).push([...updated].map(([ref, { commit }]) => [commit, ref]));
    refs = new Map([...refs, ...updated]);
  }

  expect(repo.sh("git -C ../remote.git rev-parse holdstrue/x^").trim()).toBe(next);
});
