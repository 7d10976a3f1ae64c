import { type Forest, useCaseOf } from "../../tasks/forest/forest.ts";
import { isSameWork } from "../../tasks/forest/members.ts";
import type { ForestPlan } from "../../tasks/forest/plan.ts";
import type { Task } from "../../tasks/task.ts";

/** Why a forest cannot go on with a changed plan, if it cannot. A task that has begun keeps its request. */
export function objectionToRevision(
  forest: Forest,
  tasks: ReadonlyMap<string, Task>,
  plan: ForestPlan,
): string | undefined {
  if (forest.base !== undefined && plan.base !== forest.approved?.base)
    return 'the forest has begun, so its "base" cannot change. Put it back.';

  for (const [name, { id, cancelled, delivery }] of tasks) {
    if (cancelled || isSameWork(useCaseOf(plan, name), forest.begun.get(name)?.as)) continue;

    return delivery
      ? `"${name}" has joined ${forest.branch}, so its entry must stay as it was. Put it back, and add a task for the change.`
      : `"${name}" has begun, so its entry must stay as it was. Put it back and use \`holdstrue task amend ${id}\`, or \`holdstrue task cancel ${id}\` first.`;
  }
  return undefined;
}
