import { existsSync } from "node:fs";
import { dirname } from "node:path";
import { expect, test } from "vitest";
import { HOLDSTRUE } from "../kit/repository.ts";
import { opencodeWorld } from "./opencode.ts";
import { piWorld } from "./pi.ts";

const findingOf = (repo, host) => repo.json("doctor").findings.find(({ name }) => name === host);

test("doctor names pi's missing trust and too old a Node, and proves the team's plugin with no model", async () => {
  const { repo, model } = await piWorld({}, { trust: "ask" });
  repo.holdstrue(["init", "--host", "pi", "--team"]);
  repo.sh(`mkdir node_modules && ln -s ${dirname(dirname(HOLDSTRUE))} node_modules/holdstrue`);
  expect(findingOf(repo, "pi")).toMatchObject({ ok: false, detail: expect.stringContaining("/trust") });

  repo.write("../home/.pi/agent/trust.json", JSON.stringify({ [repo.root]: true }));
  expect(findingOf(repo, "pi")).toMatchObject({ ok: true });
  expect(model.paths).toEqual([]);

  // Without holdstrue the team's plugin is no trouble to pi.
  repo.sh("rm node_modules/holdstrue");
  expect(repo.run("pi", ["--mode", "rpc", "--no-session"], { input: "" })).toMatchObject({ status: 0, stderr: "" });
  expect(findingOf(repo, "pi").detail).toContain("finds holdstrue neither");

  repo.sh(`ln -s ${HOLDSTRUE} ../bin/holdstrue`);
  expect(findingOf(repo, "pi")).toMatchObject({ ok: true });
  if (process.versions.node.startsWith("20.")) {
    repo.sh("rm ../bin/pi");
    expect(findingOf(repo, "pi").detail).toContain("needs Node 22.19");
  }
});

test("doctor proves OpenCode's plugin with no model, git sees nothing, and uninstall leaves nothing", async () => {
  const { repo, model } = await opencodeWorld({});
  repo.holdstrue(["init", "--host", "opencode"]);

  expect(findingOf(repo, "opencode")).toMatchObject({ ok: true });
  expect(model.paths).toEqual([]);
  expect(existsSync(repo.path(".opencode/.gitignore"))).toBe(true);
  expect(repo.sh("git status --porcelain")).toBe("");

  repo.env.OPENCODE_PURE = "1";
  expect(findingOf(repo, "opencode")).toMatchObject({ ok: false, detail: expect.stringContaining("OPENCODE_PURE") });

  repo.holdstrue(["uninstall"]);
  expect(repo.sh("ls -A")).toBe(".git\n");
});
