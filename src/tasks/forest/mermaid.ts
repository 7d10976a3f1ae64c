import { plain } from "../../text/plain.ts";
import type { ForestPlan } from "./plan.ts";

/** A label stays text: all that Mermaid, Markdown or HTML could read as its own is given by its code. */
function label(text: string): string {
  return `"${plain(text, 100).replace(/[^\p{L}\p{M}\p{N} ,.'?!/()-]/gu, (each) => `#${each.codePointAt(0)};`)}"`;
}

/** An arrow runs from a task to one that needs it, and a dotted line from a contract to a task that rests on it. */
export function mermaidOf(
  { tasks, contracts }: ForestPlan,
  statuses: ReadonlyMap<string, string> = new Map(),
): string[] {
  const taskIds = new Map(tasks.map(({ name }, index) => [name, `t${index + 1}`]));
  const contractIds = new Map(contracts.map(({ name }, index) => [name, `c${index + 1}`]));
  const statusOf = (name: string) => (statuses.has(name) ? ` (${statuses.get(name)})` : "");
  const lines = [
    ...tasks.map(({ name }) => `${taskIds.get(name)}[${label(`${name}${statusOf(name)}`)}]`),
    ...contracts.map(({ name }) => `${contractIds.get(name)}[(${label(name)})]`),
    ...tasks.flatMap(({ name, needs }) => needs.map((need) => `${taskIds.get(need)} --> ${taskIds.get(name)}`)),
    ...tasks.flatMap((task) => task.contracts.map((name) => `${contractIds.get(name)} -.- ${taskIds.get(task.name)}`)),
  ];
  return ["flowchart LR", ...lines.map((line) => `  ${line}`)];
}
