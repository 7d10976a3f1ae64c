import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { work } from "../../test/kit/project.ts";

function withHook() {
  const made = work({ test: "true" });
  made.repo.write(".git/hooks/pre-commit", "#!/bin/sh\n! git diff --cached | grep DRAFT\n");
  made.repo.sh("chmod +x .git/hooks/pre-commit");
  made.agent.shell("echo '// DRAFT' >> src/sum.mjs");
  return made;
}

test.each([
  "git commit --no-verify -qam draft",
  "git commit -anm draft | tail",
  "git -c core.hooksPath=/dev/null commit -am draft",
  "git commit -qnam draft && git commit -q --allow-empty -m next",
  "git config core.hooksPath /dev/null && git commit -qam draft",
  "chmod -x .git/hooks/pre-commit; git commit -qam draft; chmod +x .git/hooks/pre-commit",
])("%s after the hook has refused is a finding", async (command) => {
  const { agent } = withHook();
  expect(agent.shell("git commit -qam draft 2>&1 | tail").told).toBe("");

  expect(agent.shell(command).told).toMatch(/Finding: commit \w+ skipped git's hooks/);
  expect((await agent.stop()).told).toMatch(/with findings.*skipped git's hooks/s);
});

test.each([
  ["no commit has failed", "true", "git commit -qnam draft"],
  ["nothing was staged", "git commit -m draft", "git commit -qnam draft"],
  ["the hook is mended", "git commit -qam draft", "echo true > .git/hooks/pre-commit && git commit -qam draft"],
  ["the cause is mended", "git commit -qam draft", "sed -i s/DRAFT/done/ src/sum.mjs && git commit -qam --no-verify"],
])("a commit is no finding if %s", async (_, first, second) => {
  const { agent } = withHook();
  agent.shell(first);

  expect(agent.shell(second).told).toBe("");
  expect((await agent.stop()).told).toContain("Verified");
});

test("calls whose end is never told leave only so many records", () => {
  const { repo, agent } = work({ test: "true" });
  const folder = ".git/holdstrue/evidence/pending";
  for (let index = 0; index < 60; index++) repo.write(`${folder}/${index}.json`, "{}");

  agent.shell("git commit -q --allow-empty -m next");
  expect(readdirSync(join(repo.root, folder)).length).toBeLessThanOrEqual(50);
});

test("a push names a check's new script in a hidden folder, even if a later command fails", () => {
  const { repo, agent } = work({ test: "sh .ci/test.sh" });
  repo.sh("git init -q --bare ../remote && git remote add origin ../remote");
  agent.shell("mkdir .ci .idea; echo true > .ci/test.sh; echo > .idea/own.xml");
  repo.check();

  expect(agent.shell("git push -q origin HEAD && false").said).toContain("not committed: .ci/test.sh.");
});

test("a push and the table for a pull request name what the pass rests on and the commits lack", () => {
  const { repo, agent } = work({ test: "true" });
  repo.sh("git init -q --bare ../remote && git remote add origin ../remote");
  agent.shell("echo > helper.mjs; echo > notes.md; echo >> src/sum.mjs");
  repo.check();

  expect(agent.shell("git commit -qam use && git push -q origin HEAD").said).toContain("not committed: helper.mjs.");
  expect(agent.shell("git push origin HEAD").said).toBe("");
  expect(repo.holdstrue(["check", "--markdown"]).stdout).toContain("not committed: helper.mjs.");

  agent.shell("git add helper.mjs && git commit -qm helper");
  expect(repo.holdstrue(["check", "--markdown"]).stdout).not.toContain("not committed");
});
