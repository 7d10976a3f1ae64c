/** The order in which a forest's tasks are released. */
import type { UseCase } from "../../tasks/forest/plan.ts";
import { Mistake } from "../mistake.ts";

/** Each task after those that it needs, and otherwise as in `release` and then as written. Throws at a cycle. */
export function inOrder(tasks: readonly UseCase[], release: readonly string[]): UseCase[] {
  const byName = new Map(tasks.map((task) => [task.name, task]));
  const placed = new Set<UseCase>();
  const trail = new Set<string>();

  function place(name: string): void {
    const task = byName.get(name);
    if (!task || placed.has(task)) return;
    if (trail.has(name)) throw cycleThrough(name, [...trail]);

    trail.add(name);
    for (const need of task.needs) place(need);
    trail.delete(name);
    placed.add(task);
  }

  for (const name of [...release, ...byName.keys()]) place(name);
  const order = [...placed];
  assertAsReleased(order, release);
  return order;
}

function cycleThrough(name: string, trail: readonly string[]): Mistake {
  const cycle = [...trail.slice(trail.indexOf(name)), name];
  return new Mistake(
    ["tasks", name, "needs"],
    `a cycle, in which each needs the next: ${cycle.join(" -> ")}. Take out one of these needs.`,
  );
}

function assertAsReleased(order: readonly UseCase[], release: readonly string[]): void {
  const actual = order.map(({ name }) => name).filter((name) => release.includes(name));
  const index = release.findIndex((name, place) => name !== actual[place]);
  if (index >= 0)
    throw new Mistake(
      ["release", index],
      `"${release[index]}" cannot be released before "${actual[index]}", which it needs. Move it down.`,
    );
}
