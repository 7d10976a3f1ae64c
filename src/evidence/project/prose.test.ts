import { expect, test } from "vitest";
import { inMemory } from "./in-memory.ts";
import { isProse } from "./prose.ts";
import { proseNamesIn } from "./prose-names.ts";
import { proseReadByTools } from "./prose-tools.ts";

test("prose is told by its path", () => {
  const prose = ["README.md", "LICENSE", "docs/api.rst", "packages/a/CHANGELOG.md"];
  const others = ["docs/a.mdx", "tests/a.md", "pkg/testdata/a.md", "fixtures/README.md", "requirements.txt", "md.ts"];

  expect([...prose, ...others].filter(isProse)).toEqual(prose);
});

test.each([
  ['readFileSync("../docs/Errors.md")', ["Errors.md"]],
  ['#![doc = include_str!("../README.md")]', ["README.md"]],
  ['#![doc = include_str!(env!("CARGO_PKG_README"))]', ["README*"]],
  ["//go:embed USAGE.md all:docs", ["USAGE.md", "docs"]],
  ["//go:embed *", ["*"]],
  ['Sybil(patterns=["*.rst"])', ["*.rst"]],
  ["name.endsWith('.md')", ["*.md"]],
  ["/\\.mdx?$/.test(name)", ["*.md"]],
  ['glob("**/*.{md,mdx}")', ["*.md"]],
  ['open(f"{name}.md")', ["*.md"]],
  ["ROOT / 'docs'", ["docs"]],
  ['glob("docs/**")', ["docs"]],
  ["// See README.md and docs/", []],
  ['const help = "https://example.com/docs/README.md";', []],
  ['createHash("md5"); docs.push(a.md5)', []],
])("%s names %j", (line, names) => expect(proseNamesIn(line)).toEqual(names));

test.each([
  ["vitest run && tsc --noEmit", {}, []],
  ["uv run pytest && ruff check . && mypy", { "pyproject.toml": '[project]\nreadme = "README.md"' }, []],
  ["go vet ./... && cargo test", {}, []],
  ["eslint .", { "eslint.config.js": 'import js from "@eslint/js";' }, []],
  ["eslint src", { "eslint.config.js": 'import base from "eslint-config-acme";', "src/a.js": "" }, []],
  ["node check.js", { "check.js": "assert(1);" }, []],
  ["eslint .", { "eslint.config.js": 'import base from "eslint-config-acme";' }, ["*"]],
  ["eslint .", { "eslint.config.js": 'import plugin from "@eslint/markdown";' }, ["*"]],
  ["prettier --check .", {}, ["*"]],
  ["jest && markdownlint .", {}, ["*"]],
  ["codespell", {}, ["*"]],
  ["ruff format --check", {}, ["*"]],
  ["some-runner", {}, ["*"]],
  ["node check.js", { "check.js": 'import "node:child_process";' }, ["*"]],
  ["pytest", { "pytest.ini": "[pytest]\naddopts = --doctest-glob=*.rst" }, ["*"]],
  ["pytest", { "pytest.ini": "[pytest]\ntestpaths = tests docs" }, ["docs"]],
  ["test -s README.md && node check.js <USAGE.md", { "check.js": "1" }, ["README.md", "USAGE.md"]],
  ["node .ci/check.js", { ".ci/check.js": 'read("README.md")' }, ["README.md"]],
  ["pytest tests README.md", {}, ["README.md"]],
])("`%s` with %j may read %j", (run, files, names) => {
  expect(proseReadByTools({ run, cwd: "" }, inMemory(files))).toEqual(names);
});
