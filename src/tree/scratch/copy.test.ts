import { execSync } from "node:child_process";
import { existsSync, lstatSync, readFileSync, realpathSync, utimesSync, writeFileSync } from "node:fs";
import { expect, test, vi } from "vitest";
import { project } from "../../../test/kit/project.ts";
import { validateConfig } from "../../config/validate.ts";
import { openRepo } from "../../session/live.ts";
import { worktreeAt } from "../../workspace/repository.ts";
import { changesSince } from "../changes.ts";
import { scan } from "../scan.ts";
import { leaveCopy, makeCopy } from "./copy.ts";
import { placeOfCopy, unusedCopies } from "./place.ts";

const IGNORED = ".env*\nnode_modules\n.venv\ndist\ndata\nlocal.yml\nother\n";

function copying(options = {}) {
  const repo = project({}, { ...options, files: { ".gitignore": IGNORED, "a.txt": "old", ...options.files } });
  vi.stubEnv("TMPDIR", repo.env.TMPDIR);
  const opened = openRepo(worktreeAt(repo.root), { home: repo.home, validateConfig }, Date.now() + 3_600_000);
  const commit = repo.sh("git rev-parse HEAD").trim();

  async function copy({ isEarlier = false } = {}) {
    const present = scan(opened);
    const earlier = isEarlier ? changesSince(opened, commit, present).map(([path, before]) => [path, before]) : [];
    const made = await makeCopy(opened, { present, earlier, commit }, new AbortController().signal);
    const sh = (script) => execSync(script, { cwd: made.root, encoding: "utf8" });
    return { ...made, sh, has: (path) => existsSync(`${made.root}/${path}`) };
  }
  return { repo, opened, copy };
}

test("has the dependencies and fixtures, but no build, no other checkout and no secret that is not named", async () => {
  const { repo, copy } = copying({ scratch: { secrets: ".env.test" } });
  const taken = ["node_modules/a/dist/cert.pem", "data/fixture.json", ".env.test"];
  const left = ["dist/a.js", ".env", "data/secrets.json", "data/secrets/db", "other/.git", "node_modules/.cache/a"];
  for (const path of [...taken, ...left]) repo.write(path, "");
  repo.write("local.yml", `url: postgres://app:${"s3cr3t".repeat(3)}@db.example.com/app\n`);

  const { has } = await copy();
  expect([...taken, ...left, "other", "local.yml"].filter(has)).toEqual(taken);
  expect(lstatSync(placeOfCopy(repo.root)).mode & 0o777).toBe(0o700);
});

test("no link or remote leads back to the user's files, and what names the worktree names the copy", async () => {
  const { repo, copy } = copying({ files: { "lib/a.js": "" } });
  repo.write("../sibling/a.js", "");
  repo.write(".venv/lib/site-packages/own.pth", `${repo.root}/lib\n`);
  repo.sh(`mkdir node_modules && cd node_modules && ln -s ../lib near && ln -s ${repo.root}/lib far
    ln -s ../../sibling linked && ln -s ../../absent dangling && ln -s $(command -v sh) sh
    chmod +x ../../sibling/a.js && ln -s ../../sibling/a.js script`);
  vi.stubEnv("VIRTUAL_ENV", `${repo.root}/.venv`);

  const { root, env, sh } = await copy();
  sh("cd node_modules; for each in near/a.js far/a.js linked/a.js script dangling; do echo x >> $each; done");
  expect([repo.read("lib/a.js"), repo.read("../sibling/a.js"), existsSync(repo.path("../absent"))]).toEqual([
    "",
    "",
    false,
  ]);
  expect(sh("cat lib/a.js .venv/lib/site-packages/own.pth; git remote")).toBe(`x\nx\n${root}/lib\n`);
  expect([env.VIRTUAL_ENV, realpathSync(`${root}/node_modules/sh`).startsWith(root)]).toEqual([`${root}/.venv`, false]);
});

test("has the earlier files, even where a link or a file has taken a folder's place", async () => {
  const { repo, copy } = copying({ files: { "lib/a.js": "a", "bin/b": "b" } });
  repo.write("../sibling/a.js", "theirs");
  repo.sh("echo new > a.txt; echo > added; rm -r lib bin; ln -s ../sibling lib; echo > bin");

  const { sh, has, hasLeaked, root } = await copy({ isEarlier: true });
  expect([sh("cat a.txt lib/a.js bin/b; git status --porcelain"), has("added")]).toEqual(["oldab", false]);
  expect(repo.read("../sibling/a.js")).toBe("theirs");
  expect([root, repo.root].map((folder) => hasLeaked(`at ${folder}/a.txt:1`))).toEqual([false, true]);
});

test("when it is used again, only what has changed on either side is copied", async () => {
  const { repo, copy } = copying({ files: { "kept.txt": "", "spoilt.txt": "a" } });
  vi.spyOn(Date, "now").mockReturnValue(Date.now() + 5000);
  const first = await copy();
  const stampOf = () => lstatSync(`${first.root}/kept.txt`).ctimeMs;
  const stamp = stampOf();
  first.sh("sleep 0.02; cp -p spoilt.txt time; printf b > spoilt.txt; touch -r time spoilt.txt");
  repo.write("a.txt", "new!");

  const { sh, has } = await copy();
  expect([sh("cat a.txt spoilt.txt"), has("time"), stampOf()]).toEqual(["new!a", false, stamp]);
});

test("goes at once if it was quick to make, and otherwise after a day", async () => {
  const { repo, opened, copy } = copying();
  const place = placeOfCopy(repo.root);
  const costing = (cost) => {
    writeFileSync(`${place}/copy.json`, JSON.stringify({ ...JSON.parse(readFileSync(`${place}/copy.json`)), cost }));
    leaveCopy(opened);
  };
  await copy();

  costing(60_000);
  expect([existsSync(place), unusedCopies()]).toEqual([true, []]);
  utimesSync(place, 0, Date.now() / 1000 - 25 * 3600);
  expect(unusedCopies()).toEqual([place]);
  costing(10);
  expect(existsSync(place)).toBe(false);
});

test("is refused past its size, and where an earlier file cannot be had", async () => {
  const { repo, opened, copy } = copying();
  const state = { present: scan(opened), earlier: [["a.txt", `f${"1".repeat(40)}`]], commit: "HEAD" };
  await expect(makeCopy(opened, state, new AbortController().signal)).rejects.toThrow("the earlier a.txt");

  repo.sh("truncate -s 5G data");
  await expect(copy()).rejects.toThrow("a copy would have over");
});
