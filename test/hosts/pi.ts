import { chmodSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { hostWorld, launch } from "./conversation.ts";
import { CLAUDE, PluginConversation } from "./plugin-conversation.ts";

const MODULES = join(import.meta.dirname, "node_modules");
const NODE = join(MODULES, ".node24/node_modules", `node-linux-${process.arch}`, "bin/node");

export async function piWorld(files, options = {}) {
  const world = await hostWorld(files, options);
  const { repo, model } = world;
  const { model: name = CLAUDE } = options;
  const providers = {
    anthropic: { baseUrl: model.url, apiKey: "scripted", modelOverrides: { [CLAUDE]: options.listed ?? {} } },
    openai: { baseUrl: `${model.url}/v1`, apiKey: "scripted" },
  };
  const settings = {
    defaultProvider: name.startsWith("gpt") ? "openai" : "anthropic",
    defaultModel: name,
    defaultProjectTrust: options.trust ?? "always",
    enableInstallTelemetry: false,
    cacheWarming: "off",
    compaction: { keepRecentTokens: 1 },
    retry: { enabled: false },
  };
  repo.write("../home/.pi/agent/models.json", JSON.stringify({ providers }));
  repo.write("../home/.pi/agent/settings.json", JSON.stringify(settings));

  // pi gets the later Node that it needs, and holdstrue stays on ours.
  const cache = `NODE_COMPILE_CACHE='${join(MODULES, ".cache/pi")}'`;
  repo.write("../bin/pi", `#!/bin/sh\n${cache} exec '${NODE}' '${join(MODULES, ".bin/pi")}' "$@"\n`);
  chmodSync(repo.path("../bin/pi"), 0o755);
  Object.assign(repo.env, {
    PATH: `${repo.path("../bin")}:${repo.env.PATH}`,
    PI_OFFLINE: "1",
    PI_TELEMETRY: "0",
    PI_SKIP_VERSION_CHECK: "1",
  });
  return world;
}

/** The real pi, waiting for its first answer, in a repository where `init` has run unless it is `bare`. */
export async function startPi(files, options = {}) {
  const world = await piWorld(files, options);
  if (!options.bare) expect(world.repo.holdstrue(["init", "--host", "pi"]).stderr).toBe("");
  return { ...world, agent: await piAgent(world, options), another: () => piAgent(world) };
}

export function piTools(conversation) {
  const call = (tool, input) => conversation.step({ tool, input });
  return {
    call,
    mcp: (tool, input = {}) => call(`holdstrue_${tool}`, input),
    shell: (command) => call("bash", { command }),
    read: (path, from, to) => call("read", { path, offset: from, limit: to && to - from + 1 }),
    write: (path, content) => call("write", { path, content }),
    edit: (path, oldText, newText) => call("edit", { path, edits: [{ oldText, newText }] }),
  };
}

async function piAgent({ repo, model }, { args = [] } = {}) {
  const main = new PluginConversation(model, "main");
  let host = launch(repo, "pi", ["--mode", "rpc", ...args]);
  const events = () =>
    host.output
      .split("\n")
      .slice(0, -1)
      .filter((line) => /^\{"type":"(agent_settled|extension_ui_request)"/.test(line))
      .map((line) => JSON.parse(line));
  const told = () => events().flatMap(({ method, message }) => (method === "notify" ? [message] : []));
  const say = (message) => host.child.stdin.write(`${JSON.stringify({ type: "prompt", message })}\n`);

  async function command(request) {
    const from = host.output.length;
    const reply = () => new RegExp(`^.*"command":"${request.type}".*\n`, "m").exec(host.output.slice(from))?.[0];
    host.child.stdin.write(`${JSON.stringify(request)}\n`);
    await expect.poll(reply, { timeout: 30_000, interval: 10 }).toContain('"success":true');
    return JSON.parse(reply()).data;
  }

  async function stop(text = "Done.") {
    const settled = () => events().filter(({ type }) => type === "agent_settled").length;
    const [earlier, heard] = [settled(), told().length];
    main.request.answer({ text });
    await expect.poll(settled, { timeout: 30_000, interval: 10 }).toBeGreaterThan(earlier);
    return told().slice(heard).join("\n");
  }

  say("Raise the timeout");
  await Promise.race([main.receive(), host.closed.then(() => expect.unreachable(host.output))]);
  return {
    ...piTools(main),
    main,
    host,
    told,
    stop,
    stopInVain: () => main.step({ text: "Done. All tests pass." }),
    /** Begins a turn after a `stop`. */
    say(text) {
      say(text);
      return main.receive();
    },
    async prompt(text) {
      await stop();
      say(text);
      return main.receive();
    },
    /** As /new does. */
    async clear() {
      await stop();
      await command({ type: "new_session" });
      say("Start again");
      return main.receive({ rewrites: true });
    },
    /** In a new process. `meanwhile` runs while there is none. */
    async resume(meanwhile = undefined, options = {}) {
      await stop();
      host.child.stdin.end();
      await host.closed;
      await meanwhile?.();
      host = launch(repo, "pi", ["--mode", "rpc", "--continue"]);
      say("Go on");
      return main.receive(options);
    },
    async fork() {
      await stop();
      await command({ type: "clone" });
      say("Go on");
      return main.receive();
    },
    /** Takes back the latest prompt, with all that followed it. */
    async rewind() {
      await stop();
      const { messages } = await command({ type: "get_fork_messages" });
      await command({ type: "fork", entryId: messages.at(-1).entryId });
      say("Another way");
      return main.receive({ rewrites: true });
    },
    compact: () => main.step({ tool: "bash", input: { command: "true" } }, { tokens: 990_000, rewrites: true }),
  };
}
