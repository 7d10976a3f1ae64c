import { expect, test } from "vitest";
import { repository } from "../../../test/kit/repository.ts";

const FILES = { "a.ts": "export const one = 1;\n", "b.ts": 'import { one } from "./a";\n' };

test("lists references as JSON, from where the work left its base", () => {
  const repo = repository(FILES);
  repo.sh("git switch -qc work && echo 'export const one = 2;' > a.ts && git commit -qam two");

  expect(repo.json("slice", "--base", "main").references).toEqual([
    { path: "a.ts", line: 1, match: "binding", role: "definition" },
    { path: "b.ts", line: 1, match: "binding", role: "import" },
  ]);
});

test("exits 1 for an unknown symbol, and 2 for bad usage", () => {
  const repo = repository(FILES);

  expect(repo.holdstrue(["slice", "ones"])).toMatchObject({ status: 1, stdout: expect.stringContaining("mean one?") });
  expect(repo.holdstrue(["slice"])).toMatchObject({
    status: 2,
    stderr: "holdstrue: Say what to slice: a symbol, FILE:LINE or --diff.\n",
  });
});
