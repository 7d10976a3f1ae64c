import { describe, expect, test } from "vitest";
import { HOLDSTRUE, repository } from "../../../test/kit/repository.ts";

const BOTH = ["init", "--host", "claude", "--host", "codex"];
const THEIRS = { type: "command", command: "./lint.sh" };
const SETTINGS = {
  permissions: { allow: ["Bash(ls)"] },
  hooks: { PreToolUse: [{ matcher: "Edit", hooks: [THEIRS] }], Stop: [] },
};

/** Every file and folder with its content, git's own list of ignored files included. */
const everything = (repo) =>
  repo.sh(
    "find . .git/info .git/holdstrue -path ./.git -prune -o -type f -exec cksum {} + -o -print 2>/dev/null | sort; true",
  );
const commandsIn = (repo, file) =>
  Object.values(JSON.parse(repo.read(file)).hooks).flatMap((groups) =>
    groups.flatMap(({ hooks }) => hooks.map(({ command }) => command)),
  );

test("one person's trial leaves git status clean, and a second init changes nothing", () => {
  const repo = repository({ "src/a.ts": "" });
  expect(repo.holdstrue(BOTH, { cwd: repo.path("src") }).status).toBe(0);
  const first = everything(repo);

  expect(repo.sh("git status --porcelain")).toBe("");
  expect(commandsIn(repo, ".claude/settings.local.json")[0]).toMatch(/holdstrue\.cjs hook claude$/);
  expect(repo.json(...BOTH).hosts.map(({ changed }) => changed)).toEqual([false, false]);
  expect(everything(repo)).toBe(first);
});

