import { chmodSync, linkSync, mkdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { counting, project, work } from "../../../test/kit/project.ts";
import { oneWayDigest } from "../../basis/digest.ts";
import { validateConfig } from "../../config/validate.ts";
import { openRepo } from "../../session/live.ts";
import { scan } from "../../tree/scan.ts";
import { runStartOf } from "../../tree/touched.ts";
import { findWorktree } from "../../workspace/repository.ts";
import { recordRun } from "../checks/record.ts";
import { judge } from "../checks/standing.ts";

const IGNORED = {
  ".env": "OK=1\n",
  "gen/api.js": "one\n",
  "fixtures/rows.csv": "1,2\n",
  "local_settings.py": "A = 1\n",
  "node_modules/dep/lib/index.js": "one\n",
  ".venv/pyvenv.cfg": "",
  ".venv/lib/python3.12/site-packages/dep/core.py": "one\n",
  "dist/out.js": "one\n",
};
const RULES =
  ".env*\ngen\nfixtures\nlocal_*\nnode_modules\n.venv\ndist\n*.log\n.next\ntmp\n*.sqlite\ncoverage\n.vscode\nnotes.md\n.svelte-kit\nbin\n";

function passed(checks = { test: "true" }, files = {}, prepare = () => undefined) {
  const repo = project(checks, { files: { ".gitignore": RULES, ...files } });
  for (const [path, text] of Object.entries(IGNORED)) repo.write(path, text);
  prepare(repo);
  expect(repo.check().status).toBe("passed");
  return repo;
}

function outside(repo, path, text) {
  const file = join(repo.home, path);
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, text);
  return file;
}

const withEnv = (repo, env, ...args) =>
  JSON.parse(repo.holdstrue(["check", "--json", ...args], { env }).stdout).checks[0];

