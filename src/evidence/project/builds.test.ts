import { expect, test } from "vitest";
import { builds, stepBuilds } from "./builds.ts";
import { inMemory } from "./in-memory.ts";
import { isProse } from "./prose.ts";
import { trace } from "./trace.ts";

test("a build is found behind a script, and so is the step that it is", () => {
  const files = inMemory({ "package.json": { scripts: { pretest: "rm -rf dist && tsc", test: "vitest run" } } });
  const command = { run: "npm run test", cwd: "" };

  expect(builds(command, files)).toBe(true);
  expect(trace(command, files).first[0].next.map((step) => stepBuilds(step, files))).toEqual([true, true, false]);
});

test("prose is told by its path", () => {
  expect(["README.md", "LICENSE", "a.mdx", "tests/a.md"].filter(isProse)).toEqual(["README.md", "LICENSE"]);
});
