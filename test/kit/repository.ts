import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { onTestFinished, vi } from "vitest";
import { findProgram } from "../../src/workspace/programs.ts";
import { canShareProcess, runInSharedProcess } from "./shared-process.ts";

const INHERITED = Object.entries(process.env).filter(([name]) => /^(NODE_|VITE|PYTHON|GO|RUSTFLAGS|TZ$)/.test(name));

export const HOLDSTRUE = resolve(import.meta.dirname, "../../dist/holdstrue.cjs");

/** All tests share the compiled code, which would otherwise take longer to make than most of them take to run. */
const CACHE = resolve(import.meta.dirname, "../../node_modules/.cache/tests");

/** The tests run on the Node and the git that are first on the PATH, so that CI can run them on several. */
const [NODE_FOLDER, GIT_FOLDER] = [process.execPath, findProgram("git")].map((program) => dirname(program));
const PROGRAMS = existsSync(join(GIT_FOLDER, "node")) ? [NODE_FOLDER, GIT_FOLDER] : [GIT_FOLDER, NODE_FOLDER];

export const EVERY_STEP = { ".holdstrue/config.yaml": "inform: every-step" };

export const CONFIG = "export const MAX_RETRY = 3;\nexport const TIMEOUT = 1000;\nexport const REGION = 'eu';\n";

export function lines(count, make = (line) => `const value${line} = compute(${line});`) {
  return Array.from({ length: count }, (_, index) => `${make(index + 1)}\n`).join("");
}

export function pause(milliseconds) {
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, milliseconds);
}

/** A real git repository with one commit, and a home of its own. Both go when the test ends. */
export function repository(files = {}, { name = "repo", cleanUp = onTestFinished } = {}) {
  const base = realpathSync(mkdtempSync(join(tmpdir(), "holdstrue-")));
  const remove = () => rmSync(base, { recursive: true, force: true, maxRetries: 5 });
  // A process that a hook has left behind may add a file meanwhile, and Node's own retries do not list a folder again.
  cleanUp(() => vi.waitFor(remove, { timeout: 20_000 }));

  const [root, home, temporary] = [name, "home", "tmp"].map((folder) => join(base, folder));
  for (const folder of [root, home, temporary]) mkdirSync(folder);
  writeFileSync(join(home, ".gitconfig"), "[user]\nname = test\nemail = test@example.com\n");
  const env = {
    PATH: [...PROGRAMS, "/usr/bin", "/bin"].join(":"),
    HOME: home,
    TMPDIR: temporary,
    XDG_CACHE_HOME: CACHE,
    LANG: "C.UTF-8",
    GIT_CONFIG_NOSYSTEM: "1",
  };
  // A hook that runs inside the test starts git with these.
  vi.stubEnv("HOME", home);
  vi.stubEnv("GIT_CONFIG_NOSYSTEM", "1");
  // Its receipts must hold for a command too, which lacks the test runner's own variables.
  for (const [name, value] of INHERITED)
    if (process.env[name] === value || name.startsWith("VITE")) vi.stubEnv(name, undefined);

  const run = (program, args, options = {}) => {
    const all = { cwd: root, encoding: "utf8", maxBuffer: 1e8, ...options, env: { ...env, ...options.env } };
    const { status, stdout, stderr } = spawnSync(program, args, all);
    return { status, stdout, stderr };
  };
  const repo = {
    base,
    root,
    home,
    env,
    run,
    store: join(root, ".git", "holdstrue"),
    path: (file) => resolve(root, file),
    read: (file) => readFileSync(repo.path(file), "utf8"),
    write(file, content) {
      mkdirSync(dirname(repo.path(file)), { recursive: true });
      writeFileSync(repo.path(file), content);
    },
    sh(script) {
      const { status, stdout, stderr } = run("bash", ["-c", script]);
      if (status !== 0) throw new Error(`${script}: ${stderr}`);
      return stdout;
    },
    /** Runs a command in a process of its own, for a test of what happens to that process. */
    spawn: (args, options) => run(process.execPath, [HOLDSTRUE, ...args], options),
    holdstrue(args, options = {}) {
      const all = { cwd: root, ...options, env: { ...env, ...options.env } };
      return canShareProcess(args, all) ? runInSharedProcess(args, all) : repo.spawn(args, options);
    },
    json: (...args) => JSON.parse(repo.holdstrue([...args, "--json"]).stdout),

    /** Someone else, at a moment that a file's time can tell apart from the agent's calls. */
    person(act) {
      pause(15);
      if (typeof act === "string") repo.sh(act);
      else act();
      pause(15);
    },
    personReplaces(file, old, fresh) {
      if (!repo.read(file).includes(old)) throw new Error(`${file} lacks ${old}`);
      repo.person(() => repo.write(file, repo.read(file).replace(old, fresh)));
    },
  };

  for (const [file, content] of Object.entries(files)) repo.write(file, content);
  repo.sh("git init -qb main && git add -A && git -c maintenance.auto=false commit -qm start --allow-empty");
  return repo;
}
