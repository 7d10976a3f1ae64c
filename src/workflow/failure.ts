/** What becomes of a fault: where it goes, what it undoes, and when the task stops instead. */

import { PERSON, type Stage, stageNamed, withDependants } from "../tasks/contract.ts";
import type { Failure, Fault } from "../tasks/events.ts";
import { sightingOf } from "../tasks/fold.ts";
import { attemptsOf, type Task } from "../tasks/task.ts";
import { counted } from "../text/numbers.ts";
import { listOf, plain } from "../text/plain.ts";
import { formatDuration } from "../text/time.ts";
import { overBudget } from "./next.ts";

/** How often an environment that is down is waited for, before a person is. */
const MAX_OUTAGES = 6;

export function failureOf(task: Task, stage: Stage, written: Fault, tree: string): Failure {
  const { type, cause, detail, sign, lasting, guessed } = written;
  const fault = { type, cause: plain(cause, 600), detail, sign, lasting, guessed };
  return fault.type === "environment" ? outage(task, stage, fault, tree) : setback(task, stage, fault, tree);
}

function outage({ id, outages, limits }: Task, stage: Stage, fault: Fault, tree: string): Failure {
  const { environment: route = stage.name } = stage.routes;
  const failure = {
    ...fault,
    stage: stage.name,
    tree,
    route: route === PERSON ? stage.name : route,
    impact: "nothing is undone, and no attempt is used",
  };
  if (!fault.lasting && route !== PERSON && outages < MAX_OUTAGES) {
    const delay = limits.backoff * 2 ** outages;
    return { ...failure, delay, next: `Try again in ${formatDuration(delay)}.` };
  }

  const otherwise = fault.guessed ? " If the code is at fault, add --retry to hand this to the agent." : "";
  return { ...failure, halts: "waiting", next: `Mend the environment, then run \`holdstrue run ${id}\`.${otherwise}` };
}

function setback(task: Task, stage: Stage, fault: Fault, tree: string): Failure {
  const sign = fault.sign ?? fault.cause;
  const repeats = task.budget.seen.get(sightingOf({ ...fault, stage: stage.name, tree })) ?? 0;
  const routeOf = ({ type }: Fault) => stage.routes[type] ?? stage.name;
  const isForPerson = routeOf(fault) === PERSON || (repeats > 0 && stage.routes.stalled === PERSON);

  // No progress goes where the fault itself would, unless the workflow has a stage for it.
  const { stalled = stage.name } = stage.routes;
  const wanted = repeats > 0 && stalled !== stage.name && stalled !== PERSON ? stalled : routeOf(fault);
  const route = stageNamed(task.contract, wanted === PERSON ? stage.name : wanted);
  const undone = withDependants(task.contract, [stage.name, route.name]).filter((name) => task.milestones.has(name));
  const failure: Failure = {
    ...fault,
    ...(repeats > 0 &&
      !fault.lasting && { type: "stalled", cause: `the same failure on the same files: ${fault.cause}` }),
    sign: sign === fault.cause && repeats === 0 ? undefined : sign,
    stage: stage.name,
    tree,
    route: route.name,
    impact: `${undone.length > 0 ? `${listOf(undone, 20)} must pass again` : `${stage.name} stays open`}; the work is kept`,
    next: "",
  };

  const { number, of } = attemptsOf(task, route);
  const retry = `\`holdstrue run ${task.id} --retry\``;
  if (overBudget(task)) return { ...failure, halts: "failed", next: `Its budget is used up. ${retry} renews it.` };
  if (isForPerson)
    return {
      ...failure,
      halts: "waiting",
      next: `A person must settle this: \`holdstrue task amend ${task.id} "…"\` and run it again, or ${retry}.`,
    };
  if (number >= of)
    return {
      ...failure,
      halts: "failed",
      next: `${route.name} has had its ${counted(of, "attempt")}. ${retry} gives it more.`,
    };
  if (fault.lasting || repeats > (fault.type === "stalled" ? 0 : 1))
    return {
      ...failure,
      halts: "waiting",
      next: `A fresh context did not help. Look at the worktree, then run ${retry}.`,
    };
  return {
    ...failure,
    next: `${route.name} goes next${route.skill ? `, in a fresh context: attempt ${number + 1} of ${of}` : ""}.`,
  };
}
