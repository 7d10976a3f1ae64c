import { expect, test } from "vitest";
import { inMemory } from "./in-memory.ts";
import { proposeChecks } from "./propose.ts";
import { proposeSetup } from "./propose-setup.ts";

const proposed = (files) =>
  proposeChecks(inMemory(files)).map(({ name, run, cwd }) => `${name} = ${run}${cwd ? ` in ${cwd}` : ""}`);
const scripts = (table, rest = {}) => ({ scripts: table, ...rest });

test("a package's scripts become checks, with their other spellings", () => {
  const manifest = scripts({ test: "jest", build: "tsup", "type-check": "tsc", lint: "eslint .", dev: "vite" });

  expect(proposeChecks(inMemory({ "package.json": manifest }))).toEqual([
    { name: "lint", run: "npm run lint" },
    { name: "types", run: "npm run type-check" },
    { name: "build", run: "npm run build", when: "push" },
    { name: "test", run: "npm test", also: ["npm run test"] },
  ]);
});

test.each([
  ["pnpm-lock.yaml", undefined, "pnpm test"],
  ["yarn.lock", undefined, "yarn test"],
  ["bun.lock", undefined, "bun run test"],
  ["package-lock.json", "pnpm@9.1.0", "pnpm test"],
  ["package-lock.json", "rm -rf x@1", "npm test"],
])("with %s and packageManager %s, the tests run by %s", (lock, packageManager, run) => {
  expect(proposed({ "package.json": scripts({ test: "jest" }, { packageManager }), [lock]: "" })).toEqual([
    `test = ${run}`,
  ]);
});

test.each([
  'echo "Error: no test specified" && exit 1',
  "echo none",
  "jest --watchAll",
  "vitest watch",
  "tsc -w",
  "nodemon test.js",
  "next dev",
  "ng test",
  "jest -u",
  "eslint --fix . && jest",
  "npx prettier -w . && jest",
  "npm run format && jest",
  "run-s format unit",
  "jest && npm publish",
  "jest && wrangler pages deploy dist",
  "sh scripts/all.sh",
])("a script that is `%s` is not proposed", (script) => {
  const manifest = scripts({ test: script, format: "biome format --write", unit: "jest" });

  expect(proposed({ "package.json": manifest, "scripts/all.sh": "jest\ngit push" })).toEqual([]);
});

test.each([
  "jest --watchAll=false",
  "jest -w 2",
  "vite build && jest",
  "black --check . && pytest",
  "echo use --fix; jest",
])("a script that is `%s` is proposed", (script) =>
  expect(proposed({ "package.json": scripts({ test: script }) })).toEqual(["test = npm test"]),
);

test("a safe script stands in for one that rewrites, and a pre script counts", () => {
  const manifest = scripts({
    lint: "eslint --fix",
    "lint:check": "eslint",
    prebuild: "prettier --write .",
    build: "tsc",
  });

  expect(proposed({ "package.json": manifest })).toEqual(["lint = npm run lint:check"]);
});

test("a runner that watches by default is told not to", () => {
  expect(proposeChecks(inMemory({ "package.json": scripts({ test: "vitest" }) }))).toEqual([
    { name: "test", run: "CI=true npm test", also: ["npm test", "npm run test"] },
  ]);
});

test("TypeScript without a script is checked by the installed compiler", () => {
  const manifest = { devDependencies: { typescript: "5" } };

  expect(proposed({ "package.json": manifest, "tsconfig.json": "{ // strict\n}" })).toEqual([
    "types = npx --no-install tsc --noEmit",
  ]);
  expect(proposed({ "package.json": manifest, "tsconfig.json": { references: [{ path: "a" }] } })).toEqual([]);
});

const members = { "packages/a/package.json": scripts({ test: "jest" }), "packages/b/package.json": {} };
const workspaces = ["packages/*"];

test.each([
  [{ "package.json": { workspaces } }, "test = npm run test --workspaces --if-present"],
  [{ "package.json": {}, "pnpm-workspace.yaml": "packages: ['packages/**']" }, "test = pnpm -r run test"],
  [{ "package.json": { workspaces }, "bun.lock": "" }, "test = bun run --filter '*' test"],
  [{ "package.json": { workspaces, packageManager: "yarn@4.1.0" } }, "test = yarn workspaces foreach -At run test"],
  [{ "package.json": { workspaces: { packages: workspaces } }, "yarn.lock": "" }, "test = yarn test in packages/a"],
])("a workspace without a root script runs its members': %j", (root, expected) => {
  expect(proposed({ ...members, ...root })).toEqual([expected]);
});

test("one unsafe member leaves the others their own checks, under valid and distinct names", () => {
  expect(
    proposed({
      "package.json": { workspaces: ["apps/*", "libs/*"] },
      "apps/my ui/package.json": scripts({ test: "jest" }),
      "libs/my ui/package.json": scripts({ test: "jest" }),
      "libs/live/package.json": scripts({ test: "jest --watch" }),
    }),
  ).toEqual(["test:my-ui = npm test in apps/my ui", "test:my-ui-2 = npm test in libs/my ui"]);
});

