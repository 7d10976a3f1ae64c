/** Finds which of a forest's tasks can go on, and begins those whose time has come. */

import { cleanUp } from "../runner/clean.ts";
import { Integration } from "../runner/forest/integration.ts";
import { definitionIn } from "../runner/forest/run.ts";
import { followLog } from "../runner/sync/branches.ts";
import { ship } from "../runner/sync/parcel.ts";
import type { Refs } from "../runner/sync/remote.ts";
import { extend, hasLog, newId } from "../tasks/chain.ts";
import { LOG_FORMAT, type Payload } from "../tasks/events.ts";
import { extendForest, type Forest, loadForest, tasksOf } from "../tasks/forest/forest.ts";
import { loadMembers, type Member, membersOf } from "../tasks/forest/members.ts";
import type { Plan, UseCase } from "../tasks/forest/plan.ts";
import { withHold } from "../tasks/hold.ts";
import { loadTask, taskIds, worktreePath } from "../tasks/log.ts";
import { orUndefined } from "../text/errors.ts";
import { orRefuse } from "./hindrance.ts";
import { hasLoose, storeForest, takeForest, takeFreeTask } from "./intake.ts";
import type { Survey, SurveyOrder } from "./protocol.ts";
import { shipmentsOf } from "./shipment.ts";
import { assertConfigured, type Workshop } from "./workshop.ts";

/** The tasks that begin in one push, which a command line must hold. */
const BATCH = 200;

export async function surveyForest(shop: Workshop, { forest: id, taken, free }: SurveyOrder): Promise<Survey> {
  const { database, repo } = shop;
  assertConfigured(repo);
  const refs = await fetchForest(shop, id, taken);
  const forest = loadForest(database, id);
  const { approved: plan, proposal, cancelled } = forest;
  if (cancelled) return { kind: "over" };
  if (!plan || proposal || forest.base === undefined) return { kind: "due", tasks: [] };

  const integration = new Integration(database, repo, forest);
  const members = membersOf(forest, loadMembers(database, forest), () => false, plan);
  sweep(shop, integration, members);
  if (plan.tasks.every(({ name }) => forest.joined.has(name))) return { kind: "over" };

  const isDue = ({ useCase, task, status }: Member) =>
    !taken.includes(forest.begun.get(useCase.name)?.task ?? "") &&
    (status === "ready" ||
      (task?.gate && !task.halt && !task.cancelled && integration.arrivalsFor(task).shared.length > 0));
  const due = members.filter(isDue);
  // What has begun goes first, since the longer it waits the more it has to merge.
  const tasks = due.flatMap(({ task }) => task?.id ?? []).slice(0, free);
  const fresh = due.flatMap(({ task, useCase }) => (task ? [] : useCase)).slice(0, free - tasks.length);
  return { kind: "due", tasks: [...tasks, ...(await begin(shop, refs, integration, plan, fresh))] };
}

/** With those of its tasks that may have moved, and that no lap is moving now. */
async function fetchForest(shop: Workshop, id: string, taken: readonly string[]): Promise<Refs> {
  const { database, remote } = shop;
  function unsettled(): string[] {
    if (!hasLog(database, id)) return [];

    const open = new Set(taskIds(database, "open"));
    const tasks = tasksOf(loadForest(database, id));
    return tasks.filter((task) => !taken.includes(task) && (open.has(task) || hasLoose(shop, task)));
  }

  const tasks = unsettled();
  const refs = await remote.fetch([id, ...tasks]);
  await takeForest(shop, refs, id);
  for (const task of tasks)
    if (!takeFreeTask(shop, refs, task)) throw new Error(`A runner in this clone has task ${task}.`);
  return refs;
}

/** A task that joined on another worker has left a worktree here. */
function sweep(shop: Workshop, integration: Integration, members: readonly Member[]): void {
  const { database, store, repo } = shop;
  const left = members.flatMap(({ task }) => (task?.delivery && worktreePath(database, task.id) ? task.id : []));
  if (left.length > 0) orUndefined(() => integration.moveRef());
  for (const id of left) {
    followLog(shop, id);
    withHold(store, id, () => cleanUp(database, repo, loadTask(database, id)), 0);
  }
}

async function begin(
  shop: Workshop,
  fetched: Refs,
  integration: Integration,
  plan: Plan,
  useCases: readonly UseCase[],
): Promise<string[]> {
  if (useCases.length === 0) return [];

  const ground = { repo: shop.repo, catalogue: orRefuse("config", shop.catalogue), integration, plan };
  const births = useCases.map((useCase) => {
    const id = newId("t");
    const definition = orRefuse("config", () => definitionIn(ground, id, useCase));
    const payloads: Payload[] = [
      { type: "created", format: LOG_FORMAT, ...definition },
      { type: "started", agents: integration.forest.agents, retry: false },
    ];
    return { id, name: useCase.name, payloads };
  });

  let refs = fetched;
  for (let from = 0; from < births.length; from += BATCH)
    refs = await announce(shop, refs, integration.forest, births.slice(from, from + BATCH));
  return births.map(({ id }) => id);
}

interface Birth {
  readonly id: string;
  readonly name: string;
  readonly payloads: readonly Payload[];
}

const PUSH_TRIES = 5;

/** A task has begun once the remote has it together with the forest's word of it. */
async function announce(shop: Workshop, fetched: Refs, forest: Forest, births: readonly Birth[]): Promise<Refs> {
  const { database, remote } = shop;
  const by = { kind: "runner" } as const;
  const premise = () =>
    JSON.stringify([forest.approved, forest.cancelled, births.map(({ name }) => forest.begun.get(name))]);
  const before = premise();
  function write(): void {
    for (const { id, payloads } of births) extend(database, id, undefined, by, payloads);
    extendForest(database, forest, by, () => {
      if (premise() !== before) throw new Error("The forest changed as its tasks began.");
      return births.map(({ id, name }) => ({ type: "begun", name, task: id }));
    });
  }

  let refs = fetched;
  for (let count = 1; ; count++) {
    const shipments = shipmentsOf(shop, [...births.map(({ id }) => id), forest.id], write);
    const shipped = await ship(remote, refs, shipments);
    if (typeof shipped !== "string") {
      for (const { id } of births) takeFreeTask(shop, shipped, id);
      for (const { log } of shipments.slice(-1)) await storeForest(shop, log);
      return shipped;
    }
    if (count === PUSH_TRIES) throw remote.error("push to", shipped);

    // Most likely a task has joined meanwhile.
    refs = await remote.fetch([forest.id]);
    await takeForest(shop, refs, forest.id);
  }
}
