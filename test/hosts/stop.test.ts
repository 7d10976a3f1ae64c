import { describe, expect, test } from "vitest";
import { claudeAbilities } from "../../src/hosts/claude/abilities.ts";
import { codexAbilities } from "../../src/hosts/codex/abilities.ts";
import { loopScenarios, lossScenarios, testFor } from "../kit/conformance.ts";
import { BROKEN_SUM, CONFIG_FILE, PROJECT, SUM } from "../kit/project.ts";
import { HOLDSTRUE } from "../kit/repository.ts";
import { stopScenarios } from "../kit/stop-scenarios.ts";
import { startClaude } from "./claude.ts";
import { codexWorld, contextsOf, toolsOf } from "./codex.ts";
import { appServer, trustHooks, trustProject } from "./codex-server.ts";
import { Conversation } from "./conversation.ts";

const filesWith = (check) => ({ ...PROJECT, [CONFIG_FILE]: JSON.stringify({ checks: { test: check } }) });
const standing = (repo) => repo.json("check", "--status").checks[0];

/** Through Codex's server, as only its interface shows what a hook tells the user. */
async function onCodex(files, { direct = false, sandbox, before = undefined }) {
  const { repo, model } = await codexWorld(files, { direct, before });
  repo.holdstrue(["init", "--host", "codex"]);
  trustProject(repo);
  await trustHooks(repo);
  const server = await appServer(repo);

  async function another() {
    const { thread } = await server.ask("thread/start", { cwd: repo.root, sandbox });
    await server.ask("turn/start", { threadId: thread.id, input: [{ type: "text", text: "Raise the timeout" }] });
    const main = new Conversation(model, "main");
    await main.receive();
    const isOwn = (method) => (message) => message.method === method && message.params.threadId === thread.id;
    return {
      ...toolsOf(main, direct),
      ...contextsOf(main, direct),
      told: () =>
        server
          .messages()
          .filter(isOwn("hook/completed"))
          .flatMap(({ params }) => params.run.entries.flatMap(({ kind, text }) => (kind === "warning" ? [text] : []))),
      stopInVain: () => main.step({ text: "Done. All tests pass." }),
      async stop(text = "Done.") {
        main.request.answer({ text });
        await server.waitFor(isOwn("turn/completed"));
        const { entries } = server.messages().findLast(isOwn("hook/completed")).params.run;
        return entries.map(({ text }) => text).join("\n");
      },
    };
  }
  return { repo, another, agent: await another() };
}

describe("Claude Code", () => {
  stopScenarios(startClaude, testFor(claudeAbilities));
  lossScenarios(startClaude, testFor(claudeAbilities));
  loopScenarios(startClaude, testFor(claudeAbilities));
});

describe("Codex with no sandbox", () => {
  const start = (files, { before }) => onCodex(files, { before, sandbox: "danger-full-access" });
  stopScenarios(start, testFor(codexAbilities));
  lossScenarios(start, testFor(codexAbilities));
  loopScenarios(start, testFor(codexAbilities));
});

describe.each([true, false])("Codex in a sandbox that it cannot lend (direct mode: %s)", (direct) => {
  const start = (check) => onCodex(filesWith(check), { direct, sandbox: "workspace-write" });
  // The sandbox's shell has another PATH, and keeps `node --test` from reading the output of its own children.
  const TEST = `${process.execPath} test/sum.test.mjs`;

  test("the agent is asked to run the check, and is sent back if it fails", async () => {
    const { repo, agent } = await start(TEST);
    await agent.write("src/sum.mjs", BROKEN_SUM);
    expect((await agent.stopInVain()).all).toContain("as it stands");
    expect(standing(repo).status).toBe("missing");

    await agent.shell(TEST);
    expect((await agent.stopInVain()).all).toMatch(/Failing tests:\s+- .*adds two numbers/);
    await agent.write("src/sum.mjs", `${SUM}// mended\n`);
    await agent.shell(TEST);
    expect(await agent.stop()).toContain("Verified");
  });

  test("holdstrue check keeps a true receipt with its findings, though .git is read-only", async () => {
    const { repo, agent } = await start(TEST);
    await agent.shell("sed -i 4,6d test/sum.test.mjs");
    const { all } = await agent.shell(`${process.execPath} ${HOLDSTRUE} check | tail -3`);
    expect(all).toMatch(/test +passed with findings +1 test.*\n.*"adds two numbers" .* was deleted/);

    expect(await agent.stop()).toContain("The checks pass, but with findings");
    expect(standing(repo).receipt.by).toMatchObject({ kind: "agent", host: "codex" });
    expect(repo.sh("git status --porcelain")).toBe(" M test/sum.test.mjs\n");
  });
});