test("Python's tools are found by dependency or config, and run by the project's manager", () => {
  const pyproject = '[dependency-groups]\ndev = ["pytest>=8", "ruff"]\n[tool.mypy]\nfiles = ["src"]';

  expect(proposed({ "pyproject.toml": pyproject, "uv.lock": "" })).toEqual([
    "lint = uv run ruff check .",
    "types = uv run mypy",
    "test = uv run pytest",
  ]);
  expect(proposed({ "pyproject.toml": '[tool.poetry.group.dev.dependencies]\npyright = "*"' })).toEqual([
    "types = poetry run pyright",
  ]);
});

test("ruff that fixes by its config is told not to, even where a target wraps it", () => {
  expect(proposed({ "pyproject.toml": "[tool.ruff]\nfix = true", Makefile: "lint:\n\truff check ." })).toEqual([
    "lint = ruff check --no-fix .",
  ]);
});

test("Go and Rust side by side get a name each", () => {
  expect(proposed({ "go.mod": "", ".golangci.yml": "", "Cargo.toml": "[workspace]" })).toEqual([
    "lint:go = golangci-lint run",
    "lint:rust = cargo clippy --workspace",
    "test:go = go test ./...",
    "test:rust = cargo test --workspace",
  ]);
});

test.each([
  ["Makefile", "PY ?= python3\ntest:\n\t@$(PY) -m pytest", "make test"],
  ["justfile", "test *args:\n  pytest {{args}}", "just test"],
  ["Taskfile.yml", "tasks:\n  test:\n    cmds: [pytest]", "task test"],
  ["mise.toml", '[tasks]\ntest = "pytest"', "mise run test"],
  [".mise/tasks/test", "#!/bin/sh\npytest", "mise run test"],
  ["Makefile", "test:\n\tdocker compose run app check", "make test"],
  ["Makefile", "test: fmt\n\tpytest\nfmt:\n\tblack .", "pytest"],
  ["Makefile", "%:\n\tsphinx-build -M $@", "pytest"],
  ["justfile", "test name:\n  pytest {{name}}", "pytest"],
  ["justfile", "[confirm]\ntest:\n  pytest", "pytest"],
  ["Taskfile.yml", "tasks:\n  test: { internal: true, cmd: pytest }", "pytest"],
])("beside pytest, %s with %j gives %s", (file, text, run) => {
  expect(proposed({ "pytest.ini": "", [file]: text })).toEqual([`test = ${run}`]);
});

test("projects one folder down are found, unless a target at the root runs them", () => {
  const files = {
    "frontend/package.json": scripts({ test: "jest" }),
    "backend/pytest.ini": "",
    "examples/package.json": scripts({ test: "jest" }),
  };

  expect(proposed(files)).toEqual(["test:frontend = npm test in frontend", "test:backend = pytest in backend"]);
  expect(proposed({ ...files, Makefile: "test:\n\tcd backend && pytest" })).toEqual([
    "test = make test",
    "test:frontend = npm test in frontend",
  ]);
});

const NEEDS = { devDependencies: { jest: "30" } };

test.each([
  [{ "package.json": NEEDS, "package-lock.json": "" }, "npm ci"],
  [{ "package.json": NEEDS, "package-lock.json": "ignored" }, "npm install"],
  [
    { "package.json": { workspaces: ["app"] }, "app/package.json": NEEDS, "yarn.lock": "" },
    "yarn install --frozen-lockfile",
  ],
  [
    { "my web/package.json": NEEDS, "my web/pnpm-lock.yaml": "", "api/poetry.lock": "" },
    "(cd './my web' && pnpm install --frozen-lockfile) && (cd ./api && poetry install)",
  ],
  [{ "package.json": scripts({ test: "node --test" }), "go.mod": "" }, undefined],
  [{ "pyproject.toml": "[project]", "uv.lock": "" }, "uv sync --locked"],
  [{ "pyproject.toml": "[project]" }, undefined],
  [
    { "pyproject.toml": "[project.optional-dependencies]\ntest = []\ndocs = []", ".venv/pyvenv.cfg": "" },
    "python3 -m venv .venv && .venv/bin/pip install -e '.[test]'",
  ],
  [
    { "requirements.txt": "", "requirements-dev.txt": "", "venv/pyvenv.cfg": "" },
    "python3 -m venv venv && venv/bin/pip install -r requirements-dev.txt -r requirements.txt",
  ],
])("a new worktree of %j is set up by %s", (files, command) => {
  expect(proposeSetup(inMemory(files), (path) => files[path] === "")).toBe(command);
});

const TYPESCRIPT = { devDependencies: { typescript: "5" } };
const timed = (files) =>
  proposeChecks(inMemory(files)).map(({ name, run, when = "stop" }) => `${when} ${name}: ${run}`);

