import { expect, test } from "vitest";
import { mermaidOf } from "../../tasks/forest/mermaid.ts";
import { readPlan } from "./read.ts";

const NAMES = { checks: [{ name: "test", run: "npm test", also: [] }], workflows: ["fix", "feature"] };
const read = (text) => readPlan({ name: "forest.yaml", bytes: Buffer.from(text) }, NAMES);
const withTasks = (...tasks) => `goal: Refunds\ntasks:\n${tasks.map((task) => `  ${task}\n`).join("")}`;

const FOREST = `goal: Refunds
roles:
  customer: asks for one
contracts:
  refunds: db/refunds.sql
tasks:
  approve:
    title: A clerk approves
    needs: request, notify
    workflow: feature
  request:
    flow: Open the order
    failures:
      - 404: there is no such order
    criteria:
      - It is stored (check: test)
      - 1.50 is not rounded
    contracts: refunds
  notify:
    title: no
`;

test("sentences stay as they were typed, whatever YAML would make of them", () => {
  const { roles, tasks } = read(FOREST);

  expect(roles).toEqual(["customer: asks for one"]);
  expect(tasks).toMatchObject([
    {
      name: "request",
      flow: ["Open the order"],
      failures: ["404: there is no such order"],
      criteria: [
        { id: "c1", text: "It is stored", checks: ["test"] },
        { id: "c2", text: "1.50 is not rounded", checks: [] },
      ],
      workflow: "fix",
    },
    { name: "notify", title: "no" },
    { name: "approve", needs: ["request", "notify"], workflow: "feature" },
  ]);
});

test("a file as Windows saves it says the same", () => {
  expect(
    read(`\ufeff${FOREST.replaceAll("\n", "\r\n").replace(/^( {2})+/gm, (indent) => "\t".repeat(indent.length / 2))}`),
  ).toEqual(read(FOREST));
});

test("tasks are released as the file says, as far as their needs allow", () => {
  const text = `${withTasks("a: { title: A }", "b: { title: B }", "c: { title: C, needs: a }")}release: [c, b]\n`;

  expect(read(text).tasks.map(({ name }) => name)).toEqual(["a", "c", "b"]);
});

test.each([
  [
    withTasks("a: { title: A, needs: b }", "b: { title: B, needs: c }", "c: { title: C, needs: b }"),
    "forest.yaml:4: a cycle, in which each needs the next: b -> c -> b.",
  ],
  [withTasks("a: { title: A, needs: a }"), "forest.yaml:3: a cycle, in which each needs the next: a -> a."],
  [
    withTasks("pay: { title: A }", "b: { title: B, needs: pya }"),
    'forest.yaml:4: there is no task "pya". The tasks are pay, b.',
  ],
  [withTasks("a: { title: A, contracts: orders }"), 'forest.yaml:3: there is no contract "orders".'],
  [
    withTasks("a: { title: A, workflow: featur }"),
    'forest.yaml:3: there is no workflow "featur". Did you mean "feature"?',
  ],
  [
    withTasks("a:", "  title: A", "  criteria:", "    - Fine", "    - So (check: tset)"),
    'forest.yaml:7: unknown check "tset".',
  ],
  [withTasks("a: { title: A, depends_on: b }"), 'forest.yaml:3: unknown key "depends_on". Call it "needs".'],
  [withTasks("a: { needs: [] }"), 'forest.yaml:3: "a" does not say what is to be done.'],
  [withTasks("a: { title: A }", "a: { title: B }"), "forest.yaml:4: Map keys must be unique"],
  [withTasks("a: { title: A, files: ../x }"), 'forest.yaml:3: "../x" is outside the repository.'],
  [withTasks("- a"), '"tasks" must be names with their settings'],
  [
    `${withTasks("a: { title: A }", "b: { title: B, needs: a }")}release: [b, a]`,
    'forest.yaml:5: "b" cannot be released before "a"',
  ],
  [`version: 2\n${withTasks("a: { title: A }")}`, "upgrade holdstrue"],
  ["goal: Refunds\ntasks: {}", "forest.yaml:2: there is no task."],
  [withTasks(...Array.from({ length: 1001 }, (_, index) => `t${index}: { title: A }`)), "more than 1000 tasks"],
])("a mistake is named with its line (%#)", (text, message) => {
  expect(() => read(text)).toThrow(message);
});

test("the graph is Mermaid, in which a name is only a label", () => {
  const text = `contracts: { a_b: db/ }\n${withTasks("end: { title: A }", "退款: { title: B, needs: end, contracts: a_b }")}`;

  expect(mermaidOf(read(text))).toEqual([
    "flowchart LR",
    '  t1["end"]',
    '  t2["退款"]',
    '  c1[("a#95;b")]',
    "  t1 --> t2",
    "  c1 -.- t2",
  ]);
});
