// context-mode, for comparison. It is installed for the benchmark alone, and is none of our dependencies.
import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

export const VERSION = "1.0.169";
const prefix = fileURLToPath(new URL(`../node_modules/.cache/context-mode-${VERSION}`, import.meta.url));
const folder = join(prefix, "node_modules/context-mode");
const sqlite = join(folder, "node_modules/better-sqlite3");

/** Needs the registry and a C++ compiler, once. Without this binary in its own folder, each of its hooks runs npm. */
export function installContextMode(node) {
  if (existsSync(join(sqlite, "build/Release/better_sqlite3.node"))) return;

  console.log(`Installing context-mode ${VERSION} and building its SQLite, which takes a few minutes.`);
  const env = {
    ...process.env,
    PATH: `${dirname(node)}:${process.env.PATH}`,
    npm_config_nodedir: dirname(dirname(node)),
  };
  const npm = (args, cwd) => execFileSync("npm", args, { cwd, env, stdio: "pipe" });
  npm(["install", "--prefix", prefix, "--install-strategy=nested", "--ignore-scripts", `context-mode@${VERSION}`]);
  npm(["run", "build-release"], sqlite);
}

/** Its own hooks for a host, each started by `node`. */
export function contextModeHooks(host, node) {
  const file = host === "claude" ? "hooks/hooks.json" : "configs/codex/hooks.json";
  const text = readFileSync(join(folder, file), "utf8")
    .replace(/node \\"\$\{CLAUDE_PLUGIN_ROOT\}/g, `${node} \\"${folder}`)
    .replace(/context-mode hook codex (\w+)/g, `${node} ${folder}/hooks/codex/$1.mjs`);
  return JSON.parse(text).hooks;
}

/** How many events of tool calls it has recorded under a home. */
export async function contextModeEvents(home) {
  const { DatabaseSync } = await import("node:sqlite");
  const files = readdirSync(home, { recursive: true }).filter((file) => /context-mode\/sessions\/.*\.db$/.test(file));
  const countIn = (file) =>
    new DatabaseSync(join(home, file))
      .prepare("SELECT count(*) AS n FROM session_events WHERE source_hook = 'PostToolUse'")
      .get();
  return files.reduce((total, file) => total + countIn(file).n, 0);
}
