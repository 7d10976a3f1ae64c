import { mkdirSync, realpathSync, symlinkSync } from "node:fs";
import { userInfo } from "node:os";
import { join, resolve } from "node:path";
import { vi } from "vitest";
import { readSources } from "../../src/config/cache.ts";
import { grantTrust, trustPath } from "../../src/config/trust.ts";
import { validateConfig } from "../../src/config/validate.ts";
import { runPart } from "../../src/evidence/related/part.ts";
import { suitesOf } from "../../src/evidence/related/suite.ts";
import { openRepo } from "../../src/session/live.ts";
import { scan } from "../../src/tree/scan.ts";
import { findWorktree } from "../../src/workspace/repository.ts";
import { CONFIG_FILE } from "../kit/project.ts";
import { repository } from "../kit/repository.ts";

const INSTALLED = resolve(import.meta.dirname, "node_modules");
const OWN = resolve(import.meta.dirname, "../../node_modules");

/** The variables with which Go, pytest and just are found. */
export const RUNNERS_ENV = {
  PATH: `${INSTALLED}/.programs/bin:${process.env.PATH}`,
  GOCACHE: `${INSTALLED}/.cache/go`,
  // The tests have a home of their own, where cargo would find no toolchain.
  RUSTUP_HOME: process.env.RUSTUP_HOME ?? join(userInfo().homedir, ".rustup"),
  GOTOOLCHAIN: "local",
  GOPROXY: "off",
  CGO_ENABLED: "0",
};

export const running = (signal = new AbortController().signal) => ({ by: { kind: "person" }, signal });

/** Gives a project vitest, jest and tsx, as if they were installed in it. */
export function linkRunners(root) {
  mkdirSync(join(root, "node_modules/.bin"), { recursive: true });
  symlinkSync(join(OWN, "vitest"), join(root, "node_modules/vitest"));
  for (const [folder, name] of [
    [OWN, "vitest"],
    [INSTALLED, "jest"],
    [INSTALLED, "tsx"],
  ])
    symlinkSync(realpathSync(join(folder, ".bin", name)), join(root, "node_modules/.bin", name));
}

/** A repository with one check, whose parts are run in this process. A pick may be given as its file. */
export function withCheck(test, files, config = {}) {
  for (const [name, value] of Object.entries(RUNNERS_ENV)) vi.stubEnv(name, value);
  const repo = repository({
    ".gitignore": "node_modules\n__pycache__\n.pytest_cache\ntarget\ndist\nCargo.lock\n",
    [CONFIG_FILE]: JSON.stringify({ checks: { test }, ...config }),
    ...files,
  });
  linkRunners(repo.root);

  // An untrusted config has no sandbox.
  const worktree = findWorktree(repo.root);
  grantTrust(trustPath(worktree.commonDir, repo.home), repo.root, validateConfig(readSources([repo.root])).config);

  const opened = openRepo(worktree, { home: repo.home, validateConfig }, Date.now() + 600_000);
  const [check] = opened.config.checks;
  const suites = () => suitesOf(opened, check);
  const part = async (picks, { failFast = false, signal = undefined } = {}) => {
    const chosen = picks.map((pick) => (typeof pick === "string" ? { file: pick } : pick));
    const { receipt } = await runPart(opened, check, suites()[0], chosen, { failFast }, running(signal), scan(opened));
    return receipt;
  };
  return { repo, opened, check, suites, part };
}
