import { existsSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { BROKEN_SUM, SUM, TESTS } from "../kit/project.ts";
import { FIX, QUICK_CHECK, report, taskProject } from "../kit/tasks.ts";

const NOTED = (command = QUICK_CHECK) => `echo "$PWD" >> "$HOME/checked"; ${command}`;
const placesOf = (repo) => repo.read(`${repo.home}/checked`).trim().split("\n");
const subjectsOf = (repo, task) => repo.sh(`git log --format=%s main..${task.branch}`).trim().split("\n");
const risksOf = (repo, task) => repo.json("gate", "show", task.id).risks;

describe("before an agent spends anything", () => {
  test("a check that cannot run stops the task, and --dry-run says so", () => {
    const repo = taskProject({ implement: FIX }, { checks: { test: "no-such-tool" } });
    const task = repo.task();

    expect(task.run("--dry-run")).toMatchObject({
      code: 3,
      ready: false,
      obstacle: expect.stringContaining("no-such-tool"),
    });
    expect(task.run()).toMatchObject({ code: 3, blocker: { type: "environment" } });
    expect(repo.calls()).toEqual([]);
  });

  test("--dry-run sets up, copies what the config names and tells of a red base, and the run repeats none of it", () => {
    const options = {
      checks: { test: NOTED() },
      setup: "cp .env seen.env",
      tasks: { copy: [".env"] },
      files: { ".gitignore": "*.env\n" },
    };
    const repo = taskProject({ implement: FIX }, options);
    repo.write(".env", "A=1\n");
    repo.write("other.env", "B=1\n");
    const task = repo.task();

    const { code, redBase, worktree } = task.run("--dry-run");
    expect([code, redBase[0].check, repo.calls()]).toEqual([0, "test", []]);
    expect([repo.read(`${worktree}/seen.env`), existsSync(`${worktree}/other.env`)]).toEqual(["A=1\n", false]);
    expect(task.run().code).toBe(0);
    expect(placesOf(repo)).toHaveLength(2);
  });

  test("tests that run another checkout's code stop the task, and leave its files as they were", () => {
    const files = { "src/sum.mjs": SUM };
    const repo = taskProject({ implement: FIX }, { checks: { test: 'cd "$HOME/../repo" && node --test' }, files });
    const { code, blocker, worktree } = repo.task().run();

    expect([code, repo.calls()]).toEqual([3, []]);
    expect(blocker.cause).toMatch(/does the same when src\/sum.mjs is spoilt.*`setup`/);
    expect(repo.read(`${worktree}/src/sum.mjs`)).toBe(SUM);
  });

  test("so does a package that is linked into another checkout", () => {
    const setup = 'mkdir node_modules && ln -s "$HOME/../repo/src" node_modules/sums';
    const repo = taskProject({ implement: FIX }, { setup, files: { ".gitignore": "node_modules\n" } });

    expect(repo.task().run().blocker.cause).toContain(`leads to ${repo.root}/src, in another checkout`);
    expect(repo.calls()).toEqual([]);
  });

  test.each([
    ["opens a gate, and costs no attempt", "Greet people", 3, 1],
    ["is the agent's to mend if the task is for it", "Mend the sum", 1, 2],
  ])("a failure that the base had %s", (_, request, code, attempts) => {
    const repo = taskProject(
      { implement: "echo $RANDOM > src/greet.mjs" },
      { checks: { test: "node --test" }, tasks: { attempts: 2 } },
    );
    const task = repo.task(request);

    expect(task.run()).toMatchObject({ code, stderr: expect.stringContaining("the base is already red") });
    expect(repo.calls()).toHaveLength(attempts);
    if (code === 3)
      expect(risksOf(repo, task)).toEqual([expect.stringMatching(/fails, as it did on the base: .*adds two/)]);
  });

  test("a new failure beside it is the agent's", () => {
    const implement = `echo '${TESTS.replace("half(4), 2", "half(4), 3")}' > test/more.test.mjs`;
    const repo = taskProject({ implement }, { checks: { test: "node --test" }, tasks: { attempts: 1 } });
    expect(repo.task("Greet people").run().status).toBe("failed");
  });
});

describe("what git ignores", () => {
  const files = { ".gitignore": "lib/\ndist/\n*.log\n.env\n" };
  const HIDE = "mkdir -p lib; echo 1 > lib/two.mjs";

  test("and the checks need is found in a fresh checkout, and delivered once the rule has gone", () => {
    const implement = [`${FIX}; ${HIDE}; echo A=1 > .env; touch .DS_Store`, ": > .gitignore"];
    const repo = taskProject({ implement }, { checks: { test: "test -e lib/two.mjs" }, files });
    const task = repo.task();

    expect(task.run().code).toBe(0);
    expect(task.failures()[0].cause).toMatch(/in a fresh checkout, check test failed.* lacks .*lib\/two.mjs/);
    expect(task.changes().filter((path) => !path.startsWith(".holdstrue"))).toEqual([
      ".gitignore",
      "lib/two.mjs",
      "src/sum.mjs",
    ]);
    expect(repo.sh("git worktree list")).not.toContain("fresh");
  });

  test("is named at a gate if it is code, as is an empty folder, and keeps the worktree from being cleaned", () => {
    const repo = taskProject({ implement: `${FIX}; ${HIDE}; mkdir empty` }, { files });
    const task = repo.task();

    expect(task.run().code).toBe(3);
    expect(risksOf(repo, task)).toEqual([expect.stringContaining("lib/two.mjs"), expect.stringContaining(": empty")]);
    repo.holdstrue(["gate", "approve", task.id]);
    task.run();
    repo.sh(`git merge -q ${task.branch}`);
    expect(repo.holdstrue(["task", "clean"]).stdout).toContain("neither the set-up nor a check made: lib/two.mjs");
  });

  test("calls for no second run if the set-up or a check made it, and goes after a squash merge", () => {
    const checks = { test: NOTED(`mkdir -p dist; echo > dist/built.mjs; ${QUICK_CHECK}`) };
    const repo = taskProject({ implement: FIX }, { checks, files, setup: HIDE });
    const task = repo.task();

    const { code, worktree } = task.run();
    expect([code, placesOf(repo)]).toEqual([0, [worktree, worktree]]);
    repo.sh(
      `git merge -q --squash ${task.branch} && git commit -qm squashed && echo // >> src/sum.mjs && git commit -qam later`,
    );
    repo.holdstrue(["task", "clean"]);
    expect(existsSync(worktree)).toBe(false);
  });
});

describe("the base", () => {
  const SCOPED = "# Mend the sum\n\n## Scope\n\n- src/\n";
  const TEAMMATE = "echo theirs > other.txt && git add other.txt && git commit -qm teammate";

  test.each(["merge -q --no-edit", "rebase -q"])("moves with a person's git %s", (words) => {
    const repo = taskProject({ implement: FIX }, { tasks: { risky: "src/" } });
    const task = repo.task(SCOPED);
    const { worktree } = task.run();
    repo.sh(`${TEAMMATE} && git -C ${worktree} ${words} main`);

    expect(task.run()).toMatchObject({ code: 3, base: repo.sh("git rev-parse main").trim() });
    repo.holdstrue(["gate", "approve", task.id]);
    expect(task.run().code).toBe(0);
    expect([repo.calls(), subjectsOf(repo, task), task.delivered("other.txt")]).toEqual([
      ["implement"],
      ["Mend the sum"],
      "theirs\n",
    ]);
  });

  test.each(["git merge -q main", "git commit -qam own; git merge -q --no-commit main"])(
    "moves with an agent's %s",
    (merge) => {
      const repo = taskProject({ implement: `${FIX}; ${merge}` });
      const task = repo.task(SCOPED);
      repo.sh(TEAMMATE);

      expect(task.run().code).toBe(0);
      expect([task.events("delivered")[0].files, subjectsOf(repo, task)]).toEqual([["src/sum.mjs"], ["Mend the sum"]]);
    },
  );
});

describe("the commit", () => {
  const hook = (repo, name, script) =>
    repo.sh(`printf '#!/bin/sh\\n%s\\n' '${script}' > .git/hooks/${name}; chmod +x .git/hooks/${name}`);

  test("is one, in the repository's style, with no plan page where .holdstrue is not committed", () => {
    const repo = taskProject({ implement: `${FIX}; ${report({ summary: "It now adds." })}` });
    repo.sh(
      "git rm -rq --cached .holdstrue && git commit -qm 'chore: forget the config' && git commit -q --allow-empty -m 'feat(sum): halve'",
    );
    const task = repo.task("# Mend the sum\n\n## Goal\n\nTotals are wrong.\n");

    expect([task.run().code, task.changes()]).toEqual([0, ["src/sum.mjs"]]);
    expect(repo.sh(`git log --format=%B main..${task.branch}`)).toBe(
      `fix: mend the sum\n\nTotals are wrong.\n\nIt now adds.\n\nHoldstrue-Task: ${task.id}\n\n`,
    );
    expect(repo.sh("git for-each-ref refs/holdstrue/milestones")).toContain(task.id);
  });

  test("goes back to the agent if a hook refuses it, though the agent has removed that hook", () => {
    const implement = [
      `${FIX}; rm "$(git rev-parse --git-common-dir)/hooks/commit-msg"`,
      report({ commit: "SUM-1 Add" }),
    ];
    const repo = taskProject({ implement });
    hook(repo, "commit-msg", 'grep -q ^SUM- "$1" || { echo no ticket; exit 1; }');
    const task = repo.task();

    expect([task.run().code, subjectsOf(repo, task)]).toEqual([0, ["SUM-1 Add"]]);
    expect(repo.briefOf("implement", 2)).toMatch(/hook refused the commit: no ticket[\s\S]*under "commit"/);
  });

  test("has what a hook rewrote, once the checks have passed on that", () => {
    const repo = taskProject({ implement: FIX }, { checks: { test: NOTED() } });
    hook(repo, "pre-commit", 'git diff --cached --name-only | grep -q sum.mjs && sed -i "s/const/let/" src/sum.mjs');
    const task = repo.task();

    expect(task.run().code).toBe(0);
    expect([task.delivered("src/sum.mjs"), placesOf(repo).length]).toEqual([SUM.replaceAll("const", "let"), 3]);
  });

  test("passes the project's hooks as the base has them", () => {
    const repo = taskProject(
      { implement: `${FIX}; echo true > .hooks/pre-commit` },
      { tasks: { attempts: 1 }, files: { ".hooks/pre-commit": "#!/bin/sh\nexit 1\n" } },
    );
    repo.sh("chmod +x .hooks/*; git commit -qam hooks; git config core.hooksPath .hooks");

    expect(repo.task().run().blocker.cause).toContain("pre-commit hook refused");
    expect(repo.read("src/sum.mjs")).toBe(BROKEN_SUM);
  });

  test("is signed as the config says, by no program of the agent's", () => {
    const repo = taskProject({ implement: `${FIX}; git config gpg.ssh.program false` });
    repo.sh(
      `ssh-keygen -qt ed25519 -N '' -f ~/key; git config gpg.format ssh; git config user.signingkey ~/key; git config commit.gpgsign true`,
    );
    const task = repo.task();

    expect(task.run().code).toBe(0);
    expect(repo.sh(`git cat-file commit ${task.branch}`)).toContain("BEGIN SSH SIGNATURE");
  });
});
