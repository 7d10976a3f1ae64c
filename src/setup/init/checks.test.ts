import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { CONFIG_FILE, PROJECT, project, work } from "../../../test/kit/project.ts";
import { repository } from "../../../test/kit/repository.ts";
import { proposalFor } from "./checks.ts";

const INIT = ["init", "--host", "claude"];
const DOCS = { "CHANGELOG.md": "", "docs/guide.md": "" };
const inputsWith = (files) => proposalFor(repository({ ...PROJECT, ...DOCS, ...files }).root).test.inputs;

test("init says that checks go on in the background, unless that is turned off", () => {
  const repo = repository(PROJECT);
  expect(repo.holdstrue(INIT).stdout).toMatch(/\nWhat does not fit a stop .*`background: false`.*\n/);
  expect(parse(repo.read(CONFIG_FILE))).toMatchObject({ background: true, checks: { test: { inputs: ["!/*.md"] } } });

  repo.write(CONFIG_FILE, repo.read(CONFIG_FILE).replace("background: true", "background: false"));
  expect(repo.holdstrue(INIT)).toMatchObject({ status: 0, stdout: expect.not.stringContaining("background") });
});

test.each([
  [{}, ["!/*.md", "!/docs/**/*.md"]],
  [{ "test/a.test.mjs": 'read("README.md")' }, ["!/CHANGELOG.md", "!/docs/**/*.md"]],
  [{ "src/help.mjs": 'join(root, "docs")' }, ["!/*.md"]],
  [{ "docs/examples.test.mjs": "" }, ["!/*.md"]],
  [{ "docs/conf.py": 'source_suffix = ".md"' }, ["!/*.md", "!/docs/**/*.md"]],
  [{ "test/a.test.mjs": 'glob("**/*.md")' }, undefined],
  [{ "test/a.test.mjs": 'readdirSync(".", { recursive: true })' }, undefined],
  [{ "package.json": '{ "scripts": { "test": "prettier -c . && node --test" } }' }, undefined],
])("with %j, the tests' inputs are %j", (files, inputs) => expect(inputsWith(files)).toEqual(inputs));

test("prose that a link gives another name stays in", () => {
  const repo = repository(PROJECT);
  repo.sh("ln -s ../README.md test/sample.txt && git add -A");

  expect(proposalFor(repo.root).test.inputs).toBeUndefined();
});

describe("a check that leaves prose out", () => {
  const CHECKS = { test: { run: "node --test", inputs: ["!/*.md", "!/docs/**/*.md"] } };
  const statusAfter = (repo, path) => {
    repo.check();
    repo.write(path, `${Math.random()}\n`);
    return repo.standing().status;
  };

  test("rests on all else, fixtures among it", () => {
    const repo = project(CHECKS);
    const paths = ["README.md", "docs/new/a.md", "docs/a.mdx", "test/fixtures/README.md", "src/prompt.md"];

    expect(paths.map((path) => statusAfter(repo, path))).toEqual(["passed", "passed", "stale", "stale", "stale"]);
  });

  test("rests on the prose that a later test names, even if that is yet to be written", () => {
    const repo = project(CHECKS);
    repo.check();
    repo.write("test/docs.test.mjs", 'export const read = ["README.md", "docs"];\n');
    const paths = ["README.md", "docs/new.md", "CHANGELOG.md"];

    expect(paths.map((path) => statusAfter(repo, path))).toEqual(["stale", "stale", "passed"]);
  });

  test("is run at a stop after an edit to the prose that it reads", async () => {
    const reads = 'import { readFileSync } from "node:fs";\nif (!readFileSync("README.md", "utf8")) process.exit(1);\n';
    const { repo, agent } = work(CHECKS, { files: { "test/readme.test.mjs": reads }, background: false });
    repo.check();
    agent.prompt("Empty the README.");
    agent.write("README.md", "");
    await agent.stop();

    expect(repo.standing().status).toBe("failed");
  });

  test("keeps to a pattern that a person wrote, whatever the code names", () => {
    const repo = project({ test: { run: "some=1", inputs: ["!*.md"] } }, { files: { "a.js": '"README.md"' } });

    expect(["README.md", "a.js"].map((path) => statusAfter(repo, path))).toEqual(["passed", "stale"]);
  });
});
