import { existsSync, rmSync } from "node:fs";
import { onTestFinished, vi } from "vitest";
import { validateConfig } from "../../src/config/validate.ts";
import { endSessions, runningInBackground } from "../../src/evidence/background/control.ts";
import { startBackground } from "../../src/evidence/background/start.ts";
import { readState } from "../../src/evidence/background/state.ts";
import { receiptsOf } from "../../src/evidence/checks/receipt.ts";
import { openRepo } from "../../src/session/live.ts";
import { worktreeAt } from "../../src/workspace/repository.ts";
import { counting, isRunning, work } from "./project.ts";

export const until = (isTrue) => vi.waitUntil(isTrue, { timeout: 30_000, interval: 20 });

/** A check that does `first`, says that it has begun, waits for `release`, and then does `then`. */
export const gated = (then = "node --test", first = "true") =>
  `${first}; ${counting("test")}; echo $$ > .git/pid; until [ -e .git/go ]; do sleep 0.02; done; ${then}`;

/** A project with an agent at work, and the means to follow a background run in it. */
export function backgroundWork(checks = { test: gated() }, options = {}) {
  const { repo, agent } = work(checks, { background: true, ...options });
  vi.stubEnv("XDG_CACHE_HOME", repo.env.XDG_CACHE_HOME);
  const open = () => openRepo(worktreeAt(repo.root), { home: repo.home, validateConfig }, Date.now() + 3_600_000);
  const { evidenceStore } = open();
  onTestFinished(() => endSessions({ evidenceStore }, () => true));

  const run = {
    open,
    state: () => readState(evidenceStore),
    running: () => runningInBackground({ evidenceStore }).map(({ check }) => check),
    outcomes: (name = "test") => receiptsOf(evidenceStore, name).map(({ outcome }) => outcome),
    /** Asks for checks as a stop does. */
    ask({ names = Object.keys(checks), by = agent, ...more } = {}) {
      const opened = open();
      const wanted = names.map((name) => opened.config.checks.find((check) => check.name === name));
      const request = { host: "claude", session: by.session, hostProcess: process.pid, known: [], promptAt: 1 };
      return startBackground(opened, { ...request, checks: wanted, ...more });
    },
    /** Waits for a gated check to begin, and gives the ids of the background process and of the check's shell. */
    async begun() {
      const shell = () => existsSync(repo.path(".git/pid")) && Number(repo.read(".git/pid"));
      await until(() => isRunning(shell()));
      const pids = [run.state().run.process.pid, shell()];
      rmSync(repo.path(".git/pid"));
      return pids;
    },
    start(request = {}) {
      rmSync(repo.path(".git/go"), { force: true });
      if (!run.ask(request)) throw new Error("nothing was started");
      return run.begun();
    },
    release: () => repo.write(".git/go", ""),
    gone: (pids) => until(() => !pids.some(isRunning)),
    async toEnd(request = {}) {
      const pids = await run.start(request);
      run.release();
      await run.gone(pids);
    },
  };
  return { repo, agent, run };
}
