import { expect, test } from "vitest";
import { pause, repository } from "../../test/kit/repository.ts";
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

  const ignored = repo
    .run("git", ["check-ignore", "--stdin"], { input: files.join("\n") })
    .stdout.trim()
    .split("\n");
  expect(ignored.length).toBeGreaterThan(8);
  expect(files.filter((file) => open(repo).isIgnored(repo.path(file)))).toEqual(ignored);
});

test.each([
  [
    "an included config",
    "echo f.yaml > ~/rules; git config -f ~/more core.excludesFile '~/rules'; git config --global include.path more",
  ],
  [
    "a config that is included for this folder",
    `echo f.yaml > ~/rules; git config -f ~/more core.excludesFile ~/rules; git config --global "includeIf.gitdir:$PWD/.path" more`,
  ],
  ["the user's default file", "mkdir -p ~/.config/git; echo f.yaml > ~/.config/git/ignore"],
  ["a rule in other letters, where case is ignored", "echo F.YAML > .gitignore; git config core.ignoreCase true"],
])("a file is ignored from the moment that %s names it", (_, script) => {
  const repo = repository();
  pause(30);
  expect(open(repo).isIgnored(repo.path("f.yaml"))).toBe(false);

  repo.sh(script);
  expect(open(repo).isIgnored(repo.path("f.yaml"))).toBe(true);
});

test.each([
  ["tracked", "echo > a/f.log; git add -f a/f.log"],
  ["taken back by a nearer rule", "echo '!f.log' > a/.gitignore"],
  ["in other letters", "echo '*.LOG' > .gitignore"],
])("a file that a rule names is not ignored if it is %s", (_, script) => {
  const repo = repository({ ".gitignore": "*.log\n", "a/b": "" });
  repo.sh(script);

  expect(open(repo).isIgnored(repo.path("a/f.log"))).toBe(false);
});

test("in a submodule, its own rules say what is ignored", () => {
  const repo = repository();
  repo.sh("git init -q lib; cd lib; echo '*.log' > .gitignore; echo > in.log; git add -f .; git commit -qm lib");
  repo.sh("git add lib");

  expect(["lib/out.log", "lib/in.log"].map((file) => open(repo).isIgnored(repo.path(file)))).toEqual([true, false]);
});

test.each([
  ["its own list", "echo secret > lib/.git/info/exclude"],
  ["a rule around it for its folder", "echo lib/ > .gitignore"],
  ["a rule around it for its name", "echo secret > .gitignore"],
])("a file of a nested repository is ignored by %s", (_, script) => {
  const repo = repository();
  repo.sh(`git init -q lib; ${script}`);

  expect(open(repo).isIgnored(repo.path("lib/secret"))).toBe(true);
});

test.each([
  ["little-endian", (bytes) => bytes],
  ["big-endian", (bytes) => bytes.swap16()],
])("%s UTF-16 with a byte-order mark is text", (_, order) => {
  const repo = repository({ a: order(Buffer.from("\ufeffone\r\nżółw\r\n", "utf16le")) });

  expect(open(repo).read(repo.path("a")).version.lines).toEqual(["one\r", "żółw\r"]);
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
