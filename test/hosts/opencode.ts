import { spawn } from "node:child_process";
import { once } from "node:events";
import { appendFileSync } from "node:fs";
import { afterAll, expect, onTestFinished } from "vitest";
import { CHECKING } from "../../src/hosts/words.ts";
import { repository } from "../kit/repository.ts";
import { hostWorld } from "./conversation.ts";
import { CLAUDE, PluginConversation } from "./plugin-conversation.ts";

const OFF = ["AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "DEFAULT_PLUGINS", "CLAUDE_CODE", "EXTERNAL_SKILLS", "FFF"];
const ENVIRONMENT = {
  ...Object.fromEntries(OFF.map((name) => [`OPENCODE_DISABLE_${name}`, "1"])),
  OPENCODE_EXPERIMENTAL_DISABLE_FILEWATCHER: "1",
  npm_config_offline: "true",
};

function settingsFor(model, { model: name = CLAUDE, asks = false, listed = {} } = {}) {
  const provider = name.startsWith("gpt") ? "openai" : "anthropic";
  const options = { baseURL: `${model.url}/v1`, apiKey: "scripted" };
  return JSON.stringify({
    $schema: "https://opencode.ai/config.json",
    model: `${provider}/${name}`,
    enabled_providers: [provider],
    share: "disabled",
    snapshot: false,
    permission: asks ? { bash: "ask" } : "allow",
    provider: { [provider]: { options, models: { [name]: listed } } },
  });
}

/** Makes OpenCode's install of its own package into a folder a no-op. */
function seed(repo, folder) {
  repo.write(`${folder}/node_modules/.keep`, "");
  repo.write(`${folder}/package-lock.json`, '{"packages":{"":{"dependencies":{"@opencode-ai/plugin":"*"}}}}');
}

/** For a test that starts an OpenCode of its own. */
export async function opencodeWorld(files, options) {
  const world = await hostWorld(files, options);
  Object.assign(world.repo.env, ENVIRONMENT);
  world.repo.write("../home/.config/opencode/opencode.json", settingsFor(world.model, options));
  seed(world.repo, "../home/.config/opencode");
  return world;
}

/** OpenCode takes seconds to start, so the tests of a file share one server and its home. Each has its own project. */
const shared = {};
const cleanUps = [];
afterAll(async () => {
  for (const cleanUp of cleanUps.reverse()) await cleanUp();
});

async function startServer({ PATH, SHELL }) {
  const place = repository({}, { cleanUp: (work) => cleanUps.push(work) });
  seed(place, "../home/.config/opencode");
  const env = { ...place.env, ...ENVIRONMENT, PATH, SHELL };
  const child = spawn("opencode", ["serve", "--hostname", "127.0.0.1"], { cwd: place.root, env, detached: true });
  const exited = once(child, "exit");
  cleanUps.push(() => process.kill(-child.pid, "SIGKILL") && exited);
  child.stderr.resume();

  const url = await new Promise((resolve) =>
    child.stdout.on("data", (chunk) => /http:\S+/.exec(chunk)?.forEach(resolve)),
  );
  return { url, home: place.home, pid: child.pid };
}

/** The real OpenCode, waiting for its first answer, in a repository where `init` has run unless it is `bare`. */
export async function startOpenCode(files, options = {}) {
  const { before, stops, bare } = options;
  const { repo, model } = await hostWorld(files);
  shared.server ??= startServer(repo.env);
  const { url, home, pid } = await shared.server;
  Object.assign(repo.env, ENVIRONMENT, { HOME: home });
  if (before) repo.person(before);

  if (!bare) expect(repo.holdstrue(["init", "--host", "opencode"]).stderr).toBe("");
  seed(repo, ".opencode");
  repo.write(".opencode/opencode.json", settingsFor(model, options));
  appendFileSync(repo.path(".git/info/exclude"), "/.opencode/opencode.json\n");
  if (stops) markLooks(repo);

  const address = (path) => `${url}${path}?directory=${encodeURIComponent(repo.root)}`;
  const post = (path, body = {}) =>
    fetch(address(path), {
      method: "POST",
      // The server closes an idle connection while a test waits for a command.
      headers: { "content-type": "application/json", connection: "close" },
      body: JSON.stringify(body),
    });
  onTestFinished(() => post("/instance/dispose"));

  const permissions = async () => (await fetch(address("/permission"), { headers: { connection: "close" } })).json();
  const world = { repo, model, post, permissions, pid, told: await listenToToasts(address("/event")) };
  return { ...world, agent: await opencodeAgent(world), another: () => opencodeAgent(world) };
}

const LOOKED = "The guard has looked.";

/** The guard looks after the turn has ended, and nothing marks its silence. So a wrapper says when it has done. */
function markLooks(repo) {
  repo.write(".opencode/loader.js", repo.read(".opencode/plugins/holdstrue.js"));
  appendFileSync(repo.path(".git/info/exclude"), "/.opencode/loader.js\n");
  repo.write(
    ".opencode/plugins/holdstrue.js",
    `import load from "../loader.js";
    export default async (host) => {
      const hooks = await load(host);
      const event = async (input) => {
        await hooks.event(input);
        if (input.event.type === "session.idle")
          await host.client.tui.showToast({ body: { message: "${LOOKED}", variant: "info" } });
      };
      return { ...hooks, event };
    };`,
  );
}

async function listenToToasts(address) {
  const leaving = new AbortController();
  onTestFinished(() => leaving.abort());
  const { body } = await fetch(address, { signal: leaving.signal });

  const chunks = [];
  const sink = new WritableStream({ write: (chunk) => void chunks.push(chunk) });
  body
    .pipeThrough(new TextDecoderStream())
    .pipeTo(sink)
    .catch(() => undefined);
  return () =>
    [...chunks.join("").matchAll(/^data: (.*"tui\.toast\.show".*)\n/gm)].map(
      ([, json]) => JSON.parse(json).properties.message,
    );
}

export function opencodeTools(conversation, root) {
  const call = (tool, input) => conversation.step({ tool, input });
  const at = (file) => `${root}/${file}`;
  return {
    call,
    mcp: (tool, input = {}) => call(`holdstrue_${tool}`, input),
    shell: (command) => call("bash", { command, description: "A step" }),
    read: (file, from, to) => call("read", { filePath: at(file), offset: from, limit: to && to - from + 1 }),
    write: (file, content) => call("write", { filePath: at(file), content }),
    edit: (file, oldString, newString) => call("edit", { filePath: at(file), oldString, newString }),
  };
}

async function opencodeAgent({ repo, model, post, told }) {
  const main = new PluginConversation(model, "main");
  let { id } = await (await post("/session", { title: "A test" })).json();
  const say = (text) => post(`/session/${id}/message`, { parts: [{ type: "text", text }] }).catch(() => undefined);

  /** Ends the turn, and after `meanwhile` begins another. */
  async function goOn(text, meanwhile = undefined, options = {}) {
    main.request.answer({ text: "Done." });
    const { info } = await (await turn).json();
    await meanwhile?.(info);
    turn = say(text);
    return main.receive(options);
  }

  let turn = say("Raise the timeout");
  await main.receive();
  return {
    ...opencodeTools(main, repo.root),
    main,
    told,
    stopInVain: () => main.step({ text: "Done. All tests pass." }),
    async stop(text = "Done.") {
      const heard = told().length;
      main.request.answer({ text });
      await expect.poll(() => told().slice(heard), { timeout: 30_000, interval: 10 }).toContain(LOOKED);
      const toasts = told().slice(heard);
      return toasts.filter((toast) => toast !== LOOKED && toast !== CHECKING).join("\n");
    },
    /** Begins a turn after a `stop`. */
    say(text) {
      turn = say(text);
      return main.receive();
    },
    prompt: (text) => goOn(text),
    /** With a new plugin and a new server of ours. `meanwhile` runs while there is none. */
    resume: (meanwhile = undefined, options = {}) =>
      goOn("Go on", () => post("/instance/dispose").then(meanwhile), options),
    fork: () =>
      goOn("Go on", async () => {
        ({ id } = await (await post(`/session/${id}/fork`)).json());
      }),
    /** Takes back the latest prompt, with all that followed it. */
    rewind: () =>
      goOn("Another way", ({ parentID }) => post(`/session/${id}/revert`, { messageID: parentID }), { rewrites: true }),
    compact: () => main.step({ tool: "bash", input: { command: "true" } }, { tokens: 990_000, rewrites: true }),
    async subagent(work) {
      const input = { description: "help", prompt: "SUBTASK", subagent_type: "general" };
      const back = main.step({ tool: "task", input });
      const sub = new PluginConversation(model, "sub");
      await sub.receive();
      await work(opencodeTools(sub, repo.root));
      sub.request.answer({ text: "Helped." });
      return back;
    },
  };
}
