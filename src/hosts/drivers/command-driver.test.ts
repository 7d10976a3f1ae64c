import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { afterEach, expect, test, vi } from "vitest";
import { isRunning } from "../../../test/kit/project.ts";
import { HOLDSTRUE, repository } from "../../../test/kit/repository.ts";
import { worktreeAt } from "../../workspace/repository.ts";
import { commandDriver } from "./command-driver.ts";

afterEach(() => vi.unstubAllEnvs());

const EXEC = `run() { node ${HOLDSTRUE} exec --session "$HOLDSTRUE_SESSION" -- "$1"; }`;

function run(repo, command, more = {}) {
  for (const [name, value] of Object.entries(repo.env)) vi.stubEnv(name, value);
  return commandDriver(command).run({
    prompt: "The brief",
    worktree: worktreeAt(repo.root),
    access: "write",
    isolated: false,
    id: "task-1",
    scratch: join(repo.base, "scratch"),
    variables: {},
    commands: [],
    program: [process.execPath, HOLDSTRUE],
    home: repo.home,
    allow: [],
    args: [],
    signal: AbortSignal.timeout(20_000),
    onUsage: () => undefined,
    ...more,
  });
}

test("the agent gets the brief, the worktree and its variables, and is not taken for an enclosing agent", async () => {
  const repo = repository();
  vi.stubEnv("CLAUDECODE", "1");
  const command = `echo "$(cat)|$PWD|$HOLDSTRUE_TASK|$HOLDSTRUE_MODEL|$HOLDSTRUE_SESSION|$CLAUDECODE|$1"
    printf '\\xef\\xbb\\xbf{}' > "$HOLDSTRUE_REPORT"`;

  expect(await run(repo, command, { variables: { HOLDSTRUE_TASK: "task" }, model: "small", args: ["a b"] })).toEqual({
    how: "finished",
    report: "{}",
    context: { host: "exec", session: "task-1" },
    log: `The brief|${repo.root}|task|small|task-1||a b\n`,
  });
  expect(readdirSync(join(repo.base, "scratch"))).toEqual([]);
});

test.each([
  ["true", { how: "finished" }],
  ["no-such-agent", { how: "unusable", cause: expect.stringContaining("no-such-agent") }],
  [
    'echo {} > "$HOLDSTRUE_REPORT"; echo first; echo API_KEY=hunter22 >&2; exit 3',
    { how: "crashed", cause: "The agent exited with code 3: API_KEY=[redacted]", report: "{}\n" },
  ],
  ['head -c 2000000 /dev/zero > "$HOLDSTRUE_REPORT"', { how: "crashed", cause: expect.stringContaining("1 MB") }],
  ['mkfifo "$HOLDSTRUE_REPORT"', { how: "finished" }],
])("`%s`, which reads none of a long brief", async (command, ending) => {
  expect(await run(repository(), command, { prompt: "x".repeat(1_000_000) })).toMatchObject(ending);
});

test("a worktree that has gone is an ending, not an error", async () => {
  const repo = repository();
  const worktree = { ...worktreeAt(repo.root), root: repo.path("gone") };

  expect((await run(repo, "true", { worktree })).how).toBe("unusable");
});

test.runIf(process.platform === "linux")("an abort also ends a child in a session of its own", async () => {
  const repo = repository();
  const ending = new AbortController();
  const command = "setsid sh -c 'echo $$ > new; mv new pid; exec sleep 60' >/dev/null 2>&1 & sleep 60";
  const running = run(repo, command, { signal: ending.signal });
  await expect.poll(() => existsSync(repo.path("pid"))).toBe(true);
  ending.abort();

  expect((await running).how).toBe("aborted");
  expect(isRunning(Number(repo.read("pid")))).toBe(false);
});

test("a loop is ended two rounds after its nudge, and no sooner", async () => {
  const repo = repository();
  const command = `${EXEC}; for round in 1 2 3 4; do run 'cat gone'; done; sleep 0.7; touch spared; run 'cat gone'; sleep 60`;

  expect(await run(repo, command)).toMatchObject({ how: "looping", cause: expect.stringContaining("cat gone") });
  expect(existsSync(repo.path("spared"))).toBe(true);
});

test("an agent whose repeated call gives something new is left alone", async () => {
  const repo = repository();
  const command = `${EXEC}; poll() { run 'printenv STATE'; }; poll; poll; poll; poll; STATE=ready poll; sleep 0.7`;

  expect(await run(repo, command)).toMatchObject({ how: "finished", log: expect.stringContaining("[holdstrue]") });
});
