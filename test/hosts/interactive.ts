/** Claude Code and Codex as a person uses them: in a terminal, by keys, with what they show read off the screen. */
import { join } from "node:path";
import { expect } from "vitest";
import { claudeTools, claudeWorld } from "./claude.ts";
import { codexWorld, toolsOf } from "./codex.ts";
import { trustProject } from "./codex-server.ts";
import { Conversation } from "./conversation.ts";
import { openTerminal } from "./terminal.ts";

/** `idle` is on the screen when the host waits for a prompt, and `busy` during a turn. */
function personAt(terminal, main, { idle, busy }) {
  let turns = 0;
  return {
    ...terminal,
    /** Returns once the model is asked. */
    async prompt(text) {
      await terminal.shows(idle);
      await terminal.enter(text);
      return main.receive({ rewrites: true });
    },
    /** Has the model end its turn, and returns the screen once the host is idle. */
    async stop() {
      const words = `Turn ${++turns} is done.`;
      await terminal.shows(busy);
      main.request.answer({ text: words });
      await terminal.shows(words);
      await terminal.hides(busy);
      return terminal.screen();
    },
    /** Starts a call that needs permission. Once the prompt is open, gives the ways to answer it. */
    async asked(call, question) {
      const result = call();
      await terminal.shows(question);
      return {
        async approve() {
          await terminal.answer(question, "Enter");
          return result;
        },
        /** The turn is then over, and the call's wait gets the request of the next prompt. */
        async refuse(nextPrompt, meanwhile) {
          await terminal.answer(question, "Escape");
          await terminal.shows(/interrupted/i);
          meanwhile();
          await terminal.enter(nextPrompt);
          return result;
        },
      };
    },
  };
}

function install({ repo }, host, { route = "mcp" } = {}) {
  expect(repo.holdstrue(["init", "--host", host, "--hooks", route]).status).toBe(0);
}

/** With `asks`, a command needs the person's permission. */
export async function interactiveClaude(files, { asks = false, prepare = undefined, ...options } = {}) {
  const world = await claudeWorld(files, options);
  const { repo, model } = world;
  install(world, "claude", options);
  prepare?.(repo);
  const state = {
    hasCompletedOnboarding: true,
    theme: "dark",
    customApiKeyResponses: { approved: [repo.env.ANTHROPIC_API_KEY] },
    projects: { [repo.root]: { hasTrustDialogAccepted: true } },
  };
  repo.write(join(repo.home, ".claude.json"), JSON.stringify(state));

  const allowed = asks ? "Read,Edit,Write" : "Read,Edit,Write,Bash";
  const terminal = openTerminal(repo, ["claude", "--permission-mode", "default", "--allowedTools", allowed]);
  const main = new Conversation(model, "main");
  const person = personAt(terminal, main, { idle: "manual mode on", busy: "esc to interrupt" });
  const tools = claudeTools(main, repo);
  await person.prompt("Raise the timeout");

  const agent = {
    ...person,
    ...tools,
    conversation: main,
    /** The host writes its transcript a moment late, yet sooner than any real model answers. */
    async prompt(text) {
      await person.prompt(text);
      const transcripts = () => repo.sh("cat ~/.claude/projects/*/*.jsonl");
      await expect.poll(transcripts, { timeout: 20_000 }).toContain(`"role":"user","content":${JSON.stringify(text)}`);
    },
    ask: (command) => person.asked(() => tools.shell(command), "Do you want to proceed?"),
    async command(name) {
      await terminal.enter(name);
      await terminal.shows({ "/clear": /^(?!.*is done\.)/, "/branch": "Branched session" }[name]);
    },
    /** Goes back to before the prompt that is `back` from the end of the list. `choice` is a line of the menu. */
    async rewind(choice, back = 1) {
      await terminal.enter("/rewind");
      await terminal.shows("❯ (current)");
      for (let index = 0; index < back; index++) {
        const before = terminal.screen();
        terminal.press("Up");
        await terminal.hides(before);
      }
      await terminal.hides("❯ (current)");
      terminal.press("Enter");
      const [, number] = new RegExp(`(\\d)\\. ${choice} \\d`).exec(await terminal.shows("Never mind"));
      await terminal.answer("Never mind", number);
      terminal.press("C-u");
    },
  };
  return { ...world, agent };
}

export async function interactiveCodex(files, options = {}) {
  const world = await codexWorld(files, options);
  install(world, "codex", options);
  options.prepare?.(world.repo);
  trustProject(world.repo);
  return { ...world, agent: await codexInTerminal(world), another: () => codexInTerminal(world) };
}

/** The flag for trust also keeps Codex from starting its shared server, which would outlive the test. */
async function codexInTerminal({ repo, model }) {
  const flags = ["--dangerously-bypass-hook-trust", "-s", "workspace-write", "-a", "on-request"];
  const terminal = openTerminal(repo, ["codex", ...flags]);
  const main = new Conversation(model, "main");
  const person = personAt(terminal, main, { idle: "GPT-", busy: "esc to interrupt" });
  const tools = toolsOf(main, false);
  await person.prompt("Raise the timeout");

  const outsideSandbox = { sandbox_permissions: "require_escalated", justification: "It needs to." };
  return {
    ...person,
    ...tools,
    conversation: main,
    ask: (command) => person.asked(() => tools.shell(command, outsideSandbox), "Would you like to run"),
    async command(name) {
      await terminal.enter(name);
      if (name !== "/clear") {
        await terminal.shows("Use current Git worktree");
        terminal.press("Enter");
      }
      await terminal.shows(name === "/fork" ? /forked from/i : /^(?!.*is done\.)/);
    },
    /** Goes back to before the latest prompt, which leaves the files as they are. */
    async rewind() {
      terminal.press("Escape");
      await terminal.shows(/esc again/i);
      terminal.press("Escape");
      await terminal.shows("↵ rewind");
      terminal.press("Enter");
      await terminal.shows("Conversation reverted");
      terminal.press("C-u");
    },
  };
}
