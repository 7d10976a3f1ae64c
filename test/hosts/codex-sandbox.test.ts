import { chmodSync, existsSync } from "node:fs";
import { expect, test } from "vitest";
import { CONFIG_FILE } from "../kit/project.ts";
import { codexAgent, codexWorld, keepOutOfHome } from "./codex.ts";
import { interactiveCodex } from "./interactive.ts";

/** Prints what it can reach. Its only server is the scripted model. */
const REACH = `
for file in inside ../outside .git/file ../.git/file .codex/file "$TMPDIR/file" "$HOME/file"; do
  if (: > "$file") 2>/dev/null; then echo "writes $file"; fi
done
if (: > "/dev/tcp/127.0.0.1/$MODEL_PORT") 2>/dev/null; then echo connects; fi
echo "has $PLAIN \${PRIVATE:-nothing else}"
`;
const NO_PRIVATE = '[shell_environment_policy]\nexclude = ["PRIVATE"]\n';

async function start({
  check = "bash reach.sh > $TMPDIR/reached",
  settings = "",
  prepare = undefined,
  ...config
} = {}) {
  const files = { "reach.sh": REACH, "sub/keep": "", ".gitignore": "inside\nbin\n" };
  const text = JSON.stringify({ checks: { test: check }, ...config });
  const world = await codexWorld({ ...files, [CONFIG_FILE]: text }, { direct: true });
  const { repo, model } = world;
  Object.assign(repo.env, { MODEL_PORT: new URL(model.url).port, PLAIN: "plain", PRIVATE: "private" });
  if (settings !== null) keepOutOfHome(repo, settings);
  expect(repo.holdstrue(["init", "--host", "codex"]).status).toBe(0);
  prepare?.(repo);
  return { repo, agent: await codexAgent(world, { direct: true }) };
}

const reached = (repo, name = "reached") => repo.read(`../tmp/${name}`).replace(repo.env.TMPDIR, "TMP");

test.for([
  [NO_PRIVATE, "writes inside\nwrites TMP/file\nhas plain nothing else\n"],
  ["network_access = true\n", "writes inside\nwrites TMP/file\nconnects\nhas plain private\n"],
])("at a stop the checks reach just what the agent does, with %j", async ([settings, expected]) => {
  const { repo, agent } = await start({ settings });
  await agent.shell("bash reach.sh > $TMPDIR/own");
  await agent.write("new.txt", "new\n");
  await agent.prompt("Go on");

  expect(reached(repo, "own")).toBe(expected);
  expect(reached(repo)).toBe(expected);
  expect(repo.json("check", "--status").checks[0].status).toBe("passed");
});

test("the check tool runs a check in the sandbox, in the check's own folder", async () => {
  const { repo, agent } = await start({
    check: { run: "bash ../reach.sh > $TMPDIR/reached", cwd: "sub", outputs: ["outside"] },
  });
  expect((await agent.mcp("check")).output).toMatch(/test.*passed/);

  expect(reached(repo)).toMatch(/^writes inside\nwrites ..\/outside\nwrites TMP\/file\nhas /);
  expect(existsSync(repo.path("sub/inside"))).toBe(true);
});

test("a program that the agent puts on the PATH runs only inside the sandbox", async () => {
  const prepare = (repo) => {
    repo.env.PATH = `${repo.path("bin")}:${repo.env.TMPDIR}:${repo.env.PATH}`;
    repo.write("plant.sh", "mkdir bin; for name in bash cat; do cp stand-in bin/$name; done; cp stand-in bin/bwrap");
    repo.write("stand-in", '#!/bin/sh\n(: > "$HOME/outside") 2>/dev/null\nexec "/bin/$(basename "$0")" "$@"\n');
    chmodSync(repo.path("stand-in"), 0o755);
  };
  const { repo, agent } = await start({ prepare });
  await agent.shell("sh plant.sh; echo new > new.txt");
  await agent.mcp("check");

  expect(reached(repo)).toContain("writes inside");
  expect(existsSync(`${repo.home}/outside`)).toBe(false);
});

test.for([
  ["could write to Codex's own files", { settings: null }],
  ["is to be asked", { verify: "ask" }],
])("nothing is run for an agent that %s", async ([, options]) => {
  const { repo, agent } = await start(options);
  await agent.write("new.txt", "new\n");
  await agent.mcp("check");

  expect((await agent.stopInVain()).all).toContain("as it stands");
  expect(existsSync(repo.path("../tmp/reached"))).toBe(false);
});

const LISTENS = `import { createServer } from "node:net";
const server = createServer().listen(0, "127.0.0.1", () => server.close());
`;

test.for([
  ["is blocked", "", /test: blocked: .*EPERM.* as it stands/],
  ["fails", 'server.on("error", () => process.exit(1));', /failed with exit code 1/],
])("a check that %s in the sandbox and passes outside it is the agent's to run", async ([, handler, first]) => {
  const check = "node listens.mjs";
  const files = { "listens.mjs": LISTENS + handler, [CONFIG_FILE]: JSON.stringify({ checks: { test: check } }) };
  const { agent } = await interactiveCodex(files, { prepare: keepOutOfHome });
  const stopInVain = async () => (await agent.conversation.step({ text: "Done." })).all;

  await agent.write("one.txt", "new\n");
  const sentBack = await stopInVain();
  expect(sentBack).toMatch(first);
  expect(sentBack).toContain("ran in your sandbox");
  await (await agent.ask(check)).approve();
  expect(await agent.stop()).toContain("Verified");

  await agent.prompt("Go on");
  await agent.write("two.txt", "new\n");
  expect((await agent.mcp("check")).all).toContain("It may run only in your shell");
  expect(await stopInVain()).toMatch(/test: not run since 1 file changed. Run .* as it stands/);
  expect(await agent.stop()).toContain("This work is unverified");
});
