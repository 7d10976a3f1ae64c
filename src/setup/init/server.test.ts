import { parse } from "smol-toml";
import { describe, expect, test } from "vitest";
import { HOLDSTRUE, repository } from "../../../test/kit/repository.ts";

const BOTH = ["init", "--host", "claude", "--host", "codex"];
const TEAM = [...BOTH, "--team"];
const [MCP, TOML, LOCAL] = [".mcp.json", ".codex/config.toml", ".claude/settings.local.json"];

const everything = (repo) =>
  repo.sh(
    "find . ~ .git/info .git/holdstrue -name .cache -prune -o -name .config -prune -o -path ./.git -prune -o -type f -exec cksum {} + -o -print 2>/dev/null | sort; true",
  );
const entries = (repo) => [
  JSON.parse(repo.read(MCP)).mcpServers.holdstrue,
  parse(repo.read(TOML)).mcp_servers.holdstrue,
];
const finding = (repo, host) => repo.json("doctor").findings.find(({ name }) => name === `${host} mcp`);

test("a trial registers and approves the server, unseen by git and only once", () => {
  const repo = repository();
  repo.holdstrue(BOTH);

  expect(entries(repo)).toMatchObject([
    { args: [HOLDSTRUE, "mcp"], timeout: 3_600_000 },
    { args: [HOLDSTRUE, "mcp"], tool_timeout_sec: 3600, default_tools_approval_mode: "approve" },
  ]);
  expect(JSON.parse(repo.read(LOCAL))).toMatchObject({
    enabledMcpjsonServers: ["holdstrue"],
    permissions: { allow: ["mcp__holdstrue"] },
  });
  expect(repo.sh("git status --porcelain")).toBe("");
  expect(repo.json(...BOTH).servers.map(({ changed }) => changed)).toEqual([false, false]);
  expect([finding(repo, "claude").ok, finding(repo, "codex").ok]).toEqual([true, true]);
});

test("the team's server finds the project's holdstrue from a subfolder, and ends quietly without one", () => {
  const repo = repository({ "src/a": "" });
  repo.holdstrue(BOTH);
  repo.holdstrue(TEAM);
  repo.sh(`mkdir ../bin && ln -s "$(command -v sh)" "$(command -v git)" "$(command -v node)" ../bin`);
  const start = ({ command, args }) =>
    repo.run(command, args, { cwd: repo.path("src"), env: { PATH: repo.path("../bin") } });
  for (const entry of entries(repo)) expect(start(entry)).toEqual({ status: 0, stdout: "", stderr: "" });

  repo.write("node_modules/.bin/holdstrue", '#!/bin/sh\necho "$@"\n');
  repo.sh("chmod +x node_modules/.bin/holdstrue");
  for (const entry of entries(repo)) expect(start(entry).stdout).toBe("mcp\n");
});

describe("uninstall gives back the very bytes", () => {
  test.each([
    ["empty files", { [MCP]: "", [TOML]: "", [LOCAL]: "" }],
    [
      "empty containers",
      { [MCP]: '{ "mcpServers": { } }', [LOCAL]: '{"permissions":{"allow":[ ]},"enabledMcpjsonServers":[]}' },
    ],
    [
      "other servers",
      { [MCP]: '{\r\n\t"mcpServers": {"a": {"command": "a"}}\r\n}', [TOML]: '[mcp_servers.a]\r\ncommand = "a"' },
    ],
    ["the user's own approvals", { [LOCAL]: '{"permissions":{"allow":["mcp__holdstrue"]}}' }],
  ])("%s", (_, files) => {
    for (const runs of [[BOTH], [TEAM], [BOTH, TEAM]]) {
      const repo = repository({ ".codex/hooks.json": "{}" });
      for (const [file, text] of Object.entries(files)) repo.write(file, text);
      const before = everything(repo);

      for (const args of runs) expect(repo.holdstrue(args).status).toBe(0);
      expect(entries(repo)).toMatchObject([{ timeout: 3_600_000 }, { tool_timeout_sec: 3600 }]);
      repo.holdstrue(["uninstall"]);
      expect(everything(repo)).toBe(before);
    }
  });
});

test.each([[BOTH], [TEAM]])("the user's own server of that name is neither changed nor approved: %j", (args) => {
  const repo = repository();
  const theirs = [
    '{"mcpServers":{"holdstrue":{"command":"holdstrue","args":["mcp"]}}}',
    'mcp_servers.holdstrue.command = "mine"\n',
  ];
  repo.write(MCP, theirs[0]);
  repo.write(TOML, theirs[1]);

  expect(repo.json(...args).servers.map(({ standing }) => standing)).toEqual(["theirs", "theirs"]);
  expect(repo.sh("cat .claude/*")).not.toMatch(/enabledMcpjsonServers|mcp__/);
  expect(finding(repo, "claude").ok).toBe(true);
  repo.holdstrue(["uninstall"]);
  expect([repo.read(MCP), repo.read(TOML)]).toEqual(theirs);
});

