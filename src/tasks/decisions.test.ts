import { expect, test } from "vitest";
import { builtIn, REVIEWED, TaskLog, TO_ACCEPT } from "../../test/values/task-log.ts";
import { attemptsOf, statusOf } from "./task.ts";

const atApproach = () => new TaskLog(builtIn("feature")).complete("clarify", "locate", "design").ask("approach");
const atAccept = () =>
  new TaskLog(builtIn("feature"))
    .complete(...TO_ACCEPT)
    .check()
    .ask("accept");

test("an open gate stops the task, however often it is run", () => {
  const log = atApproach().start().start({ retry: true });

  expect([log.next(), statusOf(log.task, true)]).toEqual(["stop", "waiting"]);
});

test("a design's approval survives the implementation, and its option becomes a constraint", () => {
  const log = atApproach().approve("reduce");
  expect(log.next()).toBe("judge approach");

  const { approvals, milestones } = log.pass("approach").edit(2).complete("environment", "implement").task;
  expect(approvals.get("approach")).toMatchObject({ by: "Ada", option: { id: "reduce" } });
  expect(milestones.get("implement").constraints).toEqual({ approach: "reduce" });
  expect(log.next()).toBe("attempt test");
});

test("an approval with no gate open approves nothing", () => {
  expect(new TaskLog(REVIEWED).add({ type: "approved", stage: "accept" }).task.approvals.size).toBe(0);
});

test("rejected work is done and checked again, and the design's approval stays", () => {
  const log = atAccept().reject("Say why it adds", "review");
  const { gate, receipts, approvals, words } = log.task;

  expect(log.next()).toBe("attempt implement");
  expect([gate, receipts.size, [...approvals.keys()]]).toEqual([undefined, 0, ["approach"]]);
  expect(words).toEqual(['Rejected at the gate "accept": Say why it adds']);
});

test.each([
  ["design", "attempt design"],
  ["requirement", "attempt clarify"],
])("a design that is rejected for its %s goes back", (type, step) => {
  expect(atApproach().reject("Too clever", type).next()).toBe(step);
});

test("a correction renews the attempts, and what was spent stays spent", () => {
  const log = new TaskLog(REVIEWED).attempt("implement", { cost: 2 }).fail("implement", "test");
  const attemptNumber = () => attemptsOf(log.task, log.stage("implement")).number;
  expect(attemptNumber()).toBe(2);

  log.amend("Add");
  expect([attemptNumber(), log.task.budget.cost]).toEqual([1, 2]);
});

test("a correction or a cancellation closes an open gate", () => {
  expect(atApproach().amend("So", { tests: "zero" }).next()).toBe("judge approach");
  expect(atApproach().add({ type: "cancelled" }).task.gate).toBeUndefined();
});

test("after a long wait the checks run again, and an audit stands only if a person has been shown it", () => {
  const expired = (log) => log.add({ type: "expired" }).task;
  const approved = expired(atAccept().approve());

  expect([approved.receipts.size, approved.milestones.size]).toEqual([0, 0]);
  expect([approved.results.has("review"), approved.approvals.has("accept")]).toEqual([true, true]);
  expect(expired(atAccept()).results.has("review")).toBe(true);
  expect(expired(new TaskLog(builtIn("feature")).complete(...TO_ACCEPT)).results.has("review")).toBe(false);
});
