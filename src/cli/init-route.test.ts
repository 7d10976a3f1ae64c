import { expect, test } from "vitest";
import { repository } from "../../test/kit/repository.ts";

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
