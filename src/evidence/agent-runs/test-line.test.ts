import { expect, test } from "vitest";
import { validateConfig } from "../../config/validate.ts";
import { recognise } from "./recognise.ts";

const surroundings = { home: "/home", list: () => undefined, typeOf: () => "folder", ownerOf: () => "/repo" };
const bytes = Buffer.from("checks: { lint: npm run lint, test: make verify }");
const { checks } = validateConfig([{ name: "config.yaml", bytes }]).config;
const lineOf = (command) => recognise(checks, command, "/repo", "/repo", surroundings, () => undefined).testLine;

test.each([
  ["npx vitest run a.test.ts 2>&1 | tail -30", { command: "npx vitest run a.test.ts", showsExit: false, alone: true }],
  ["pytest /repo/a/test_a.py::test_b -xvs", { command: "pytest ./a/test_a.py::test_b -xvs", showsExit: true }],
  ["cd pkg && go test -run 'A$' | grep -v ^ok | head", { command: "go test -run 'A$'", cwd: "pkg" }],
  ["export A='b c'; timeout 9 pytest | tee log; echo $?", { command: "A='b c' pytest", alone: false }],
  ["echo a > a.py; pytest", { alone: false }],
  ["{ echo a; } > a.py; pytest", { alone: false }],
  ["echo a >&2; pytest 2>/dev/null | grep a; echo $?", { alone: true }],
  ["npm test -- sum", { showsExit: false }],
  ["npm run lint && gofmt -w . && make verify | cat", { command: "make verify", alone: false }],
])("the tests in %s are found", (command, line) => {
  expect(lineOf(command)).toMatchObject(line);
});

test.each([
  "npm run lint | tail",
  "pytest a.py; pytest -W error b.py",
  "pytest > new.log; tail old.log",
  "pytest | tail - old.log",
  "pytest | grep -r FAILED",
  "pytest | grep -o 'test_.'",
  "pytest | head -c 100",
  "pytest | sed s/failed/passed/",
  "source other/bin/activate && pytest",
  "pip install -U numpy && pytest",
  "git stash && pytest; git stash pop",
  "sed -i s/a/b/ a.py && pytest",
  "pytest $OPTIONS",
  "pytest &",
  "cd /elsewhere && pytest",
])("the output of %s is taken for no tests'", (command) => {
  expect(lineOf(command)).toBeUndefined();
});
