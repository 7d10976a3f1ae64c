import { describe, expect, test, vi } from "vitest";
import { UNSET } from "../project/calls.ts";
import { inMemory } from "../project/in-memory.ts";
import { suitesIn } from "./suite.ts";

const scripts = (table, more = {}) => ({ "package.json": JSON.stringify({ scripts: table, ...more }) });
const INSTALLED = { "node_modules/.bin/vitest": "", "node_modules/.bin/jest": "" };
const suites = (run, files = {}) => suitesIn({ run, cwd: "" }, inMemory({ ...INSTALLED, ...files }));

/** Each suite as the command that a part repeats, after the steps that it needs. */
function calls(run, files) {
  const wordsOf = ({ launcher, program, args }) => [...launcher, program, ...args].join(" ");
  return suites(run, files).map(({ call, builds }) =>
    [
      ...builds.map((step) => `${wordsOf(step.call)} &&`),
      ...(call.cwd ? [`[${call.cwd}]`] : []),
      ...Object.entries(call.env).flatMap(([name, value]) => (value === UNSET ? [] : `${name}=${value}`)),
      wordsOf(call),
    ].join(" "),
  );
}

const WORKSPACE = {
  ...scripts({}, { workspaces: ["packages/*"] }),
  "packages/a/package.json": '{ "name": "a", "scripts": { "pretest": "tsup", "test": "jest", "build": "tsup" } }',
  "packages/b/package.json": '{ "name": "b", "scripts": { "test": "vitest" } }',
};

