/** Runs a forest's ready tasks side by side, each as the embedded runner would alone. */
import { setMaxListeners } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import type { Database } from "../../store/database.ts";
import { type EventActor, newId } from "../../tasks/chain.ts";
import type { TaskDefinition } from "../../tasks/events.ts";
import { appendToForest, refreshForest } from "../../tasks/forest/forest.ts";
import { loadMembers, type Member, membersOf } from "../../tasks/forest/members.ts";
import type { ForestPlan, UseCase } from "../../tasks/forest/plan.ts";
import { isTaskLocked, lockTask } from "../../tasks/lock.ts";
import { insertTask, loadTask, refresh } from "../../tasks/log.ts";
import { isOver, type Task } from "../../tasks/task.ts";
import { messageOf, orUndefined } from "../../text/errors.ts";
import type { Repo } from "../../tree/repo.ts";
import { storeFolder } from "../../workspace/repository.ts";
import type { Catalogue } from "../catalogue.ts";
import { definitionFor } from "./definitions.ts";
import { IN_THE_WAY, type Integration } from "./integration.ts";

/** `repo` is the user's own. The caller has the forest's lock, and `plan` is its approved one. */
export interface Growing {
  readonly database: Database;
  readonly repo: Repo;
  readonly catalogue: Catalogue;
  readonly integration: Integration;
  readonly plan: ForestPlan;
  readonly by: EventActor;
  readonly jobs: number;
  readonly signal: AbortSignal;
  /** Takes a task, whose lock the caller has, as far as it goes. `isFirst`: for the first time in this run. */
  carry(task: Task, isFirst: boolean): Promise<void>;
  onChange(members: readonly Member[]): void;
}

/** How soon it is seen that a person has let a task go on. */
const POLL_MS = 500;

/** Goes on until no task can. Returns, by name, what kept a task from running at all. */
export async function runForest(growing: Growing): Promise<Map<string, string>> {
  const { database, repo, integration, plan, jobs, signal } = growing;
  const { forest } = integration;
  const store = storeFolder(repo.worktree);
  const tasks = loadMembers(database, forest);
  const running = new Map<string, Promise<void>>();
  const visited = new Set<string>();
  const problems = new Map<string, string>();
  setMaxListeners(0, signal);

  /** Once in each run, as `run` would for it alone. After that, only if it has a step to take. */
  function isDue({ useCase: { name }, task, status }: Member): boolean {
    if (running.has(name) || problems.has(name) || status === "running") return false;
    if (!task || status === "ready") return status === "ready";
    if (isOver(task)) return false;

    const { halt } = task;
    const hasStep = () =>
      halt ? halt.sign === IN_THE_WAY && !integration.obstacle() : integration.arrivalsFor(task).shared.length > 0;
    // A person may have it at a prompt.
    return (!visited.has(name) || hasStep()) && !isTaskLocked(store, task.id);
  }

  async function work({ useCase, task: known }: Member): Promise<void> {
    const task = known ?? begin(growing, useCase);
    tasks.set(useCase.name, task);
    const release = lockTask(store, task.id);
    if (!release) return;

    const isFirst = !visited.has(useCase.name);
    visited.add(useCase.name);
    await growing.carry(task, isFirst).finally(release);
  }

  function launch(member: Member): void {
    const { name } = member.useCase;
    const ended = work(member).catch((error) => void problems.set(name, messageOf(error)));
    running.set(
      name,
      ended.finally(() => running.delete(name)),
    );
  }

  function look(): Member[] {
    for (const [name, task] of tasks) if (!isOver(task) && !running.has(name)) refresh(database, task);
    // After them, so that it has the join of each that another runner has delivered.
    refreshForest(database, forest);

    const isTaken = (task: Task) => running.has(task.forest?.name ?? "") || isTaskLocked(store, task.id);
    const members = membersOf(forest, tasks, isTaken, plan);
    growing.onChange(members);
    return members;
  }

  try {
    while (!signal.aborted && !forest.cancelled) {
      const members = look();
      const due = forest.cancelled ? [] : members.filter(isDue);
      // What has begun goes first, since the longer it waits the more it has to merge.
      const [first] = [...due.filter(({ task }) => task), ...due];
      if (first && running.size < jobs) {
        launch(first);
        await new Promise(setImmediate);
      } else if (running.size > 0 || members.some(({ status }) => status === "running")) await oneEnds(running);
      else break;
    }
  } finally {
    await Promise.all(running.values());
  }
  orUndefined(look);
  return problems;
}

async function oneEnds(running: ReadonlyMap<string, Promise<void>>): Promise<void> {
  const timer = new AbortController();
  await Promise.race([...running.values(), sleep(POLL_MS, undefined, { signal: timer.signal })]);
  timer.abort();
}

/** From the integration branch as it is, which has the work of all that the task needs. */
export function definitionIn(
  { repo, catalogue, integration, plan }: Pick<Growing, "repo" | "catalogue" | "integration" | "plan">,
  id: string,
  useCase: UseCase,
): TaskDefinition {
  const definition = definitionFor(repo, catalogue, id, plan, useCase, integration.tip);
  const forest = { id: integration.forest.id, name: useCase.name };
  return { ...definition, forest, checks: integration.checksFor(definition) };
}

function begin(growing: Growing, useCase: UseCase): Task {
  const { database, integration, by } = growing;
  const { forest } = integration;
  const id = newId("t");
  const definition = definitionIn(growing, id, useCase);
  appendToForest(database, forest, by, () => {
    if (forest.cancelled) throw new Error("the forest is cancelled");

    insertTask(database, id, by, definition);
    return [{ type: "begun", name: useCase.name, task: id }];
  });
  return loadTask(database, id);
}
