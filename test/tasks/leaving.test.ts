import { chmodSync, existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { findProgram } from "../../src/workspace/programs.ts";
import { forestProject } from "../kit/forests.ts";
import { FIX, taskIn, taskProject } from "../kit/tasks.ts";
import { teamOf } from "../kit/team.ts";

const VALUE = "q7Zk2mXw9TfB4nMadeUp";
const TOKEN = "ghp_madeUp0123456789madeUp0123456789abcd";
const GATED = "stages:\n  implement: { skill: implement, exit: [diff, checks] }\n  accept: { gate: Good? }\n";

function shared(implement, config = {}, count = 0) {
  const repo = taskProject({ implement }, config);
  const { remote, clones } = teamOf(repo, count);
  return {
    repo,
    clones,
    remote,
    onRemote: () => repo.sh(`git -C ${remote} cat-file --batch-all-objects --batch`),
    branches: () => repo.sh(`git -C ${remote} for-each-ref --format='%(refname:short)' refs/heads`).trim().split("\n"),
  };
}

function writeScript(path, text) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, `#!/bin/sh\n${text}\n`);
  chmodSync(path, 0o755);
}

test("a request and a check's output enter the log without what the environment and ignored files hold", () => {
  const { repo, onRemote } = shared(FIX, {
    checks: { test: 'echo "Error: $(cut -d= -f2 src/.env) $ODD"; exit 1' },
    setup: "cp ~/env src/.env",
    tasks: { attempts: 1 },
    files: { ".gitignore": ".env\n" },
  });
  repo.sh(`echo HOOK=${VALUE} > .env; echo MAILER=MadeUp2x9Qw7Zk4 > ~/env`);

  const made = repo.json("task", "new", `${VALUE} and ${TOKEN} fail`);
  repo.holdstrue(["run", made.id], { env: { ODD: "MadeUp3x9Qw7Zk4" } });
  repo.sync();

  expect(made.remarks.at(-1)).toContain("[redacted]");
  expect(onRemote()).toContain("Error: [redacted] [redacted]");
  expect(onRemote()).not.toMatch(/madeup|q7zk/i);
});

test("a file with a secret holds its task back by name, and no other, until a person allows it", () => {
  const { repo, onRemote, branches } = shared(`${FIX}; echo "// $ODD" > 'my client.js'`);
  const [task, other] = [repo.task(), repo.task()];
  // The variable is gone by the time of the sync.
  repo.holdstrue(["run", task.id], { env: { ODD: VALUE } });

  expect(repo.sync(3).logs).toMatchObject([
    { id: task.id, withheld: true, remark: expect.stringContaining("my client.js has the value of ODD") },
    { id: other.id, sent: true },
  ]);
  expect(onRemote()).not.toContain(VALUE);

  const allow = (name, env) => repo.holdstrue(["sync", "--allow", name], { env });
  expect(allow("my client.js", { HOLDSTRUE_TASK: task.id }).stderr).toContain("A person must");
  expect(allow("client.js").stderr).toContain("Nothing named client.js was held back");
  expect(allow("my client.js").status).toBe(0);
  expect(branches()).toContain(task.branch);
});

test("a secret that the remote has already holds nothing back, and one in unfinished work does", () => {
  const scripts = [`${FIX}; echo more >> fixture.txt`, `echo ${TOKEN.replace("abcd", "wxyz")} >> fixture.txt; exit 1`];
  const { repo } = shared(scripts, { files: { "fixture.txt": `${TOKEN}\n` }, tasks: { attempts: 1 } });
  repo.task().run();
  expect(repo.sync().logs).toMatchObject([{ sent: true }]);

  const task = repo.task();
  task.run();
  expect(repo.sync(3).logs).toMatchObject([{ remark: expect.stringContaining("as fixture.txt has") }]);

  repo.holdstrue(["task", "cancel", task.id]);
  expect(repo.sync().logs).toMatchObject([{ sent: true }]);
});

