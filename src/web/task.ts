/** One task or forest, for its page. */

import type { Project } from "../runner/project.ts";
import { cardData, cardOf } from "../tasks/card.ts";
import { eventsThatCount, type Logged, type Typed } from "../tasks/chain.ts";
import { DELIVERY, keysOf, mainStages } from "../tasks/contract.ts";
import type { Failure, Payload, TaskEvent } from "../tasks/events.ts";
import { describeForestEvent } from "../tasks/forest/card.ts";
import { loadForest } from "../tasks/forest/forest.ts";
import { loadTask } from "../tasks/log.ts";
import { needsRetry, proofOf, type Status, type Task, type Totals } from "../tasks/task.ts";
import { describeEvent } from "../tasks/trace.ts";
import { iso } from "../text/time.ts";
import { type Board, hasHalted } from "./board.ts";

/** `limit` is how many of the latest events the trace has. */
export function taskView({ database, store }: Project, id: string, limit: number) {
  const task = loadTask(database, id);
  const card = cardData(cardOf(database, store, task));
  const payloads = eventsThatCount(task.events).map(({ payload }) => payload);
  const failures = payloads.flatMap((payload) => (payload.type === "failed" ? payload.failure : []));
  const detailOf = ({ payload }: TaskEvent) => (payload.type === "failed" ? payload.failure.detail : undefined);
  return {
    kind: "task" as const,
    card,
    run: card.forked ? undefined : runFor(task, card.status),
    keys: keysOf(task.contract),
    stages: stagesOf(task, card.status, failures, card.stage ?? DELIVERY),
    routes: routesOf(failures),
    receipts: receiptsOf(task),
    costs: costsOf(payloads),
    trace: traceOf(task.events, limit, describeEvent, detailOf),
  };
}

/** The `holdstrue run` that lets it go on, if one does. A forest's task that is ready goes on with its forest. */
function runFor(task: Task, status: Status): { id: string; retry: boolean } | undefined {
  if (hasHalted(task)) return { id: task.id, retry: needsRetry(task) };
  return status === "ready" ? { id: task.forest?.id ?? task.id, retry: false } : undefined;
}

export function forestView(project: Project, board: Board, id: string, limit: number) {
  const card = board.forestCard(project, id);
  const mayGoOn = !card.gate && /^(ready|waiting|failed)$/.test(card.status);
  return {
    kind: "forest" as const,
    card,
    run: mayGoOn ? { id, retry: card.status === "failed" } : undefined,
    trace: traceOf(loadForest(project.database, id).events, limit, describeForestEvent),
  };
}

/** The latest first. */
function traceOf<Each extends Typed>(
  events: readonly Logged<Each>[],
  limit: number,
  describe: (event: Logged<Each>) => string[],
  detailOf?: (event: Logged<Each>) => string | undefined,
) {
  const shown = events.slice(-limit).map((event) => {
    const { number, at, payload } = event;
    return { number, at: iso(at), type: String(payload.type), lines: describe(event), detail: detailOf?.(event) };
  });
  return { events: shown.reverse(), total: events.length };
}

/** A stage that is aside is shown once the task has come to it. */
function stagesOf(task: Task, status: Status, failures: readonly Failure[], current: string) {
  const { contract, milestones, detours, delivery, gate, halt } = task;
  const visited = new Set([
    ...milestones.keys(),
    ...detours,
    ...failures.flatMap(({ stage, route }) => [stage, route]),
  ]);
  const at = gate?.stage ?? halt?.stage ?? current;
  const stateOf = (name: string): Status | "passed" | "pending" =>
    !delivery && name === at ? status : delivery || milestones.has(name) ? "passed" : "pending";

  const main = mainStages(contract);
  const last = main.flatMap(({ name }) => (main.some(({ needs }) => needs.includes(name)) ? [] : name));
  return [
    ...contract.stages
      .filter(({ name, aside }) => !aside || visited.has(name))
      .map(({ name, needs, aside, role, skill, gate }) => ({
        name,
        needs,
        aside,
        actor: gate ? "gate" : skill ? role : "holdstrue",
        state: stateOf(name),
      })),
    {
      name: DELIVERY,
      needs: last,
      aside: false,
      actor: gate?.stage === DELIVERY ? "gate" : "branch",
      state: stateOf(DELIVERY),
    },
  ];
}

/** Each way that failures have gone, with their types. */
function routesOf(failures: readonly Failure[]) {
  const routes = new Map<string, { from: string; to: string; types: string[] }>();
  for (const { stage, route, type } of failures) {
    const key = JSON.stringify([stage, route]);
    const known = routes.get(key) ?? { from: stage, to: route, types: [] };
    known.types.push(type);
    routes.set(key, known);
  }
  return [...routes.values()];
}

/** The latest of each check. `counts`: whether it is proof for the files as the log last saw them. */
function receiptsOf(task: Task) {
  return [...task.receipts.values()].map(({ check, command, outcome, summary, startedAt }) => ({
    ...{ check, command, outcome, summary },
    at: iso(startedAt),
    counts: proofOf(task, check, task.work ?? task.base) !== undefined,
  }));
}

function costsOf(payloads: readonly Payload[]): (Totals & { stage: string })[] {
  const costs = new Map<string, Totals>();
  for (const payload of payloads) {
    if (payload.type !== "returned" && payload.type !== "interrupted") continue;

    const { attempts, time, cost, tokens } = costs.get(payload.stage) ?? { attempts: 0, time: 0, cost: 0, tokens: 0 };
    costs.set(payload.stage, {
      attempts: attempts + 1,
      time: time + payload.time,
      cost: cost + (payload.cost ?? 0),
      tokens: tokens + (payload.tokens ?? 0),
    });
  }
  return [...costs].map(([stage, totals]) => ({ stage, ...totals }));
}
