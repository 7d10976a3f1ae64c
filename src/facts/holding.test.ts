import { describe, expect, test } from "vitest";
import { PAY, withFacts } from "../../test/kit/facts.ts";
import { settingsIn } from "./setting.ts";

const pay = (body, name = "pay") => `function ${name}() {\n${body.map((line) => `  ${line}\n`).join("")}}\n`;
const PAYS = pay(["checkAuth();", "charge();"]);

test.each([
  ["a.js", "function f(\n  a,\n) {\n  if (a) {\n// note\n    HERE", ["f", "if(a)"], false],
  ["a.js", 'const glob = "src/*";\nconst half = /\\/*/;\nHERE', [], false],
  ["a.go", "/* off\nHERE\n*/", [], true],
  ["a.c", "int a;\n#if 0\nHERE\n#endif", [], true],
  ["a.py", 'class A:\n    def f(self):\n        """\nText\n        """\n        HERE', ["A", "f"], false],
  ["a.py", "'" + "''\nHERE\n''" + "'", [], true],
  ["a.html", "<!--\nHERE\n-->", [], true],
  ["a.yaml", "paths: /*\nprod:\n  db:\n    HERE", ["prod", "db"], false],
  ["a.ts", "class A {\n  #pay(a) {\n    HERE", ["A", "pay"], false],
  ["a.tsx", "function A({\n  a,\n}: Props) {\n  HERE", ["A"], false],
  ["a.ts", "if (\n  a &&\n  b\n) {\n  HERE", ["if(a&&b)"], false],
  ["a.ts", "if (a) {\n  x;\n} else if (b) {\n  y;\n} else {\n  HERE", ["if(a){}else"], false],
  ["a.ts", "it('pays', async (t) => { // slow\r\n  HERE", ['it("pays",=>'], false],
  ["a.ts", "list = [\n  { a: 1 },\n  {\n    HERE", ["list", "{"], false],
  ["a.ts", "import a;\n/**\n * HERE\n */", [], true],
  ["a.ts", "const tick = /`/;\nHERE\nconst b = `b`;", [], false],
  ["a.go", "func (a *A) Close() {\nagain:\n\tHERE", ["A.Close"], false],
  ["a.go", "var a = `\\`\nHERE\nvar b = `b`", [], false],
  ["a.cs", "void Pay()\n{\n    HERE", ["Pay"], false],
  ["a.c", "#if 0\n#ifdef A\n#endif\nHERE\n#endif", [], true],
  ["a.rs", "/* /* a */\nHERE\n*/", [], true],
  ["a.rb", "=begin\nHERE\n=end", [], true],
  ["a.sh", ": <<'OFF'\nHERE\nOFF", [":"], true],
  ["a.sh", "cat <<A\nit's\nA\n# it's\nHERE\necho 'a'", [], false],
  ["a.rb", "class << self\n  HERE\n  self", ["class<<self"], false],
  ["a.sql", "-- see /*\nHERE", [], false],
  ["a.lua", "--[==[\nHERE\n]==]", [], true],
  ["a.ps1", "<#\nHERE\n#>", [], true],
  ["a.hs", "{-\nHERE\n-}", [], true],
])("the setting of a line in %s: %j", (path, text, within, isQuoted) => {
  const lines = text.split("\n");
  const line = lines.findIndex((each) => each.includes("HERE")) + 1;

  expect(settingsIn(path, { hash: "x", sealed: false, lines })(line)).toEqual({ within, isQuoted });
});

