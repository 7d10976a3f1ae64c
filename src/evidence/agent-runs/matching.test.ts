import { expect, test } from "vitest";
import { validateConfig } from "../../config/validate.ts";
import { runsIn } from "../../shell/runs.ts";
import { matchChecks } from "./matching.ts";

const surroundings = { home: "/home", list: () => undefined, typeOf: () => "folder", ownerOf: () => "/repo" };
const { checks } = validateConfig([
  {
    name: "config.yaml",
    bytes: Buffer.from(`checks:
      test: { run: npm test, also: vitest run }
      api: { run: pytest -q, cwd: api }
      go: go vet ./... && go test ./...
      fresh: { run: go test -race -count=1 ./..., cwd: svc }
      rust: cargo test --workspace
      strict: STRICT=1 make verify
      piped: ./audit | tee audit.log`),
  },
]).config;

function matchesOf(command) {
  return matchChecks(checks, runsIn(command, "/repo", surroundings), "/repo", surroundings, () => "vitest").matches;
}

function matched(command) {
  const matches = matchesOf(command);
  return matches.map(({ check, partial }) => (partial ? `${check}: ${partial}` : check)).join(", ");
}

test.each([
  ["npm test", "test"],
  ["npm run --silent test 2>&1", "test"],
  ["npm t > out.log", "test"],
  ["CI=1 FORCE_COLOR=0 timeout 60 npm test", "test"],
  ["env GOCACHE=/tmp/go npm test && echo ok", "test"],
  ["cd api && source .venv/bin/activate && pytest -q", "api"],
  ["set -euo pipefail; export CI=1; npm test", "test"],
  ["ls; cd /repo && npm test", "test"],
  ["cd api || exit 1; pytest -q", "api"],
  ['cd "$(git rev-parse --show-toplevel)/api" && pytest "-q"', "api"],
  ["bash -lc 'npm test'", "test"],
  ["npx vitest run", "test"],
  ["(cd api && pytest -q) && npm test", "test, api"],
  ["go vet ./... && go test ./...", "go"],
  ["export STRICT=1; make verify", "strict"],
])("%s proves %s", (command, check) => {
  expect(matched(command)).toBe(check);
});

test.each([
  ["npm test -q", undefined],
  ["npm test -- --reporter dot --no-color", "looks"],
  ["npm test -- --bail=1", "hides"],
  ["NO_COLOR=1 npm test", "hides"],
  ["npx vitest run --silent", "looks"],
  ["cd api; pytest", "looks"],
  ["cd api; pytest -vv --tb short --no-header -ra --color=no", "looks"],
  ["cd api; pytest -xq", "hides"],
  ["cd api; pytest -q -rs", "hides"],
  ["go vet ./... && go test -v ./... -count 1", "looks"],
  ["cd svc; go test -count=1 -failfast -race ./...", "hides"],
  ["cargo test -q --workspace -- --show-output", "hides"],
])("%s is a whole run, whose options differ in %s", (command, options) => {
  expect(matchesOf(command).filter(({ partial }) => !partial)).toMatchObject([{ options }]);
});

test.each([
  "npm test -- -v",
  "npm test -- --reporter=dot sum",
  "npm test -- --reporter=./mine.js",
  "npm test -- -u",
  "npm test -- --retry=3",
  "npm test -- --coverage=false",
  "cd api; pytest -qs",
  "cd api; pytest -q -k v",
  "cd api; pytest -q --co",
  "cd api; pytest -q --no-cov",
  "cd api; pytest -q -W ignore",
  "go vet -v ./... && go test ./...",
  "go vet ./... && go test -count=0 ./...",
  "go vet ./... && go test -short ./...",
  "go vet ./... && go test -timeout 1h ./...",
  "cd svc; go test -race ./...",
  "cd svc; go test -count=1 ./...",
  "cargo test --workspace -- --ignored",
])("%s has options that could change what passes", (command) => {
  expect(matchesOf(command).filter(({ partial }) => !partial)).toEqual([]);
});

test.each([
  ["npm test | tail", "piped"],
  ["set -o pipefail; npm test 2>&1 | tee log", "piped"],
  ["(npm test && echo ok) | cat", "piped"],
  ["bash -c 'npm test' | cat", "piped"],
  ["npm test || true", "||"],
  ["npm test && echo ok || echo failed", "||"],
  ["true || npm test", "||"],
  ["npm test &", "background"],
  ["npm test; echo $?", "later command"],
  ["npm test\nexit 0", "later command"],
  ["! npm test", "may not be its own"],
  ["if npm test; then echo ok; fi", "may not be its own"],
  ["exit 0; npm test", "may not be its own"],
  ["trap 'exit 0' EXIT; npm test", "may not be its own"],
  ["npm() { true; }; npm test", "may not be its own"],
  ["npm test -- sum", "other arguments"],
  ["npx vitest run -t adds", "other arguments"],
  ["cd api; pytest -q tests/test_a.py", "other arguments"],
  ["go test ./...", "not the whole command"],
  ["STRICT=0 make verify", "other arguments"],
  ["cd api && PYTEST_ADDOPTS='-k a' pytest -q", "PYTEST_ADDOPTS"],
  ["FAST=1 npm test", "FAST"],
  ["env -u DATABASE_URL npm test", "DATABASE_URL"],
  ["unset STRICT; npm test", "unset"],
  ["source dev.env && npm test", "source"],
  ["export SKIP_SLOW=1; npm test", "SKIP_SLOW"],
  ["export $(cat .env | xargs) && npm test", "export"],
  ['export CI=1 "FAST=1"; npm test', "export"],
  ["for FAST in 1; do export FAST; done; npm test", "export"],
  ["set -ea; : $((FAST = 1)); npm test", "set"],
])("%s is partial", (command, cause) => {
  expect(matched(command)).toContain(cause);
});

test.each([
  "echo npm test",
  "npm install",
  "npm run test:e2e",
  "cd web && npm test",
  "pytest -q",
  "cd $SOMEWHERE && npm test",
  "test -d api && cd api; pytest -q",
  "cat > run.sh <<EOF\nnpm test\nEOF",
  "./audit | tee audit.log",
  "npm test 'unclosed",
])("%s is no run of a check", (command) => {
  expect(matched(command)).toBe("");
});
