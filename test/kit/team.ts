import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { readSources } from "../../src/config/cache.ts";
import { signerAt } from "../../src/config/device.ts";
import { decideOn } from "../../src/config/keys.ts";
import { grantTrust, trustPath } from "../../src/config/trust.ts";
import { validateConfig } from "../../src/config/validate.ts";
import { repository } from "./repository.ts";

export const deviceOf = ({ home }) => signerAt(home).device;

/** Gives a project a bare remote, and other clones of that. Each has its own home and key, and all play the same agent. */
export function teamOf(first, count, { trusting = true } = {}) {
  const remote = join(first.base, "remote.git");
  first.sh(`git clone -q --bare . ${remote} && git remote add origin ${remote}`);
  mkdirSync(join(first.home, "agent"), { recursive: true });

  const clones = Array.from({ length: count }, () => {
    const clone = repository();
    clone.sh(`rm -rf .git && git clone -q ${remote} .`);
    symlinkSync(join(first.home, "agent"), join(clone.home, "agent"));
    const gitDir = join(clone.root, ".git");
    grantTrust(trustPath(gitDir, clone.home), gitDir, validateConfig(readSources([clone.root])).config);
    return clone;
  });

  const all = [first, ...clones];
  for (const repo of all) {
    for (const other of trusting ? all : []) decideOn(repo.home, deviceOf(other), "trusted");
    repo.sync = (code = 0) => {
      const { status, stdout, stderr } = repo.holdstrue(["sync", "--json"]);
      expect({ status, stderr }, stdout).toEqual({ status: code, stderr: "" });
      return JSON.parse(stdout);
    };
  }
  return { remote, clones };
}