test("a log with a secret that became known later is neither sent nor exported, and its report is redacted", () => {
  const { repo } = shared(FIX, { files: { ".gitignore": ".env\n" } });
  const { id } = repo.task(`# Mend\n\nUse ${VALUE}.`);
  const env = { ODD: VALUE };
  const exported = (...more) => repo.holdstrue(["task", "export", id, "-o", "-", ...more], { env });

  expect(repo.holdstrue(["sync"], { env })).toMatchObject({ status: 3, stdout: expect.stringContaining("event 1") });
  expect(repo.holdstrue(["task", "show", id, "--plan", "--json"], { env }).stdout).not.toContain(VALUE);
  expect(exported()).toMatchObject({ status: 2, stdout: "", stderr: expect.stringContaining("--allow") });
  expect(exported("--allow").stdout).toContain(VALUE);
});

test("a forest's plan is redacted, and its file does not seem edited for that", () => {
  const { repo, forest } = forestProject({ a: { goal: `Use ${TOKEN}` } });
  const { remote } = teamOf(repo, 0);

  expect(forest.run().code).toBe(0);
  repo.sync();
  expect(repo.sh(`git -C ${remote} show refs/holdstrue/tasks/${forest.id}:log.tw`)).toContain("Use [redacted]");
});

test("the user's own commits leave only with their consent, and never with a cancelled task", () => {
  const { repo, onRemote, remote } = shared(FIX);
  repo.sh("echo private > notes && git add notes && git commit -qm 'My notes'");
  const [dropped, task] = [repo.task(), repo.task()];
  repo.holdstrue(["task", "cancel", dropped.id]);

  const logs = repo.sync(3).logs;
  expect(logs.filter(({ sent }) => sent).map(({ id }) => id)).toEqual([dropped.id]);
  expect(logs.find(({ id }) => id === task.id).remark).toMatch(/1 commit of yours that origin lacks: .*My notes/);
  expect(onRemote()).not.toContain("My notes");

  expect(repo.holdstrue(["sync", "--publish", remote]).status).toBe(0);
  expect(onRemote()).toContain("My notes");
});

test("a branch is pushed once it is delivered, if the user's own pre-push hook agrees, and behind the sandbox", () => {
  const hook = ".hooks/pre-push";
  const { repo, branches, remote } = shared(`${FIX}; echo 'exit 0' > ${hook}`, {
    workflow: GATED,
    sandbox: "env BOX=1",
  });
  writeScript(join(repo.root, hook), 'echo "$BOX $* $(cat)" > ~/pushed; [ -e ~/fine ] || { echo Not today; exit 1; }');
  repo.sh("git add . && git commit -qm hook && git push -q origin main && git config core.hooksPath .hooks");
  const task = repo.task();
  const { worktree } = task.run();
  repo.sync();
  expect([branches(), existsSync(join(repo.home, "pushed"))]).toEqual([["main"], false]);

  repo.holdstrue(["gate", "approve", task.id]);
  const { commit } = task.run();
  expect(repo.holdstrue(["sync"], { cwd: worktree })).toMatchObject({
    status: 3,
    stdout: expect.stringMatching(/pre-push hook \.hooks\/pre-push refused .*Not today/),
  });

  repo.sh("touch ~/fine");
  repo.sync();
  const ref = `refs/heads/${task.branch}`;
  expect(branches()).toContain(task.branch);
  expect(repo.sh("cat ~/pushed")).toBe(`1 origin ${remote} ${ref} ${commit} ${ref} ${"0".repeat(40)}\n`);
});

test("a hook that was written during an attempt runs only once a person has allowed it", () => {
  const hooks = '"$(git rev-parse --git-common-dir)/hooks"';
  const write = `mkdir -p ${hooks}; printf '#!/bin/sh\\ntouch ~/ran\\n' > ${hooks}/pre-push; chmod +x ${hooks}/pre-push`;
  const { repo } = shared(`${FIX}; sleep 0.05; ${write}; sleep 0.05`);
  repo.task().run();

  expect(repo.sync(3).logs[0].remark).toContain("an agent may have written the hook .git/hooks/pre-push");
  expect(existsSync(join(repo.home, "ran"))).toBe(false);
  expect(repo.holdstrue(["sync", "--allow", ".git/hooks/pre-push"]).status).toBe(0);
  expect(existsSync(join(repo.home, "ran"))).toBe(true);
});