describe("the call behind a check", () => {
  test.each([
    ["npx vitest run", {}, ["vitest run"]],
    ["go clean -testcache && go test . && go test ./sub", {}, ["go test .", "go test ./sub"]],
    ["find . -name '*.pyc' -delete; rm -rf .pytest_cache .coverage; pytest", {}, ["pytest"]],
    ["npx -y vitest@3 run", {}, ["npx -y vitest@3 run"]],
    ["npm test -- --ci", scripts({ test: "cross-env TZ=UTC jest" }), ["TZ=UTC jest --ci"]],
    ["A=1 yarn test", scripts({ test: 'B="$A $UNSET" yarn jest' }), ["A=1 B=1  jest"]],
    [
      "bun run test",
      scripts({ test: "dotenv -e .env.test -- npm run unit", unit: "jest" }),
      ["dotenv -e .env.test -- jest"],
    ],
    ["npm test", scripts({ test: "c8 --100 node --import tsx --test" }), ["node --import tsx --test"]],
    [
      "npm test",
      scripts({ test: "node --expose-gc node_modules/.bin/jest" }),
      ["node --expose-gc node_modules/.bin/jest"],
    ],
    ["npm test", scripts({ test: "run-s lint unit", lint: "standard", unit: "tsc --noEmit && jest" }), ["jest"]],
    ["npm test", scripts({ pretest: "npm run build", build: "node make.js", test: "jest" }), ["npm run build && jest"]],
    ["pnpm -r test", WORKSPACE, ["tsup && [packages/a] jest", "[packages/b] vitest"]],
    ["npm test -w b", WORKSPACE, ["[packages/b] vitest"]],
    ["yarn workspace b test", WORKSPACE, ["[packages/b] vitest"]],
    [
      "turbo test --filter=b",
      { ...WORKSPACE, "turbo.json": '{ "tasks": { "test": { "dependsOn": ["^build", "^test"] } } }' },
      ["turbo run build --filter=b^... && [packages/b] vitest"],
    ],
    [
      "turbo test --filter=b",
      {
        ...WORKSPACE,
        "turbo.json": '{ "tasks": { "build": { "dependsOn": ["^build"] }, "test": { "dependsOn": ["^build"] } } }',
      },
      ["turbo run build --filter=b^... && [packages/b] vitest"],
    ],
    ["uv run --extra dev python -X dev -m pytest", {}, ["uv run --extra dev python -X dev -m pytest"]],
    ["uv run --directory api pytest", {}, ["[api] uv run --directory api pytest"]],
    [".tox/py312/bin/python -m pytest", {}, [".tox/py312/bin/python -m pytest"]],
    ["pipenv run make", { Makefile: "test:\n\tDB=x pytest" }, ["DB=x pipenv run env DB=x pytest"]],
    ["make", { Makefile: "test: $(wildcard a/* $(dir $(B)))\n\tgo test" }, ["go test"]],
    ["tsup && jest && rm -r coverage", {}, ["tsup && jest"]],
    ["if grep -q a b; then echo a; fi; pytest", {}, ["pytest"]],
    ["pdm run pytest", {}, ["pdm run pytest"]],
    ["python -m coverage run -m pytest && coverage report", {}, ["python -m pytest"]],
    ["poetry run coverage run -m pytest", {}, ["PYTHONPATH=/.repository poetry run pytest"]],
    ["cd api && go test $(go list ./...) | tee out.log", {}, ["[api] go test ./..."]],
    [
      "make",
      { Makefile: "GO ?= go\nDB = x\nexport DB\nall: gen\n\t@$(GO) test\ngen:\n\tgo generate" },
      ["make gen && DB=x go test"],
    ],
    [
      "just test",
      { "Cargo.toml": "", justfile: 'export DB := "x"\ntest *args:\n  cargo +nightly test {{args}}' },
      ["DB=x cargo +nightly test"],
    ],
    [
      "mise run test",
      { "mise.toml": '[tasks.test]\nenv = { DB = "x" }\nrun = "go test"' },
      ["DB=x mise exec -- env DB=x go test"],
    ],
    [
      "scripts/test -m fast",
      {
        "venv/bin/pytest": "",
        "scripts/test": `#!/bin/sh -e\nif [ -d venv ]; then BIN=venv/bin/; fi\nexport DB=\${DB:-x}\n\${BIN}pytest "$@"\necho done`,
      },
      ["DB=x venv/bin/pytest -m fast"],
    ],
  ])("%s, case %#", (run, files, expected) => {
    vi.stubEnv("PYTHONPATH", undefined);
    expect(calls(run, files)).toEqual(expected);
  });

  test("has the programs of the package, or of an activated environment, on its path", () => {
    const [{ call }] = suites("pnpm --filter b test", WORKSPACE);

    expect(call.packageEnv).toMatchObject({ npm_package_name: "b", npm_lifecycle_event: "test" });
    expect(call.packageEnv.PATH).toMatch(/^\/.repository\/packages\/b\/node_modules\/.bin:/);
    expect(suites(". .venv/bin/activate && pytest")[0].call.env.PATH).toMatch(/^\/.repository\/.venv\/bin:/);
  });

  test("goes without the variables that turbo or make take away", () => {
    for (const name of ["API_KEY", "DB_URL", "DB_ADMIN"]) vi.stubEnv(name, "set");
    const unset = (run, files) => {
      const { env } = suites(run, { ...WORKSPACE, ...files })[0].call;
      return ["API_KEY", "DB_URL", "DB_ADMIN", "HOME"].filter((name) => env[name] === UNSET);
    };
    const turbo = { "turbo.json": '{ "tasks": { "test": { "env": ["DB_*", "!DB_ADMIN"] } } }' };

    expect(unset("turbo test", turbo)).toEqual(["API_KEY", "DB_ADMIN"]);
    expect(unset("turbo test --env-mode=loose", turbo)).toEqual([]);
    expect(unset("make", { Makefile: "unexport API_KEY\ntest:\n\tpytest" })).toEqual(["API_KEY"]);
  });

  test.each([
    ["npm test", scripts({ test: "COPY=$SECRET jest" })],
    ["sh -c 'jest -t \"$SECRET\"'", {}],
    ["make", { Makefile: "export SECRET := $(SECRET)\ntest:\n\tpytest" }],
  ])("carries no variable of ours into a sandbox with %s", (run, files) => {
    vi.stubEnv("SECRET", "hidden");
    expect(suitesIn({ run, cwd: "" }, inMemory(files), true)).toEqual([]);
  });

  test("is looked for in a `related` command that has no {files}", () => {
    const [suite] = suitesIn({ run: "tox", related: "pytest -m fast", cwd: "" }, inMemory({}));
    expect([suite.runner, ...suite.call.args]).toEqual(["pytest", "-m", "fast"]);
  });

  test.each([
    ["a file that is swapped and put back", "cp a a.old && cp b a && jest && mv a.old a"],
    [
      "a post-script that does so",
      "npm test",
      scripts({ pretest: "cp b a", test: "jest", posttest: "git checkout a" }),
    ],
    ["a trap that does so", "trap 'git checkout a' EXIT; cp b a; jest"],
    ["a guard before it", "make", { Makefile: "test:\n\tgrep -q _test db.conf\n\tpytest" }],
    ["a guard in the shell's syntax", "[[ -f test.db ]] || exit 1; pytest"],
    ["a guard that exits", "if grep -q live db.conf; then exit 1; fi; pytest"],
    ["a pre-script that is skipped", "npm test --ignore-scripts", scripts({ pretest: "tsup", test: "jest" })],
    ["one that Yarn skips", "yarn test", { ...scripts({ pretest: "tsup", test: "jest" }), ".yarnrc.yml": "" }],
    ["only the public packages", "lerna run test --no-private", WORKSPACE],
    ["a package's own task", "turbo test -F b", { ...WORKSPACE, "turbo.json": '{ "tasks": { "b#test": {} } }' }],
    ["an include from outside", "make", { Makefile: "-include ../local.mk\ntest:\n\tpytest $(M)" }],
    ["a .env included by a variable", "make", { Makefile: "E = .env\ninclude $(E)\ntest:\n\tpytest $(M)" }],
    ["an include under a condition", "make", { Makefile: "ifdef A\ninclude a\nendif\nt:\n\tpytest $(M)", a: "M = x" }],
    ["an export under a condition", "make", { Makefile: "DB = live\nifdef A\nexport DB\nendif\nt:\n\tpytest" }],
    ["a value that was read before it changed", "make", { Makefile: "A = 1\nB := $(A)\nA = 2\nt:\n\tpytest $(B)" }],
    ["a computed prerequisite", "make", { Makefile: "t: $(ALL:%=up-%)\n\tpytest" }],
    ["a wrapper that we do not know", "docker compose run app pytest"],
    ["a service before it", "docker compose up -d && pytest"],
    ["a program that we do not know before it", "./bin/seed && pytest"],
    ["a service behind a build", "npm run setup && jest", scripts({ setup: "tsup && node server.js" })],
    ["a file written before it", "echo A=1 > .env && jest"],
    ["a value that only the shell knows", "pytest -n $(nproc)"],
    ["such a variable", "export DB=$(cat url); pytest"],
    ["variables from a file", ". ./.env && pytest"],
    ["a variable that a launcher may set", "dotenv npm test", scripts({ test: "DB=$TEST_DB jest" })],
    ["a condition", "if grep -q a b; then pytest; fi"],
    ["a folder under a condition", "[ -d api ] && cd api; pytest"],
    ["a failure that is forgiven", "pytest || true"],
    ["a failure that is not the last", "pytest; echo done"],
    ["a failure that a pipe hides", "npm test", scripts({ test: "jest | cat" })],
    ["a failure that make ignores", "make test", { Makefile: "test:\n\t-pytest" }],
    ["a variable given to make", "make test M=slow", { Makefile: "test:\n\tpytest -m '$(M)'" }],
    ["a condition of make's", "make test", { Makefile: "ifdef A\nM = slow\nendif\ntest:\n\tpytest -m '$(M)'" }],
    ["an included .env", "make test", { Makefile: "include .env\ntest:\n\tpytest" }],
    ["a .env that just loads", "just test", { justfile: "set dotenv-load\ntest:\n  pytest" }],
    ["an expression of just's", "just test", { justfile: "test:\n  pytest -n {{num_cpus()}}" }],
    ["Node options for scripts", "npm test", { ...scripts({ test: "jest" }), ".npmrc": "node-options=--expose-gc" }],
    ["packages chosen by history", "pnpm --filter '...[main]' test", WORKSPACE],
    ["code that nyc loads", "nyc --require ts-node/register jest"],
    ["updated snapshots", "vitest run -u"],
    ["a shard", "jest --shard=1/2"],
    ["an option that may take the next word", "vitest run --novel word"],
    ["failures that are tried again", "gotestsum --rerun-fails --packages ./..."],
    ["a script that calls itself", "npm test", scripts({ test: "npm test && jest" })],
    ["text that is no shell", "pytest 'a"],
  ])("is not repeated with %s", (_, run, files = {}) => {
    expect(calls(run, files)).toEqual([]);
  });
});

