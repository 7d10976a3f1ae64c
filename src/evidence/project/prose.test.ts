import { expect, test } from "vitest";
import { inMemory } from "./in-memory.ts";
import { inputsWithoutProse, isProse } from "./prose.ts";

test("prose is told by its path", () => {
  const prose = ["README.md", "LICENSE", "docs/api.rst", "packages/a/CHANGELOG.md"];
  const others = ["docs/a.mdx", "tests/a.md", "pkg/testdata/a.md", "fixtures/README.md", "requirements.txt", "md.ts"];

  expect([...prose, ...others].filter(isProse)).toEqual(prose);
});

test("prose is left out only for a command that itself starts nothing but tools that keep to code", () => {
  const files = inMemory({
    "package.json": '{ "scripts": { "typecheck": "tsc" } }',
    Makefile: "types:\n\tmypy\n",
    "types.sh": "mypy",
  });
  const sure = [
    "npx --no-install tsc --noEmit",
    "pnpm exec tsc -b",
    "yarn tsc",
    "bun run tsc",
    "uv run ruff check .",
    "poetry run mypy",
  ];
  const others = [
    "pytest",
    "go test ./...",
    "npm run typecheck",
    "make types",
    "sh types.sh",
    "npx vue-tsc",
    "ruff format",
    "tsc && jest",
  ];

  expect([...sure, ...others].filter((run) => inputsWithoutProse({ run, cwd: "" }, files))).toEqual(sure);
});
