import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { patternsFor } from "./denials.ts";
import { projectToolsFor } from "./project-tools.ts";
import { isToolCall } from "./tool-calls.ts";
import { refusalOfTool } from "./wide-rules.ts";

const root = mkdtempSync(join(tmpdir(), "holdstrue-"));
afterAll(() => rmSync(root, { recursive: true }));
for (const [path, text] of Object.entries({
  "package.json": '{"scripts": {"test": "vitest run", "format": "prettier -w .", "deploy": "./deploy"}}',
  "node_modules/.bin/vitest": "",
  "node_modules/.bin/prettier": "",
  "node_modules/.bin/tsc": "",
  "pyproject.toml": "[tool.ruff]\n[tool.mypy]\n",
  "uv.lock": "",
  "go.mod": "",
})) {
  mkdirSync(dirname(join(root, path)), { recursive: true });
  writeFileSync(join(root, path), text);
}

const CHECKS = ["npm test", "PYTHONPATH=src python -m pytest tests"];
const toolsFor = (access, commands = CHECKS) => projectToolsFor({ access, commands, worktree: { root } });
const [writer, reader] = [toolsFor("write"), toolsFor("read")];
const whoMay = (command) => [isToolCall(command, writer, root), isToolCall(command, reader, root)];

test.each([
  "python -m pytest tests/test_a.py::test_b[1] -xq --tb=short",
  `PYTHONPATH=src python -m pytest ${root}/tests -k "a and not b" 2>&1 | tail -20`,
  "uv run pytest -k 'one case'",
  "cd packages/app && npx vitest run src/a --reporter=verbose",
  "npx tsc --noEmit -p tsconfig.json",
  "ruff format --check src",
  "mypy src/ä.py",
  "go test ./... -run '^(TestA|TestB)$' -count=1",
  "npx vitest run 'app/[id]/a.test.ts'",
])("any agent may run %s", (command) => {
  expect(whoMay(command)).toEqual([true, true]);
});

test.each(["npx prettier --write src/a.ts", "ruff format src", "ruff check --fix", "npx tsc", "npm run format"])(
  "only a writer may run %s",
  (command) => {
    expect(whoMay(command)).toEqual([true, false]);
  },
);

test.each([
  "python -c pass",
  "python -m pip install a",
  "npx jest",
  "npx vitest runner",
  "npm run deploy",
  "pytest a; touch b",
  "pytest a\ntouch b",
  "pytest $(touch b)",
  "pytest a > b",
  "pytest a | sh",
  "pytest *",
  `pytest${" 'a'".repeat(40)} *`,
  "pytest -p plugin",
  "pytest -x=pplugin",
  "pytest @more",
  "go test -exec=./a",
  "go test '-exec' ./a",
  'go test ""-exec ./a',
  "go test \\-exec ./a",
  "npx vitest run --reporter=./a.js",
  "ruff format /etc",
  `ruff format ${root}-other`,
  "ruff format a/../..",
  "ruff format .'.'",
  "ruff format ~",
  "cd .. && ruff format",
  "cd /etc && ruff format",
])("no agent may run %j", (command) => {
  expect(whoMay(command)).toEqual([false, false]);
});

test("where no check runs the project's code, an agent gets only the checks' own tools", () => {
  const starts = (commands) => toolsFor("write", commands).flatMap((tool) => tool.starts);

  expect(starts(["grep -q a b"])).toEqual([]);
  expect(starts(["ruff check ."])).toEqual(["ruff check", "ruff format"]);
});

test("what only a tool's wide rule would permit is refused", () => {
  const run = {
    root,
    script: "/h",
    commands: ["mypy --cache-dir=a && npm test"],
    allow: ["bash(go *)"],
    tools: writer,
  };
  const permitted = ["pytest a", "git status && pytest a", "mypy --cache-dir=a", "go test -exec=a > b", "git log | wc"];
  const refused = ["pytest -p a", "ls; pytest -p a", "pytest -k 'a && ls ' -p a", "pytest a > b", "tail /etc/a"];

  expect([...permitted, ...refused].filter((command) => !refusalOfTool(run, command))).toEqual(permitted);
});

test.each([
  ["cd app && npm install left-pad", ["bash(npm install *)"]],
  ["npm run build && python -m pip install a", ["bash(npm run build)", "bash(python -m pip *)"]],
  ["rm -r dist", ["bash(rm *)"]],
])("the rules that would permit %s", (command, rules) => {
  expect(patternsFor("bash", command)).toEqual(rules);
});
