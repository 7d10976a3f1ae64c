import { expect, test } from "vitest";
import { builds, stepBuilds } from "./builds.ts";
import { inMemory } from "./in-memory.ts";
import { trace } from "./trace.ts";

const isBuild = (run, files = {}) => builds({ run, cwd: "" }, inMemory(files));
const scripts = (table) => ({ "package.json": { scripts: table } });

test.each([
  "rm -rf dist && vitest run",
  'rm -rf "$OUT"',
  "shx rm -rf lib",
  "rimraf coverage dist",
  "find . -name '*.so' -delete",
  "cp -r assets dist/",
  "tsc",
  "tsc -b",
  "tsc --noEmit false",
  "npx tsup",
  "vite build",
  "prisma generate && jest",
  "go generate ./... && go test ./...",
  "go build -o bin/app ./cmd/app",
  "go run ./internal/gen",
  "cargo build && ./e2e",
  "pip install -e . && pytest",
  "python -m pip install -e .",
  "python setup.py build_ext --inplace",
  "python -m build",
  "maturin develop",
  "uv sync",
  "npm ci",
  "mvn clean verify",
  "git clean -fdx",
  "eslint --fix .",
  "node scripts/buildAll.js",
  "node schema.js > src/schema.ts",
  `node -e "fs.rmSync('dist', { recursive: true })"`,
])("`%s` is a build", (run) => expect(isBuild(run)).toBe(true));

test.each([
  "go test ./...",
  "go vet ./...",
  "go build ./...",
  "go build -o /dev/null .",
  "go clean -testcache && go test ./...",
  "cargo test",
  "cargo clippy --workspace",
  "cargo check",
  "tsc --noEmit",
  "uv run pytest",
  "tox",
  "rm -rf coverage .nyc_output node_modules/.cache && jest",
  "rm -f .coverage profile.out",
  'rm -rf "$tmp"',
  "find . -name __pycache__ -exec rm -r {} +",
  "pytest build",
  "jest build",
  "vitest run test/build.test.ts",
  "node test/build.test.js",
  "echo build failed",
  "some-runner",
])("`%s` is none", (run) => expect(isBuild(run)).toBe(false));

test.each([
  ["npm test", scripts({ pretest: "rm -rf dist && tsc", test: "vitest run" }), true],
  ["npm test", scripts({ test: "npm run build && ava", build: "some-bundler" }), true],
  ["npm test", scripts({ test: "npm run compile && ava", compile: "tsc --noEmit" }), false],
  ["npm test", scripts({ pretest: "npm run clean", test: "ava", clean: "rimraf coverage" }), false],
  ["npm test", scripts({ pretest: "peg grammar > lib/parser.js", test: "ava" }), true],
  ["make test", { Makefile: "test: app\n\t./app --self-test\napp:\n\tcc -o app app.c" }, true],
  ["make test", { Makefile: "test: build\n\tpytest\nbuild:\n\tsome-compiler" }, true],
  ["make test", { Makefile: "test:\n\tgo test ./...\nbuild:\n\tgo build -o app" }, false],
  ["./run.sh", { "run.sh": "#!/bin/sh\nrm -rf out\njest" }, true],
  ["./run.sh", { "run.sh": "#!/bin/sh\njest" }, false],
  ["go build ./...", { "main.go": "" }, true],
])("`%s` in %j: %s", (run, files, expected) => expect(isBuild(run, files)).toBe(expected));

test.each([
  [["^build"], true],
  [[], false],
])("turbo's test that depends on %j: %s", (dependsOn, expected) => {
  const files = {
    "package.json": { workspaces: ["a"] },
    "a/package.json": { scripts: { build: "tsup", test: "jest" } },
    "turbo.json": { tasks: { test: { dependsOn } } },
  };

  expect(isBuild("turbo run test", files)).toBe(expected);
});

test.each([
  ['import { build } from "esbuild";', true],
  ['rmSync(join(root, "dist"), { recursive: true });', true],
  ['execSync("npm run build");', true],
  ['spawnSync("jest"); writeFileSync("timings.json", text);', false],
  ['import "../dist/index.js";', false],
])("a program with `%s`: %s", (text, expected) => {
  expect(isBuild("node scripts/x.js", { "scripts/x.js": text })).toBe(expected);
});

const QUIET = { compilerOptions: { noEmit: true } };
const SOLUTION = { files: [], references: [{ path: "app" }, { path: "./node.json" }] };

test.each([
  ["tsc", { "tsconfig.json": QUIET }, false],
  ["tsc", { "tsconfig.json": '{ // only checks\r\n"compilerOptions": { "noEmit": true, } }' }, false],
  ["tsc a.ts", { "tsconfig.json": QUIET }, true],
  ["tsc -p spec.json", { "tsconfig.json": {}, "spec.json": { extends: "./base" }, "base.json": QUIET }, false],
  ["tsc", { "tsconfig.json": { extends: "./base", compilerOptions: { noEmit: false } }, "base.json": QUIET }, true],
  ["tsc", { "tsconfig.json": { extends: "./tsconfig.json" } }, true],
  ["tsc -b", { "tsconfig.json": SOLUTION, "app/tsconfig.json": QUIET, "node.json": QUIET }, false],
  ["tsc -b", { "tsconfig.json": SOLUTION, "app/tsconfig.json": {}, "node.json": QUIET }, true],
])("`%s` with %j emits: %s", (run, files, expected) => expect(isBuild(run, files)).toBe(expected));

test.each([
  [{ name: "build" }, true],
  [{ name: "build:web" }, true],
  [{ name: "builder-tests" }, false],
  [{ name: "schema", outputs: ["schema.json"] }, true],
  [{ name: "test", outputs: [] }, false],
])("the check %j: %s", (check, expected) => {
  expect(builds({ run: "some-tool", cwd: "", ...check }, inMemory({}))).toBe(expected);
});

test("each step of a script is judged with what it leads to", () => {
  const files = inMemory(scripts({ test: "eslint . && npm run make && vitest run", make: "tsup" }));
  const [script] = trace({ run: "npm run test", cwd: "" }, files).first;

  expect(script.next.map((step) => stepBuilds(step, files))).toEqual([false, true, false]);
});
