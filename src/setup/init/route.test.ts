import { expect, test } from "vitest";
import { repository } from "../../../test/kit/repository.ts";

const INIT = ["init", "--host", "claude"];
const routeOf = (repo, cwd = repo.root) =>
  JSON.parse(repo.holdstrue([...INIT, "--json"], { cwd }).stdout).hosts[0].route;

test.each([
  ["git tracks the file of servers", "{}"],
  ["the server of our name is the user's own", '{"mcpServers": {"holdstrue": {"command": "mine"}}}'],
])("the hooks are commands where %s", (_, servers) => {
  const repo = repository({ ".mcp.json": servers });

  expect(routeOf(repo)).toBe("command");
  expect(repo.read(".claude/settings.local.json")).not.toContain("mcp_tool");
});

test("the hooks go through the server only while every worktree has it", () => {
  const repo = repository();
  const cwd = repo.path("../linked");
  expect(routeOf(repo)).toBe("mcp");

  repo.sh("git worktree add -q ../linked");
  expect(repo.holdstrue(["doctor"], { cwd }).stdout).toContain("need the MCP server, and it is not registered here");
  expect(routeOf(repo)).toBe("command");
  expect(routeOf(repo, cwd)).toBe("mcp");
});

test("a session in a worktree made after init is told at its start that the ledger is off, until init runs there", () => {
  const repo = repository();
  const cwd = repo.path("../linked");
  const startIn = (folder) => {
    const input = JSON.stringify({ hook_event_name: "SessionStart", source: "startup", session_id: "s", cwd: folder });
    return repo.holdstrue(["hook", "claude"], { cwd: folder, input }).stdout;
  };
  repo.holdstrue(INIT);
  repo.sh("git worktree add -q ../linked");

  expect(JSON.parse(startIn(cwd)).systemMessage).toContain("Run `holdstrue init` here");
  expect(startIn(repo.root)).toBe("");
  repo.holdstrue(INIT, { cwd });
  expect(startIn(cwd)).toBe("");
});

test.each([".claude/settings.local.json", "../home/.claude/settings.json"])(
  "the hooks are commands where %s switches the server off",
  (file) => {
    const repo = repository();
    repo.write(file, '{"disabledMcpjsonServers": ["holdstrue"]}');

    expect(routeOf(repo)).toBe("command");
  },
);

test("the team's hooks are commands until it asks for the server, and then stay so", () => {
  const repo = repository();
  const route = (...args) => repo.json(...INIT, "--team", ...args).hosts[0].route;

  expect([route(), route("--hooks", "mcp"), route()]).toEqual(["command", "mcp", "mcp"]);
});

test("a host that is only found, and has no place for a trial, is passed over with a warning", () => {
  const repo = repository({ ".gemini/settings.json": "{}", ".claude/keep": "", "bin/gemini": "" });
  expect(repo.json("init").warnings).toEqual([]);

  repo.sh("chmod +x bin/gemini");
  repo.env.PATH = `${repo.path("bin")}:${repo.env.PATH}`;
  const { hosts, warnings } = repo.json("init");
  expect([hosts.map(({ name }) => name), warnings]).toEqual([
    ["claude"],
    [expect.stringContaining("Gemini CLI has no place")],
  ]);
  expect(repo.holdstrue(["init", "--host", "gemini"]).status).toBe(2);
});

test("doctor fails on a hook that no longer asks for a field", () => {
  const repo = repository();
  const file = ".claude/settings.local.json";
  repo.holdstrue(INIT);
  repo.write(file, repo.read(file).replace('"prompt_id"', '"other"'));

  expect(repo.holdstrue(["doctor"]).stdout).toContain("has an altered input for PreToolUse");
});

test("--hooks command takes the place of hooks that go through the server", () => {
  const repo = repository();
  repo.holdstrue(INIT);

  expect(repo.json(...INIT, "--hooks", "command").hosts[0]).toMatchObject({ route: "command", changed: true });
  expect(repo.read(".claude/settings.local.json")).not.toContain("mcp_tool");
});