test("a trial leaves a tracked file alone, and init and doctor give the command to run instead", () => {
  const repo = repository({ [MCP]: "{}", [TOML]: "" });
  const { stdout } = repo.holdstrue(BOTH);

  expect(repo.sh("git status --porcelain")).toBe("");
  expect(repo.read(LOCAL)).not.toContain("enabledMcpjsonServers");
  for (const { host, command } of repo.json(...BOTH).servers) {
    expect(stdout).toContain(command);
    expect(finding(repo, host)).toMatchObject({ ok: false, detail: expect.stringContaining(command) });
  }
});

test.each([
  [MCP, "{,}", ".mcp.json:1: not valid JSON"],
  [MCP, '{"mcpServers": []}', '.mcp.json:1: "mcpServers" must be an object'],
  [LOCAL, '{"permissions": {"allow": "all"}}', '"permissions.allow" must be a list'],
  [TOML, "a = 1\nb =\n", ".codex/config.toml:2: not valid TOML"],
  [TOML, "mcp_servers = {}\n", ".codex/config.toml:1: servers that are written inline"],
  [`${MCP}/a`, "", ".mcp.json: a folder stands where a file is needed"],
])("nothing is written if %s is %j", (file, text, error) => {
  const repo = repository();
  repo.write(file, text);
  const before = everything(repo);

  expect(repo.holdstrue(BOTH)).toMatchObject({ status: 2, stderr: expect.stringContaining(error) });
  expect(everything(repo)).toBe(before);
});

test.each([
  ["claude", MCP, "3600000", "1000", "altered timeout"],
  ["claude", MCP, "/dist/", "/moved/", "which is missing"],
  ["claude", MCP, '"holdstrue"', '"other"', "has no holdstrue server"],
  ["claude", LOCAL, "mcp__holdstrue", "Read", 'lack "mcp__holdstrue" in permissions.allow'],
  ["codex", TOML, '"approve"', '"prompt"', "altered default_tools_approval_mode"],
  ["codex", TOML, '"HOLDSTRUE_OFF"', '"MINE"', "altered env_vars"],
])("doctor finds that %s's %s has lost %s, and init mends it", (host, file, old, fresh, detail) => {
  const repo = repository();
  repo.holdstrue(["init", "--host", host]);
  repo.personReplaces(file, old, fresh);
  expect(finding(repo, host)).toMatchObject({ ok: false, detail: expect.stringContaining(detail) });

  repo.holdstrue(["init", "--host", host]);
  expect(finding(repo, host).ok).toBe(true);
});

test("a server whose command was edited, or that has a table of the user's, is reported and kept", () => {
  const repo = repository();
  repo.holdstrue(BOTH);
  repo.personReplaces(MCP, '"mcp"', '"mcp", "--mine"');
  repo.write(TOML, `${repo.read(TOML)}[mcp_servers.holdstrue.env]\nA = "1"\n`);

  expect(finding(repo, "claude")).toMatchObject({ ok: false, detail: expect.stringContaining("altered") });
  expect(repo.json("uninstall").kept).toEqual([MCP, TOML]);
});

test("each worktree gets a server of its own, which another's uninstall leaves hidden", () => {
  const repo = repository();
  const cwd = repo.path("../linked");
  repo.sh("git worktree add -q ../linked");
  repo.holdstrue(BOTH);
  expect(repo.holdstrue(["doctor"], { cwd }).stdout).toContain("FAIL  claude mcp: .mcp.json has no holdstrue server");

  repo.holdstrue(BOTH, { cwd });
  repo.holdstrue(["uninstall"]);
  expect(repo.sh("ls -A; cd ../linked; git status --porcelain; ls .mcp.json")).toBe(".git\n.mcp.json\n");
  repo.holdstrue(["uninstall"], { cwd });
  expect(repo.sh("ls -A ../linked")).toBe(".git\n");
});

test("the person's own config is not changed through a link", () => {
  const repo = repository();
  repo.sh("mkdir ~/.codex .codex && echo 'a = 1' > ~/.codex/config.toml && ln -s ~/.codex/config.toml .codex");

  expect(repo.json("init", "--host", "codex").servers).toMatchObject([{ standing: "manual" }]);
  expect(repo.read(TOML)).toBe("a = 1\n");
});
