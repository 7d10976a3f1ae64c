/** What becomes of a fault: where it goes, what it undoes, and when the task stops instead. */

import { PERSON, type Stage, stageNamed, withDependants } from "../tasks/contract.ts";
import type { Failure, StageFault } from "../tasks/events.ts";
import { repeatKeyOf } from "../tasks/failures.ts";
import { attemptsOf, type Task } from "../tasks/task.ts";
import { counted } from "../text/numbers.ts";
import { listOf, plain } from "../text/plain.ts";
import { formatDuration, formatTime } from "../text/time.ts";
import { overBudget } from "./next.ts";

/** How often an environment that is down is waited for, before a person is. */
const MAX_OUTAGES = 6;

/** The same for a provider's limit. At the default `backoff` that is a day for one of usage, and 90 minutes for one of rate. */
const MAX_WAITS = { usage: 60, rate: 12 };
/** The longest wait that no host has asked for, in multiples of `backoff`. */
const MAX_BACKOFF = 900;

const REMEDIES = {
  usage: "The limit has not ended. Once it has, or with another --agent,",
  rate: "The limit has not ended. Raise it or run fewer agents at once, then",
  credit: "Add credit or raise the account's cap, then",
  login: "Log in, then",
};

export function failureOf(task: Task, stage: Stage, written: StageFault, tree: string): Failure {
  const { type, cause, detail, sign, lasting, guessed, refused, until } = written;
  const fault = { type, cause: plain(cause, 600), detail, sign, lasting, guessed, refused, until };
  return fault.type === "environment" ? outage(task, stage, fault, tree) : setback(task, stage, fault, tree);
}

function outage(task: Task, stage: Stage, fault: StageFault, tree: string): Failure {
  const { refused, until = 0 } = fault;
  const { environment: route = stage.name } = stage.routes;
  const failure = {
    ...fault,
    stage: stage.name,
    tree,
    // No stage can mend the model's account.
    route: route === PERSON || refused ? stage.name : route,
    impact: "nothing is undone, and no attempt is used",
  };

  const isLimit = refused === "usage" || refused === "rate";
  const waits = isLimit ? waitsFor(task, refused) : task.outages;
  if (!fault.lasting && route !== PERSON && waits < (isLimit ? MAX_WAITS[refused] : MAX_OUTAGES)) {
    const delay = task.limits.backoff * Math.min(2 ** waits, MAX_BACKOFF);
    const isStated = until > (task.events.at(-1)?.at ?? 0) + delay;
    const when = isStated ? `at ${formatTime(until)}, the time that the host states` : `in ${formatDuration(delay)}`;
    return { ...failure, delay, next: `Try again ${when}.` };
  }

  const remedy = refused ? REMEDIES[refused] : "Mend the environment, then";
  const otherwise = fault.guessed ? " If the code is at fault, add --retry to hand this to the agent." : "";
  return { ...failure, halts: "waiting", next: `${remedy} run \`holdstrue run ${task.id}\`.${otherwise}` };
}

/** How often a limit of this kind has been waited for, since the task last got any further or stopped. */
function waitsFor({ events }: Task, limit: StageFault["refused"]): number {
  let waits = 0;
  for (const { payload } of events) {
    const failure = payload.type === "failed" ? payload.failure : undefined;
    if (failure?.refused === limit) waits++;
    if (payload.type === "passed" || (failure && failure.delay === undefined)) waits = 0;
  }
  return waits;
}

function setback(task: Task, stage: Stage, fault: StageFault, tree: string): Failure {
  const repeats = task.budget.seen.get(repeatKeyOf({ ...fault, stage: stage.name, tree })) ?? 0;
  const route = routeOf(task, stage, fault, repeats);

  const undone = withDependants(task.contract, [stage.name, route.name]).filter((name) => task.milestones.has(name));
  const impact = undone.length > 0 ? `${listOf(undone, 20)} must pass again` : `${stage.name} stays open`;

  // A repeat gets another cause, so its sign must say which failure it is.
  const sign = fault.sign ?? fault.cause;
  const isStalled = repeats > 0 && !fault.lasting;
  return {
    ...fault,
    ...(isStalled && { type: "stalled", cause: `the same failure on the same files: ${fault.cause}` }),
    sign: sign === fault.cause && repeats === 0 ? undefined : sign,
    stage: stage.name,
    tree,
    route: route.name,
    impact: `${impact}; the work is kept`,
    ...sequelOf(task, stage, fault, route, repeats),
  };
}

/** A repeat goes where the fault itself would, unless the workflow has a stage for no progress. */
function routeOf({ contract }: Task, stage: Stage, { type }: StageFault, repeats: number): Stage {
  const { stalled = stage.name } = stage.routes;
  const hasStageForRepeats = stalled !== stage.name && stalled !== PERSON;
  const name = repeats > 0 && hasStageForRepeats ? stalled : (stage.routes[type] ?? stage.name);

  // After a person has acted, the stage that failed goes on.
  return stageNamed(contract, name === PERSON ? stage.name : name);
}

/** Whether the task stops, and what comes next in words. */
function sequelOf(
  task: Task,
  stage: Stage,
  fault: StageFault,
  route: Stage,
  repeats: number,
): Pick<Failure, "halts" | "next"> {
  const retry = `\`holdstrue run ${task.id} --retry\``;
  if (overBudget(task)) return { halts: "failed", next: `Its budget is used up. ${retry} renews it.` };

  const isForPerson = stage.routes[fault.type] === PERSON || (repeats > 0 && stage.routes.stalled === PERSON);
  if (isForPerson) {
    const amend = `\`holdstrue task amend ${task.id} "…"\``;
    return { halts: "waiting", next: `A person must settle this: ${amend} and run it again, or ${retry}.` };
  }

  const { number, of } = attemptsOf(task, route);
  if (number >= of)
    return { halts: "failed", next: `${route.name} has had its ${counted(of, "attempt")}. ${retry} gives it more.` };

  const allowedRepeats = fault.type === "stalled" ? 0 : 1;
  if (fault.lasting || repeats > allowedRepeats)
    return { halts: "waiting", next: `A fresh context did not help. Look at the worktree, then run ${retry}.` };

  const attempt = route.skill ? `, in a fresh context: attempt ${number + 1} of ${of}` : "";
  return { next: `${route.name} goes next${attempt}.` };
}
