import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, relative } from "node:path";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { projectHash } from "../gemini/root.ts";
import { ownSessions } from "./sessions.ts";

const VARIABLES = ["CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME", "PI_CODING_AGENT_DIR"];
const ranIn = (cwd) => `${JSON.stringify({ cwd })}\n`;
let home = "";

beforeEach(() => {
  home = realpathSync(mkdtempSync(join(tmpdir(), "home-")));
  for (const name of [...VARIABLES, "PI_CODING_AGENT_SESSION_DIR"]) vi.stubEnv(name, "");
});

afterEach(() => {
  vi.unstubAllEnvs();
  rmSync(home, { recursive: true });
});

function found(files) {
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(home, path)), { recursive: true });
    writeFileSync(join(home, path), text);
  }
  return ownSessions(["/w/app"], home).map((path) => relative(home, path));
}

test("finds the sessions that ran in a worktree or below it, and not those of its namesakes", () => {
  const own = {
    ".claude/projects/-w-app/a.jsonl": `${JSON.stringify({ text: "x".repeat(20_000) })}\n${ranIn("/w/app")}`,
    ".claude/projects/-w-app/a/subagents/agent-1.jsonl": ranIn("/w/app"),
    ".claude/projects/-w-app-src/b.jsonl": ranIn("/w/app/src"),
    ".codex/sessions/2026/01/02/rollout-a.jsonl": ranIn("/w/app"),
    ".gemini/tmp/app/chats/session-a.jsonl": "",
    [`.gemini/tmp/${projectHash("/w/app")}/chats/session-b.json`]: "",
    ".pi/agent/sessions/--w-app--/a.jsonl": ranIn("/w/app"),
  };
  const others = {
    ".claude/projects/-w-app-src/c.jsonl": ranIn("/w/app-src"),
    ".codex/sessions/2026/01/02/rollout-b.jsonl": ranIn("/w/apple"),
    ".gemini/tmp/app/.project_root": "/w/app",
    ".gemini/tmp/app/chats/session-a.json": "",
    ".gemini/tmp/app-1/.project_root": "/x/app",
    ".gemini/tmp/app-1/chats/session-c.jsonl": "",
    ".pi/agent/sessions/--w-app--/b.jsonl": ranIn("/w-app"),
  };

  expect(found({ ...own, ...others }).sort()).toEqual(Object.keys(own).sort());
});

test("looks where the hosts' variables point", () => {
  for (const name of VARIABLES) vi.stubEnv(name, join(home, "moved"));
  const own = {
    "moved/projects/-w-app/a.jsonl": ranIn("/w/app"),
    "moved/sessions/2026/01/02/rollout-a.jsonl": ranIn("/w/app"),
    "moved/.gemini/tmp/app/chats/session-a.jsonl": "",
    "moved/sessions/--w-app--/a.jsonl": ranIn("/w/app"),
  };
  const registry = JSON.stringify({ projects: { "/w/app": "app" } });

  expect(found({ ...own, "moved/.gemini/projects.json": registry })).toEqual(Object.keys(own));
});

test("finds nothing in a home that is empty or in disorder", () => {
  expect(found({})).toEqual([]);
  expect(found({ ".codex": "", ".gemini/projects.json": "{", ".claude/projects/-w-app/a.jsonl/b": "" })).toEqual([]);
});
