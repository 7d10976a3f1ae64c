/** Plays the workflow `feature` with a scripted agent and a scripted person. All else is real. */

import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { shellQuote } from "../shell/quote.ts";
import { type DemoCheckout, idIn, outputOf, runHoldstrue } from "./commands.ts";
import { demoEnvironment, demoRepository, inDemoFolder, throwIfInterrupted } from "./repository.ts";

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

interface WorkflowScene {
  readonly title: string;
  /** After `holdstrue`, with `ID` for the task's. */
  readonly commands: readonly (readonly string[])[];
}

const SCENES: readonly WorkflowScene[] = [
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

export interface PlayedCommand {
  readonly command: string;
  readonly exitCode: number | null;
  readonly output: string;
}

interface PlayedWorkflowScene {
  readonly title: string;
  readonly commands: readonly PlayedCommand[];
}

export function playWorkflowScenes(signal: AbortSignal): Promise<PlayedWorkflowScene[]> {
  return inDemoFolder(async (folder) => {
    const agent = join(folder, "agent.mjs");
    writeFileSync(agent, AGENT);

    const checkout = { root: join(folder, "project"), env: demoEnvironment(folder) };
    const config = { checks: { test: "node --test" }, agents: { scripted: `node ${shellQuote(agent)}` } };
    demoRepository(checkout.root, { ...FILES, ".holdstrue/config.yaml": JSON.stringify(config) }, folder);
    play(checkout, ["trust"]);

    const id = idIn(play(checkout, ["task", "new", "cap.md", "--workflow", "feature", "--json"]).output);
    const withId = (words: readonly string[]) => words.map((word) => (word === "ID" ? id : word));

    const scenes: PlayedWorkflowScene[] = [];
    for (const { title, commands } of SCENES) {
      const played: PlayedCommand[] = [];
      for (const words of commands) {
        await throwIfInterrupted(signal);
        played.push(play(checkout, withId(words)));
      }
      scenes.push({ title, commands: played });
    }
    return scenes;
  });
}

function play(checkout: DemoCheckout, args: readonly string[]): PlayedCommand {
  const ended = runHoldstrue(checkout, args);
  const typed = args.map((word) => (word.includes(" ") ? `"${word}"` : word)).join(" ");
  return { command: `holdstrue ${typed}`, exitCode: ended.status, output: ended.stderr + outputOf(args, ended) };
}
