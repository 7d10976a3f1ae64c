import { expect, test } from "vitest";
import { DEFAULT_LIMITS } from "../config/limits.ts";
import { foldTask } from "../tasks/fold.ts";
import { readWorkflow } from "./read.ts";
import { reapplyToForest, reapplyToTask } from "./reapply.ts";

const WORKFLOW = `stages:
  design: { skill: design, access: read, uses: style, exit: [environment] }
  approach: { gate: So? }
  implement: { skill: implement, uses: details, exit: [diff] }
`;
const known = { checks: [], agents: [], skills: ["design", "implement"] };
const { contract } = readWorkflow("own", { name: "own", bytes: Buffer.from(WORKFLOW) }, known);

const person = (payload) => ({ actor: { kind: "person", name: "test" }, payload });
const runner = (payload) => ({ actor: { kind: "runner" }, payload });
const passed = (name) => runner({ type: "passed", milestone: { name, basis: { kind: "none" } } });
const amended = (set, reopens) => person({ type: "amended", text: "So", set, reopens, first: [] });

const CREATED = person({ type: "created", format: 1, contract, limits: DEFAULT_LIMITS, constraints: {} });
const ASKED = runner({ type: "asked", gate: { stage: "approach", tree: "a", basis: { kind: "none" } } });
const APPROVED = person({ type: "approved", stage: "approach" });
const REJECTED = person({ type: "rejected", stage: "approach", reason: "No" });
const CANCELLED = person({ type: "cancelled" });
const DELIVERED = runner({ type: "delivered", tree: "b" });
const SHORT = amended({ details: "short" }, ["implement"]);
const AT_GATE = [CREATED, passed("design"), ASKED];

const logOf = (entries) => entries.map((entry, index) => ({ ...entry, number: index + 1, at: 0 }));
const diverging = (common, ours, theirs) => ({
  id: "t1",
  common: common.length,
  ours: logOf([...common, ...ours]),
  theirs: logOf([...common, ...theirs]),
});
const typesOf = (entries) => entries?.map(({ payload }) => payload.type) ?? "fork";

test.each([
  ["an approval that both gave", [APPROVED, passed("approach")], [APPROVED], ["passed"]],
  ["an approval against a rejection", [APPROVED], [REJECTED], "fork"],
  ["a rejection against an approval", [REJECTED], [APPROVED], "fork"],
  ["an approval of a gate that a correction has closed", [APPROVED], [SHORT], "fork"],
  ["a correction after an approval", [SHORT], [APPROVED, passed("approach")], ["amended"]],
  ["corrections of two keys", [SHORT], [amended({ style: "plain" }, ["design"])], ["amended"]],
  ["two values for one key", [SHORT], [amended({ details: "long" }, ["implement"])], "fork"],
  ["a correction after the delivery", [SHORT], [APPROVED, DELIVERED], "fork"],
  ["a delivery that knew nothing of a correction", [DELIVERED], [SHORT], "fork"],
  ["work on both sides", [passed("implement")], [passed("implement")], "fork"],
  ["work on a task that was cancelled", [passed("implement"), ASKED], [CANCELLED], ["passed"]],
  ["a delivery of a task that was cancelled", [DELIVERED], [CANCELLED], "fork"],
  ["a cancellation after work", [CANCELLED], [passed("implement")], ["cancelled"]],
  ["a cancellation after the delivery", [CANCELLED], [DELIVERED], "fork"],
  ["two cancellations", [CANCELLED], [CANCELLED], []],
])("%s", (_, ours, theirs, expected) => {
  expect(typesOf(reapplyToTask(diverging(AT_GATE, ours, theirs)))).toEqual(expected);
});

test("of work that knew nothing of a correction, only the stages that use its key reopen", () => {
  const work = [passed("design"), passed("approach"), passed("implement")];
  const entries = reapplyToTask(diverging([CREATED], work, [SHORT]));

  const { milestones, constraints, words } = foldTask("t1", logOf([CREATED, SHORT, ...entries]));

  expect([[...milestones.keys()], constraints, words]).toEqual([["design", "approach"], { details: "short" }, ["So"]]);
});

const begun = (name, task) => person({ type: "begun", name, task });
const joined = (name, commit) => runner({ type: "joined", name, task: `t${name}`, commit });
const GROWING = [
  person({ type: "created", format: 1 }),
  person({ type: "planned", plan: { tasks: [] } }),
  person({ type: "approved" }),
  person({ type: "started", base: "0" }),
  begun("a", "ta"),
  begun("b", "tb"),
];

test.each([
  ["a task begins while another joins", [begun("c", "tc")], [joined("a", "1")], ["begun"]],
  ["a task joins while another begins", [joined("a", "1")], [begun("c", "tc")], ["joined"]],
  ["two tasks join the same commit", [joined("a", "1")], [joined("b", "2")], "fork"],
  ["one use case begins twice", [begun("c", "tc")], [begun("c", "td")], "fork"],
  [
    "a plan changes while a task begins",
    [person({ type: "planned", plan: { tasks: [1] } })],
    [begun("c", "tc")],
    "fork",
  ],
])("in a forest, %s", (_, ours, theirs, expected) => {
  expect(typesOf(reapplyToForest(diverging(GROWING, ours, theirs)))).toEqual(expected);
});
