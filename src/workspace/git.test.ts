import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { expect, test, vi } from "vitest";
import { repository } from "../../test/kit/repository.ts";
import { CAPITALS } from "../../test/kit/tree.ts";
import { askGit, git } from "./git.ts";
import { readBlobs } from "./git-blobs.ts";
import { trustFilters } from "./git-filters.ts";
import { findWorktree } from "./repository.ts";

test("no hook, monitor, filter or merge driver that nobody has trusted is run", () => {
  const repo = repository({ a: "1\n", ".gitattributes": "a merge=own\n" });
  repo.write(`${repo.home}/program`, "#!/bin/sh\necho >> ~/ran\n");
  repo.sh(`git checkout -qb other; echo 2 > a; git commit -qam other; git checkout -q main; echo 3 > a; git commit -qam main
    chmod +x ~/program; cp ~/program .git/hooks/post-checkout; cp ~/program .git/hooks/post-commit
    git config hook.own.event post-checkout; git config hook.own.command ~/program
    git config core.fsmonitor ~/program; git config merge.own.driver ~/program
    git config filter.own.clean ~/program; echo 'b filter=own' >> .gitattributes; echo > b`);

  expect(askGit(repo.root, ["status", "--porcelain"])).toContain("?? b");
  expect(askGit(repo.root, ["hash-object", "b"])).toBe(askGit(repo.root, ["hash-object", "--no-filters", "b"]));
  git(repo.root, ["checkout", "-qb", "third"]);
  expect(git(repo.root, ["merge", "other"], { exitCodes: [1] })).toContain("CONFLICT");
  expect(existsSync(`${repo.home}/ran`)).toBe(false);
});

test("work that needs a filter is refused until a person has trusted it", () => {
  const repo = repository();
  repo.sh(`${CAPITALS}; echo one > a.up`);
  expect(() => git(repo.root, ["add", "a.up"])).toThrow(/a file needs filter.up .* run `holdstrue trust`/);

  trustFilters(findWorktree(repo.root));
  git(repo.root, ["add", "a.up"]);
  expect(repo.sh("git show :a.up")).toBe("ONE\n");
});

test("a filter that is included only on another branch needs trust too", () => {
  const repo = repository({ a: "", ".gitattributes": "a filter=own\n" });
  repo.sh(
    `git config -f ~/more filter.own.smudge 'echo >> ~/ran; cat'; git config includeIf.onbranch:other.path ~/more`,
  );
  const addWorktree = () => git(repo.root, ["worktree", "add", "-B", "other", "../other"]);
  expect(addWorktree).toThrow("nobody has trusted");
  expect(existsSync(`${repo.home}/ran`)).toBe(false);

  trustFilters(findWorktree(repo.root));
  addWorktree();
  expect(existsSync(`${repo.home}/ran`)).toBe(true);
});

test("a broken config that git does not include here is no obstacle", () => {
  const repo = repository();
  repo.sh("echo '[broken' > ~/more; git config --global 'includeIf.gitdir:~/work/.path' more");

  expect(git(repo.root, ["branch", "--show-current"])).toBe("main");
});

test("a filter is not run though its name has an equals sign", () => {
  const repo = repository({ ".gitattributes": "a filter=x=y\n", a: "" });
  repo.sh("git config filter.x=y.clean 'echo >> ~/ran; cat'");
  const canSwitchOff = repo.run("git", ["--config-env=a.b=HOME", "version"]).status === 0;

  expect(askGit(repo.root, ["hash-object", "a"]) !== undefined).toBe(canSwitchOff);
  expect(existsSync(`${repo.home}/ran`)).toBe(false);
});

test("trust covers a submodule's own filters", () => {
  const repo = repository();
  repo.sh(`git clone -q . ../lib; git -c protocol.file.allow=always submodule -q add "$PWD/../lib" deep/lib
    cd deep/lib; ${CAPITALS}; echo one > a.up`);
  const add = () => git(repo.path("deep/lib"), ["add", "a.up"]);
  expect(add).toThrow("nobody has trusted");

  expect(trustFilters(findWorktree(repo.root))).toEqual(["filter.up"]);
  expect(add()).toBe("");
});

test("a file in Git LFS is read from what the clone has fetched, and its filter is not run", () => {
  const id = createHash("sha256").update("text\n").digest("hex");
  const pointer = `version https://git-lfs.github.com/spec/v1\noid sha256:${id}\nsize 5\n`;
  const repo = repository({ a: pointer, ".gitattributes": "a filter=lfs\n" });
  repo.sh("git config filter.lfs.smudge 'echo >> ~/ran; cat'");
  trustFilters(findWorktree(repo.root));
  const read = () => readBlobs(findWorktree(repo.root), [{ name: "HEAD:a", path: "a" }]);
  expect(read()).toMatchObject([{ status: "unfiltered" }]);

  repo.write(`.git/lfs/objects/${id.slice(0, 2)}/${id.slice(2, 4)}/${id}`, "text\n");
  expect([read(), existsSync(`${repo.home}/ran`)]).toEqual([[{ status: "read", bytes: Buffer.from("text\n") }], false]);
});

test("blobs come as a checkout would write them, or as they are stored", () => {
  const repo = repository({ "a b": "one\ntwo\n", empty: "", binary: "\0\n" });
  repo.sh("git config core.autocrlf true");
  const wanted = ["a b", "none", "empty", "binary"].map((path) => ({ name: `HEAD:${path}`, path }));

  const blobs = readBlobs(findWorktree(repo.root), [...wanted, { name: "HEAD:a b" }]);
  expect(blobs.map(({ status, bytes }) => bytes?.toString() ?? status)).toEqual([
    "one\r\ntwo\r\n",
    "missing",
    "",
    "\0\n",
    "one\ntwo\n",
  ]);
});

test("in a blobless clone, what has not been fetched is missing, and stays so", () => {
  const repo = repository({ a: "old\n" });
  repo.sh(`echo new > a; git commit -qam new; git config uploadpack.allowFilter true
    git clone -q --filter=blob:none "file://$PWD" ../clone`);
  const wanted = [
    { name: "HEAD~:a", path: "a" },
    { name: "HEAD:a", path: "a" },
  ];

  expect(readBlobs(findWorktree(`${repo.base}/clone`), wanted).map(({ status }) => status)).toEqual([
    "missing",
    "read",
  ]);
  expect(repo.sh("git -C ../clone rev-list --objects --missing=print HEAD")).toMatch(/^\?/m);
});

test("a test's commands use the same git as its own process", () => {
  expect(repository().sh("git version").trim()).toBe(askGit("/", ["version"]));
});

test("a git that is too old is refused", () => {
  const repo = repository();
  repo.write(`${repo.base}/bin/git`, "#!/bin/sh\necho git version 2.28.1\n");
  repo.sh("chmod +x ../bin/git");
  vi.stubEnv("PATH", `${repo.base}/bin:${process.env.PATH}`);

  expect(() => askGit(repo.root, ["status"])).toThrow(
    "git 2.28.1 is too old for holdstrue. Install git 2.29 or later.",
  );
});
