import { expect, test, vi } from "vitest";
import { repository } from "../../test/kit/repository.ts";
import { findWorktree } from "../workspace/repository.ts";
import { openWorkspace } from "./workspace.ts";

const open = (repo) => openWorkspace(findWorktree(repo.root), repo.home, Date.now() + 30_000);

test("a file is ignored when git says so", () => {
  const repo = repository({
    ".gitignore":
      "\uFEFF*.log\r\n!keep.log\n/top\nbuild/\ndocs/**/draft*\n*.py[cod]\nwith\\ space\n\\#hash\ntrailing  \n# comment\n",
    "sub/.gitignore": "local?\n",
  });
  repo.sh("echo mine >> .git/info/exclude; echo global > ~/ignores; git config --global core.excludesFile '~/ignores'");
  const files = `a.log x/keep.log top x/top x/build/a build docs/a/b/draft1 draft1 a.pyc a.py #hash trailing comment
    sub/local1 local1 x/mine x/global a.ts`
    .split(/\s+/)
    .concat("with space");

  vi.stubEnv("HOME", repo.home);
  const ignored = repo
    .run("git", ["check-ignore", "--stdin"], { input: files.join("\n") })
    .stdout.trim()
    .split("\n");
  expect(ignored.length).toBeGreaterThan(8);
  expect(files.filter((file) => open(repo).isIgnored(repo.path(file)))).toEqual(ignored);
});

test.each(["true", "git pack-refs --all", "git checkout -q --detach", "git checkout -q --orphan new"])(
  "HEAD is as git has it after %s",
  (command) => {
    const repo = repository();
    repo.sh(command);
    const ask = (...args) => repo.run("git", args).stdout.trim() || undefined;

    expect(open(repo).git(repo.root).head()).toEqual({
      branch: ask("branch", "--show-current"),
      commit: ask("rev-parse", "-q", "--verify", "HEAD"),
    });
  },
);

test("only files in the repository's worktrees are located, and only regular files are read", () => {
  const repo = repository({ a: "" });
  repo.sh("git worktree add -q ../linked; echo x > ../outside; ln -s ../outside link; mkfifo pipe");
  const workspace = open(repo);

  expect(
    ["../linked/a", "../outside", "link", ".git/HEAD", "new/file"].map(
      (path) => workspace.locate(repo.path(path)) !== undefined,
    ),
  ).toEqual([true, false, false, false, true]);
  expect(workspace.read(repo.path("pipe")).version.lines).toEqual([]);
});