test.each([
  ["test runs lint", { lint: "eslint .", test: "npm run lint && jest" }, ["test"]],
  ["pretest does", { lint: "eslint .", pretest: "eslint .", test: "jest" }, ["test"]],
  ["test runs the compiler", { typecheck: "tsc --noEmit", test: "tsc --noEmit && vitest --run" }, ["test"]],
  ["test runs the build", { build: "tsup", test: "npm run build && jest" }, ["test"]],
  ["lint runs the compiler", { lint: "eslint . && tsc --noEmit", typecheck: "tsc --noEmit" }, ["lint"]],
  ["test runs a part of lint", { lint: "eslint . && stylelint a", test: "eslint . && jest" }, ["lint", "test"]],
  ["test lints fewer files", { lint: "eslint .", test: "eslint src && jest" }, ["lint", "test"]],
  ["test may hide lint's failure", { lint: "eslint .", test: "npm run lint; jest" }, ["lint", "test"]],
  ["test also builds", { lint: "eslint .", test: "eslint . && tsup && jest" }, ["lint", "test"]],
  ["lint runs the tests", { lint: "eslint . && jest", test: "jest" }, ["lint", "test"]],
  ["only the build runs lint", { lint: "eslint .", build: "eslint . && tsup" }, ["lint", "build"]],
])("where %s, %j gives %j", (_, table, names) => {
  expect(proposeChecks(inMemory({ "package.json": scripts(table) })).map(({ name }) => name)).toEqual(names);
});

test("Go is compiled by a check of its own only where no other compiles it all", () => {
  expect(timed({ "go.mod": "" })).toEqual(["stop lint: go vet ./...", "stop test: go test ./..."]);
  expect(timed({ "go.mod": "", Makefile: "lint:\n\tgofmt -l .\ntest:\n\tgo test ./pkg/..." })).toEqual([
    "stop lint: make lint",
    "stop types: go build -o /dev/null ./...",
    "stop test: make test",
  ]);
});

test.each([
  ["rm -rf dist && tsc -p build.json", {}, "npx --no-install tsc -p build.json --noEmit"],
  [
    "tsc -b && vite build",
    {
      "tsconfig.json": { files: [], references: [{ path: "app.json" }] },
      "app.json": { compilerOptions: { noEmit: true } },
    },
    "npx --no-install tsc -b",
  ],
  ["vue-tsc --noEmit && vite build", {}, "npx --no-install vue-tsc --noEmit"],
  ["tsc", { "tsconfig.json": {} }, "npx --no-install tsc --noEmit"],
  ["tsc -p build.json", { "tsconfig.json": {}, "build.json": {} }, "npx --no-install tsc -p build.json --noEmit"],
  [
    "tsup && tsc -p types.json",
    { "types.json": { extends: "./base.json" }, "base.json": { compilerOptions: { emitDeclarationOnly: true } } },
    "npx --no-install tsc -p types.json --noEmit --emitDeclarationOnly false",
  ],
  [
    "tsc",
    { "tsconfig.json": { compilerOptions: { emitDeclarationOnly: true } } },
    "npx --no-install tsc --noEmit --emitDeclarationOnly false",
  ],
])("the build `%s` waits for the push, and its types do not", (build, files, types) => {
  expect(timed({ "package.json": scripts({ build }, TYPESCRIPT), ...files })).toEqual([
    `stop types: ${types}`,
    "push build: npm run build",
  ]);
});

test("lint that builds waits for the push, and tests that build do not", () => {
  const manifest = scripts({ lint: "tsup && publint", test: "rollup -c && jest" });

  expect(timed({ "package.json": manifest })).toEqual(["push lint: npm run lint", "stop test: npm test"]);
});

test.each([
  "npx some-linter",
  "npx -y eslint@latest .",
  "pnpm dlx knip",
  "uvx ruff check",
  "uv run --with ruff ruff check",
  "go run example.com/lint@latest ./...",
  "npm audit",
  "curl -s https://example.com/lint.sh | sh",
])("`%s` fetches, and is not proposed", (lint) => {
  expect(proposed({ "package.json": scripts({ lint }, { devDependencies: { eslint: "9" } }) })).toEqual([]);
});

test.each([
  "npx eslint .",
  "npx biome lint",
  "npx tsc --noEmit",
  "npx --no-install some-linter",
  "echo Or try npx knip && eslint .",
])("`%s` starts what is installed, and is proposed", (lint) => {
  const devDependencies = { eslint: "9", "@biomejs/biome": "2", typescript: "5" };

  expect(proposed({ "package.json": scripts({ lint }, { devDependencies }) })).toEqual(["lint = npm run lint"]);
});

test("tests behind a step that fetches are run without it", () => {
  const manifest = scripts({ pretest: "npm install", test: "TZ=UTC jest --ci && npm audit" }, NEEDS);
  const Makefile = "test: deps\n\tgo test ./...\ndeps:\n\tgo get ./...";

  expect(proposed({ "package.json": manifest })).toEqual(["test = TZ=UTC npx --no-install jest --ci"]);
  expect(proposed({ "go.mod": "", Makefile })).toContain("test = go test ./...");
});
