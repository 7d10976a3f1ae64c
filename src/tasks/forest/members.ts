/** How each use case of a forest stands, and so how the forest does. */
import type { Database } from "../../store/database.ts";
import { loadTask } from "../log.ts";
import { type Status, statusOf, type Task } from "../task.ts";
import { type Forest, isSame, planOf, tipsOf } from "./forest.ts";
import type { UseCase } from "./plan.ts";

export interface Member {
  readonly useCase: UseCase;
  /** Unless it has yet to begin. */
  readonly task?: Task;
  /** `pending`: it needs a task that is under way. `blocked`: it needs one that cannot go on by itself. */
  readonly status: Status | "pending" | "blocked";
  /** The names of the tasks that block it. */
  readonly blockers: readonly string[];
}

/** By name, the tasks that have begun. */
export function loadMembers(database: Database, { begun }: Forest): Map<string, Task> {
  return new Map([...begun].map(([name, { task }]) => [name, loadTask(database, task)]));
}

/** What a task is made from. The rest of its entry can change while it runs. */
export function isSameWork(one: UseCase | undefined, other: UseCase | undefined): boolean {
  const work = (useCase?: UseCase) => useCase && { ...useCase, contracts: [], rollback: "" };
  return isSame(work(one), work(other));
}

export function membersOf(
  forest: Forest,
  tasks: ReadonlyMap<string, Task>,
  isLocked: (task: Task) => boolean,
  plan = planOf(forest),
): Member[] {
  const members = new Map<string, Member>();
  const tips = new Set(tipsOf(forest));
  for (const useCase of plan.tasks) {
    const task = tasks.get(useCase.name);
    // A task can have joined, or begun from a join, on the side of a fork that was given up.
    const isStray = task && !forest.joined.has(useCase.name) && (task.delivery || !tips.has(task.base));
    const isReplaced = task?.cancelled ? !isSameWork(useCase, forest.begun.get(useCase.name)?.as) : isStray;

    if (task && !isReplaced) {
      // Asking for the lock opens a file, so it is done only where it decides.
      const isRunning = statusOf(task, false) === "ready" && isLocked(task);
      members.set(useCase.name, { useCase, task, status: statusOf(task, isRunning), blockers: [] });
    } else if (forest.cancelled) {
      members.set(useCase.name, { useCase, status: "cancelled", blockers: [] });
    } else {
      const needed = useCase.needs.map((name) => members.get(name)).filter((member) => member !== undefined);
      members.set(useCase.name, { useCase, ...statusBeforeStart(needed) });
    }
  }
  return [...members.values()];
}

function statusBeforeStart(needed: readonly Member[]): Pick<Member, "status" | "blockers"> {
  const stuck = needed.flatMap(({ useCase, status, blockers }) =>
    /^(waiting|failed|cancelled)$/.test(status) ? useCase.name : blockers,
  );
  if (stuck.length > 0) return { status: "blocked", blockers: [...new Set(stuck)] };
  return { status: needed.every(({ status }) => status === "done") ? "ready" : "pending", blockers: [] };
}

/** `isLocked`: whether a runner has the forest. */
export function forestStatus({ cancelled, proposal }: Forest, members: readonly Member[], isLocked: boolean): Status {
  const has = (status: Status) => members.some((member) => member.status === status);
  if (cancelled) return "cancelled";
  if (proposal) return "waiting";
  if (members.every(({ status }) => status === "done")) return "done";
  if (isLocked || has("running")) return "running";
  if (has("ready")) return "ready";
  return has("waiting") ? "waiting" : "failed";
}
