import type { Contract } from "../../tasks/contract.ts";
import type { TaskDefinition } from "../../tasks/events.ts";
import type { ForestPlan, UseCase } from "../../tasks/forest/plan.ts";
import { requestFor } from "../../tasks/forest/request.ts";
import { messageOf } from "../../text/errors.ts";
import type { Repo } from "../../tree/repo.ts";
import type { Catalogue } from "../catalogue.ts";
import { taskDefinitionOf, termsOf } from "../definition.ts";

function orderFor(plan: ForestPlan, useCase: UseCase) {
  const request = requestFor(plan, useCase);
  return { request, workflow: useCase.workflow, checks: [], limits: plan.limits, constraints: {}, skip: [] };
}

export function definitionFor(
  repo: Repo,
  catalogue: Catalogue,
  id: string,
  plan: ForestPlan,
  useCase: UseCase,
  base: string,
): TaskDefinition {
  return taskDefinitionOf(repo, catalogue, id, { ...orderFor(plan, useCase), base });
}

/** Finds what would keep any of these tasks from beginning, before one has. Returns their workflows. */
export function vetUseCases(
  repo: Repo,
  catalogue: Catalogue,
  plan: ForestPlan,
  file: string,
  useCases = plan.tasks,
): Contract[] {
  const pinned = new Map<string, ReturnType<Catalogue["pin"]>>();
  for (const useCase of useCases) {
    try {
      const workflow = pinned.get(useCase.workflow) ?? catalogue.pin(useCase.workflow, []);
      pinned.set(useCase.workflow, workflow);
      termsOf(repo.config, workflow, orderFor(plan, useCase));
    } catch (cause) {
      throw new Error(`${file}: "${useCase.name}" could not begin. ${messageOf(cause)}`, { cause });
    }
  }
  return [...pinned.values()].map(({ contract }) => contract);
}
