import { afterEach, describe, expect, test, vi } from "vitest";
import { scene, simulatedAgent } from "../../test/kit/agent.ts";
import { CONFIG, lines } from "../../test/kit/repository.ts";

afterEach(() => vi.useRealTimers());

const FIVE = CONFIG.replace("= 3", "= 5");

function changedUnderAgent(files = {}) {
  const { repo, agent } = scene({ "src/config.ts": CONFIG, "old.ts": CONFIG, ...files });
  agent.read("src/config.ts");
  repo.personReplaces("src/config.ts", "= 3", "= 5");
  agent.shell("true");
  return { repo, agent };
}

describe("after someone else's edit", () => {
  test.each([
    "cd src && echo 'export const MAX_RETRY = 3;' > config.ts",
    "echo x | tee src/config.ts",
    "cp old.ts src/config.ts",
    "cp old.ts ../config.ts && mv ../config.ts src",
    "sed -i 's/= 5/= 3/' src/config.ts",
    "sed -i 1d src/config.ts",
    "git show HEAD:src/config.ts > src/config.ts",
    "rm src/config.ts",
    "rm -rf src",
    "git checkout src/config.ts",
    "git checkout HEAD src",
    "git checkout -f main",
    "npm test; git restore .",
    "git reset --hard",
    "git stash && git stash drop",
    'cd src && cd "$(git rev-parse --show-toplevel)" && git checkout src',
    "cd src && cd - && git checkout -- src",
    "pushd src; popd; git restore src",
    "git reset --hard $(git merge-base HEAD main)",
    "git checkout -- $(git diff --name-only)",
    "git diff --name-only | xargs git checkout --",
    "git checkout -- src/{config,other}.ts",
    "git restore **/*.ts",
    "bash -euo pipefail -c 'git reset --hard'",
    "bash <<E\ngit reset --hard\nE",
    "timeout -k 1 5 env -u X git reset --hard",
    "log() { echo $1; }; log go; git reset --hard",
    "tidy() { git reset --hard; }; tidy",
    "git apply <<'E'\n--- a/src/config.ts\n+++ b/src/config.ts\n@@ -1,2 +1,2 @@\n-export const MAX_RETRY = 5;\n+export const MAX_RETRY = 3;\n export const TIMEOUT = 1000;\nE",
  ])("holds %s", (command) => {
    const { repo, agent } = changedUnderAgent();

    expect(agent.shell(command).held).toBe(true);
    expect(repo.read("src/config.ts")).toBe(FIVE);
  });

  test.each([
    "echo '// more' >> src/config.ts",
    "sed -i s/TIMEOUT/LIMIT/ src/config.ts",
    "sed -i 's/export const/export let/' src/config.ts",
    "sed s/eu/us/ src/config.ts > new && mv new src/config.ts",
    "cat > src/config.ts <<E\n// $(date)\n  export const TIMEOUT = 1000;\n  export const MAX_RETRY = 5;\nE",
    "mv src/config.ts src/settings.ts",
    "git checkout old.ts",
    "git checkout -b other",
    "git add -A && git checkout -- .",
    "git commit -qam keep && git reset --hard",
    "git stash && git reset --hard && git stash pop",
    "git diff > work.patch",
    "git diff --name-only | grep old | xargs -r git checkout --",
    "tidy() { git reset --hard; }; ls",
    "git() { echo no; }; git reset --hard",
    "mv src lib",
    "node -e \"fs.writeFileSync('src/config.ts', '')\"",
  ])("passes %s", (command) => {
    expect(changedUnderAgent().agent.shell(command).said).not.toContain("Held");
  });

  test("changing the line further passes if the agent quotes it or has read it, but not blindly", () => {
    expect(changedUnderAgent().agent.edit("src/config.ts", "= 5", "= 7").held).toBe(false);

    const { agent } = changedUnderAgent();
    expect(agent.write("src/config.ts", CONFIG.replace("= 3", "= 7")).held).toBe(true);
    agent.read("src/config.ts");
    expect(agent.write("src/config.ts", CONFIG.replace("= 3", "= 8")).held).toBe(false);
  });

  test("the change is followed through the agent's own edits, a rename and a commit", () => {
    const { repo, agent } = changedUnderAgent();
    agent.edit("src/config.ts", "export const MAX", "// Limits\nexport const MAX");
    agent.shell("mv src/config.ts src/settings.ts");
    repo.person("git add -A && git commit -qm theirs");

    expect(agent.write("src/settings.ts", CONFIG).held).toBe(true);
  });

  test("the change is followed when its folder moves, and is not copied over with an old folder", () => {
    const { agent } = changedUnderAgent({ "backup/config.ts": CONFIG });
    expect(agent.shell("cp -r backup/. src/").held).toBe(true);

    agent.shell("mv src lib");
    expect(agent.write("lib/config.ts", CONFIG).held).toBe(true);
  });

  test("going back past someone's commit is held", () => {
    const { repo, agent } = changedUnderAgent();
    repo.person("git commit -qam theirs");

    expect(agent.shell("git reset --hard").held).toBe(false);
    expect(agent.shell("git reset --hard HEAD~1").held).toBe(true);
  });

  test("a repeat is held again if there is a new change, and no change is held more than three times", () => {
    const { repo, agent } = changedUnderAgent();
    agent.write("src/config.ts", CONFIG);
    repo.personReplaces("src/config.ts", "eu", "us");

    const held = ["", "1", "2", "3"].map((end) => agent.write("src/config.ts", CONFIG + end).held);
    expect(held).toEqual([true, true, true, false]);
  });

  test("an edit that was undone is nothing to hold", () => {
    const { repo, agent } = changedUnderAgent();
    repo.personReplaces("src/config.ts", "= 5", "= 3");

    expect(agent.write("src/config.ts", "other\n").held).toBe(false);
  });

  test("a sed script is never given the chance to run a command or write a file", () => {
    const { repo, agent } = changedUnderAgent();
    const command = `sed -i -e '1e touch ${repo.path("ran")}' -e 'w ${repo.path("written")}' src/config.ts`;
    agent.hook("PreToolUse", { tool_name: "Bash", tool_input: { command }, tool_use_id: "sed" });

    expect(repo.sh("ls")).toBe("old.ts\nsrc\n");
  });
});

