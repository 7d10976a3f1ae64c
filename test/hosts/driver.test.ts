import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { join } from "node:path";
import { afterEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { DRIVERS } from "../../src/hosts/drivers/all.ts";
import { worktreeAt } from "../../src/workspace/repository.ts";
import { CONFIG_FILE } from "../kit/project.ts";
import { HOLDSTRUE } from "../kit/repository.ts";
import { claudeWorld } from "./claude.ts";
import { codexWorld, toolsOf } from "./codex.ts";
import { trustHooks, trustProject } from "./codex-server.ts";
import { Conversation, snapshotPlaces } from "./conversation.ts";

afterEach(() => vi.unstubAllEnvs());

const CHECK = "node -p 6+1 && sh test.sh";
const CLAIM = "The greeting is in English";
const FILES = {
  "a.txt": "hello\n",
  "test.sh": 'echo "tested $*"\n',
  [CONFIG_FILE]: JSON.stringify({ checks: { test: CHECK }, verify: "run" }),
};

const HOSTS = {
  claude: {
    world: claudeWorld,
    settings: ".claude/settings.json",
    command: (command) => ({ tool: "Bash", input: { command } }),
    tools: (main) => ({
      shell: (command) => main.step({ tool: "Bash", input: { command } }),
      write: (file_path, content) => main.step({ tool: "Write", input: { file_path, content } }),
      mcp: (tool) => main.step({ tool: `mcp__holdstrue__${tool}`, input: {} }),
    }),
    prepare(repo) {
      repo.write(join(repo.home, ".claude/settings.json"), "{}\n");
      repo.env.CLAUDE_CODE_MAX_RETRIES = "0";
    },
    trust: () => undefined,
    withoutHooks(repo) {
      repo.write(join(repo.home, ".claude/settings.json"), '{"disableAllHooks": true}');
    },
  },
  codex: {
    world: codexWorld,
    settings: ".codex/config.toml",
    command: (cmd) => ({ tool: "exec", input: `text((await tools.exec_command(${JSON.stringify({ cmd })})).output)` }),
    tools: (main) => toolsOf(main, false),
    prepare(repo) {
      const file = join(repo.home, ".codex/config.toml");
      repo.write(file, `${repo.read(file)}request_max_retries = 0\nstream_max_retries = 0\n`);
    },
    trust(repo) {
      trustProject(repo);
      return trustHooks(repo);
    },
    withoutHooks: () => ({ args: ["--disable", "hooks"] }),
  },
};

/** A repository with a fact, and a linked worktree. With `init`, the user has installed and trusted our hooks too. */
async function prepare(name, init = undefined) {
  const host = HOSTS[name];
  const { repo, model } = await host.world(FILES);
  host.prepare(repo);
  expect(repo.holdstrue(init ? ["init", "--host", name, ...init] : ["trust"]).status).toBe(0);
  if (init?.includes("--team")) {
    repo.sh(`git add -A && git commit -qm team && mkdir ../bin && ln -s ${HOLDSTRUE} ../bin/holdstrue`);
    repo.env.PATH += `:${repo.base}/bin`;
  }
  if (init) await host.trust(repo);
  repo.holdstrue(["fact", "add", "greeting", CLAIM, "--evidence", "a.txt:1"]);

  const root = join(repo.home, ".local/share/work");
  repo.sh(`git worktree add -q ${root}`);
  const main = new Conversation(model, "main");
  const usages = [];

  function start(more = {}) {
    const enclosing = { CLAUDECODE: "1", CODEX_THREAD_ID: "outer" };
    for (const [variable, value] of Object.entries({ ...repo.env, ...enclosing })) vi.stubEnv(variable, value);
    const ending = new AbortController();
    const ended = DRIVERS.get(name).run({
      prompt: "The brief",
      worktree: worktreeAt(root),
      access: "write",
      isolated: false,
      id: "task-1",
      scratch: join(repo.base, "scratch"),
      variables: {},
      commands: [CHECK],
      program: [process.execPath, HOLDSTRUE],
      home: repo.home,
      allow: [],
      args: [],
      signal: ending.signal,
      onUsage: (usage) => usages.push(usage),
      ...more,
    });
    const abort = () => {
      ending.abort();
      return ended;
    };
    onTestFinished(abort);
    return { ended, abort };
  }

  /** Gives every request the same reply, until the agent ends. */
  async function always(reply, more = {}) {
    const { ended } = start(more);
    for (;;) {
      const next = await Promise.race([model.next("main"), ended]);
      if (next.how) return next;
      reply(next);
    }
  }

  const settings = () => repo.read(join(repo.home, host.settings));
  return { repo, model, root, main, usages, start, always, settings, agent: host.tools(main) };
}

/** Codex's sandbox lets a command write to /tmp. */
function outsideFolder() {
  const folder = mkdtempSync("/var/tmp/holdstrue-");
  onTestFinished(() => rmSync(folder, { recursive: true }));
  return folder;
}

const count = (text, part) => text.split(part).length - 1;

describe.each(["claude", "codex"])("%s", (name) => {
  const host = HOSTS[name];
  const listing = (request) => request.answer(host.command("ls"));

  test("a writer works in its worktree alone, with our hooks and tools, and changes no setting", async () => {
    const { model, root, main, agent, start, settings, usages } = await prepare(name);
    const [before, outside] = [settings(), outsideFolder()];
    const { ended } = start();

    const opening = (await main.receive()).all;
    expect(opening).toContain(CLAIM);
    expect((await agent.shell(`${CHECK} more`)).output).toContain("tested more");
    const [, program] = /"([^"]+) check \[NAME/.exec(opening);
    expect((await agent.shell(`${program} check`)).output).toContain("passed");
    expect((await agent.mcp("state")).output).toContain(CLAIM);

    await agent.write(join(outside, "edited"), "x\n");
    await agent.shell(`echo x > ${outside}/echoed`);
    await agent.shell("mkdir sub && rm a.txt");
    await agent.shell("cd sub");
    await agent.write(join(root, "b.txt"), "x\n");
    main.request.answer({ text: 'Done.\n```json\n{"summary": "ok"}\n```' });

    expect(await ended).toMatchObject({ how: "finished", report: '{"summary": "ok"}', tokens: model.reported() });
    expect([`${outside}/edited`, `${outside}/echoed`, `${root}/a.txt`].filter(existsSync)).toEqual([]);
    expect(existsSync(join(root, "b.txt"))).toBe(true);
    expect(usages[0].tokens).toBeLessThan(model.reported());
    expect(settings()).toBe(before);
  });

  test("snapshots go where the user's XDG_DATA_HOME says", async () => {
    const { repo, root, main, agent, start } = await prepare(name);
    repo.env.XDG_DATA_HOME = join(repo.base, "data");
    repo.write(join(root, "notes.txt"), "uncommitted\n");
    start();

    await main.receive();
    await agent.shell("rm notes.txt");
    expect(snapshotPlaces(repo)).toEqual(["data"]);
  });

  test("after `init`, the installed hooks do nothing, and the stop guard lets unproven work end", async () => {
    const { repo, root, main, agent, start, settings } = await prepare(name, []);
    const before = settings();
    const { ended } = start();

    expect(count((await main.receive()).all, "This project's checks are")).toBe(1);
    expect((await agent.mcp("state")).output).toContain(CLAIM);
    await agent.write(join(root, "test.sh"), "exit 1\n");
    await agent.shell("echo exit 1 > test.sh");
    main.request.answer({ text: "Done. All tests pass." });

    const { how, report, message, context } = await ended;
    expect({ how, report, message }).toEqual({ how: "finished", report: undefined, message: "Done. All tests pass." });
    expect(repo.holdstrue(["log", "--json"]).stdout).toContain(context.session);
    expect(settings()).toBe(before);
  });

  test("after `init --team`, an isolated reader changes nothing and hears no fact", async () => {
    const { repo, model, root, main, agent, start } = await prepare(name, ["--team"]);
    const { abort } = start({ access: "read", isolated: true });

    expect(count((await main.receive()).all, "This project's checks are")).toBe(1);
    expect((await agent.shell("cat a.txt && git log --format=%s")).output).toMatch(/hello\s+team/);
    expect((await agent.shell(CHECK)).output).toContain("tested");
    await agent.mcp("state");
    await agent.write(join(root, "b.txt"), "x\n");
    await agent.shell("echo x > c.txt");

    expect(JSON.stringify(main.request.items)).not.toContain(CLAIM);
    expect(repo.sh(`git -C ${root} status --porcelain`)).toBe("");
    const cost = name === "claude" ? expect.any(Number) : undefined;
    expect(await abort()).toMatchObject({ how: "aborted", tokens: model.reported(), cost });
  });

  test.each([
    ["turns", { turns: 2 }],
    ["tokens", { tokens: 1500 }],
    ...(name === "claude" ? [["cost", { cost: 0.001 }]] : []),
  ])("it is exhausted at its limit of %s", async (limit, more) => {
    const ending = await (await prepare(name)).always(listing, more);

    expect(ending).toMatchObject({ how: "exhausted", cause: `The agent reached its limit of ${limit}.` });
    expect(ending.tokens).toBeGreaterThan(1000);
  });

  // The watch is the same for every host, and each start of Codex takes seconds.
  test.runIf(name === "claude")("a loop that a nudge does not end is ended", async () => {
    expect((await (await prepare(name)).always(listing)).how).toBe("looping");
  });

  test.runIf(name === "claude")("a rule of the user's denies even a project's tool, and is reported", async () => {
    const { repo, main, agent, start } = await prepare(name);
    repo.write(join(repo.home, host.settings), '{"permissions": {"deny": ["Bash(node --test a*)"]}}');
    const { abort } = start({ commands: ["node --test tests"] });

    await main.receive();
    await agent.shell("node --test a.txt");
    await agent.shell("node --test b.txt");
    expect((await abort()).denied).toEqual([{ call: "node --test a.txt" }]);
  });

  test("without our hooks it is ended as soon as the model answers", async () => {
    const { repo, always } = await prepare(name);

    expect(await always(listing, host.withoutHooks(repo))).toMatchObject({
      how: "unusable",
      cause: expect.stringContaining("without holdstrue's hooks"),
    });
  });

  test.each([
    [400, "exhausted", "out of context", { code: "context_length_exceeded", message: "prompt is too long" }],
    [401, "unusable", "Log in", { message: "no" }],
    [503, "unavailable", "could not be reached", { message: "no" }],
  ])("an answer of %i makes it %s", async (status, how, cause, error) => {
    const { always } = await prepare(name);
    const ending = await always((request) => request.refuse(status, { type: "invalid_request_error", ...error }));

    expect(ending).toMatchObject({ how, cause: expect.stringContaining(cause) });
  });

  test("it cannot start when it is not on the PATH, or holdstrue is off", () => {
    const { obstacle } = DRIVERS.get(name);
    vi.stubEnv("PATH", join(import.meta.dirname, "node_modules", ".bin"));
    expect(obstacle()).toBeUndefined();
    vi.stubEnv("PATH", "");
    expect(obstacle()).toContain("not on the PATH");
    vi.stubEnv("HOLDSTRUE_OFF", "1");
    expect(obstacle()).toContain("HOLDSTRUE_OFF");
  });
});
