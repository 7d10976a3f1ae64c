/** Loads many logs at once. One that is damaged does not hide the others. */

import { idsOf } from "../tasks/chain.ts";
import { type Forest, loadForest } from "../tasks/forest/forest.ts";
import { loadTask, taskIds } from "../tasks/log.ts";
import type { Task } from "../tasks/task.ts";
import { describeError } from "../workspace/user-files.ts";
import type { TaskStore } from "./project.ts";

export interface Loaded<Each> {
  readonly loaded: Each[];
  /** Why the others could not be loaded. */
  readonly problem?: string;
}

/** The latest first. */
export function loadTasks({ database }: TaskStore, which: "open" | "all"): Loaded<Task> {
  return loadEach(taskIds(database, which), (id) => loadTask(database, id));
}

export function loadForests({ database }: TaskStore, which: "open" | "all"): Loaded<Forest> {
  return loadEach(idsOf(database, "f", which), (id) => loadForest(database, id));
}

export function loadEach<Given, Each>(all: readonly Given[], load: (given: Given) => Each): Loaded<Each> {
  const loaded: Each[] = [];
  const problems: string[] = [];
  for (const given of all) {
    try {
      loaded.push(load(given));
    } catch (error) {
      problems.push(describeError(error));
    }
  }
  return { loaded, problem: problems.join(" ") || undefined };
}
