/** Plays the workflow `feature` with a scripted agent and a scripted person. All else is real. */
import { spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Report } from "../cli/terminal/report.ts";
import { isFields, parseJson, requiredText } from "../hosts/payload.ts";
import { thisProgram } from "../program.ts";
import { shellQuote } from "../shell/quote.ts";
import { lastLine } from "../text/plain.ts";
import { demoEnvironment, demoRepository, inDemoFolder } from "./repository.ts";

const TEST = `import assert from "node:assert";
import test from "node:test";
import { delay } from "./retry.mjs";
test("doubles the delay", () => assert.equal(delay(2), 400));
`;

const FILES = {
  "retry.mjs": "export const delay = (attempt) => 100 * 2 ** attempt;\n",
  "retry.test.mjs": TEST,
  "cap.md":
    "# Cap the retry delay\n\n## Acceptance criteria\n- The delay still doubles (check: test)\n- No delay is longer than the cap\n",
};

/** It goes by its stage and its brief, as a model would. Its first try at the code is wrong. */
const AGENT = String.raw`import { readFileSync, writeFileSync } from "node:fs";
const brief = readFileSync(0, "utf8");
const cap = brief.includes("30 seconds") ? 30000 : 60000;
function testCap() {
  const text = readFileSync("retry.test.mjs", "utf8").replace("doubles", "caps").replace("delay(2), 400", "delay(99), " + cap);
  writeFileSync("cap.test.mjs", text);
}
const stages = {
  clarify: () => ({ summary: "Delays double, up to a cap.", ...(cap === 30000 && { constraints: { details: "The cap is 30 seconds." } }) }),
  locate: () => ({ summary: "One function computes the delay.", files: ["retry.mjs"] }),
  design: () => ({
    boundary: ["retry.mjs", "cap.test.mjs"],
    design: "delay() keeps its signature, and stops growing at one minute.",
    options: [{ id: "constant", label: "A constant in retry.mjs" }, { id: "setting", label: "A new setting" }],
    recommendation: "constant",
    risks: ["A service that is down gets more retries."],
  }),
  implement() {
    const pick = /failed: |Corrections/.test(brief) ? "min" : "max";
    writeFileSync("retry.mjs", "export const delay = (attempt) => Math." + pick + "(100 * 2 ** attempt, " + cap + ");\n");
    if (cap === 30000) testCap();
    return { summary: "Capped the delay. All tests pass." };
  },
  test() {
    testCap();
    return { summary: "Tested the cap." };
  },
  review: () => ({
    verdict: "approve",
    criteria: [{ id: "c2", met: true, evidence: ["retry.mjs:1"] }],
    release: "Retries wait " + cap / 1000 + " s at most.",
    rollback: "Revert the branch. No data changes.",
  }),
};
writeFileSync(process.env.HOLDSTRUE_REPORT, JSON.stringify(stages[process.env.HOLDSTRUE_STAGE]()));
`;

interface Scene {
  readonly title: string;
  /** After `holdstrue`, with `ID` for the task's. */
  readonly commands: readonly (readonly string[])[];
}

const SCENES: readonly Scene[] = [
  {
    title: "The agent clarifies, locates and designs. Then a gate asks a person.",
    commands: [
      ["run", "ID"],
      ["gate", "show", "ID"],
      ["gate", "approve", "ID", "--option", "constant"],
    ],
  },
  {
    title: "The agent says that all tests pass. One fails, and the failure is routed back.",
    commands: [["run", "ID"]],
  },
  {
    title: "The person changes their mind. The design's approval stands, and only what used the value reopens.",
    commands: [
      ["task", "amend", "ID", "Make the cap 30 seconds"],
      ["run", "ID"],
    ],
  },
  {
    title: "The person accepts, and the branch is delivered with its evidence.",
    commands: [
      ["gate", "approve", "ID"],
      ["run", "ID"],
      ["task", "show", "ID", "--report"],
    ],
  },
];

/** Progress and cards, which the story does not need. */
const INCIDENTAL = /so far\)$|^t\w{7} {2}Cap the retry delay$|^ {2}\w+ {2,}\S/;

export function demoWorkflow(): Promise<Report> {
  return inDemoFolder((folder) => {
    const [node, script] = thisProgram();
    const [root, agent, env] = [join(folder, "project"), join(folder, "agent.mjs"), demoEnvironment(folder)];
    const config = { checks: { test: "node --test" }, agents: { scripted: `node ${shellQuote(agent)}` } };
    writeFileSync(agent, AGENT);
    demoRepository(root, { ...FILES, ".holdstrue/config.yaml": JSON.stringify(config) }, env);

    function holdstrue(args: readonly string[]) {
      const { status, stdout, stderr } = spawnSync(node, [script, ...args], { cwd: root, env, encoding: "utf8" });
      if (status !== 0 && status !== 3)
        throw new Error(`The demo's \`holdstrue ${args[0]}\` failed: ${lastLine(stderr)}`);
      return { exitCode: status, output: stderr + stdout };
    }
    holdstrue(["trust"]);
    const made = parseJson(holdstrue(["task", "new", "cap.md", "--workflow", "feature", "--json"]).output);
    const id = requiredText(isFields(made) ? made : {}, "id");

    const scenes = SCENES.map(({ title, commands }) => ({
      title,
      commands: commands.map((written) => {
        const args = written.map((word) => (word === "ID" ? id : word));
        return {
          command: `holdstrue ${args.map((word) => (word.includes(" ") ? `"${word}"` : word)).join(" ")}`,
          ...holdstrue(args),
        };
      }),
    }));
    const lines = scenes.flatMap(({ title, commands }, index) => [
      "",
      `${index + 1}. ${title}`,
      ...commands.flatMap(({ command, output }) => [
        "",
        `   $ ${command}`,
        ...output
          .split("\n")
          .filter((line) => !INCIDENTAL.test(line))
          .join("\n")
          .trimEnd()
          .replace(/^(?=.)/gm, "   ")
          .split("\n"),
      ]),
    ]);
    const opening =
      "The agent and the person here are scripted: no model runs. The task, its worktree, checks and commits are real.";
    return { data: { scripted: true, scenes }, lines: [opening, ...lines] };
  });
}