test("unchanged lines hold only where they stood", () => {
  const after = {
    "commented.js": [
      pay(["/*", "checkAuth();", "*/", "charge();"]),
      "is now in a comment or string, at commented.js:3",
    ],
    "moved.js": [pay(["checkAuth();"], "refund") + pay(["charge();"]), "now stands in another block, at moved.js:2"],
    "copied.js": [pay(["checkAuth();"], "refund") + pay(["log();", "checkAuth();", "charge();"]), "copied.js:6"],
    "twinned.js": [pay(["/*", "checkAuth();", "*/", "charge();"]) + pay(["checkAuth();"], "refund"), "in a comment"],
    "windows.js": [`\uFEFF${PAYS.replaceAll("\n", "\r\n")}`, "windows.js:2"],
    "reworded.js": [`/* x */\n${PAYS.replace("pay()", "pay(user)")}`, "reworded.js:3"],
  };
  const repo = withFacts({ files: Object.fromEntries(Object.keys(after).map((path) => [path, PAYS])) });
  for (const [path, [text]] of Object.entries(after)) {
    repo.add(path, "pay() checks auth", "--evidence", `${path}:2`);
    repo.write(path, text);
  }

  const found = repo.fact(["list"]).facts.map(({ subject, reason, evidence }) => [subject, reason ?? evidence[0].ref]);
  const wanted = Object.entries(after).map(([path, [, said]]) => [path, expect.stringContaining(said)]);
  expect(Object.fromEntries(found)).toEqual(Object.fromEntries(wanted));
});

test("a line holds when its function changes places with another", () => {
  const other = pay(["one();", "two();", "three();", "four();"], "other");
  const repo = withFacts({ files: { "a.js": PAYS + other } });
  repo.add("pay", "pay() checks auth", "--evidence", "a.js:2");
  repo.write("a.js", other + PAYS);

  expect(repo.get("pay").fact.evidence[0].ref).toBe("a.js:8");
});

test("a stale fact gives today's place and both texts, and is recorded again with the evidence that holds", () => {
  const repo = withFacts({ files: { "a.js": PAYS, ".gitignore": ".env\n" } });
  repo.write(".env", "KEY=old\n");
  const { id } = repo.add("pay", "v1", ...["src/pay.ts:11", "a.js:2", ".env:1"].flatMap((at) => ["--evidence", at]));
  repo.write("src/pay.ts", `// one\n${PAY.replace("v1", "v2")}`);
  repo.write("a.js", `\n${PAYS}`);
  repo.write(".env", "KEY=new\n");

  const { stdout } = repo.holdstrue(["fact", "get", "pay"]);
  expect(stdout).toContain(`src/pay.ts:11 has changed, and is now at src/pay.ts:12
  src/pay.ts:12
    - export const ENDPOINT = "/v1/payment";
    + export const ENDPOINT = "/v2/payment";
  Look again.`);
  expect(JSON.stringify(repo.get("pay"))).not.toContain("KEY");
  expect(repo.fact(["get", "pay"], { env: { CLAUDECODE: "1" } }).stale[0].evidence[0].change).toEqual({
    place: "src/pay.ts:12",
    was: null,
    now: null,
  });

  const again = repo.fact(["verify", id, "--evidence", "pay.ts:12"], { cwd: repo.path("src") });
  expect(again.evidence.map(({ ref }) => ref)).toEqual(["a.js:3", "src/pay.ts:12"]);
});

describe("a commit", () => {
  const FIX = "sed -i 's/v1/v2/; 3d' src/pay.ts && echo 1 > new.txt && git add -A && git commit -qm fix";
  const EDIT = "sed -i 's/payment/pay/; 2d' src/pay.ts && git commit -qam edit";
  const SQUASH = "git commit -q --amend -m squashed";
  const REVERT = "git revert --no-edit HEAD";

  test.each([
    ["its lines are edited", `${EDIT} && echo 2 > new.txt`, "current"],
    ["it is reverted", REVERT, "stale"],
    ["it is taken back by hand", "git revert -n HEAD && git commit -qm back", "stale"],
    ["it is reverted, and the lines are edited", `${REVERT} && ${EDIT}`, "stale"],
    ["its revert is reverted", `${REVERT} && ${REVERT} && ${EDIT} && echo 2 > new.txt`, "current"],
    [
      "it is squashed with other work",
      "git reset -q --soft HEAD~ && echo x >> src/pay.ts && git commit -qam all",
      "current",
    ],
    ["it is taken back in one file", "git checkout -q HEAD~ src/pay.ts", "stale"],
    ["it is squashed, and its lines are edited", `${SQUASH} && ${EDIT}`, "current"],
    ["it is squashed, reverted and edited", `${SQUASH} && ${REVERT} && ${EDIT}`, "stale"],
    ["only some of it is squashed", "git reset -q --soft HEAD~ && git rm -qf new.txt && git commit -qm part", "stale"],
  ])("when %s", (_, command, state) => {
    const repo = withFacts();
    repo.sh(FIX);
    const added = repo.add("fix", "The fix is in", "--evidence", "commit:HEAD");
    repo.sh(command);

    expect(repo.stateOf(added)).toBe(state);
  });

  test("that renames a file is stale once the file has its old name", () => {
    const repo = withFacts();
    repo.sh("git mv src/pay.ts src/charge.ts && git commit -qm rename");
    const added = repo.add("name", "It is charge.ts", "--evidence", "commit:HEAD");
    repo.sh("git revert -n HEAD");

    expect(repo.stateOf(added)).toBe("stale");
  });
});

