import { describe, expect, test } from "vitest";
import { builtIn, FEATURES, REVIEWED, TaskLog } from "../../test/values/task-log.ts";
import { attemptBrief, correctionNotice } from "./attempt.ts";

function briefOf(log, stage, occasion = {}) {
  const plain = { tree: log.tree, changed: [], docket: { criteria: [], facts: [], expectations: [] }, reports: "file" };
  return attemptBrief(log.task, log.stage(stage), { ...plain, ...occasion });
}

const reported = (log, stage, report) => log.attempt(stage, { report }).pass(stage);

test("a first attempt is told its skill, the request and what will be looked at", () => {
  const criteria = [{ id: "c1", text: "It adds", checks: ["test"] }];
  const log = new TaskLog(REVIEWED, { request: { criteria, scope: ["src/"] } });
  const [brief] = briefOf(log, "implement").split("\n\n## Your report");

  expect(brief).toMatchInlineSnapshot(`
    "[holdstrue] Task t0000000, stage "implement", attempt 1 of 5. You are the executor. Work in the current folder, which is the task's own worktree. Leave your changes uncommitted: holdstrue commits them. Nobody can answer a question.

    How to implement.

    ## The request: Mend the sum

    It subtracts.

    ### The only files that may change

    - src/

    ### Acceptance criteria

    - c1: It adds (check: test)

    ## The state of the work

    No file has changed since 000000000.

    ## What holdstrue will look at when you end

    - Some file has changed.
    - The check test passes: npm test"
  `);
});

test("a later attempt is told of the work that is kept, and in full only of the latest failure", () => {
  const log = new TaskLog(REVIEWED).fail("implement", "test", { detail: "OLD OUTPUT" });
  log.fail("implement", "exhausted", { detail: "one\n## Two" });
  const brief = briefOf(log, "implement", { changed: ["half.txt"] });

  expect(brief).toContain("attempt 3 of 5");
  expect(brief).toMatch(
    /and kept: half.txt[\s\S]*\(exhausted\).*\n {2}\| one\n {2}\| ## Two\n.*go on from there.\n.*\(test\)/,
  );
  expect(brief).not.toContain("OLD OUTPUT");
});

test("a report is handed on while its stage stands, and is given back to that stage after a rejection", () => {
  const log = reported(new TaskLog(builtIn("feature")).complete("clarify", "locate"), "design", { design: "PLUS" });
  expect(briefOf(log, "implement")).toMatch(/From the stage "design" \(its agent's words, not verified\)[\s\S]*PLUS/);

  log.ask("approach").reject("Too clever", "design");
  expect(briefOf(log, "design")).toMatch(/Too clever[\s\S]*earlier report[\s\S]*PLUS/);
  expect(briefOf(log, "implement")).not.toContain("PLUS");
});

test("a person's choice is told until a correction replaces it", () => {
  const log = new TaskLog(builtIn("feature")).complete("clarify", "locate", "design").ask("approach").approve("reduce");
  expect(briefOf(log, "implement")).toContain("approach, choosing reduce: Use reduce");

  const brief = briefOf(log.amend("Plainer", { approach: "plus" }), "implement");
  expect(brief).toMatch(/approach = plus \(before a correction: reduce\)[\s\S]*- Plainer/);
  expect(brief).not.toContain("choosing");
});

test("the stage that clarifies is told the keys, and which stages use each", () => {
  expect(briefOf(new TaskLog(builtIn("feature")), "clarify")).toContain("boundary (for locate, design)");
});

test("a report goes where the agent can put it", () => {
  const log = new TaskLog(REVIEWED);

  expect(briefOf(log, "implement")).toContain("$HOLDSTRUE_REPORT");
  expect(briefOf(log, "implement", { reports: "message" })).toContain("End your last message");
});

describe("an auditor", () => {
  const REPORTING = REVIEWED.replace("[diff, checks]", "[diff, { report: { required: [summary] } }]");

  test("gets the diff and the receipts of these files, and never the executor's story", () => {
    const log = reported(new TaskLog(REPORTING), "implement", { summary: "TRUST ME" }).check();
    const brief = briefOf(log, "review", { diff: "+\u001b[31ma + b" });

    expect(brief).toMatch(/- test \(npm test\): passed[\s\S]* {2}\| \+a \+ b\n/);
    expect(brief).not.toContain("TRUST ME");
    expect(briefOf(log.edit(2), "review")).not.toContain("Receipts");
  });

  test("is told where a long diff is cut, and what an earlier auditor refused", () => {
    const log = new TaskLog(REVIEWED).fail("review", "review", { sign: "refused", detail: "a riddle" });
    const brief = briefOf(log, "review", { diff: `${"+".repeat(100_000)}END`, changed: ["big.txt"] });

    expect(brief).toMatch(/The diff is cut here. Read the rest in the files: big.txt[\s\S]*\| a riddle/);
    expect(brief).not.toContain("END");
  });
});

test("a feature's brief names those that regressed, and no other that has passed", () => {
  const log = new TaskLog(FEATURES).complete("list").list("a", "b", "c").mark("a").mark("b").pick("c");
  const brief = briefOf(log.add({ type: "regressed", features: ["b"], cause: "" }), "implement");

  expect(brief).toMatch(/- b: Do b; its tests are in the check test: "b works"[\s\S]*c: Do c\n1 of 3 features/);
  expect(brief).not.toContain("Do a");
});

test("a correction reaches an agent at work as quoted words, with its values", () => {
  expect(correctionNotice("Keep\nthe name", { name: "sum" })).toBe(
    "[holdstrue] A person has corrected your task. This overrides your brief:\n  | Keep\n  | the name\n  name = sum",
  );
});