test("a deleted line or file is not brought back, though a like line can go elsewhere", () => {
  const { repo, agent } = scene({ "a.ts": lines(20), "b.ts": CONFIG });
  agent.shell("cat a.ts b.ts");
  repo.person("sed -i 5d a.ts && rm b.ts");

  expect(agent.write("a.ts", lines(20)).held).toBe(true);
  expect(agent.write("b.ts", CONFIG).said).toContain("b.ts was deleted");
  expect(agent.edit("a.ts", "compute(15);", "compute(15);\nconst value5 = compute(5);").held).toBe(false);
});

test.each([
  ["lines", "start();\nrun();\nauth();\n", "start();\nauth();\nrun();\n"],
  ["blocks", "a {\n  one\n}\n\nb {\n  two\n}\n", "b {\n  two\n}\n\na {\n  one\n}\n"],
])("two swapped %s are not swapped back", (_, before, after) => {
  const { repo, agent } = scene({ "a.ts": before });
  agent.read("a.ts");
  repo.personReplaces("a.ts", before, after);

  expect(agent.shell("git checkout a.ts").held).toBe(true);
  expect(agent.write("a.ts", `${before}more();\n`).held).toBe(true);
  expect(agent.write("a.ts", `${after}more();\n`).held).toBe(false);
});

test.each([
  "git mv src lib",
  "mkdir -p pkg/deep && mv src pkg",
  "mkdir lib && mv a.ts src/b.ts lib",
  "mkdir lib && cp a.ts src/b.ts lib",
  "cp -r src/ lib/",
  "[[ -n $(perl -pi -e s/value/v/ a.ts) ]]; true",
  "case $(perl -pi -e s/value/v/ a.ts) in *) ;; esac",
  "cd missing; sed -i s/value/v/ a.ts",
  `node -e "fs.renameSync('src', 'lib')"`,
])("an agent that works alone is not blamed on someone else after %s", (command) => {
  const { agent } = scene({ "a.ts": lines(5), "src/b.ts": lines(5) }, { before: "sleep 0.05" });
  agent.read("a.ts");

  expect(agent.shell(command).said).not.toContain("not by you");
  expect(agent.shell("git reset -q --hard && git clean -fdq").said).not.toContain("Held");
});

