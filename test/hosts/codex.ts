import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { Conversation, hostWorld, launch } from "./conversation.ts";

/** This model calls tools directly, and later ones through a script. */
export const DIRECT_MODEL = "gpt-5.5";

export async function codexWorld(files, { direct = false, model = undefined, ...options } = {}) {
  const world = await hostWorld(files, options);
  addCodex(world, direct ? DIRECT_MODEL : model);
  return world;
}

/** Points Codex at the scripted model, under its default model's name unless one is given. */
export function addCodex({ repo, model }, name = undefined) {
  Object.assign(repo.env, { CODEX_HOME: join(repo.home, ".codex"), SCRIPTED_KEY: "scripted" });
  repo.write(
    join(repo.env.CODEX_HOME, "config.toml"),
    `${name ? `model = "${name}"` : ""}
model_provider = "scripted"
approval_policy = "never"
check_for_update_on_startup = false
web_search = "disabled"
analytics.enabled = false
features.plugins = false
features.apps = false

[model_providers.scripted]
name = "scripted"
base_url = "${model.url}/v1"
wire_api = "responses"
env_key = "SCRIPTED_KEY"
`,
  );
}

/** The home of a test is in /tmp, and an agent that can write to Codex's own files is lent no sandbox. */
export function keepOutOfHome(repo, more = "") {
  appendFileSync(
    join(repo.env.CODEX_HOME, "config.toml"),
    `\n[sandbox_workspace_write]\nexclude_slash_tmp = true\n${more}`,
  );
}

/** The real Codex, waiting for its first answer, in a repository where `init` has run unless it is `bare`. */
export async function startCodex(files, options = {}) {
  const world = await codexWorld(files, options);
  if (!options.bare) expect(world.repo.holdstrue(["init", "--host", "codex"]).status).toBe(0);
  return { ...world, agent: await codexAgent(world, options) };
}

const patchOf = (body) => `*** Begin Patch\n${body}*** End Patch\n`;
const signed = (sign, text) => text.replace(/\n$/, "").replace(/^/gm, sign);

const script = (source) => ({ tool: "exec", input: source });
const commandOf = (direct, cmd, more = {}) =>
  direct
    ? { tool: "exec_command", input: { cmd, ...more } }
    : script(`text((await tools.exec_command(${JSON.stringify({ cmd, ...more })})).output)`);
const mcpCallOf = (direct, tool, input) =>
  direct
    ? { tool, namespace: "mcp__holdstrue", input }
    : script(
        `for (const block of (await tools.mcp__holdstrue__${tool}(${JSON.stringify(input)})).content) text(block.text)`,
      );

export function toolsOf(conversation, direct) {
  const shell = (cmd, more) => conversation.step(commandOf(direct, cmd, more));
  const patch = (body) => {
    const input = patchOf(body);
    return conversation.step(
      direct ? { tool: "apply_patch", input } : script(`text(await tools.apply_patch(${JSON.stringify(input)}))`),
    );
  };
  return {
    shell,
    patch,
    mcp: (tool, input = {}) => conversation.step(mcpCallOf(direct, tool, input)),
    script: (source) => conversation.step(script(source)),
    read: (file, from, to) => shell(from ? `nl -ba ${file} | sed -n '${from},${to}p'` : `cat ${file}`),
    write: (file, content) => patch(`*** Add File: ${file}\n${signed("+", content)}\n`),
    edit: (file, old, fresh) => patch(`*** Update File: ${file}\n@@\n${signed("-", old)}\n${signed("+", fresh)}\n`),
  };
}

/** Codex's sandbox keeps `.git` read-only, so a test that changes it runs with `sandbox: false`. */
export async function codexAgent(
  { repo, model },
  { direct = false, sandbox = true, trusted = false, cwd = undefined } = {},
) {
  const trust = trusted ? [] : ["--trust", "--dangerously-bypass-hook-trust"];
  const flags = ["exec", "--json", ...trust, "-s", sandbox ? "workspace-write" : "danger-full-access"];
  const main = new Conversation(model, "main");
  let host = null;
  const run = (...args) => {
    host = launch(repo, "codex", [...flags, ...args], cwd);
    host.child.stdin.end();
    return main.receive();
  };

  const opening = await run("Raise the timeout");
  return {
    opening,
    ...toolsOf(main, direct),
    stopInVain: () => main.step({ text: "Done. All tests pass." }),
    async prompt(text) {
      main.request.answer({ text: "Done." });
      await host.closed;
      return run("resume", /"thread_id":"([^"]+)"/.exec(host.output)[1], text);
    },
    ...contextsOf(main, direct),
  };
}

/** The calls that make a new context. */
export function contextsOf(main, direct) {
  let helpers = 0;
  return {
    compact: () => main.step(commandOf(direct, "true"), { tokens: 900_000, rewrites: true }),
    async subagent(work) {
      const namespace = direct ? "multi_agent_v1" : "collaboration";
      const task = { message: "SUBTASK", task_name: direct ? undefined : `help_${++helpers}` };
      const { output } = await main.step({ tool: "spawn_agent", namespace, input: task });
      const targets = direct ? [JSON.parse(output).agent_id] : undefined;
      const back = main.step({ tool: "wait_agent", namespace, input: { targets, timeout_ms: 60_000 } });
      const sub = new Conversation(main.model, "sub");
      await sub.receive();
      await work(toolsOf(sub, direct));
      sub.request.answer({ text: "Helped." });
      return back;
    },
  };
}
