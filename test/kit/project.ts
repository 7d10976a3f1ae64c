import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { readSources } from "../../src/config/cache.ts";
import { grantTrust, trustPath } from "../../src/config/trust.ts";
import { validateConfig } from "../../src/config/validate.ts";
import { simulatedAgent } from "./agent.ts";
import { HOLDSTRUE, repository } from "./repository.ts";

export const SUM = "export const sum = (a, b) => a + b;\nexport const half = (a) => a / 2;\n";
export const BROKEN_SUM = SUM.replace("a + b", "a - b");
export const ADDS = 'test("adds two numbers", () => {\n  assert.equal(sum(1, 2), 3);\n});\n';
export const TESTS = `import assert from "node:assert";
import test from "node:test";
import { half, sum } from "../src/sum.mjs";
${ADDS}test("halves", () => {
  assert.equal(half(4), 2);
});
`;

/** A small project with real tests. */
export const PROJECT = {
  "package.json": '{ "scripts": { "test": "node --test" } }\n',
  "src/sum.mjs": SUM,
  "test/sum.test.mjs": TESTS,
  "README.md": "# Sums\n",
};

export const CONFIG_FILE = ".holdstrue/config.yaml";

/** A shell command that notes each of its runs outside the repository, for `repo.runs`. */
export const counting = (name) => `echo ${name} >> "$(git rev-parse --absolute-git-dir)/runs"`;

/** The project with these checks, committed and trusted. Unless told, its stops wait, however busy the machine is. */
export function project(checks = { test: "node --test" }, { files = {}, ...config } = {}) {
  const repo = repository({
    ...PROJECT,
    ...files,
    [CONFIG_FILE]: JSON.stringify({ checks, background: false, ...config }),
  });
  const runs = join(repo.root, ".git", "runs");
  const gitDir = join(repo.root, ".git");
  grantTrust(trustPath(gitDir, repo.home), gitDir, validateConfig(readSources([repo.root])).config);

  return Object.assign(repo, {
    runs: () => (existsSync(runs) ? readFileSync(runs, "utf8").trim().split("\n") : []),
    /** Runs `check`, and gives its exit code beside the first check's JSON. */
    check(...args) {
      const { status: code, stdout } = repo.holdstrue(["check", "--json", ...args]);
      return { code, ...JSON.parse(stdout).checks[0] };
    },
    standing: (name = Object.keys(checks)[0]) => repo.check("--status", name),
    /** Starts a program, and does not wait for it. */
    launch(program, args) {
      const child = spawn(program, args, { cwd: repo.root, env: repo.env });
      const started = { child, stdout: "", closed: once(child, "close").then(([code]) => code) };
      child.stdout.on("data", (chunk) => {
        started.stdout += chunk;
      });
      child.stderr.resume();
      onTestFinished(() => child.kill("SIGKILL"));
      return started;
    },
    start: (args) => repo.launch(process.execPath, [HOLDSTRUE, ...args]),
  });
}

/** The project with an agent at work in it. `before` is a person's doing before the agent began. */
export function work(checks, { before = undefined, ...options } = {}) {
  const repo = project(checks, options);
  if (before) repo.person(() => before(repo));
  return { repo, agent: simulatedAgent(repo) };
}

export function isRunning(pid) {
  return existsSync(`/proc/${pid}`) && !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, "utf8"));
}