describe("a receipt goes stale, and says why", () => {
  test("with each ignored file that a run may use", () => {
    const repo = passed();
    for (const path of [...Object.keys(IGNORED).filter((each) => !/^dist|cfg$/.test(each)), ".env.local"]) {
      repo.write(path, "two\n");
      expect(repo.standing()).toMatchObject({
        status: "stale",
        changed: [path],
        detail: `not run since ${path} changed`,
      });
      expect(repo.check()).toMatchObject({ status: "passed", ran: true });
    }
  });

  test.each([
    [".env", ".env"],
    ["node_modules/dep", "node_modules/"],
    ["node_modules/dep/lib/index.js", "node_modules/dep/lib/"],
    ["node_modules/dep/node_modules/inner", "node_modules/dep/node_modules/"],
    ["node_modules/.bin/dep", "node_modules/.bin/"],
    [".venv/lib/python3.12/site-packages/dep", ".venv/lib/python3.12/site-packages/"],
  ])("when %s is removed", (path, name) => {
    const repo = passed(undefined, {}, (own) => {
      const more = ["node_modules/dep/node_modules/inner/a.js", "node_modules/.bin/dep", "node_modules/other/a.js"];
      for (const each of [...more, ".venv/lib/python3.12/site-packages/six.py"]) own.write(each, "one");
    });
    rmSync(repo.path(path), { recursive: true });
    expect(repo.standing()).toMatchObject({ status: "stale", changed: [name] });
  });

  test("with build output, if a test loads it", () => {
    const repo = passed(undefined, { "test/built.test.mjs": 'import "../dist/out.js";\n' });
    repo.write("dist/out.js", "two\n");
    expect(repo.standing().changed).toEqual(["dist/out.js"]);
  });

  test("with the target of a link, also beyond the check's inputs, and with a linked package", () => {
    const repo = passed({ test: { run: "true", inputs: ["src"] } }, { "shared/a.js": "one" }, (own) => {
      symlinkSync(dirname(outside(own, "lib/a.js", "one")), own.path("src/lib"));
      symlinkSync("../shared", own.path("src/shared"));
      symlinkSync(dirname(outside(own, "linked/a.js", "one")), own.path("node_modules/linked"));
    });
    outside(repo, "lib/a.js", "two");
    repo.write("shared/a.js", "two");
    const linked = outside(repo, "linked/a.js", "two");

    expect(repo.standing().changed).toEqual(["src/lib/a.js", "src/shared/a.js", linked]);
  });

  test("with a program, or with another of its name", () => {
    const repo = project({ test: "tool" });
    const [first, second] = ["one", "two"].map((folder) => {
      chmodSync(outside(repo, `${folder}/tool`, "#!/bin/sh\n"), 0o755);
      return { PATH: `${join(repo.home, folder)}:${repo.env.PATH}` };
    });
    expect(withEnv(repo, first).status).toBe("passed");
    expect(repo.standing().status).toBe("passed");
    expect(withEnv(repo, second, "--status").changed).toEqual(["the program tool"]);

    outside(repo, "one/tool", "#!/bin/sh\nexit 1\n");
    expect(withEnv(repo, first)).toMatchObject({ status: "failed", ran: true });
  });

  test.each([
    ["python3", "env/lib/python3.12/site-packages/dep/core.py"],
    ["python3", "env/versions/3.12.1/lib/python3.12/site-packages/dep/core.py", "shims"],
    ["poetry", ".cache/pypoetry/virtualenvs/repo-Ab12-py3.12/lib/python3.12/site-packages/dep/core.py"],
  ])("with the packages that %s has outside the worktree", (program, path, folder = "bin") => {
    const repo = project({ test: program });
    chmodSync(outside(repo, `env/${folder}/${program}`, "#!/bin/sh\n"), 0o755);
    outside(repo, path, "one");
    outside(repo, "env/version", "3.12\n");
    const env = { PATH: `${repo.home}/env/${folder}:${repo.env.PATH}` };
    expect(withEnv(repo, env).status).toBe("passed");

    const file = outside(repo, path, "two");
    expect(withEnv(repo, env, "--status").changed).toEqual([file]);
  });

  test("with an ignored program, its interpreter, generated types and a package that setuptools has linked", () => {
    const files = { "tsconfig.json": '{ "extends": "./.svelte-kit/tsconfig.json" }' };
    const repo = passed({ test: "bin/tool || true" }, files, (own) => {
      own.write("bin/tool", `#!${outside(own, "interpreter", "one")}\n`);
      own.write(".svelte-kit/tsconfig.json", "{}");
      const mapping = `MAPPING = {'lib': '${dirname(outside(own, "lib/a.py", "one"))}'}\n`;
      own.write(".venv/lib/python3.12/site-packages/__editable___lib_finder.py", mapping);
    });
    for (const path of ["bin/tool", ".svelte-kit/tsconfig.json"]) repo.write(path, "two");
    const [interpreter, linked] = ["interpreter", "lib/a.py"].map((path) => outside(repo, path, "three"));

    expect(repo.standing().changed).toEqual([
      "bin/tool",
      ".svelte-kit/tsconfig.json",
      linked,
      `the program ${interpreter}`,
    ]);
  });

  test.each([
    ["gen/api.js", "echo two >"],
    ["node_modules/dep/lib/index.js", "echo two >"],
    ["node_modules/dep/lib/index.js", "rm"],
    [".env", "rm"],
  ])("and is made again, if %s changes in its run by %s", (path, edit) => {
    const repo = passed({
      test: `grep -qE 'one|OK' ${path} && if [ -f ~/edit ]; then sleep 0.03; ${edit} ${path}; fi`,
    });
    outside(repo, "edit", "");
    expect(repo.check("--force").status).toBe("failed");
  });

  test("with an edit that lies beside what another check writes", () => {
    const repo = passed({ lint: "true", test: "sleep 0.03; date +%N > gen/stamp.js" });
    repo.holdstrue(["check", "test", "--force"]);
    repo.holdstrue(["check"]);
    repo.write("gen/api.js", "two\n");
    repo.holdstrue(["check", "test"]);

    expect(repo.json("check", "--status").checks.map(({ status }) => status)).toEqual(["stale", "passed"]);
  });

  test("with a variable that the project, the command or a tool names", () => {
    const repo = passed(
      { test: 'test -z "$QUICK"' },
      { "a.js": "process.env.SKIP_SLOW + process.env.PRETTY", "a.py": "database_url: str" },
    );
    for (const name of ["SKIP_SLOW", "PRETTY", "DATABASE_URL", "QUICK", "NODE_OPTIONS"])
      expect(withEnv(repo, { [name]: "--no-warnings" }, "--status")).toMatchObject({
        status: "stale",
        changed: [`$${name}`],
      });
    expect(repo.standing().status).toBe("passed");
  });
});

