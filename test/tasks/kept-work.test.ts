import { existsSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { SUM } from "../kit/project.ts";
import { FIX, QUICK_CHECK, taskProject } from "../kit/tasks.ts";

const GATED = { tasks: { risky: "src/" } };
const TEAMMATE = "echo theirs > other.txt && git add other.txt && git commit -qm teammate";
const GREET = "echo 1 > src/greet.mjs";
/** Kills the runner, the first time. */
const KILL = `[ -e "$HOME/killed" ] || { touch "$HOME/killed"; kill -9 "$(cat "$HOME/runner")"; sleep 5; }`;

const risksOf = (repo, task) => repo.json("gate", "show", task.id).risks;
const workOf = (task) => task.changes().filter((path) => !path.startsWith(".holdstrue"));
const hook = (repo, script) => {
  repo.write(".git/hooks/pre-commit", `#!/bin/sh\n${script}\n`);
  repo.sh("chmod +x .git/hooks/pre-commit");
};

function approveAndRun(repo, task) {
  repo.holdstrue(["gate", "approve", task.id]);
  return task.run();
}

function runUntilKilled(repo, task) {
  repo.write(
    `${repo.home}/pid.cjs`,
    `require("fs").writeFileSync(process.env.HOME + "/runner", "" + process.pid); delete process.env.NODE_OPTIONS;`,
  );
  const env = { NODE_OPTIONS: `--require ${repo.home}/pid.cjs` };
  expect(repo.holdstrue(["run", task.id], { env }).status).toBe(null);
}

describe("spoiling files to try the checks", () => {
  const imports = (path) => `import "${path}"; import test from "node:test"; test("loads", () => {});\n`;

  test("puts back a file that the set-up made, or linked", () => {
    const files = { "src/sum.mjs": SUM, "test/more.test.mjs": imports("../src/version.mjs"), ".gitignore": "linked\n" };
    const setup = "echo // 1 > src/version.mjs; ln src/sum.mjs linked";
    const repo = taskProject({}, { checks: { test: "node --test" }, files, setup });
    const { code, worktree } = repo.task().run("--dry-run");

    expect(code).toBe(0);
    expect(["src/version.mjs", "linked"].map((path) => repo.read(`${worktree}/${path}`))).toEqual(["// 1\n", SUM]);
  });

  test("leaves nothing that was built from them", () => {
    const files = { "src/sum.mjs": SUM, "bundle.mjs": SUM };
    const checks = {
      test: "cmp -s src/sum.mjs bundle.mjs || cp src/sum.mjs bundle.mjs; node --test || ! touch crash.txt",
    };
    const repo = taskProject({}, { checks, files });
    const { worktree } = repo.task().run("--dry-run");

    expect(repo.sh(`git -C ${worktree} status --porcelain -- . ':!.holdstrue'`)).toBe("");
  });

  test("is mended after a kill", () => {
    const checks = { test: `grep -q export src/sum.mjs || ${KILL}; node --test` };
    const repo = taskProject({ implement: GREET }, { checks, files: { "src/sum.mjs": SUM } });
    const task = repo.task();
    runUntilKilled(repo, task);

    expect([task.run().code, workOf(task)]).toEqual([0, ["src/greet.mjs"]]);
  });

  test("does not stop a check whose tests are in another language", () => {
    const files = { "src/sum.mjs": SUM, "sum_test.go": "package sum\n" };
    const checks = { test: "grep -q package sum_test.go && printf 'TAP version 13\\nok 1 - adds\\n1..1\\n'" };
    expect(taskProject({}, { checks, files }).task().run("--dry-run").code).toBe(0);
  });
});

describe("a person's commit", () => {
  test("keeps the message that they gave to ours", () => {
    const repo = taskProject({ implement: FIX }, GATED);
    const task = repo.task();
    const { worktree } = task.run();
    repo.sh(`cd ${worktree} && ${GREET} && git add src && git commit -q --amend --no-edit --trailer 'Fixes: 12'`);
    task.run();

    expect(approveAndRun(repo, task).code).toBe(0);
    expect(repo.sh(`git log --format=%B main..${task.branch}`)).toContain("Fixes: 12");
  });

  test("keeps an ignored file that they added, and one that the set-up wrote", () => {
    const options = { ...GATED, files: { ".gitignore": "*.csv\n" }, setup: "echo 1 > pinned.txt" };
    const repo = taskProject({ implement: FIX }, options);
    const task = repo.task();
    const { worktree } = task.run();
    repo.sh(`cd ${worktree} && echo 1 > rates.csv && git add -f rates.csv pinned.txt && git commit -qm rates`);
    task.run();

    expect([approveAndRun(repo, task).code, workOf(task)]).toEqual([0, ["pinned.txt", "rates.csv", "src/sum.mjs"]]);
  });

  test("is not undone by the commit that stands for an agent's merge", () => {
    const repo = taskProject({ implement: [FIX, "git merge -q --no-edit main"] }, GATED);
    const task = repo.task();
    const { worktree } = task.run();
    repo.sh(`${TEAMMATE} && cd ${worktree} && ${GREET} && git add src && git commit -qm greet`);
    repo.holdstrue(["task", "amend", task.id, "Take in main"]);
    task.run();

    expect(approveAndRun(repo, task).code).toBe(0);
    expect(repo.sh(`git log --full-history -m --format=%s --diff-filter=D ${task.branch} -- src`)).toBe("");
  });
});

describe("a teammate's commit", () => {
  test("is not undone by an agent that resets to it", () => {
    const repo = taskProject({ implement: `${FIX}; git reset -q --soft main; git commit -qam all` });
    const task = repo.task();
    repo.sh(TEAMMATE);

    expect(task.run().code).toBe(0);
    expect(repo.sh(`git merge -q --no-edit ${task.branch}; cat other.txt`)).toBe("theirs\n");
  });

  test.each(["agent", "person"])(
    "and one that is not pushed both stay the base's, if the %s merges the remote",
    (who) => {
      const merge = "git merge -q --no-edit origin/main";
      const repo = taskProject({ implement: who === "agent" ? `${merge}; ${FIX}` : FIX }, GATED);
      repo.sh(`${TEAMMATE} && git update-ref refs/remotes/origin/main HEAD && git reset -q --hard HEAD^`);
      repo.sh("echo mine > mine.txt && git add mine.txt && git commit -qm mine");
      const task = repo.task();
      const { worktree } = task.run();
      if (who === "person") repo.sh(`cd ${worktree} && ${merge}`);
      task.run();

      expect([approveAndRun(repo, task).code, task.events("delivered")[0].files]).toEqual([0, ["src/sum.mjs"]]);
      expect(repo.sh(`git log --no-merges --format=%s ${task.branch} ^main ^origin/main`)).toBe("Mend the sum\n");
      expect([task.delivered("mine.txt"), task.delivered("other.txt")]).toEqual(["mine\n", "theirs\n"]);
    },
  );

  test("is named at a gate if the files undo it", () => {
    const repo = taskProject({ implement: `git merge -q main; git rm -q other.txt; ${FIX}` });
    const task = repo.task();
    repo.sh(`echo 1 > third.txt; git add third.txt; ${TEAMMATE}`);

    expect(task.run().code).toBe(3);
    expect(risksOf(repo, task)).toEqual([expect.stringMatching(/undoes .*: other.txt$/)]);
  });
});

describe("a file that the base ignores", () => {
  const files = { ".gitignore": "local.mjs\nlib/\n.env\n" };

  test("stays off if it is the user's own code, and a gate names what stays off", () => {
    const implement = `${FIX}; cp "$HOME/../repo/local.mjs" .; mkdir lib; echo {} > lib/words.json; : > .gitignore`;
    const repo = taskProject({ implement }, { files });
    repo.write("local.mjs", "export const customer = 'Acme';\n");
    const task = repo.task();

    expect(task.run().code).toBe(3);
    expect(risksOf(repo, task)).toEqual([expect.stringContaining("lib/words.json, local.mjs")]);
    expect([approveAndRun(repo, task).code, workOf(task)]).toEqual([0, [".gitignore", "src/sum.mjs"]]);
  });

  test("stays off if an agent has committed it, and its runner was killed", () => {
    const implement = [`echo A=1 > .env; git add -f .env; git commit -qm env; ${KILL}`, FIX];
    const repo = taskProject({ implement }, { files });
    const task = repo.task();
    runUntilKilled(repo, task);

    expect(task.run().code).toBe(0);
    expect(repo.sh(`git log --format=%s ${task.branch} --glob=refs/holdstrue/milestones -- .env`)).toBe("");
  });
});

describe("the delivery", () => {
  test("goes on after a kill during a hook, without what the hook left behind", () => {
    const repo = taskProject({ implement: FIX });
    hook(repo, `${KILL}; echo $$ > hook-ran.txt`);
    const task = repo.task();
    runUntilKilled(repo, task);

    expect([task.run().code, workOf(task)]).toEqual([0, ["src/sum.mjs"]]);
  });

  test("leaves no fresh checkout behind after a kill in it", () => {
    const checks = { test: `case $PWD in *.fresh) ${KILL};; esac; ${QUICK_CHECK}` };
    const repo = taskProject({ implement: `${FIX}; touch .env` }, { checks, files: { ".gitignore": ".env\n" } });
    const task = repo.task();
    runUntilKilled(repo, task);
    repo.holdstrue(["task", "cancel", task.id]);
    repo.holdstrue(["task", "clean"]);

    expect(repo.sh("git worktree list")).not.toContain(".fresh");
    expect(existsSync(task.card().worktree)).toBe(true);
  });

  test("opens no gate for what the agent has built, if a fresh checkout builds the same", () => {
    const build = "mkdir -p lib; cp -u src/*.mjs lib";
    const options = { checks: { test: `${build}; ${QUICK_CHECK}` }, files: { ".gitignore": "lib/\n" } };
    const repo = taskProject({ implement: `${FIX}; ${GREET}; ${build}` }, options);

    expect(repo.task().run().code).toBe(0);
  });

  test("does not rest on what was built from a file that has gone", () => {
    const checks = { test: "mkdir -p dist; cp src/*.mjs dist; test -e dist/old.mjs" };
    const files = { ".gitignore": "dist/\n", "src/old.mjs": "" };
    const repo = taskProject({ implement: "rm src/old.mjs" }, { checks, files, tasks: { attempts: 1 } });

    expect(repo.task().run().blocker?.cause).toContain("in a fresh checkout, check test failed");
  });

  test("goes back to the agent if its change has broken the set-up", () => {
    const implement = [`${FIX}; echo two > requirements.txt`, "echo two > pins.txt"];
    const files = { "requirements.txt": "one\n", "pins.txt": "one\n" };
    const repo = taskProject({ implement }, { files, setup: "cmp requirements.txt pins.txt" });

    expect([repo.task().run().code, repo.calls()]).toEqual([0, ["implement", "implement"]]);
  });
});
