import { readdirSync, readFileSync } from "node:fs";
import { Ajv } from "ajv";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { readWorkflow } from "./read.ts";
import { workflowJsonSchema } from "./schema.ts";
import { readSkill } from "./skill.ts";

const BUILT_IN = `${import.meta.dirname}/../../builtin`;
const known = { checks: ["test"], agents: ["local"], skills: readdirSync(`${BUILT_IN}/skills`) };
const read = (text) => readWorkflow("own", { name: "own.yaml", bytes: Buffer.from(text) }, known);

const WORK = "  work:\n    skill: implement\n    exit: [diff]\n";
const stages = (...entries) => `stages:\n${WORK}${entries.map((entry) => `  ${entry}\n`).join("")}`;

test.each(readdirSync(`${BUILT_IN}/workflows`))("the built-in %s is sound, and fits the JSON Schema", (file) => {
  const text = readFileSync(`${BUILT_IN}/workflows/${file}`, "utf8");
  const fits = new Ajv({ strict: false }).compile(workflowJsonSchema());

  expect(read(text).contract.stages).not.toHaveLength(0);
  expect([fits(parse(text)), fits(parse(text.replace("exit:", "exits:")))]).toEqual([true, false]);
});

test.each(known.skills)("the built-in skill %s is short, and has no front matter left", (name) => {
  const text = readSkill({ name, bytes: readFileSync(`${BUILT_IN}/skills/${name}/SKILL.md`) });

  expect(text.length).toBeLessThan(1500);
  expect(text).not.toContain("description:");
});

test("a stage's defaults follow from its role and its place", () => {
  const [work, review] = read(stages("review: { role: auditor, skill: audit, exit: audit }")).contract.stages;

  expect(work).toMatchObject({ role: "executor", access: "write", needs: [], basis: [] });
  expect(review).toMatchObject({
    access: "read",
    needs: ["work"],
    basis: "tree",
    routes: { review: "work", test: "work", requirement: "person", agent: "review", environment: "review" },
  });
});

test("a file as people save and type it reads as a clean one does", () => {
  const clean =
    "limits:\n  cost: 20\n  time: 2h\nstages:\n  work:\n    skill: implement\n    access: write\n    attempts: 3\n    exit: [diff]\n";
  const typed = clean
    .replace("20", "$20")
    .replace("2h", "2 Hours")
    .replace("write", "Write")
    .replace("3", '"3"')
    .replace("[diff]", "Diff");

  expect(read(`\ufeff${typed.replaceAll("  ", "\t").replaceAll("\n", "\r\n")}`)).toEqual(read(clean));
  expect(read(clean).limits).toEqual({ cost: 20, time: 7_200_000 });
});

test.each([
  ["", /:1: "stages" must be names/],
  ["stages: {}", /:1: there is no stage to begin with/],
  ["stages:\n  - work\n", /:1: .*not a list/],
  [`version: 2\n${stages()}`, /:1: .*upgrade holdstrue/],
  [stages().replace("skill:", "skil:"), /:3: unknown key "skil". Did you mean "skill"/],
  [stages().replace("implement", "implment"), /:3: there is no skill "implment". Did you mean "implement"/],
  [stages("  agent: locale"), /:5: there is no agent "locale"/],
  [stages("  routes:", "    test: wrok"), /:6: there is no stage "wrok". Did you mean "work"/],
  [stages("  routes:", "    tests: work"), /:6: unknown key "tests"/],
  [stages("  attempts: unlimited"), /:5: .*might never end/],
  [stages("work: {}"), /:5: Map keys must be unique/],
  [stages("person: { exit: diff }"), /:5: .*meaning of its own/],
  [stages("two words: { exit: diff }"), /:5: "two words" cannot name a stage/],
  [stages("more:", "  exit:", "    - diff", "    - checks: [tset]"), /:8: there is no check "tset"/],
  [stages("more:", "  exit:", "    - diff", "    - artifact"), /:8: .*Give it a value/],
  [stages("more:", "  exit:", "    - fact:"), /:7: this condition is empty/],
  [stages("more: { exit: { artifact: ../x } }"), /:5: an artifact is a file in the repository/],
  [stages("more: { skill: audit, exit: { report: { requierd: [a] } } }"), /:5: .*unknown keyword: "requierd"/],
  [stages("more: { skill: audit }"), /:5: "more" has no "exit"/],
  [stages("more: { skill: audit, exit: audit }"), /:5: .*Add "role: auditor"/],
  [stages("more: { role: auditor, skill: audit, access: write, exit: audit }"), /:5: .*cannot write/],
  [stages("  needs: more", "more: { exit: diff }"), /:5: "work" could never begin/],
  [stages("  routes: { test: more }", "more: { exit: diff }"), /:5: a failure cannot skip ahead/],
  [
    stages("a: { aside: yes, exit: diff, routes: { test: b } }", "b: { aside: yes, exit: diff, routes: { test: a } }"),
    /:5: "a" is unreachable/,
  ],
  [stages("verify: { exit: checks }", "docs: { skill: implement, exit: diff }"), /:5: an unbounded loop/],
])("a mistake gets one line with the file, the line and the cause: %#", (text, cause) => {
  expect(() => read(text)).toThrow(new RegExp(`^own\\.yaml${cause.source}[^\\n]*$`));
});
