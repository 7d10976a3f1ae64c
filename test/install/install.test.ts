import { execFileSync } from "node:child_process";
import { cpSync, existsSync, mkdirSync, mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { parse } from "smol-toml";
import { afterAll, beforeAll, expect, test } from "vitest";
import { CONFIG, repository } from "../kit/repository.ts";
import { serve } from "../ui/kit.ts";

const CHECKOUT = resolve(import.meta.dirname, "../..");
const base = mkdtempSync(join(tmpdir(), "holdstrue-install-"));
const sources = {};

/** npm keeps this machine's registry settings, but none of the variables that `npm run` has set for this package. */
function run(cwd, program, ...args) {
  const own = /^npm_(package|lifecycle|command|config_(local_prefix|global_prefix|prefix)$)/;
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !own.test(name)));
  return execFileSync(program, args, { cwd, env, encoding: "utf8", stdio: "pipe" });
}

beforeAll(() => {
  const copy = join(base, "source");
  const files = run(CHECKOUT, "git", "ls-files", "-z", "--cached", "--others", "--exclude-standard").split("\0");
  for (const file of files.filter((each) => each && existsSync(join(CHECKOUT, each))))
    cpSync(join(CHECKOUT, file), join(copy, file));
  run(
    copy,
    "sh",
    "-c",
    "git init -q && git add -A && git -c user.name=test -c user.email=test@example.com commit -qm source",
  );
  sources.git = `git+file://${copy}`;

  run(CHECKOUT, "npm", "pack", "--pack-destination", base);
  sources.tarball = join(
    base,
    readdirSync(base).find((name) => name.endsWith(".tgz")),
  );
});

afterAll(() => rmSync(base, { recursive: true, force: true }));

const WAYS = [
  ["tarball", "locally"],
  ["git", "globally"],
  ["tarball", "globally"],
  ["git", "locally"],
];

test.each(WAYS)("installed from a %s source %s, it sets up hooks that work", async (source, scope) => {
  const repo = repository({ "config.ts": CONFIG, "package.json": "{}", ".gitignore": "node_modules\n" });
  const prefix = repo.path("../prefix");
  mkdirSync(join(prefix, "lib"), { recursive: true });
  const flags = [
    ...(source === "git" ? ["--allow-git=all"] : ["--ignore-scripts"]),
    ...(scope === "globally" ? ["--global", "--prefix", prefix] : []),
  ];
  run(repo.root, "npm", "install", ...flags, sources[source]);

  const program = scope === "globally" ? join(prefix, "bin", "holdstrue") : repo.path("node_modules/.bin/holdstrue");
  expect(repo.run(program, ["init", "--host", "codex"]).status).toBe(0);

  const call = { tool_name: "Bash", tool_use_id: "1", tool_input: { command: "git checkout config.ts" } };
  const payload = { hook_event_name: "PreToolUse", session_id: "s", cwd: repo.root, ...call };
  repo.personReplaces("config.ts", "= 3", "= 5");

  const { hooks } = JSON.parse(repo.read(".codex/hooks.json"));
  const [{ command }] = hooks.SessionStart[0].hooks;
  expect(repo.run("sh", ["-c", command], { input: JSON.stringify(payload) }).stdout).toContain("Held once");

  const [{ server, tool }] = hooks.PreToolUse[0].hooks;
  const entry = parse(repo.read(".codex/config.toml")).mcp_servers[server];
  const params = { name: tool, arguments: { host: "codex", payload: { ...payload, session_id: "other" } } };
  const input = `${JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params })}\n`;
  expect(repo.run(entry.command, entry.args, { input }).stdout).toContain("Held once");
  expect(repo.run(program, ["demo"]).stdout).toContain("MAX_RETRY = 5 on disk");

  const { origin, api } = await serve(repo, { program });
  expect((await api("/contexts")).contexts).toHaveLength(2);
  expect((await fetch(`${origin}/page.js`)).headers.get("Content-Type")).toMatch("javascript");
});
