import { plain } from "../../text/plain.ts";
import type { TaskRequest } from "../request.ts";
import { contractsOf, type ForestPlan, type UseCase } from "./plan.ts";

const MAX_OTHERS = 40;

const BLANK = { files: [], constraints: [], beforeImplementation: [], criteria: [], beforeCompletion: [], scope: [] };

const bulleted = (items: readonly string[]) => items.map((item) => `- ${item}`).join("\n");

/** What a use case's agents are asked: all of their own task, and of the rest only what sets its bounds. */
export function requestFor(plan: ForestPlan, useCase: UseCase): TaskRequest {
  const { name, title, goal, flow, failures, criteria, needs, rollback, files } = useCase;
  const others = plan.tasks.filter((task) => task.name !== name && !needs.includes(task.name));
  const shares = (task: UseCase) => Number(task.contracts.some((each) => useCase.contracts.includes(each)));
  const titles = (tasks: readonly UseCase[]) => bulleted(tasks.slice(0, MAX_OTHERS).map((task) => task.title));
  const sections = {
    "Main flow": flow.map((step, index) => `${index + 1}. ${step}`).join("\n"),
    "Failure flows": bulleted(failures),
    "Contracts that other tasks share. Change one only if this task must": bulleted(
      contractsOf(plan, name).map((contract) => `${contract.name}: ${contract.patterns.join(", ")}`),
    ),
    Rollback: rollback,
    [`The whole, of which this task is one part: ${plan.title}`]: plan.goal,
    "Its scope": bulleted(plan.scope),
    "Its roles": bulleted(plan.roles),
    "Its systems": bulleted(plan.systems),
    "Its risks": bulleted(plan.risks),
    "Done already, and in your files": titles(plan.tasks.filter((task) => needs.includes(task.name))),
    "Other tasks, which are not yours": titles(others.toSorted((a, b) => shares(b) - shares(a))),
  };
  return {
    ...BLANK,
    title,
    goal,
    criteria,
    scope: files,
    sections: Object.entries(sections)
      .map(([heading, body]) => ({ heading, body }))
      .filter(({ body }) => body),
  };
}

/** The spec goes in whole, as the goal. Its criteria are for the tasks to meet, and not for the planner. */
export function plannerRequest(
  title: string,
  spec: string,
  earlier?: { draft: string; objections: readonly string[] },
): TaskRequest {
  const sections = earlier && [
    { heading: "The earlier draft. Change no more of it than you must", body: `\`\`\`yaml\n${earlier.draft}\`\`\`` },
    { heading: "What a person has said against the drafts, the oldest first", body: bulleted(earlier.objections) },
  ];
  return { ...BLANK, title: earlier ? title : plain(`Plan: ${title}`, 72), goal: spec, sections: sections ?? [] };
}
