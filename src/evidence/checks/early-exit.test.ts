import { expect, test } from "vitest";
import { repository } from "../../../test/kit/repository.ts";
import { validateConfig } from "../../config/validate.ts";
import { openRepo } from "../../session/live.ts";
import { scan } from "../../tree/scan.ts";
import { findWorktree } from "../../workspace/repository.ts";
import { hasExitedEarly } from "./early-exit.ts";

function exitsEarly(run, files, log, kind = "person") {
  const repo = repository({ ".holdstrue/config.yaml": JSON.stringify({ checks: { all: run } }), ...files });
  const opened = openRepo(findWorktree(repo.root), { home: repo.home, validateConfig }, Date.now() + 60_000);
  return hasExitedEarly(opened, opened.config.checks[0], scan(opened), { by: { kind }, log, tests: {} });
}

const TWO = "test('a', () => {});\ntest('b', () => {});\n";

test.each([
  [true, "node --test", TWO, "ok 1 - a\n1..1\n"],
  [true, "node --test", TWO, "✔ a.test.js (5.1ms)\n"],
  [true, "node --test", `describe('s', () => {\n${TWO.replaceAll("test", "  it")}});`, "▶ s\n  ✔ a (5.1ms)\n"],
  [false, "node --test", TWO, "✔ a (1.2ms)\n✔ b (0.1ms)\n"],
  [false, "node --test --test-name-pattern=a", TWO, "ok 1 - a\n1..1\n"],
  [false, "node --test", "test('a', f);\nif (win) {\n  test('b', f);\n}\n/*\ntest('c', f);\n*/", "ok 1 - a\n"],
  [false, "node --test", "assert.ok(true);\n", "✔ a.test.js (5.1ms)\n"],
])("%s for %s on %j with %j", (expected, run, text, log) => {
  expect(exitsEarly(run, { "a.test.js": text }, log)).toBe(expected);
});

test.each([
  [true, " os.Exit(0) }"],
  [true, "\n\tos.Exit(0)\n\tm.Run()\n}"],
  [false, "\n\tif short {\n\t\tos.Exit(0)\n\t}\n\tgoleak.VerifyTestMain(m)\n}"],
])("%s for a TestMain with %j", (expected, body) => {
  const files = { "go.mod": "module app\n", "a_test.go": `package app\n\nfunc TestMain(m *testing.M) {${body}\n` };

  expect(exitsEarly("go test ./...", files, "ok  \tapp\t0.1s\n")).toBe(expected);
});

test.each([
  [true, "pytest -q", ".F\n", "agent"],
  [true, "pytest -q", "", "person"],
  [false, "pytest -q", "", "agent"],
  [false, "pytest -q > out.log", "", "person"],
  [false, "./build.sh", "working\n...\n", "person"],
])("%s for %s with %j, run by the %s", (expected, run, log, kind) => {
  expect(exitsEarly(run, {}, log, kind)).toBe(expected);
});