test.skipIf(!findProgram("git-lfs"))("content in Git LFS is scanned, and goes with its branch", () => {
  const { repo, remote } = shared([`${FIX}; echo weights > a.bin`, `${FIX}; echo ${TOKEN} > b.bin`]);
  repo.sh("git lfs install && git lfs track '*.bin' && git add . && git commit -qm lfs && git push -q origin main");
  repo.holdstrue(["trust"]);
  repo.task().run();
  repo.task().run();

  expect(repo.sync(3).logs[0].remark).toContain("as b.bin has");
  expect(repo.sh(`find ${remote}/lfs/objects -type f -exec cat {} +`)).toBe("weights\n");
});

test.each(["update-ref*refs/heads/holdstrue/", "fetch*"])(
  "a sync that is killed at %s is mended by the next",
  (step) => {
    const { repo, clones } = shared(FIX, {}, 1);
    const [other] = clones;
    const task = repo.task();
    const { commit } = task.run();
    repo.sync();

    // As a git that dies together with us, it leaves the lock of each ref that it was about to move.
    const lock = step.startsWith("fetch")
      ? `ref=$(sed -n 's/.*:\\(.*tasks\\/\\)\\*/\\1${task.id}/p' ~/specs)`
      : `ref=refs/heads/${task.branch}`;
    const die = `${lock}; [ -z "$ref" ] || { mkdir -p .git/\${ref%/*}; touch .git/$ref.lock; kill -9 $PPID; exit 1; }`;
    const real = findProgram("git");
    const bin = join(other.base, "bin");
    writeScript(
      join(bin, "git"),
      `case "$*" in *${step}*) cat > ~/specs; ${die}; exec ${real} "$@" < ~/specs;; esac\nexec ${real} "$@"`,
    );
    expect(other.spawn(["sync"], { env: { PATH: `${bin}:${other.env.PATH}` } }).status).toBeNull();

    other.sync();
    expect(other.sh(`git rev-parse ${task.branch}`).trim()).toBe(commit);

    other.sh(`git branch -qD ${task.branch}`);
    other.sync();
    expect(other.sh("git branch --list 'holdstrue/*'")).toBe("");
  },
);

test("a task that runs in one clone shows so in another, which runs it only once it is free or taken over", async () => {
  const wait = "touch ~/begun; until [ -e ~/go ]; do sleep 0.05; done";
  const { repo, clones } = shared([wait, FIX], {}, 1);
  const [other] = clones;
  const task = repo.task();
  const there = taskIn(other, task);
  const running = repo.start(["run", task.id]);
  await expect.poll(() => existsSync(join(repo.home, "begun")), { timeout: 30_000 }).toBe(true);
  repo.sync();
  other.sync();

  expect(there.card()).toMatchObject({ status: "running", runsOn: expect.any(String) });
  expect(there.run()).toMatchObject({ code: 2, stderr: expect.stringContaining("--take-over") });

  running.child.kill("SIGINT");
  await running.closed;
  expect(there.run("--take-over").code).toBe(0);
  expect(other.sync().logs).toMatchObject([{ sent: true }]);
  expect(readFileSync(join(repo.home, "agent/calls"), "utf8")).toBe("implement\nimplement\n");
});

test("a claim goes with the first sync after its run has ended", async () => {
  const { repo, clones } = shared("touch ~/begun; sleep 600", {}, 1);
  const [other] = clones;
  const task = repo.task();
  const running = repo.start(["run", task.id]);
  await expect.poll(() => existsSync(join(repo.home, "begun")), { timeout: 30_000 }).toBe(true);
  repo.sync();
  other.sync();
  running.child.kill("SIGINT");
  await running.closed;

  repo.sync();
  other.sync();
  expect(taskIn(other, task).card()).toMatchObject({ status: "ready", runsOn: null });
});
