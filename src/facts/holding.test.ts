import { describe, expect, test } from "vitest";
import { PAY, withFacts } from "../../test/kit/facts.ts";
import { settingsIn } from "./setting.ts";

const pay = (body, name = "pay") => `function ${name}() {\n${body.map((line) => `  ${line}\n`).join("")}}\n`;
const PAYS = pay(["checkAuth();", "charge();"]);

test.each([
  ["a.js", "function f(\n  a,\n) {\n  if (a) {\n// note\n    HERE", ["f", "if (a) {"], false],
  ["a.js", 'const glob = "src/*";\nconst half = /\\/*/;\nHERE', [], false],
  ["a.go", "/* off\nHERE\n*/", [], true],
  ["a.c", "int a;\n#if 0\nHERE\n#endif", [], true],
  ["a.py", 'class A:\n    def f(self):\n        """\nText\n        """\n        HERE', ["A", "f"], false],
  ["a.py", "'" + "''\nHERE\n''" + "'", [], true],
  ["a.html", "<!--\nHERE\n-->", [], true],
  ["a.yaml", "paths: /*\nprod:\n  db:\n    HERE", ["prod:", "db:"], false],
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

  const again = repo.fact(["verify", id, "--evidence", "pay.ts:12"], { cwd: repo.path("src") });
  expect(again.evidence.map(({ ref }) => ref)).toEqual(["a.js:3", "src/pay.ts:12"]);
});

describe("a commit", () => {
  const FIX = "sed -i 's/v1/v2/; 3d' src/pay.ts && echo 1 > new.txt && git add -A && git commit -qm fix";
  const EDIT = "sed -i 's/payment/pay/; 2d' src/pay.ts && git commit -qam edit";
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
    ["only some of it is squashed", "git reset -q --soft HEAD~ && git rm -qf new.txt && git commit -qm part", "stale"],
  ])("when %s", (_, command, state) => {
    const repo = withFacts();
    repo.sh(FIX);
    const added = repo.add("fix", "The fix is in", "--evidence", "commit:HEAD");
    repo.sh(command);

    expect(repo.stateOf(added)).toBe(state);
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
