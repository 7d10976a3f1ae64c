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
  const [members, tips] = [new Map<string, Member>(), new Set(tipsOf(forest))];
  for (const useCase of plan.tasks) {
    const task = tasks.get(useCase.name);
    // A task can have joined, or begun from a join, on the side of a fork that was given up.
    const isStray = task && !forest.joined.has(useCase.name) && (task.delivery || !tips.has(task.base));
    const isReplaced = task?.cancelled ? !isSameWork(useCase, forest.begun.get(useCase.name)?.as) : isStray;
    const needed = useCase.needs.flatMap((name) => members.get(name) ?? []);
    members.set(
      useCase.name,
      task && !isReplaced
        ? { useCase, task, status: statusOf(task, statusOf(task, false) === "ready" && isLocked(task)), blockers: [] }
        : { useCase, ...(forest.cancelled ? { status: "cancelled", blockers: [] } : standingBelow(needed)) },
    );
  }
  return [...members.values()];
}

function standingBelow(needed: readonly Member[]): Pick<Member, "status" | "blockers"> {
  const stuck = needed.flatMap(({ useCase, status, blockers }) =>
    /^(waiting|failed|cancelled)$/.test(status) ? useCase.name : blockers,
  );
  if (stuck.length > 0) return { status: "blocked", blockers: [...new Set(stuck)] };
  return { status: needed.every(({ status }) => status === "done") ? "ready" : "pending", blockers: [] };
}

/** `held`: whether a runner has the forest. */
export function forestStatus({ cancelled, proposal }: Forest, members: readonly Member[], held: boolean): Status {
  const has = (status: Status) => members.some((member) => member.status === status);
  if (cancelled) return "cancelled";
  if (proposal) return "waiting";
  if (members.every(({ status }) => status === "done")) return "done";
  if (held || has("running")) return "running";
  return has("ready") ? "ready" : has("waiting") ? "waiting" : "failed";
}
