import { execFileSync } from "node:child_process";
import { mkdtempSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { CONFIG, repository } from "../kit/repository.ts";

const CHECKOUT = resolve(import.meta.dirname, "../..");
const consumer = mkdtempSync(join(tmpdir(), "holdstrue-consumer-"));
const examples = join(consumer, "node_modules/holdstrue/examples");

function npm(cwd, ...args) {
  const own = /^npm_(package|lifecycle|command|config_(local_prefix|global_prefix|prefix)$)/;
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !own.test(name)));
  execFileSync("npm", args, { cwd, env, stdio: "pipe" });
}

/** What tsc says of a program, as an ES module and as CommonJS. */
function compile(source, ...flags) {
  const files = ["agent.mts", "agent.cts"];
  for (const file of files) writeFileSync(join(consumer, file), source);

  const tsc = join(CHECKOUT, "node_modules/typescript/bin/tsc");
  const args = [tsc, "--strict", "--noEmit", "--module", "nodenext", ...flags, ...files];
  return repository().run(process.execPath, args, { cwd: consumer });
}

beforeAll(() => {
  npm(CHECKOUT, "pack", "--pack-destination", consumer);
  const [tarball] = readdirSync(consumer);
  writeFileSync(join(consumer, "package.json"), "{}");
  npm(consumer, "install", "--ignore-scripts", `./${tarball}`);
});

afterAll(() => rmSync(consumer, { recursive: true, force: true }));

test("require gives both entries with no other package, and a session that holds", () => {
  const repo = repository({ "config.ts": CONFIG });
  repo.personReplaces("config.ts", "= 3", "= 5");
  const script = `const { openSession } = require("holdstrue");
    console.log(Object.keys(require("holdstrue")) + " " + Object.keys(require("holdstrue/ai-sdk")));
    openSession({ cwd: process.argv[1] })
      .then((session) => session.before({ kind: "shell", id: "1", command: "git checkout config.ts" }))
      .then(({ kind }) => console.log(kind));`;

  expect(readdirSync(join(consumer, "node_modules"))).not.toContain("ai");
  expect(repo.run(process.execPath, ["-e", script, repo.root], { cwd: consumer })).toEqual({
    status: 0,
    stdout: "openSession middleware,stopGuard,wrapTools\nhold\n",
    stderr: "",
  });
});

test("the core's types compile with no other package", () => {
  const source = `import { type Call, openSession } from "holdstrue";
    export async function run(call: Call): Promise<string> {
      const session = await openSession({ host: "mine" });
      const verdict = await session.before(call);
      // @ts-expect-error A read needs its path.
      await session.before({ kind: "read", id: "1" });
      return verdict.kind === "allow" ? session.after(call, { output: "" }) : verdict.text;
    }`;

  expect(compile(source)).toMatchObject({ status: 0, stdout: "" });
});

test("the example of the core library runs", () => {
  const { stdout } = repository().run(process.execPath, [join(examples, "library.mjs")]);
  expect(stdout).toMatch(/Held once[\s\S]*1 \+ export const MAX_RETRY = 5;[\s\S]*You have changed: config.js/);
});

test("the example for mini-swe-agent runs", () => {
  const repo = repository();
  const env = { PATH: `${join(consumer, "node_modules/.bin")}:${repo.env.PATH}` };
  const { stdout } = repo.run("python3", [join(examples, "mini_swe_agent.py")], { env });
  expect(stdout).toMatch(/Held once[\s\S]*FINAL_OUTPUT\nMAX_RETRY = 5\nTIMEOUT = 1000\n\n$/);
});

describe("beside the AI SDK", () => {
  beforeAll(() => {
    for (const name of ["ai", "zod"])
      symlinkSync(join(CHECKOUT, "node_modules", name), join(consumer, "node_modules", name));
  });

  test("its example runs", () => {
    const { stdout } = repository().run(process.execPath, [join(examples, "ai-sdk.mjs")]);
    expect(stdout).toMatch(/MAX_RETRY = 3[\s\S]*Held once[\s\S]*1 \+ export const MAX_RETRY = 5[\s\S]*Written\./);
    // By default, no view is added to a request.
    expect(stdout).not.toContain("What holds now");
  });

  test("the manual's program compiles, and a tool's input keeps its type", () => {
    const manual = readFileSync(join(CHECKOUT, "docs/reference/library.md"), "utf8");
    const [program] = /import \{ experimental_createSteering[^`]*/.exec(manual);
    const source = `${program}
      // @ts-expect-error The tool's input has no such key.
      openSession().then((session) => wrapTools(session, tools, { read: ({ file }) => ({ kind: "read", path: file }) }));`;
    const types = ["--typeRoots", join(CHECKOUT, "node_modules/@types"), "--types", "node"];

    expect(compile(source, "--skipLibCheck", ...types)).toMatchObject({ status: 0, stdout: "" });
  });
});
