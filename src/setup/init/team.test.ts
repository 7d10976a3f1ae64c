import { existsSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { repository } from "../../../test/kit/repository.ts";

const CLAUDE = ["init", "--host", "claude"];
const BOTH = [...CLAUDE, "--host", "codex"];
const TEAM = [...BOTH, "--team"];
const LOCAL = ".claude/settings.local.json";
const SERVERS = [".mcp.json", ".codex/config.toml"];
const SHARED = [
  ".claude/settings.json",
  ".codex/hooks.json",
  ...SERVERS,
  ".holdstrue/config.yaml",
  ".holdstrue/config.schema.json",
  ".holdstrue/.gitignore",
];

/** Another checkout beside the repository, which `script` makes. */
function beside(repo, folder, script) {
  repo.sh(script);
  const cwd = repo.path(`../${folder}`);
  const holdstrue = (args) => repo.holdstrue(args, { cwd });
  return {
    holdstrue,
    json: (...args) => JSON.parse(holdstrue([...args, "--json"]).stdout),
    sh: (commands) => repo.sh(`cd '${cwd}' && ${commands}`),
    has: (file) => existsSync(`${cwd}/${file}`),
  };
}

function share(repo) {
  repo.holdstrue(TEAM);
  repo.sh("git add -A && git commit -qm share");
}

test("--team lists every file to commit, and warns of those that git would not take", () => {
  const repo = repository({ ".gitignore": ".claude/\n" });
  repo.sh("ln -s ../home .codex");

  expect(repo.holdstrue(TEAM).stdout).toContain(SHARED.map((file) => `  ${file}\n`).join(""));
  expect(repo.json(...TEAM)).toMatchObject({
    files: SHARED,
    warnings: [
      "git ignores .claude/settings.json. Add it with `git add -f`.",
      expect.stringContaining("takes .codex/hooks.json out of the repository"),
      expect.stringContaining("takes .codex/config.toml out of the repository"),
    ],
  });
});

test("a trial of another host hides none of the team's files", () => {
  const repo = repository();
  repo.holdstrue([...CLAUDE, "--team"]);
  const status = repo.sh("git status --porcelain -uall");
  repo.holdstrue(["init", "--host", "codex"]);

  expect(status).toContain(".holdstrue/config.yaml");
  expect(repo.sh("git status --porcelain -uall")).toBe(status);
});

test("a trial leaves alone the personal hooks that someone has committed", () => {
  const repo = repository();
  repo.holdstrue(BOTH);
  repo.sh(`mv ${LOCAL} .claude/settings.json && git add -A && git commit -qm mistake`);

  for (const args of [BOTH, ["uninstall"]]) {
    expect(repo.holdstrue(args).status).toBe(0);
    expect(repo.sh("git status --porcelain")).toBe("");
  }
});

describe("when the team's hooks are pulled over a trial", () => {
  function pulled() {
    const repo = repository();
    const clone = beside(repo, "clone", "git clone -q . ../clone");
    clone.holdstrue(BOTH);
    share(repo);
    clone.sh("git pull -q");
    return clone;
  }

  test("doctor says that each hook runs twice, and init takes out the trial's", () => {
    const clone = pulled();
    expect(clone.holdstrue(["doctor"]).stdout).toContain("FAIL  claude: Each hook runs twice");

    expect(clone.holdstrue(BOTH).stdout).toContain(`Your own hooks are taken out of ${LOCAL}`);
    expect(clone.sh("git status --porcelain --ignored")).toBe("");
  });

  test.each([[["status"]], [TEAM]])("uninstall takes out the trial and nothing of the team's, after %j", (args) => {
    const clone = pulled();
    clone.holdstrue(args);

    expect(clone.json("uninstall").kept.toSorted()).toEqual(SHARED.slice(0, -1).toSorted());
    expect(clone.sh("git status --porcelain --ignored")).toBe("");
  });
});

describe("in a linked worktree", () => {
  const link = (repo) => beside(repo, "linked", "git worktree add -q ../linked");

  test("that is older than the team's hooks, init adds hooks for that worktree alone", () => {
    const repo = repository();
    const linked = link(repo);
    share(repo);

    expect(linked.json(...BOTH).hosts).toMatchObject([
      { file: LOCAL, shared: false },
      { file: "../repo/.codex/hooks.json", shared: true },
    ]);
    expect(linked.json("uninstall").removed.toSorted()).toEqual([LOCAL, ...SERVERS].toSorted());
    expect(repo.sh("git status --porcelain --ignored") + linked.sh("ls -A")).toBe(".git\n");
  });

  test("--team leaves the first checkout's trial in force and hidden", () => {
    const repo = repository();
    const linked = link(repo);
    repo.holdstrue(BOTH);
    const trial = () => repo.sh(`cat ${LOCAL} .codex/hooks.json; git status --porcelain`);
    const before = trial();

    expect(linked.json(...TEAM).warnings).toContainEqual(expect.stringContaining("Codex loads this worktree's hooks"));
    expect(trial()).toBe(before);
  });

  test("uninstall leaves the files that --team wrote in the first checkout", () => {
    const repo = repository();
    share(repo);
    const linked = link(repo);

    expect(linked.json("uninstall").removed).toEqual([]);
    expect(repo.sh("git status --porcelain") + linked.sh("git status --porcelain")).toBe("");
    expect(repo.json("uninstall").removed.toSorted()).toEqual(SHARED.toSorted());
  });

  test("uninstall takes out the trial that init put in the first checkout", () => {
    const repo = repository();
    const linked = link(repo);
    linked.holdstrue(BOTH);
    expect(existsSync(repo.path(LOCAL))).toBe(true);

    linked.holdstrue(["uninstall"]);
    expect(repo.sh("ls -A") + linked.sh("ls -A")).toBe(".git\n.git\n");
    expect(existsSync(repo.store)).toBe(false);
  });
});

describe("with a bare repository", () => {
  test("each worktree has a trial of its own", () => {
    const repo = repository();
    repo.sh("git clone -q --bare . ../bare.git");
    const [one, two] = ["one", "two"].map((name) =>
      beside(repo, name, `git -C ../bare.git worktree add -q ../${name}`),
    );
    for (const worktree of [one, two]) worktree.holdstrue(BOTH);

    one.holdstrue(["uninstall"]);
    expect([one.sh("ls -A"), two.has(LOCAL), two.has(".holdstrue/config.yaml")]).toEqual([".git\n", true, true]);
    expect(two.sh("git status --porcelain")).toBe("");
    two.holdstrue(["uninstall"]);
    expect(two.sh("ls -A")).toBe(".git\n");
  });

  test.each([
    [".git", "true", `../${LOCAL}`],
    [".bare", "echo 'gitdir: .bare' > .git", LOCAL],
  ])("in %s of a folder of worktrees, the hooks go where each host looks", (bare, script, claudeFile) => {
    const repo = repository();
    const make = `git clone -q --bare . ../all/${bare} && cd ../all && ${script} && git worktree add -q one`;
    const one = beside(repo, "all/one", make);
    const before = one.sh("ls -A . ..");

    expect(one.json(...BOTH)).toMatchObject({
      hosts: [{ file: claudeFile }, { file: "../.codex/hooks.json" }],
      warnings: [],
    });
    one.holdstrue(["uninstall"]);
    expect(one.sh("ls -A . ..")).toBe(before);
  });
});
