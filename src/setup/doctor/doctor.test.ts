import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { repository } from "../../../test/kit/repository.ts";

const finding = (repo, name) => repo.json("doctor").findings.find((each) => each.name === name);

test("doctor fails when nothing is set up, when a hook is missing, and when its command is broken", () => {
  const repo = repository();
  const doctor = () => repo.holdstrue(["doctor"]);
  expect(doctor()).toMatchObject({ status: 1, stdout: expect.stringContaining("Run `holdstrue init`") });

  repo.holdstrue(["init", "--host", "claude"]);
  const settings = repo.read(".claude/settings.local.json");
  repo.write(".claude/settings.local.json", settings.replace("PostToolBatch", "Other"));
  expect(doctor()).toMatchObject({ status: 1, stdout: expect.stringContaining("no hook for PostToolBatch") });

  repo.write(".claude/settings.local.json", settings.replaceAll("/dist/", "/moved/"));
  expect(doctor()).toMatchObject({ status: 1, stdout: expect.stringContaining("does not work") });
  repo.holdstrue(["init", "--host", "claude"]);
  expect(JSON.parse(repo.read(".claude/settings.local.json"))).toEqual(JSON.parse(settings));
});

test.each([
  [".claude/settings.local.json", '"Bash|Grep"', '"Edit"', "claude", "PostToolUse"],
  [".codex/config.toml", "[[hooks.PreToolUse]]", '$&\nmatcher = "Edit"', "codex", "PreToolUse"],
])("doctor fails on an altered matcher in %s, and init mends it", (file, old, fresh, host, event) => {
  const repo = repository({ ".codex/hooks.json": "{}" });
  repo.holdstrue(["init", "--host", host]);
  const settings = repo.read(file);
  repo.write(file, settings.replace(old, fresh));

  expect(finding(repo, host).detail).toBe(`${file} has an altered matcher for ${event}. Run \`holdstrue init\` again.`);
  repo.holdstrue(["init", "--host", host]);
  expect(repo.read(file).split("\n").toSorted()).toEqual(settings.split("\n").toSorted());
});

test("init adds the hooks for an idle session to earlier settings, but changes no hook that Codex trusts", () => {
  const repo = repository();
  const init = () => repo.holdstrue(["init", "--host", "claude", "--host", "codex"]);
  const settingsIn = (file) => JSON.parse(repo.read(file));
  const files = [".claude/settings.local.json", ".codex/hooks.json"];
  init();
  const present = files.map(settingsIn);

  const isNew = (key) => ["FileChanged", "CwdChanged", "statusMessage"].includes(key);
  const earlier = present.map((settings) => JSON.stringify(settings, (key, value) => (isNew(key) ? undefined : value)));
  for (const [index, file] of files.entries()) repo.write(file, earlier[index]);
  expect(finding(repo, "claude").detail).toMatch(/^The hook works/);

  init();
  expect(present.map(({ hooks }) => hooks.Stop[0].hooks[0].statusMessage)).not.toContain(undefined);
  expect(settingsIn(files[0])).toEqual(present[0]);
  expect(repo.read(files[1])).toBe(earlier[1]);
});

test("doctor fails on a ledger that can be read but not written", () => {
  const repo = repository();
  repo.holdstrue(["exec", "--session", "one", "--", "true"]);
  expect(finding(repo, "ledger").ok).toBe(true);

  // Root writes through any mode, but SQLite only reads a file whose header has a write version above 2.
  const path = join(repo.store, "ledger.db");
  repo.write(path, readFileSync(path).fill(3, 18, 19));
  expect(finding(repo, "ledger")).toMatchObject({ ok: false, detail: expect.stringContaining("readonly") });
});