test("a folder that the agent moved is no surprise in its commit", () => {
  const { agent } = scene({ "src/b.ts": lines(5) }, { before: "sleep 0.05" });
  agent.shell("mv src lib");

  expect(agent.shell("git add -A && git commit -qm move").said).toBe("");
});

test("a write that the agent left in the background is its own", () => {
  const { repo, agent } = scene({ "a.ts": lines(5) });
  agent.read("a.ts");
  agent.shell("(sleep 9; echo x >> a.ts) &", { shows: "" });
  repo.person("echo x >> a.ts");

  expect(agent.shell("git checkout a.ts").held).toBe(false);
});

test("a binary file's change has no line number", () => {
  const { repo, agent } = scene({ "image.bin": "\0one" });
  agent.read("image.bin");
  repo.personReplaces("image.bin", "one", "two");

  expect(agent.shell("true").said).toContain("image.bin changed after you read it");
});

test("CRLF, a BOM and binary content make no difference", () => {
  const windows = (text) => `\uFEFF${text.replaceAll("\n", "\r\n")}`;
  const { repo, agent } = scene({ "config.ts": windows(CONFIG), "image.bin": "\0one" });
  agent.read("config.ts");
  repo.personReplaces("config.ts", "= 3", "= 5");
  repo.personReplaces("image.bin", "one", "two");

  expect(agent.shell("true").said).toContain("1 + export const MAX_RETRY = 5;");
  expect(agent.write("config.ts", CONFIG).held).toBe(true);
  expect(agent.write("config.ts", FIVE).held).toBe(false);
  expect(agent.shell("git checkout image.bin").held).toBe(true);
});

describe("work in files that the agent never opened", () => {
  test.each([
    ["echo two >> notes.md", "git reset --hard"],
    ["echo two >> notes.md", "echo mine > notes.md"],
    ["echo two >> notes.md && git add -A", "git restore --staged --worktree ."],
    ["rm notes.md", "git checkout ."],
    ["mkdir ideas && echo one > 'ideas/new é.md'", "git clean -fd"],
    [`echo one > 'my "notes".md'`, "git clean -f"],
    ["echo KEY=1 > .env", "git clean -fdx"],
    ["echo two >> notes.md && git stash -q", "git stash drop"],
    ["echo new > new.md && git stash -qu", "git stash clear"],
  ])("after %s, holds %s", (work, command) => {
    const files = { "notes.md": "one\n", ".gitignore": ".env\n" };
    expect(scene(files, { before: work }).agent.shell(command).held).toBe(true);

    const { repo, agent } = scene(files);
    repo.person(work);
    expect(agent.shell(command).held).toBe(true);
  });

  test("a person's work is still theirs after the agent's formatter or stash has been over it", () => {
    const { agent } = scene({ "notes.md": "one\n" }, { before: "echo two >> notes.md" });
    agent.shell(`node -e "fs.appendFileSync('notes.md', 'three')"`);
    expect(agent.shell("git checkout .").held).toBe(true);

    agent.shell("git stash");
    expect(agent.shell("git stash drop").held).toBe(true);
    agent.shell("git stash apply");
    expect(agent.shell("git stash drop -q").held).toBe(false);
  });

  test.each([
    ["is formatted", "perl -pi -e 's/ *([=*]) */ $1 /g; s/$/;/' a.ts b.ts"],
    ["is wrapped", "perl -pi -e 's/([(,])/$1\\n  /g' a.ts b.ts"],
    ["has a name changed", "sed -i s/area/surface/ a.ts b.ts"],
  ])("a line that a person added is still theirs after it %s", (_, command) => {
    const { agent } = scene({ "a.ts": "" }, { before: "echo 'const area=multiply(width,height)*2' | tee a.ts b.ts" });
    agent.shell(command);

    expect([agent.shell("git checkout .").held, agent.shell("git clean -f").held]).toEqual([true, true]);
  });

  test("a name may be changed throughout a file, in a person's lines too, but not in those alone", () => {
    const { agent } = scene({ "a.ts": "export const area = 1;\n" }, { before: "echo 'print(area, width);' >> a.ts" });

    expect(agent.shell("sed -i s/width/height/ a.ts").held).toBe(true);
    expect(agent.shell("sed -i s/area/surface/ a.ts")).toMatchObject({ held: false, told: "" });
    expect(agent.shell("git mv a.ts b.ts && sed -i s/export// *.ts").held).toBe(false);
  });

  test("one new file of a person's is found among a generator's hundreds", () => {
    const { repo, agent } = scene({});
    agent.shell("seq 300 | awk '{ name = \"generated\" $0; print > name; close(name) }'");
    expect(agent.shell("git clean -n").held).toBe(false);
    repo.person("echo idea > zz.md");

    expect(agent.shell("git clean -f").said).toContain("zz.md is someone's new file");
  });

  test("the agent's own files are not held, and its own stash only if the work never came back", () => {
    const { agent } = scene({ "notes.md": "one\n" });
    agent.write("scratch.py", "print(1)\n");
    agent.shell("echo two >> notes.md");
    agent.shell("git stash -q");

    expect(agent.shell("git clean -fd").held).toBe(false);
    expect(agent.shell("git stash drop").said).toContain("drop a stash whose work in notes.md never came back");
    agent.shell("git stash apply -q");
    agent.shell("echo three > notes.md");
    expect(agent.shell("git stash drop -q").held).toBe(false);
  });

  test("a person's unfinished work can be edited once the agent has read it", () => {
    const { agent } = scene({ "a.ts": CONFIG }, { before: "echo 'debugger;' >> a.ts" });
    agent.read("a.ts");

    expect(agent.edit("a.ts", "debugger;\n", "").said).toBe("");
  });
});

