import { expect, test } from "vitest";
import { project } from "../../../test/kit/project.ts";
import { validateConfig } from "../../config/validate.ts";
import { openRepo } from "../../session/live.ts";
import { findWorktree } from "../../workspace/repository.ts";
import { isBuild } from "./built.ts";

test.each([
  [
    "makes it anew",
    "fs.rmSync(folder, { recursive: true }); fs.mkdirSync(folder + '/parts', { recursive: true });",
    true,
  ],
  ["writes a file in it again", "fs.writeFileSync(folder + '/index.js', '');", false],
  ["puts a report in it", "fs.mkdirSync(folder + '/coverage');", false],
])("a script that we cannot read, given an ignored folder, %s", (_, script, expected) => {
  const files = { ".gitignore": "dist\n", "x.cjs": `const fs = require('fs'), folder = process.argv[2]; ${script}` };
  const repo = project({ test: "node x.cjs dist" }, { files });
  repo.write("dist/index.js", "");
  const opened = openRepo(findWorktree(repo.root), { home: repo.home, validateConfig }, Date.now() + 600_000);
  const [check] = opened.config.checks;
  expect(isBuild(opened, check)).toBe(false);

  expect(repo.check().status).toBe("passed");
  expect(isBuild(opened, check)).toBe(expected);
});
