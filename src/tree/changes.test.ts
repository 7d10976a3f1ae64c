import { createHash } from "node:crypto";
import { existsSync, readFileSync, statSync, truncateSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { pause, repository } from "../../test/kit/repository.ts";
import { CAPITALS, opened } from "../../test/kit/tree.ts";
import { NO_HURRY_MS } from "../text/time.ts";
import { trustFilters } from "../workspace/git-filters.ts";
import { changesSince } from "./changes.ts";
import { earlierTexts } from "./content.ts";
import { scan } from "./scan.ts";

function differences(repo, { revision = "HEAD", ...options } = {}) {
  const inRepo = opened(repo, options);
  return changesSince(inRepo, repo.sh(`git rev-parse ${revision}`).trim(), scan(inRepo));
}

const changed = (repo, options) => differences(repo, options).map(([path]) => path);
const CHECK_OUT_AGAIN = "git ls-files -z | xargs -0 rm; git checkout -q .";

test.each([
  ["core.autocrlf", "git config core.autocrlf true"],
  ["an eol attribute", "echo '* text eol=crlf' > .git/info/attributes"],
  ["an encoding attribute", "echo '*.txt working-tree-encoding=UTF-16LE-BOM' > .git/info/attributes"],
  ["an ident attribute", "echo '*.txt ident' > .git/info/attributes"],
  ["core.symlinks", "git config core.symlinks false"],
])("what git converts by %s is no change, and an edit is one", (_, setting) => {
  const repo = repository({ "a.txt": "one $Id$\n", "b.txt": "two $Id$\n" });
  repo.sh(`ln -s a.txt link; git add link; git commit -qm link; ${setting}; ${CHECK_OUT_AGAIN}`);
  expect(changed(repo)).toEqual([]);

  repo.sh("cp a.txt b.txt");
  expect(changed(repo)).toEqual(["b.txt"]);
});

test("the executable bit is a change unless core.fileMode is off", () => {
  const repo = repository({ a: "" });
  repo.sh("chmod +x a");
  expect(changed(repo)).toEqual(["a"]);

  repo.sh("git config core.fileMode false");
  expect(changed(repo)).toEqual([]);
});

test("a filter runs only as it was at the last trust, and without it a file's earlier text is unknown", () => {
  const repo = repository();
  repo.sh(
    `${CAPITALS}; echo one > a.up; echo two > b.up; git add -A; git commit -qm up; rm ~/filtered; echo 2 > b.up; touch a.up`,
  );
  const earlierText = () => earlierTexts(opened(repo), [differences(repo).at(-1)]);
  expect([changed(repo), earlierText(), existsSync(`${repo.home}/filtered`)]).toEqual([
    ["a.up", "b.up"],
    [undefined],
    false,
  ]);

  trustFilters(opened(repo).worktree);
  expect([changed(repo), earlierText()]).toEqual([["b.up"], ["two\n"]]);

  repo.sh("rm ~/filtered; git config filter.up.clean 'echo >> ~/filtered; cat'");
  expect([changed(repo), existsSync(`${repo.home}/filtered`)]).toEqual([["a.up", "b.up"], false]);
});

test("a file that a sparse checkout leaves out is as the index has it", () => {
  const repo = repository({ "app/a": "1", "lib/b": "1", "lib/c": "1", "lib/d": "1" });
  repo.sh(
    "echo 2 > lib/b; echo 1 > lib/e; git add lib; git rm -q lib/d; git commit -qam second; git sparse-checkout init --cone; git sparse-checkout set app",
  );

  expect([existsSync(repo.path("lib")), changed(repo)]).toEqual([false, []]);
  expect(differences(repo, { revision: "HEAD~" })).toEqual([
    ["lib/b", expect.any(String), `f${repo.sh("git rev-parse HEAD:lib/b").trim()}`],
    ["lib/d", expect.any(String), ""],
    ["lib/e", "", expect.stringMatching(/^f/)],
  ]);
});

test("a tracked file that is too large for a hook to read may have changed, until a command has read it", () => {
  const repo = repository({ large: "" });
  truncateSync(repo.path("large"), 129 * 2 ** 20);
  repo.sh("git commit -qam large; touch large");

  expect([changed(repo), changed(repo, { time: NO_HURRY_MS }), changed(repo)]).toEqual([["large"], [], []]);

  repo.sh("chmod +x large");
  expect([changed(repo), changed(repo, { time: NO_HURRY_MS })]).toEqual([["large"], ["large"]]);
});

test("the changes are those that git finds, through edits, commits, switches and changes of attributes", () => {
  const repo = repository({ a: "1\n", "d/b": "1\n", "d/c d": "1\n" });
  const file = fc.constantFrom("a", "d/b", "'d/c d'", "new");
  const step = fc.tuple(file, fc.nat(9), fc.constantFrom("HEAD", "HEAD", "start")).map(([path, action, revision]) => ({
    revision,
    script: [
      `printf '1\\n' > ${path}`,
      `printf '1\\r\\n' > ${path}`,
      `printf '2\\r\\n' > ${path}`,
      `rm ${path}`,
      `chmod +x ${path}`,
      `git add ${path}; git commit -qm more`,
      `git checkout -q start -- ${path}`,
      "git reset -q --soft start",
      // Git itself does not convert again a file that it knows to be untouched.
      "echo '* text' > .gitattributes; touch -c a new d/*",
      "echo > .gitattributes; touch -c a new d/*",
    ][action],
  }));
  const foundByGit = (revision) =>
    repo.sh(
      `export GIT_INDEX_FILE=../index; rm -f ../index; git add -A; git diff-index --cached --name-only ${revision}`,
    );
  repo.sh("git tag start");

  for (const { script, revision } of fc.sample(step, { seed: 2, numRuns: 70 })) {
    repo.sh(`mkdir -p d; ${script}; true`);
    // A file that has the very bytes of the commit's has not changed, even if git would now store it otherwise.
    const differs = (path) =>
      repo.run("bash", ["-c", `git show '${revision}:${path}' | cmp -s - '${path}'`]).status !== 0;
    const isModeChanged = (path) =>
      repo.sh(`GIT_INDEX_FILE=../index git diff-index --cached --summary ${revision} -- '${path}'`) !== "";
    const expected = foundByGit(revision)
      .split("\n")
      .filter((path) => path && (differs(path) || isModeChanged(path)));
    expect(changed(repo, { revision }), script).toEqual(expected);
  }
});

test("what git has converted for its index is not converted again, unless it was edited to the same size and mtime", () => {
  const repo = repository();
  repo.sh(`${CAPITALS}; echo one | tee a.up b.up; touch -d 2020-01-01 *.up`);
  trustFilters(opened(repo).worktree);
  pause(30);
  repo.sh("git add -A; git commit -qm up; rm ~/filtered");
  expect([changed(repo), existsSync(`${repo.home}/filtered`)]).toEqual([[], false]);

  repo.sh("echo two > b.up; touch -d 2020-01-01 b.up; sleep 0.03; touch .git/index");
  expect(changed(repo)).toEqual(["b.up"]);
});

test("a hook does not wait for a slow filter, and a file counts as changed until git has answered", () => {
  const repo = repository();
  repo.sh(`${CAPITALS.replace("tr a-z", "while [ -e ~/slow ]; do sleep 0.05; done; tr a-z")}
    echo one > a.up; git add -A; git commit -qm up; touch a.up ~/slow`);
  trustFilters(opened(repo).worktree);
  expect(changed(repo)).toEqual(["a.up"]);

  repo.sh("rm ~/slow");
  expect(changed(repo)).toEqual([]);
});

test("an edit within the tick in which git indexed the file is a change", () => {
  const repo = repository({ a: "one\n" });
  repo.write("a", "two\n");
  pause(30);

  // The index as git leaves it then: its one entry has the edit's ctime, and a size of 0.
  const index = readFileSync(repo.path(".git/index")).subarray(0, -20);
  const { ctimeNs } = statSync(repo.path("a"), { bigint: true });
  index.writeUInt32BE(Number(ctimeNs / 10n ** 9n), 12);
  index.writeUInt32BE(Number(ctimeNs % 10n ** 9n), 16);
  index.writeUInt32BE(0, 48);
  repo.write(".git/index", Buffer.concat([index, createHash("sha1").update(index).digest()]));

  expect(changed(repo)).toEqual(["a"]);
});