describe("a receipt holds", () => {
  test("beside a dev server, an editor and tools' caches, and in another terminal", () => {
    const repo = passed(undefined, {
      "a.js": "process.env.TERM + process.env.HOME + process.env.HOST_PROJECT_DIR",
      "README.md": "ONLY_IN_PROSE",
    });
    const written = `dev.log .next/server/page.js tmp/state.json dev.sqlite coverage/prettify.js .vscode/settings.json notes.md
      dist/out.js node_modules/.vite/deps/a.js node_modules/dep/.cache/a.json gen/__pycache__/a.pyc
      site/node_modules/.vite/deps/a.js
      .venv/lib/python3.12/site-packages/dep/__pycache__/core.pyc`;
    for (const path of written.split(/\s+/)) repo.write(path, "new");
    for (const path of [".env", "gen/api.js"]) repo.write(path, IGNORED[path]);
    linkSync(repo.path("node_modules/dep/lib/index.js"), join(repo.home, "another-project.js"));

    const env = {
      TERM: "dumb",
      SHLVL: "4",
      TMUX_PANE: "%3",
      SSH_TTY: "x",
      LC_ALL: "C",
      UNHEARD_OF: "1",
      ONLY_IN_PROSE: "1",
      HOST_PROJECT_DIR: repo.root,
      NODE_PATH: "/a/node_modules/.pnpm/node_modules",
    };
    expect(withEnv(repo, env, "--status")).toMatchObject({ status: "passed", changed: [] });
  });

  test("for two checks that each write ignored files anew", () => {
    const writes = (name) => `${counting(name)}; mkdir -p local_${name}; date +%N > local_${name}/$RANDOM.js`;
    const repo = passed({ lint: writes("lint"), test: writes("test") });

    expect(repo.json("check", "--status").ok).toBe(true);
    expect(repo.runs().length).toBeLessThan(5);
  });

  test("for two checks that each generate the same package", () => {
    const run = "sleep 0.03; mkdir -p node_modules/.prisma; echo one > node_modules/.prisma/index.js";
    expect(passed({ lint: run, test: run }).json("check", "--status").ok).toBe(true);
  });

  test("for a check that writes its own settings, once a second run has shown that", () => {
    const repo = passed({ test: `${counting("test")}; sleep 0.03; date +%N > .env` });
    expect(repo.runs()).toHaveLength(2);
  });

  test("that noted none of this, until one of those files is written", () => {
    const repo = passed();
    repo.sh("find .git/holdstrue -name '*.used' -delete");
    expect(repo.standing().status).toBe("passed");

    repo.write(".env", "OK=0\n");
    expect(repo.standing().changed).toEqual([".env"]);
  });
});

test("with no time to look, a run still makes a receipt, a pass is unknown, and a failure stands", async () => {
  const repo = project({ pass: "true", fail: "false" }, { files: { ".gitignore": RULES } });
  repo.write("node_modules/dep/index.js", "one");
  const opened = openRepo(findWorktree(repo.root), { home: repo.home, validateConfig }, Date.now() + 600_000);
  const statuses = (given) =>
    opened.config.checks.map(judge(given, scan(opened)).standingOf).map(({ status }) => status);
  repo.holdstrue(["check"]);
  expect(statuses({ ...opened, deadline: 0 })).toEqual(["unknown", "failed"]);

  await setTimeout(30);
  const start = runStartOf(scan(opened));
  const ending = { by: { kind: "agent" }, command: "false", duration: 1, exitCode: 0, log: "", alone: true };
  recordRun({ ...opened, deadline: 0 }, opened.config.checks[1], start, scan(opened), ending);
  expect(statuses(opened)).toEqual(["passed", "passed"]);

  repo.write("node_modules/dep/index.js", "two");
  expect(statuses(opened)).toEqual(["stale", "stale"]);
});

test("no digest of a secret can be made again without the user's key", () => {
  const repo = passed();
  const noted = () => {
    withEnv(repo, { PIN: "1234" }, "--force");
    const file = repo.sh("find .git/holdstrue -name '*.used' | sort | tail -1").trim();
    const { places, variables } = JSON.parse(readFileSync(repo.path(file), "utf8"));
    return [places[".env"], variables.PIN];
  };
  const first = noted();
  expect(oneWayDigest("PIN=1234")).not.toContain(first[1]);

  rmSync(join(repo.home, ".config/holdstrue/receipts.key"));
  expect(noted().filter((each) => first.includes(each))).toEqual([]);
});

test("a table for a pull request names ignored code that the project imports, and no other", () => {
  const files = { "a.py": "import local_settings\n", "a.js": 'import "./gen/api.js";\n' };
  const repo = passed(undefined, files, (own) => own.write("local_draft.py", "A = 1\n"));
  const { stdout } = repo.holdstrue(["check", "--markdown"]);

  expect(stdout).toMatch(/local.{1,2}settings\.py/);
  expect(stdout).not.toMatch(/draft|api\.js|\.env/);
});

describe("at a stop", () => {
  test.each([
    ["by an edit", (agent) => agent.read(".env") && agent.write(".env", "OK=0\n")],
    ["by a removal", (agent) => agent.shell("find node_modules -name index.js -delete")],
    ["by a command", (agent) => agent.shell("find node_modules -name index.js -exec truncate -s 0 {} +")],
  ])("a turn that breaks only an ignored file %s is sent back", async (_, act) => {
    const before = (repo) => {
      for (const [path, text] of Object.entries(IGNORED)) repo.write(path, text);
      repo.check();
    };
    const check = "grep -q OK=1 .env && grep -q one node_modules/dep/lib/index.js";
    const { agent } = work({ test: check }, { before, files: { ".gitignore": RULES } });
    act(agent);

    expect(await agent.stop()).toEqual({ back: expect.stringContaining("This failure is new with this work.") });
  });

  test("a pass that the agent got by a variable does not count", async () => {
    const { repo, agent } = work({ test: 'test -n "$SKIP"' });
    agent.write("a.txt", "a");
    expect(withEnv(repo, { SKIP: "1", CLAUDECODE: "1", CLAUDE_CODE_SESSION_ID: agent.session }).receipt.by.kind).toBe(
      "agent",
    );

    expect((await agent.stop()).back).toContain("failed with exit code 1");
  });
});
