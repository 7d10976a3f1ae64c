import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { CONFIG_FILE, PROJECT } from "../kit/project.ts";
import { HOLDSTRUE } from "../kit/repository.ts";
import { taskIn } from "../kit/tasks.ts";
import { claudeWorld } from "./claude.ts";
import { codexWorld } from "./codex.ts";
import { launch } from "./conversation.ts";
import { geminiWorld } from "./gemini.ts";
import { opencodeWorld } from "./opencode.ts";
import { piWorld } from "./pi.ts";

const WAIT = 7200;
const FILES = {
  ...PROJECT,
  "package.json": '{"scripts": {"test": "node --test test/sum.test.mjs"}}',
  "one.test.mjs": 'import { writeFileSync } from "node:fs";\nwriteFileSync("ran", "");\n',
  [CONFIG_FILE]: "checks:\n  test: npm test\nverify: run\n",
};
const ONE_FILE = "node --test one.test.mjs 2>&1 | tail -5";
const LOADS_CODE = "node --test --import=./one.test.mjs";

const shell = (tool) => (command) => ({ tool, input: { command } });
const rateLimit = (request, headers) =>
  request.refuse(429, { type: "rate_limit_error", message: "Rate limited" }, { "retry-after": `${WAIT}`, ...headers });

const HOSTS = {
  claude: {
    world: claudeWorld,
    env: { ANTHROPIC_API_KEY: undefined, CLAUDE_CODE_OAUTH_TOKEN: "scripted" },
    call: shell("Bash"),
    rule: { allow: ["Bash(node *)"] },
    limit: (request, reset) =>
      rateLimit(request, {
        "anthropic-ratelimit-unified-status": "rejected",
        "anthropic-ratelimit-unified-reset": `${reset}`,
        "anthropic-ratelimit-unified-representative-claim": "five_hour",
      }),
  },
  codex: {
    world: codexWorld,
    call: (cmd) => ({ tool: "exec", input: `text((await tools.exec_command(${JSON.stringify({ cmd })})).output)` }),
    denied: "touch /var/tmp/holdstrue-denied",
    rule: { args: ["--add-dir", "/var/tmp"] },
    limit: (request, resets_at) => request.refuse(429, { type: "usage_limit_reached", plan_type: "plus", resets_at }),
  },
  gemini: {
    world: geminiWorld,
    call: shell("run_shell_command"),
    rule: { allow: ["run_shell_command(node)"] },
    limit: (request) =>
      request.refuse(429, "You have exhausted your capacity on this model. Your quota will reset after 2h0m0s."),
  },
  opencode: {
    world: opencodeWorld,
    call: shell("bash"),
    rule: { allow: ["bash(node *)"] },
    limit: (request) => rateLimit(request),
  },
  pi: {
    world: piWorld,
    call: shell("bash"),
    rule: { allow: ["bash(node *)"] },
    // pi passes on a provider's words, and not its headers.
    limit: (request) =>
      request.refuse(429, { type: "GoUsageLimitError", message: "Usage limit reached. Resets in 2hr." }),
  },
};

test.each(Object.keys(HOSTS))("%s runs one test, has a denial shown, and waits out a usage limit", async (name) => {
  const { world, env, call, denied = LOADS_CODE, rule, limit } = HOSTS[name];
  const { repo, model } = await world(FILES);
  Object.assign(repo.env, { TZ: "Asia/Kolkata" }, env);
  repo.holdstrue(["trust"]);
  const task = taskIn(repo, repo.json("task", "new", "Work"));
  const runner = launch(repo, process.execPath, [HOLDSTRUE, "run", task.id, "--agent", name]);

  (await model.next("main")).answer(call(denied));
  const second = await model.next("main");
  const ran = join(task.card().worktree, "ran");
  expect(existsSync(ran)).toBe(false);
  second.answer(call(ONE_FILE));
  const third = await model.next("main");
  expect(existsSync(ran)).toBe(true);
  const reset = Math.floor(Date.now() / 1000) + WAIT;
  limit(third, reset);

  await expect.poll(() => runner.output, { timeout: 30_000 }).toContain("waiting until");
  const card = task.card();
  expect(card).toMatchObject({ status: "running", attempt: { number: 1 }, spent: { attempts: 0 } });
  expect(task.failures()).toMatchObject([{ refused: "usage" }]);
  expect(Date.parse(card.waitsUntil) / 1000 - reset).toSatisfy((late) => late >= 0 && late < 120);
  expect(card.denied).toEqual([{ call: denied, ...rule }]);
  for (const text of [runner.output, repo.holdstrue(["task", "show", task.id]).stdout])
    expect(text).toContain(`${denied} (to permit it`);
  expect(repo.json("log").calls.filter(({ call }) => call === denied)).toMatchObject([{ verdict: "denied" }]);
});
