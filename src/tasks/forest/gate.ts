/** A forest's plan as the person who approves it is shown it. */

import { counted } from "../../text/numbers.ts";
import { listOf } from "../../text/plain.ts";
import { bullets, part } from "../gate.ts";
import { type Forest, isSame, planOf, useCaseOf } from "./forest.ts";
import { mermaidOf } from "./mermaid.ts";
import { dependantsOf, describeCriterion, type ForestPlan, type UseCase } from "./plan.ts";

export function forestQuestion(forest: Forest): string {
  const { tasks } = planOf(forest);
  return forest.approved ? "Go on with this changed plan?" : `Build ${counted(tasks.length, "task")} to this plan?`;
}

/** With the keys of a task's gate. */
export function forestGateSummary(forest: Forest) {
  const { title } = planOf(forest);
  return { task: forest.id, title, stage: "plan", question: forestQuestion(forest), options: [], recommended: null };
}

export function forestGateData(forest: Forest) {
  const plan = planOf(forest);
  return {
    ...forestGateSummary(forest),
    background: plan.goal,
    recommendation: RECOMMENDATION,
    risks: risksOf(plan),
    diff: "",
    evidence: [],
    lapsed: null,
    changes: changesOf(forest),
    plan,
    mermaid: mermaidOf(plan).join("\n"),
  };
}

const RECOMMENDATION = "Approve if each task is one use case that you asked for, and its criteria would convince you.";

const partIfAny = (heading: string, lines: readonly string[]) => (lines.length > 0 ? part(heading, lines) : []);

export function planLines(plan: ForestPlan): string[] {
  const restingOn = (name: string) =>
    plan.tasks.filter((task) => task.contracts.includes(name)).map((task) => task.name);
  const contracts = plan.contracts.map(
    ({ name, patterns }) => `${name} (${patterns.join(", ")}): for ${listOf(restingOn(name), 12) || "no task"}`,
  );
  const limits = Object.entries(plan.limits).map((entry) => entry.join(" = "));
  return [
    ...partIfAny("Goal", [plan.goal]),
    ...partIfAny("Scope", bullets(plan.scope)),
    ...partIfAny("Roles", bullets(plan.roles)),
    ...partIfAny("Systems", bullets(plan.systems)),
    ...partIfAny("Begins from", plan.base === "HEAD" ? [] : [plan.base]),
    ...partIfAny("Limits of each task, with times in milliseconds", bullets(limits)),
    ...partIfAny("Shared contracts", bullets(contracts)),
    ...partIfAny(
      "Tasks, in the order of release",
      plan.tasks.flatMap((task, index) => taskLines(plan, task, index)),
    ),
    ...partIfAny("Graph, as Mermaid", mermaidOf(plan)),
    ...partIfAny("Risks", bullets(risksOf(plan))),
  ];
}

function taskLines(plan: ForestPlan, task: UseCase, index: number): string[] {
  const dependants = dependantsOf(plan, task.name);
  const rows = {
    goal: task.goal === task.title ? [] : [task.goal],
    needs: [task.needs.join(", ")],
    flow: task.flow.map((step, place) => `${place + 1}. ${step}`),
    failures: bullets(task.failures),
    criteria: bullets(task.criteria.map(describeCriterion)),
    files: [task.files.join(", ")],
    rollback: [task.rollback, dependants.length > 0 ? `It takes with it ${listOf(dependants, 12)}.` : ""],
  };
  return [
    `${index + 1}. ${task.name}: ${task.title} (${task.workflow})`,
    ...Object.entries(rows).flatMap(([key, values]) =>
      values
        .flatMap((value) => (value ? value.split("\n") : []))
        .map((line, place) => `   ${(place === 0 ? key : "").padEnd(8)}  ${line}`),
    ),
  ];
}

function risksOf({ risks, tasks }: ForestPlan): string[] {
  const unjudged = tasks.filter(({ criteria }) => criteria.length === 0).map(({ name }) => name);
  return [...risks, ...(unjudged.length > 0 ? [`Only the checks judge ${listOf(unjudged, 12)}: no criteria`] : [])];
}

/** Against the plan that was approved. */
function changesOf(forest: Forest): string[] {
  const earlier = forest.approved;
  const plan = planOf(forest);
  if (!earlier) return [];

  const names = (of: ForestPlan, test: (task: UseCase) => boolean) => of.tasks.filter(test).map(({ name }) => name);
  const map = new Map(Object.entries(earlier));
  const lists = {
    added: names(plan, ({ name }) => !useCaseOf(earlier, name)),
    removed: names(earlier, ({ name }) => !useCaseOf(plan, name)),
    changed: [
      ...Object.entries(plan).flatMap(([key, value]) =>
        key === "tasks" || isSame([value], [map.get(key)]) ? [] : key,
      ),
      ...names(plan, (task) => !isSame(task, useCaseOf(earlier, task.name) ?? task)),
    ],
  };
  const changes = Object.entries(lists)
    .filter(([, all]) => all.length > 0)
    .map(([how, all]) => `${how}: ${listOf(all, 50)}`);
  return changes.length > 0 ? changes : ["changed: the order of release"];
}

export function forestGateLines(forest: Forest): string[] {
  const plan = planOf(forest);
  return [
    `${forest.id}  ${plan.title}: the plan in ${forest.file}`,
    ...planLines(plan),
    ...partIfAny("Since you approved it", bullets(changesOf(forest))),
    ...partIfAny("Recommendation", [RECOMMENDATION]),
    "",
    forestQuestion(forest),
  ];
}
