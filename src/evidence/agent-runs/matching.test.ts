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
      strict: STRICT=1 make verify
      piped: ./audit | tee audit.log`),
  },
]).config;

function matched(command) {
  const { matches } = matchChecks(checks, runsIn(command, "/repo", surroundings), "/repo", surroundings);
  return matches.map(({ check, partial }) => (partial ? `${check}: ${partial}` : check)).join(", ");
}

test.each([
  ["npm test", "test"],
  ["npm run --silent test 2>&1", "test"],
  ["npm t > out.log", "test"],
  ["CI=1 FORCE_COLOR=0 timeout 60 npm test", "test"],
  ["env DATABASE_URL=x npm test && echo ok", "test"],
  ["FOO=1 GOCACHE=/tmp/go NODE_OPTIONS=--max-old-space-size=4096 npm test", "test"],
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
  ["TEST_OPTS=a npm test", "TEST_OPTS"],
  ["WHAT=test/a.js npm test", "WHAT"],
  ["export SKIP_SLOW=1; npm test", "SKIP_SLOW"],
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
