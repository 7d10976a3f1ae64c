import { spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, existsSync, mkdtempSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { CONFIG, HOLDSTRUE, lines, repository } from "../../test/kit/repository.ts";
import { Database } from "../store/database.ts";

const QUIET = { status: 0, stdout: "" };

function hooked(files = { "a.ts": lines(100) }) {
  const repo = repository(files);
  let calls = 0;
  const payload = (event, fields) =>
    JSON.stringify({ hook_event_name: event, session_id: "s", cwd: repo.root, ...fields });
  const send = (event, fields, options) =>
    repo.holdstrue(["hook", "codex"], { input: payload(event, fields), ...options });
  const call = (command) => ({ tool_name: "Bash", tool_input: { command }, tool_use_id: `call_${++calls}` });
  function shell(command, options = {}) {
    const fields = call(command);
    const before = send("PreToolUse", fields, options);
    if (before.stdout === "") send("PostToolUse", { ...fields, tool_response: repo.sh(command) }, options);
    return before;
  }
  const faults = () => repo.json("doctor").faults.map(({ message }) => message);
  return { repo, payload, send, call, shell, faults };
}

test.each([
  ["", "not a JSON object"],
  ["{not json}", "not a JSON object"],
  ["[1]", "not a JSON object"],
  ['{"hook_event_name": "PreToolUse"}', 'no text at "cwd"'],
])("the payload %j is logged, and the call proceeds", (input, fault) => {
  const { repo, faults } = hooked();

  expect(repo.holdstrue(["hook", "claude"], { input })).toMatchObject(QUIET);
  expect(faults()).toEqual([expect.stringContaining(fault)]);
});

test("outside a repository the fault is logged at home", () => {
  const { repo, send, call, faults } = hooked();

  expect(send("PreToolUse", { ...call("ls"), cwd: repo.home }, { cwd: repo.home })).toMatchObject(QUIET);
  expect(faults()).toEqual([expect.stringContaining("not in a git repository")]);
});

test("while the store is locked the call proceeds, and a compaction lost to the lock leaves nothing to reuse", () => {
  const { repo, send, shell, faults } = hooked();
  shell("cat a.ts");
  const holder = new Database(join(repo.store, "ledger.db"));
  holder.exec("BEGIN IMMEDIATE");

  expect(shell("cat a.ts")).toMatchObject(QUIET);
  expect(send("PreCompact", {})).toMatchObject(QUIET);
  holder.exec("ROLLBACK");

  expect(shell("cat a.ts")).toMatchObject(QUIET);
  expect(shell("head -90 a.ts").stdout).toContain("are unchanged");
  expect(faults()).toContainEqual(expect.stringContaining("locked"));
});

test("a corrupt store is set aside, and the next hook starts a new one", () => {
  const { repo, shell, faults } = hooked();
  shell("cat a.ts");
  repo.write(join(repo.store, "ledger.db"), "garbage ".repeat(1000));

  expect(shell("ls")).toMatchObject(QUIET);
  expect(shell("cat a.ts")).toMatchObject(QUIET);
  expect(shell("cat a.ts").stdout).toContain("are unchanged");
  expect(faults()).toEqual([expect.stringContaining("not a database")]);
});

test("a ledger from a newer release is left as it is", () => {
  const { repo, shell, faults } = hooked();
  shell("cat a.ts");
  const database = new Database(join(repo.store, "ledger.db"));
  database.exec("PRAGMA user_version = 99");

  expect(shell("cat a.ts")).toMatchObject(QUIET);
  expect(faults()).toContainEqual(expect.stringContaining("Upgrade holdstrue"));
  expect(database.get("SELECT count(*) AS calls FROM calls").calls).toBe(1);
});

test("with no room to write, the call proceeds and the fault goes to stderr", () => {
  const { repo, shell, payload, call } = hooked();
  shell("cat a.ts");
  const script = `trap '' XFSZ; ulimit -f 0; exec '${process.execPath}' '${HOLDSTRUE}' hook codex`;

  const result = repo.run("sh", ["-c", script], { input: payload("PreToolUse", call("cat a.ts")) });
  expect(result).toMatchObject({ ...QUIET, stderr: expect.stringMatching(/^holdstrue: .*(disk|I\/O)/) });
});

test("when the store cannot be written, the call proceeds and the fault is logged at home", () => {
  const { repo, shell, faults } = hooked();
  // Root writes through any mode, so for root a file takes the folder's place.
  if (process.getuid() === 0) repo.write(repo.store, "");
  else chmodSync(repo.path(".git"), 0o555);

  expect(shell("cat a.ts")).toMatchObject(QUIET);
  expect(faults().length).toBeGreaterThan(0);
  chmodSync(repo.path(".git"), 0o755);
});

test("a broken config is logged once, and the last valid one stays in force", () => {
  const { repo, shell, faults } = hooked({ "a.ts": lines(100), ".holdstrue/config.yaml": "govern:\n  reuse: false\n" });
  shell("cat a.ts");
  repo.write(".holdstrue/config.yaml", "govren: true\n");

  expect([shell("cat a.ts"), shell("head -90 a.ts")]).toMatchObject([QUIET, QUIET]);
  expect(faults()).toEqual(['.holdstrue/config.yaml:1: unknown key "govren". Did you mean "govern"?']);
});

test("once the config is cached, a hook loads no YAML or schema library", () => {
  const { repo, shell } = hooked({ ".holdstrue/config.yaml": "inform: true\n" });
  // Each bundle that is loaded leaves its compiled code in the cache.
  const loadsMain = () => {
    const cache = mkdtempSync(join(repo.base, "cache-"));
    shell("ls", { env: { XDG_CACHE_HOME: cache } });
    return readdirSync(join(cache, "holdstrue")).some((name) => /^(main|checks)-/.test(name));
  };

  expect([loadsMain(), loadsMain()]).toEqual([true, false]);
  expect(repo.read(join(HOLDSTRUE, "../hook.cjs"))).not.toMatch(/ZodError|YAMLParseError/);
});

test("an ordinary call loads no node:crypto, node:child_process or node:stream, each of which takes milliseconds", () => {
  const { repo, send, shell } = hooked();
  const note = `require("fs").appendFileSync("${repo.home}/loaded", process.moduleLoadList.join(" ") + " ")`;
  repo.write(`${repo.home}/note.cjs`, `process.on("exit", () => ${note})`);
  send("SessionStart", { source: "startup" });
  shell("cat a.ts", { env: { NODE_OPTIONS: `-r ${repo.home}/note.cjs` } });

  const loaded = repo.read(`${repo.home}/loaded`).match(/(?<=NativeModule )(vm|crypto|child_process|stream)\b/g);
  expect(loaded).toEqual(["vm", "vm"]);
});

test("HOLDSTRUE_OFF switches off all, and the store is private", () => {
  const { repo, shell } = hooked();
  const env = { HOLDSTRUE_OFF: "1" };
  expect([shell("cat a.ts", { env }), shell("cat a.ts", { env })]).toMatchObject([QUIET, QUIET]);
  expect(existsSync(repo.store)).toBe(false);

  shell("ls");
  expect(statSync(repo.store).mode & 0o777).toBe(0o700);
});

test("a damaged code cache is replaced", () => {
  const { repo, shell } = hooked();
  repo.env.XDG_CACHE_HOME = "";
  shell("cat a.ts");
  const folder = join(repo.home, ".cache", "holdstrue");
  for (const name of readdirSync(folder)) repo.write(join(folder, name), "garbage");

  expect(shell("cat a.ts").stdout).toContain("are unchanged");
  expect(readdirSync(folder).map((name) => statSync(join(folder, name)).size > 1000)).toEqual([true, true]);
});

test("a command keeps its compiled code, and old caches go", () => {
  const { repo } = hooked();
  repo.env.XDG_CACHE_HOME = "";
  repo.sh(
    "mkdir -p ~/.cache/holdstrue; cd ~/.cache/holdstrue; touch -d '40 days ago' old.bin other.js; touch recent.bin",
  );
  repo.spawn(["log"]);

  expect(readdirSync(join(repo.home, ".cache", "holdstrue"))).toEqual([
    expect.stringMatching(/^main-log-/),
    "other.js",
    "recent.bin",
  ]);
});

test("hooks that start together on a new store all record their calls, with stdin left open", async () => {
  const { repo, payload, call } = hooked({ "config.ts": CONFIG });
  const runs = Array.from({ length: 6 }, async (_, index) => {
    const child = spawn(process.execPath, [HOLDSTRUE, "hook", "codex"], { cwd: repo.root, env: repo.env });
    child.stdin.write(payload("PreToolUse", call(`echo ${index}`)));
    const [stderr, [code]] = await Promise.all([text(child.stderr), once(child, "exit")]);
    return [code, stderr];
  });

  expect(await Promise.all(runs)).toEqual(Array(6).fill([0, ""]));
  expect(repo.json("log").calls).toHaveLength(6);
});

test.each([
  ["bad JSON", () => "{not json}", 0],
  ["half a payload", (whole) => whole.slice(0, 40), 0],
  ["blank lines after the payload", (whole) => `${whole}\r\n\n\n\n\n`, 1],
  ["a payload longer than a pipe holds", (whole) => whole.replace("{", `{"more": "${"}".repeat(1e6)}", `), 1],
])("with stdin left open, the hook ends on %s", async (_, shape, recorded) => {
  const { repo, payload, call, faults } = hooked();
  const child = spawn(process.execPath, [HOLDSTRUE, "hook", "codex"], { cwd: repo.root, env: repo.env });
  onTestFinished(() => void child.kill());
  child.stdin.write(shape(payload("PreToolUse", call("ls"))));

  expect(await once(child, "exit")).toEqual([0, null]);
  expect([repo.json("log").calls.length, faults().length]).toEqual([recorded, 1 - recorded]);
});

test("a call that is announced twice counts once, and its hold stands", () => {
  const { repo, send, call } = hooked({ "config.ts": CONFIG });
  const twice = (event, fields) => send(event, fields).stdout + send(event, fields).stdout;
  for (const fields of [call("cat config.ts"), call("cat config.ts")])
    expect(twice("PreToolUse", fields) + twice("PostToolUse", { ...fields, tool_response: CONFIG })).toBe("");

  repo.personReplaces("config.ts", "= 3", "= 5");
  expect(JSON.parse(twice("PreToolUse", call("git checkout .")))).toMatchObject({
    hookSpecificOutput: { permissionDecision: "deny" },
  });
  expect(repo.json("log").calls.map(({ verdict }) => verdict)).toEqual(["allow", "allow", "hold"]);
});
