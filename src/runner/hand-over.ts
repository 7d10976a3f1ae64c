/** Logs the start of a task or a forest that workers will run. The agents need not be on this machine. */

import { isSame, loadForest } from "../tasks/forest/forest.ts";
import { loadMembers } from "../tasks/forest/members.ts";
import type { Task } from "../tasks/task.ts";
import { assertParts } from "./agents.ts";
import { vetUseCases } from "./forest/definitions.ts";
import { logForestStart, planInForce, settlePlan } from "./planner/run-plan.ts";
import { catalogueOf, whileLocked } from "./project.ts";
import type { TaskRun } from "./run-alone.ts";
import { logStart, type RunRequest } from "./start.ts";

/** A run that changes nothing logs nothing. */
export function handOverTask(request: RunRequest, task: Task): void {
  const { retry, repin, agent } = request.options;
  if (!task.forest) assertParts([task.contract], agent ?? {});

  const isNew = !task.events.some(({ payload }) => payload.type === "started");
  const hasNewAgents = !isSame({ ...task.agents, ...agent }, task.agents);
  if (isNew || retry || repin || task.halt?.type === "environment" || hasNewAgents) logStart(request, task);
}

/** `planner` is its run if that has stopped short. A forest has not begun until a first plan is approved. */
export function handOverForest(request: RunRequest, id: string): Promise<{ planner?: TaskRun; hasBegun: boolean }> {
  const { database, repo, options } = request;
  return whileLocked(request, id, async () => {
    const forest = loadForest(database, id);
    const planner = await settlePlan(request, forest);
    const plan = planInForce(forest);
    if (planner || !plan) return { planner, hasBegun: forest.base !== undefined };

    const remaining = plan.tasks.filter(({ name }) => !forest.joined.has(name));
    const contracts = vetUseCases(repo, catalogueOf(repo.worktree, repo.config), plan, forest.file, remaining);
    if (remaining.length > 0) assertParts(contracts, options.agent ?? {});

    logForestStart(request, forest, plan);
    for (const task of loadMembers(database, forest).values()) {
      const retry = options.retry && task.halt !== undefined;
      handOverTask({ ...request, options: { ...options, retry } }, task);
    }
    return { hasBegun: true };
  });
}
