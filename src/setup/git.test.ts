import { chmodSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { repository } from "../../test/kit/repository.ts";

const CONFIG = { ".holdstrue/config.yaml": "checks: { test: 'true' }\n" };
const TOO_OLD = "git 2.25.0 is too old for holdstrue. Install git 2.29 or later.\n";

test.each([
  ["init --host claude", { status: 2, stdout: "", stderr: `holdstrue: ${TOO_OLD}` }],
  ["init --host pi --team", { status: 2, stdout: "", stderr: `holdstrue: ${TOO_OLD}` }],
  ["check", { status: 2, stdout: "", stderr: `holdstrue: ${TOO_OLD}` }],
  ["run forest.yaml", { status: 2, stdout: "", stderr: `holdstrue: ${TOO_OLD}` }],
  ["doctor", { status: 1, stdout: `FAIL  git: ${TOO_OLD}`, stderr: "" }],
])("`%s` refuses an old git in one line, and writes nothing", (command, outcome) => {
  const repo = repository(CONFIG);
  const realGit = repo.sh("command -v git").trim();
  repo.write(
    "../bin/git",
    `#!/bin/sh\ncase "$*" in *version) echo git version 2.25.0;; *) exec ${realGit} "$@";; esac\n`,
  );
  chmodSync(repo.path("../bin/git"), 0o755);
  const everything = () => repo.sh("find . ../home | sort");
  const before = everything();

  const env = { PATH: `${repo.path("../bin")}:${repo.env.PATH}` };
  expect(repo.holdstrue(command.split(" "), { env })).toEqual(outcome);
  expect(everything()).toBe(before);
});

test("init names the filters that it trusts, and doctor names one that came later", () => {
  const repo = repository(CONFIG);
  const ofGit = () => repo.json("doctor").findings.filter(({ name }) => name === "git");
  repo.sh("git config filter.first.clean cat");

  expect(repo.holdstrue(["init", "--host", "claude"]).stdout).toContain(
    "Git may run these of its config: filter.first\n",
  );
  expect(ofGit()).toEqual([]);

  repo.sh("git config filter.later.clean cat");
  expect(ofGit()).toEqual([
    { name: "git", ok: false, detail: expect.stringMatching(/has filter\.later, .*`holdstrue trust`/) },
  ]);

  repo.holdstrue(["trust"]);
  expect(ofGit()).toEqual([]);
});

test("git's excludes keep the person's own bytes, whatever their encoding", () => {
  const repo = repository();
  const own = Buffer.from("\xEF\xBB\xBFnotes\r\ncaf\xE9\r\n", "latin1");
  const excludes = () => readFileSync(repo.path(".git/info/exclude"));
  repo.write(".git/info/exclude", own);

  repo.holdstrue(["init", "--host", "claude"]);
  expect(excludes().subarray(0, own.length)).toEqual(own);
  expect(repo.sh("git status --porcelain")).toBe("");

  repo.holdstrue(["uninstall"]);
  expect(excludes()).toEqual(own);
});