test("a subagent cannot wipe its parent's work, nor a session another's", () => {
  const { repo, agent } = scene({ "config.ts": CONFIG });
  const other = simulatedAgent(repo);
  agent.edit("config.ts", "= 3", "= 5");

  expect(agent.spawn().shell("git checkout .").held).toBe(true);
  expect(other.shell("git checkout .").held).toBe(true);
  expect(agent.shell("git checkout .").held).toBe(false);
});

test("an edit made while a test ran is protected, but what the test leaves behind is not", () => {
  const { repo, agent } = scene({ "config.ts": CONFIG });
  agent.read("config.ts");
  agent.shell("npm test", {
    during: () => repo.sh("sed -i s/3/5/ config.ts; echo ok > report.txt"),
    shows: "1 passed",
  });

  expect(agent.write("config.ts", CONFIG).said).toContain("may not be yours");
  expect(agent.shell("git clean -f").held).toBe(false);
});

test("a long-lived background command leaves the author open, but not the work unprotected", () => {
  const { repo, agent } = scene({ "config.ts": CONFIG });
  agent.read("config.ts");
  agent.call("Bash", { command: "npm run dev", run_in_background: true }, { shows: "Command running in background" });
  vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 5 * 60_000 });
  repo.personReplaces("config.ts", "= 3", "= 5");

  expect(agent.shell("true").said).toMatch(/^\[holdstrue\] Changed while "npm run dev" ran: config.ts:1\./);
  expect(agent.write("config.ts", CONFIG).said).toContain("may not be yours");
});

test("someone's change stays protected however often the agent edits its file", () => {
  const { repo, agent } = scene({ "a.ts": `${CONFIG}\n\nlet step = 0;\n` });
  agent.read("a.ts");
  repo.personReplaces("a.ts", "MAX_RETRY = 3", "MAX_RETRY = 5");
  for (let step = 0; step < 110; step++) agent.edit("a.ts", `step = ${step};`, `step = ${step + 1};`);

  expect(agent.edit("a.ts", "MAX_RETRY = 5", "MAX_RETRY = 3").held).toBe(true);
});

test.each(["script", "subagent"])("someone's change stays protected however often a %s edits its file", (editor) => {
  const { repo, agent } = scene({ "a.ts": `${CONFIG}\n\nlet step = 0;\n` });
  agent.read("a.ts");
  repo.personReplaces("a.ts", "MAX_RETRY = 3", "MAX_RETRY = 5");
  const subagent = agent.spawn();
  for (let step = 0; step < 110; step++) {
    const [old, fresh] = [`step = ${step};`, `step = ${step + 1};`];
    const during = () => repo.write("a.ts", repo.read("a.ts").replace(old, fresh));
    if (editor === "script") agent.shell("./generate", { shows: "ok", during });
    else subagent.edit("a.ts", old, fresh);
  }

  expect(agent.edit("a.ts", "MAX_RETRY = 5", "MAX_RETRY = 3").held).toBe(true);
});
