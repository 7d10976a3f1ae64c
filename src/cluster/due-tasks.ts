/** Finds which of a forest's tasks can go on, and begins those whose time has come. */

import { cleanUp } from "../runner/clean.ts";
import { Integration } from "../runner/forest/integration.ts";
import { definitionIn } from "../runner/forest/run.ts";
import { followLog } from "../runner/sync/branches.ts";
import type { Refs } from "../runner/sync/remote.ts";
import { untilPushed } from "../runner/sync/retry.ts";
import { pushLogs } from "../runner/sync/send.ts";
import { extend, hasLog, newId } from "../tasks/chain.ts";
import { LOG_FORMAT, type Payload } from "../tasks/events.ts";
import { extendForest, type Forest, loadForest, tasksOf } from "../tasks/forest/forest.ts";
import { loadMembers, type Member, membersOf } from "../tasks/forest/members.ts";
import type { ForestPlan, UseCase } from "../tasks/forest/plan.ts";
import { withTaskLock } from "../tasks/lock.ts";
import { loadTask, taskIds, worktreePath } from "../tasks/log.ts";
import { orUndefined } from "../text/errors.ts";
import { isRunElsewhere, storeForest, takeForest, takeFreeTask } from "./intake.ts";
import { outgoingLogs } from "./outgoing.ts";
import { orRefuse } from "./problem.ts";
import type { DueTasks, DueTasksOrder } from "./protocol.ts";
import { hasUnpushedWork } from "./unpushed.ts";
import { assertConfigured, type WorkerClone } from "./worker-clone.ts";

/** The tasks that begin in one push, which a command line must hold. */
const BATCH = 200;

export async function findDueTasks(clone: WorkerClone, { forest: id, taken, free }: DueTasksOrder): Promise<DueTasks> {
  const { database, repo } = clone;
  assertConfigured(repo);
  const refs = await fetchForest(clone, id, taken);
  const forest = loadForest(database, id);
  const { approved: plan, proposal, cancelled } = forest;
  if (cancelled) return { kind: "over" };
  if (!plan || proposal || forest.base === undefined || isRunElsewhere(clone, refs, id))
    return { kind: "due", tasks: [] };

  const integration = new Integration(database, repo, forest);
  const members = membersOf(forest, loadMembers(database, forest), () => false, plan);
  removeLeftWorktrees(clone, integration, members);
  if (plan.tasks.every(({ name }) => forest.joined.has(name))) return { kind: "over" };

  const isTaken = ({ useCase }: Member) => taken.includes(forest.begun.get(useCase.name)?.task ?? "");
  const due = members.filter((member) => !isTaken(member) && canGoOn(member, integration));

  // What has begun goes first, since the longer it waits the more it has to merge.
  const begun = due
    .map(({ task }) => task?.id)
    .filter((task) => task !== undefined)
    .slice(0, free);
  const unbegun = due
    .filter(({ task }) => !task)
    .map(({ useCase }) => useCase)
    .slice(0, free - begun.length);
  return { kind: "due", tasks: [...begun, ...(await begin(clone, refs, integration, plan, unbegun))] };
}

/** A task at a gate goes on too if a contract that it rests on has changed, since it must merge that. */
function canGoOn({ task, status }: Member, integration: Integration): boolean {
  if (status === "ready") return true;
  if (!task?.gate || task.halt || task.cancelled) return false;
  return integration.arrivalsFor(task).shared.length > 0;
}

/** Takes in the forest's log, and those of its tasks that may have moved and that no job is moving now. */
async function fetchForest(clone: WorkerClone, id: string, taken: readonly string[]): Promise<Refs> {
  const { database, remote } = clone;
  function unsettled(): string[] {
    if (!hasLog(database, id)) return [];

    const open = new Set(taskIds(database, "open"));
    const tasks = tasksOf(loadForest(database, id));
    return tasks.filter((task) => !taken.includes(task) && (open.has(task) || hasUnpushedWork(clone.store, task)));
  }

  const tasks = unsettled();
  const refs = await remote.fetch([id, ...tasks]);
  await takeForest(clone, refs, id);
  for (const task of tasks)
    if (!takeFreeTask(clone, refs, task)) throw new Error(`A runner in this clone has task ${task}.`);
  return refs;
}

/** A task that joined on another worker has left a worktree here. */
function removeLeftWorktrees(clone: WorkerClone, integration: Integration, members: readonly Member[]): void {
  const { database, store, repo } = clone;
  const delivered = members.map(({ task }) => task?.delivery && task.id).filter((id) => id !== undefined);
  const left = delivered.filter((id) => worktreePath(database, id));
  if (left.length > 0) orUndefined(() => integration.moveRef());
  for (const id of left) {
    followLog(clone, id);
    withTaskLock(store, id, () => cleanUp(database, repo, loadTask(database, id)), 0);
  }
}

async function begin(
  clone: WorkerClone,
  fetched: Refs,
  integration: Integration,
  plan: ForestPlan,
  useCases: readonly UseCase[],
): Promise<string[]> {
  if (useCases.length === 0) return [];

  const ground = { repo: clone.repo, catalogue: orRefuse("config", clone.catalogue), integration, plan };
  const newTasks = useCases.map((useCase) => {
    const id = newId("t");
    const definition = orRefuse("config", () => definitionIn(ground, id, useCase));
    const payloads: Payload[] = [
      { type: "created", format: LOG_FORMAT, ...definition },
      { type: "started", agents: integration.forest.agents, retry: false },
    ];
    return { id, name: useCase.name, payloads };
  });

  let refs = fetched;
  for (let from = 0; from < newTasks.length; from += BATCH)
    refs = await pushNewTasks(clone, refs, integration.forest, newTasks.slice(from, from + BATCH));
  return newTasks.map(({ id }) => id);
}

interface NewTask {
  readonly id: string;
  readonly name: string;
  readonly payloads: readonly Payload[];
}

/** A task has begun once the remote has it together with the forest's `begun` event. */
async function pushNewTasks(
  clone: WorkerClone,
  fetched: Refs,
  forest: Forest,
  newTasks: readonly NewTask[],
): Promise<Refs> {
  const { database, remote } = clone;
  const by = { kind: "runner" } as const;
  const premise = () =>
    JSON.stringify([forest.approved, forest.cancelled, newTasks.map(({ name }) => forest.begun.get(name))]);
  const before = premise();
  function write(): void {
    for (const { id, payloads } of newTasks) extend(database, id, undefined, by, payloads);
    extendForest(database, forest, by, () => {
      if (premise() !== before) throw new Error("The forest changed as its tasks began.");
      return newTasks.map(({ id, name }) => ({ type: "begun", name, task: id }));
    });
  }

  async function push(refs: Refs): Promise<Refs> {
    // After a refusal, most likely a task has joined meanwhile.
    await takeForest(clone, refs, forest.id);

    const logs = outgoingLogs(database, [...newTasks.map(({ id }) => id), forest.id], write);
    const pushed = await pushLogs(clone, refs, logs);
    for (const { id } of newTasks) takeFreeTask(clone, pushed, id);

    const forestLog = logs.at(-1)?.log;
    if (forestLog) await storeForest(clone, forestLog);
    return pushed;
  }
  return untilPushed(remote, [forest.id], push, { fetched });
}
