import { type Box, Graph } from "../parts/graph.tsx";
import type { Arrow } from "../parts/layout.ts";

interface ForestTask {
  readonly name: string;
  readonly title: string;
  readonly status: string;
  readonly needs: readonly string[];
  readonly contracts: readonly string[];
  /** Once it has begun. */
  readonly id?: string | null;
}

/** Beyond this many tasks, long lines would hide the rest, and take seconds to place. */
const MAX_WITH_ALL_LINES = 30;

/**
 * Only the needs that do not follow from others. The deepest of a task's needs places it, which puts it after all the
 * rest too. `tasks` has each after those that it needs.
 */
function nearestArrows(tasks: readonly ForestTask[]): Arrow[] {
  const below = new Map<string, Set<string>>();
  const depths = new Map<string, number>();
  const depthOf = (name = "") => depths.get(name) ?? 0;
  return tasks.flatMap(({ name, needs }) => {
    const implied = new Set(needs.flatMap((need) => [...(below.get(need) ?? [])]));
    const nearest = needs.filter((need) => !implied.has(need)).sort((a, b) => depthOf(b) - depthOf(a));
    below.set(name, new Set([...implied, ...needs]));
    depths.set(name, depthOf(nearest[0]) + 1);
    return nearest.map((from, index): Arrow => ({ from, to: name, kind: index > 0 ? "direct" : undefined }));
  });
}

function allArrows(tasks: readonly ForestTask[]): Arrow[] {
  return tasks.flatMap(({ name, needs, contracts }) => [
    ...needs.map((from): Arrow => ({ from, to: name })),
    ...contracts.map((each): Arrow => ({ from: contractId(each), to: name, kind: "loose" })),
  ]);
}

const contractId = (name: string) => `contract ${name}`;

/** An arrow runs from a task to one that needs it, and a dotted line from a contract to a task that rests on it. */
export function ForestGraph({ tasks }: { tasks: readonly ForestTask[] }) {
  const isLarge = tasks.length > MAX_WITH_ALL_LINES;
  const contracts = isLarge ? [] : [...new Set(tasks.flatMap((task) => task.contracts))];
  const boxes: Box[] = [
    ...tasks.map(({ name, title, status, id }) => ({
      id: name,
      label: title,
      state: status,
      note: name,
      href: id ? `/tasks/${id}` : undefined,
    })),
    ...contracts.map((name) => ({ id: contractId(name), label: name, state: "contract", isRound: true })),
  ];
  const arrows = isLarge ? nearestArrows(tasks) : allArrows(tasks);
  return (
    <>
      <Graph label="The forest's tasks" boxes={boxes} arrows={arrows} direction="LR" width={200} height={48} />
      {isLarge && (
        <p className="quiet">
          Contracts are left out, and so is a need that follows from others. A faint arrow may pass behind other tasks.
        </p>
      )}
    </>
  );
}
