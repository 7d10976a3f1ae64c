import { expect, test } from "vitest";
import { oid, REVIEWED, TaskLog } from "../../test/values/task-log.ts";
import { composeBrief } from "./brief.ts";

const NOW = Date.UTC(2026, 0, 1);

function judged(subject, claim, { state = "current", createdAt = NOW } = {}) {
  const id = `f-${claim}`;
  const fact = { id, subject, claim, evidence: [], creator: { kind: "unidentified" }, createdAt, confidence: 1 };
  return { fact, state, reason: "a.txt changed", tested: [], from: [], to: [], validations: [], voices: {} };
}

function compose(facts, { budget = 2000, ...surroundings } = {}) {
  const git = { branch: "main", commit: oid(1), uncommitted: [] };
  const verdicts = new Map(facts.map((each) => [each.fact.id, each]));
  const candidates = facts.map(({ fact }) => fact);
  const around = { git, topics: [], tasks: [], openTasks: 0, ...surroundings };
  return composeBrief({ now: NOW }, around, candidates, verdicts, budget);
}

test("it keeps to its budget by leaving out whole facts, those on its topic last, and says how many", () => {
  const facts = Array.from({ length: 20 }, (_, index) => judged(`area${index}.rule`, `claim ${index}`));
  const brief = compose(facts, { budget: 150, topics: ["area13"] });

  expect(brief.tokens).toBeLessThanOrEqual(150);
  expect(brief.facts[0].fact.subject).toBe("area13.rule");
  expect(brief.facts.length + brief.omitted).toBe(20);
  expect(brief.text).toContain(`Left out to keep this short: ${brief.omitted} facts.`);
});

test("two claims on one subject are shown as a conflict", () => {
  const { text } = compose([judged("port", "80"), judged("Port", "8080")]);

  expect(text).toMatch(/These conflict, so rely on neither:\n {2}port: "80.*\n {2}port: "80/i);
});

test("a stale fact is named, unless it is old, a task's own or replaced", () => {
  const stale = (subject, more) => judged(subject, `old ${subject}`, { state: "stale", ...more });
  const facts = [stale("recent"), stale("ancient", { createdAt: 0 }), stale("task.t1.c1"), stale("port")];
  const brief = compose([...facts, judged("port", "80")]);

  expect(brief.doubts.map(({ fact }) => fact.subject)).toEqual(["recent"]);
  expect(brief.facts.map(({ fact }) => fact.claim)).toEqual(["80"]);
  expect(brief.text).not.toContain('"old');
});

test("open tasks come as cards, with a count of those that are left out", () => {
  const { task } = new TaskLog(REVIEWED);
  const { text } = compose([], { tasks: [{ task, status: "ready" }], openTasks: 3 });

  expect(text).toMatch(/- t0000000.*Mend the sum.*\nLeft out: 2 open tasks/);
});