describe("a suite has the files that the whole check runs", () => {
  const RUST = "#[test] fn a() {}";
  const CRATES = {
    "Cargo.toml": '[package]\nname = "app"\n[workspace]\nmembers = ["crates/*"]\n[[test]]\nname = "off"\ntest = false',
    "crates/b/Cargo.toml": '[package]\nname = "b"',
  };

  test.each([
    ["vitest run unit --exclude '**/slow*'", {}, ["a/unit/a.test.ts"], ["b.test.ts", "unit/slow.test.ts", "unit/a.ts"]],
    [
      "vitest --root web",
      { "web/e.spec.ts": 'import "x"; import { test } from "@playwright/test"' },
      ["web/a.test.ts"],
      ["a.test.ts", "web/e.spec.ts"],
    ],
    ["jest --selectProjects a b --ci 'src/.*spec'", {}, ["src/a.spec.js"], ["src/a.test.js"]],
    ["node --test", {}, ["test/a.js", "src/a.test.mjs", "test-a.js"], ["src/a.spec.js", "src/a.js"]],
    ["node --test test/*.js", {}, ["test/a.js"], ["test/deep/a.js", "a.test.js"]],
    [
      "pytest --ignore tests/slow --ignore-glob '*_db.py' tests",
      {},
      ["tests/test_a.py"],
      ["tests/slow/test_a.py", "tests/test_db.py", "test_a.py", "tests/build/test_a.py"],
    ],
    [
      "pytest --novel 1",
      { "pytest.ini": "[pytest]\ntestpaths = t\npython_files = check_*.py" },
      ["t/check_a.py"],
      ["t/test_a.py", "check_a.py"],
    ],
    [
      "go test -tags a ./...",
      {
        "go.mod": "module m",
        "sub/go.mod": "module s",
        "a_test.go": "//go:build a && !(b || c)",
        "b_test.go": "//go:build b",
      },
      ["a_test.go", "x/y_test.go"],
      ["b_test.go", "sub/a_test.go", "testdata/a_test.go", "_x/a_test.go", "a_plan9_test.go"],
    ],
    ["gotestsum -f dots -- -short m/a", { "go.mod": "module m" }, ["a/a_test.go"], ["a/b/b_test.go"]],
    [
      "cargo test",
      CRATES,
      ["src/lib.rs", "tests/a.rs"],
      ["crates/b/src/lib.rs", "tests/common/mod.rs", "tests/off.rs"],
    ],
    ["cargo test -p b --lib", CRATES, ["crates/b/src/lib.rs"], ["src/lib.rs", "crates/b/tests/a.rs"]],
  ])("%s", (run, files, own, others) => {
    const paths = [...own, ...others];
    const [suite] = suites(run, { ...Object.fromEntries(paths.map((path) => [path, RUST])), ...files });

    expect(paths.filter((path) => suite.has(path))).toEqual(own);
  });
});