test("without the reviewed commit, a comment is placed by its quote and the lines above it, or not at all", () => {
  const block = (name) => [`function ${name}() {`, `  prepare("${name}");`, "  return null;", "}"];
  const repo = withFacts({ files: { "a.js": `${["first", "second", "twin", "twin"].flatMap(block).join("\n")}\n` } });
  const hunkOf = (name) => `@@ -1,9 +1,9 @@\n${block(name).slice(0, 3).join("\n").replace(/^/gm, " ")}`;
  const comments = [hunkOf("second"), hunkOf("removed"), hunkOf("twin"), null].map((diff_hunk, id) => ({
    ...{ id, diff_hunk, path: "a.js", body: `${id}` },
    ...{ original_line: 3, original_commit_id: "1".repeat(40) },
  }));

  expect(repo.fact(["import", "-"], { input: JSON.stringify(comments) })).toMatchObject({
    facts: [{ state: "current", evidence: [{ from: 7 }] }, { state: "stale" }],
    skipped: [{ reason: expect.stringContaining("4 times") }, { reason: expect.stringContaining("git lacks") }],
  });
});

test("without the reviewed commit, a quote counts only in its own function, and not in a new comment", () => {
  const body = ["open();", "lock();", "checkAuthorisation();"];
  const files = {
    "twin.js": pay(body, "refund") + pay(body).replace("pay()", "pay(user)"),
    "moved.js": pay(body, "refund") + pay(["charge();"]),
    "line.js": pay(["open();", "lock();", "/*", "checkAuthorisation();", "*/"]),
    "whole.js": `/*\n${pay(body)}*/\n`,
  };
  const diff_hunk = `@@ -20,9 +20,9 @@ function pay() {\n${body.map((line) => `   ${line}`).join("\n")}`;
  const comment = { diff_hunk, body: "Why?", original_line: 22, original_commit_id: "1".repeat(40) };
  const input = JSON.stringify(Object.keys(files).map((path) => ({ ...comment, path })));

  expect(withFacts({ files }).fact(["import", "-"], { input }).facts).toMatchObject([
    { state: "current", evidence: [{ from: 9 }] },
    { state: "stale", reason: "moved.js:19-22 has changed" },
    { state: "stale" },
    { state: "stale" },
  ]);
});

test("a finding is archived when its thread is resolved, and comes back only when that is reopened", () => {
  const repo = withFacts();
  const comments = { nodes: [{ databaseId: 7, body: "Why?" }] };
  const imported = (review) => repo.fact(["import", "-"], { input: JSON.stringify(review) });
  const thread = (isResolved) => ({ isResolved, path: "src/pay.ts", line: 11, comments });
  const [finding] = imported(thread(false)).facts;

  expect(imported(thread(true))).toMatchObject({ code: 0, resolved: 1, facts: [] });
  expect(repo.stateOf(finding)).toBe("archived");
  expect(imported([{ id: 7, path: "src/pay.ts", line: 11, body: "Why?" }])).toMatchObject({ added: 0, facts: [] });
  expect(imported(thread(false))).toMatchObject({ added: 1, facts: [{ state: "current" }] });
});
