import { expect, test } from "vitest";
import { repository } from "../../../test/kit/repository.ts";

const PI = ".pi/extensions/holdstrue.js";
const OPENCODE = ".opencode/plugins/holdstrue.js";
const everything = (repo) => repo.sh("find . -path ./.git -prune -o -print | sort; cat .git/info/exclude");

test("a trial finds both hosts and is hidden, the team's names no path, and uninstall gives back what was there", () => {
  const repo = repository({ ".pi/settings.json": "{}", "../home/.config/opencode/opencode.json": "{}" });
  const before = everything(repo);

  expect(repo.json("init").plugins.map(({ file }) => file)).toEqual([OPENCODE, PI]);
  repo.write(".opencode/node_modules/generated.js", "");
  expect(repo.sh("git status --porcelain")).toBe("");

  expect(repo.json("init", "--team", "--host", "pi").files).toContain(PI);
  expect(repo.sh("git status --porcelain -uall .pi .opencode")).toBe(`?? ${PI}\n`);
  expect(repo.read(PI)).not.toContain(process.execPath);

  repo.holdstrue(["uninstall"]);
  expect(everything(repo)).toBe(before);
});

test("uninstall keeps OpenCode's packages once the user has added one", () => {
  const repo = repository();
  const packages = JSON.stringify({ dependencies: { "@opencode-ai/plugin": "1", mine: "1" } });
  repo.holdstrue(["init", "--host", "opencode"]);
  repo.write(".opencode/package.json", packages);
  repo.holdstrue(["uninstall"]);

  expect(repo.read(".opencode/package.json")).toBe(packages);
});

test("a file of the user's is neither overwritten nor removed, and nor is the team's plugin in another clone", () => {
  const repo = repository({ [PI]: "// My own, for holdstrue\n" });
  expect(repo.holdstrue(["init", "--host", "pi"])).toMatchObject({ status: 2, stderr: expect.stringContaining(PI) });

  repo.holdstrue(["init", "--host", "opencode", "--team"]);
  repo.sh("git add -A && git commit -qm share && rm -r .git/holdstrue");
  expect(repo.json("uninstall").kept).toEqual([OPENCODE]);
  expect(repo.sh("git status --porcelain")).toBe("");
});