test("finds the hosts by their program or their folder, and says what to do if there is none", () => {
  const repo = repository();
  repo.sh(`mkdir ../bin && ln -s "$(command -v git)" ../bin`);
  const init = () => repo.holdstrue(["init", "--json"], { env: { PATH: repo.path("../bin") } });
  expect(init()).toMatchObject({
    status: 2,
    stderr: expect.stringMatching(
      /^holdstrue: No host was found\. Name one: --host claude\|codex\|.*pi\. .*holdstrue trust`\.\n$/,
    ),
  });

  repo.sh("mkdir ~/.claude && touch ../bin/codex && chmod +x ../bin/codex");
  expect(JSON.parse(init().stdout).hosts.map(({ name }) => name)).toEqual(["claude", "codex"]);
});

describe("keeps what was there, and uninstall gives back the very bytes", () => {
  test.each([
    ["two spaces", `${JSON.stringify(SETTINGS, null, 2)}\n`],
    ["tabs and CRLF", JSON.stringify(SETTINGS, null, "\t").replaceAll("\n", "\r\n")],
    ["one line and a BOM", `\uFEFF${JSON.stringify(SETTINGS)}`],
    ["no hooks", '{\n    "model": "opus", "big": 12345678901234567890\n}\n'],
    ["empty hooks", '{ "hooks": { } }'],
    ["an empty object", "{\n}\n"],
    ["an empty file", ""],
  ])("%s", (_, settings) => {
    for (const flags of [[], ["--team"]]) {
      const repo = repository({ ".holdstrue/config.yaml": "inform: off # mine\n" });
      const file = flags.length > 0 ? ".claude/settings.json" : ".claude/settings.local.json";
      for (const each of [file, ".codex/hooks.json"]) repo.write(each, settings);
      const before = everything(repo);

      expect(repo.holdstrue([...BOTH, ...flags]).status).toBe(0);
      const [original, merged] = [settings, repo.read(file)].map((text) =>
        JSON.parse(text.replace(/^\uFEFF/, "") || "{}"),
      );
      expect({ ...merged, hooks: 0 }).toEqual({
        ...original,
        hooks: 0,
        enabledMcpjsonServers: ["holdstrue"],
        permissions: { allow: [...(original.permissions?.allow ?? []), "mcp__holdstrue"] },
      });
      expect(merged.hooks.PreToolUse.slice(0, -1)).toEqual(original.hooks?.PreToolUse ?? []);

      repo.holdstrue(["uninstall"]);
      expect(everything(repo)).toBe(before);
    }
  });

  test.each([
    ["nothing", {}],
    ["a tracked Codex hooks file", { ".codex/hooks.json": JSON.stringify(SETTINGS) }],
  ])("%s, after a trial that became the team's", (_, files) => {
    const repo = repository(files);
    const before = everything(repo);
    for (const args of [BOTH, ["uninstall"], BOTH, [...BOTH, "--team"], ["uninstall"]])
      expect(repo.holdstrue(args).status).toBe(0);

    expect(everything(repo)).toBe(before);
  });
});

test("uninstall keeps what was added or edited since", () => {
  const repo = repository();
  repo.holdstrue(BOTH);
  const settings = JSON.parse(repo.read(".claude/settings.local.json"));
  settings.hooks.PreToolUse[0].hooks.push(THEIRS);
  repo.write(".claude/settings.local.json", JSON.stringify({ ...settings, model: "opus" }));
  repo.write(".holdstrue/config.yaml", "inform: false\n");

  expect(repo.json("uninstall").kept).toEqual([".holdstrue/config.yaml"]);
  expect(JSON.parse(repo.read(".claude/settings.local.json"))).toEqual({
    hooks: { PreToolUse: [{ hooks: [THEIRS] }] },
    model: "opus",
  });
});

test.each([
  ['{\n  "hooks": {},\n}', ".codex/hooks.json:3: not valid JSON"],
  ["{\n  // mine\n}", ".codex/hooks.json:2: not valid JSON"],
  ['{"hooks": []}', '.codex/hooks.json:1: "hooks" must be an object'],
  ['{"hooks": {"Stop": {}}}', '.codex/hooks.json:1: "hooks.Stop" must be a list'],
])("settings that cannot be merged into are named, and nothing is written: %j", (settings, error) => {
  const repo = repository();
  repo.write(".codex/hooks.json", settings);
  const before = everything(repo);

  expect(repo.holdstrue(BOTH)).toMatchObject({ status: 2, stderr: expect.stringContaining(error) });
  expect(everything(repo)).toBe(before);
});

test("the team's files name no path of this machine, replace the trial, and do nothing without holdstrue", () => {
  const repo = repository();
  repo.holdstrue(BOTH);
  repo.holdstrue([...BOTH, "--team"]);
  repo.sh("git add -A && git commit -qm share");

  const shared = [
    ".claude/settings.json",
    ".codex/config.toml",
    ".codex/hooks.json",
    ".holdstrue/.gitignore",
    ".holdstrue/config.schema.json",
    ".holdstrue/config.yaml",
    ".mcp.json",
  ];
  expect(repo.sh("git ls-files; ls .claude")).toBe(`${shared.join("\n")}\nsettings.json\n`);
  for (const path of [repo.base, HOLDSTRUE, process.execPath]) expect(repo.sh("git show")).not.toContain(path);

  repo.sh(`mkdir ../bin && ln -s "$(command -v sh)" "$(command -v git)" ../bin`);
  for (const file of [".claude/settings.json", ".codex/hooks.json"]) {
    const result = repo.run("/bin/sh", ["-c", commandsIn(repo, file)[0]], {
      input: "{}",
      env: { PATH: repo.path("../bin") },
    });
    expect(result).toEqual({ status: 0, stdout: "", stderr: "" });
  }

  repo.holdstrue(BOTH);
  expect(repo.sh("git status --porcelain --ignored")).toBe("");
});

test.each([
  "./notify.sh 'holdstrue hook claude ran'",
  "holdstrue hook claude | tee hooks.log",
  "/usr/bin/time /opt/holdstrue.cjs hook claude",
  "sh -c 'echo before; exec holdstrue hook claude'",
])("the user's own hook `%s` is not taken for ours", (command) => {
  const theirs = JSON.stringify({ hooks: { Stop: [{ hooks: [{ type: "command", command }] }] } });
  const repo = repository({ ".claude/settings.json": theirs });
  repo.write(".claude/settings.local.json", theirs);
  const before = everything(repo);

  expect(repo.json(...BOTH).hosts[0]).toMatchObject({ file: ".claude/settings.local.json", changed: true });
  expect(repo.read(".claude/settings.json")).toBe(theirs);
  expect(commandsIn(repo, ".claude/settings.local.json")).toContain(command);
  repo.holdstrue(["uninstall"]);
  expect(everything(repo)).toBe(before);
});

test("lines added after our block stay apart from a last line that had no end", () => {
  const repo = repository({ ".codex/hooks.json": "{}" });
  repo.write(".codex/config.toml", 'model = "x"');
  repo.write(".git/info/exclude", "first");
  repo.holdstrue(BOTH);
  repo.sh("echo '[tui]' >> .codex/config.toml; echo second >> .git/info/exclude");
  repo.holdstrue(["uninstall"]);

  expect(repo.read(".codex/config.toml")).toBe('model = "x"\n[tui]\n');
  expect(repo.read(".git/info/exclude")).toBe("first\nsecond\n");
});

test.each([
  ["mkdir .claude; ln -s gone .claude/settings.local.json", ".claude/settings.local.json links to gone, which is"],
  ["ln -s gone .claude", ".claude links to gone, which is missing. Create that, or remove the link."],
  ["mkdir .holdstrue; ln -s gone .holdstrue/config.yaml", ".holdstrue/config.yaml links to gone"],
  ["touch .codex", ".codex: a file stands where a folder is needed. Move it away and try again."],
  ["touch .git/holdstrue", ".git/holdstrue: a file stands where a folder is needed"],
  ["mkdir -p .codex/hooks.json", ".codex/hooks.json: a folder stands where a file is needed"],
  ["mkdir -p .holdstrue/config.yaml", ".holdstrue/config.yaml: a folder stands where a file is needed"],
  ["mkdir .claude; echo '{,}' > .claude/settings.json", ".claude/settings.json:1: not valid JSON"],
])("after `%s`, init names the obstacle and writes nothing", (script, line) => {
  const repo = repository();
  repo.sh(script);
  const before = everything(repo);

  expect(repo.holdstrue(BOTH)).toMatchObject({ status: 2, stderr: expect.stringContaining(`holdstrue: ${line}`) });
  expect(everything(repo)).toBe(before);
});

test("a mistake in the config is one line on stderr, and the hooks are added all the same", () => {
  const repo = repository({ ".holdstrue/config.yaml": "govren: true\n" });

  expect(repo.holdstrue(BOTH)).toEqual({
    status: 2,
    stdout: expect.stringContaining("hooks added"),
    stderr: 'holdstrue: .holdstrue/config.yaml:1: unknown key "govren". Did you mean "govern"?\n',
  });
});

test("a trial stays hidden from git behind a linked folder", () => {
  const repo = repository({ "tools [x]/README": "" });
  repo.sh("ln -s 'tools [x]' .claude && git add -A && git commit -qm link");
  const before = everything(repo);

  expect(repo.holdstrue(BOTH).stdout).toContain("git sees none of it");
  expect(repo.sh("git status --porcelain")).toBe("");
  repo.holdstrue(["uninstall"]);
  expect(everything(repo)).toBe(before);
});

test("init says which file of a trial git sees all the same", () => {
  const { stdout } = repository({ ".gitignore": "!*.json\n" }).holdstrue(BOTH);

  expect(stdout).toContain("Warning: git sees .claude/settings.local.json");
  expect(stdout).not.toContain("git sees none of it");
});
