import { expect, test } from "vitest";
import { parse } from "yaml";
import { CONFIG_FILE, PROJECT } from "../../../test/kit/project.ts";
import { repository } from "../../../test/kit/repository.ts";

const INIT = ["init", "--host", "claude"];

test("init says that checks go on in the background, unless that is turned off", () => {
  const repo = repository(PROJECT);
  expect(repo.holdstrue(INIT).stdout).toMatch(/\nWhat does not fit a stop .*`background: false`.*\n/);
  expect(parse(repo.read(CONFIG_FILE))).toMatchObject({ background: true });

  repo.write(CONFIG_FILE, repo.read(CONFIG_FILE).replace("background: true", "background: false"));
  expect(repo.holdstrue(INIT)).toMatchObject({ status: 0, stdout: expect.not.stringContaining("background") });
});

test.each([
  ["node --test", false],
  ["mocha", true],
])("with %s, init says that it cannot pick related tests: %s", (script, isSaid) => {
  const repo = repository({ "package.json": JSON.stringify({ scripts: { test: script } }) });

  expect(repo.holdstrue(INIT).stdout.includes("cannot pick the tests near a change for test.")).toBe(isSaid);
});

test("the proposed tests rest on prose, which they may read by a name that no code shows, and the compiler does not", () => {
  const repo = repository({
    "package.json": JSON.stringify({ scripts: { test: "node --test" }, devDependencies: { typescript: "5" } }),
    "tsconfig.json": "{}",
    "pages.txt": "GUIDE.md",
    "GUIDE.md": "Hello\n",
    "test/pages.test.mjs": `import { readFileSync } from "node:fs";
      if (!readFileSync(readFileSync("pages.txt", "utf8"), "utf8")) process.exit(1);`,
  });
  const statusOfTests = () =>
    JSON.parse(repo.holdstrue(["check", "test", "--json"]).stdout).checks.find(({ name }) => name === "test").status;
  repo.holdstrue(INIT);
  expect(parse(repo.read(CONFIG_FILE)).checks.types.inputs).toEqual(["!*.md", "!*.rst"]);
  expect(statusOfTests()).toBe("passed");

  repo.write("GUIDE.md", "");
  expect(statusOfTests()).toBe("failed");
});
