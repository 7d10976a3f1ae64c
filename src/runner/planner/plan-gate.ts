/** The gate at which a person approves a forest's plan. */

import { mkdirSync } from "node:fs";
import { dirname } from "node:path";
import { callerIn } from "../../hosts/caller.ts";
import { assertAskedEarlier } from "../../tasks/chain.ts";
import { shownPath } from "../../tasks/folder.ts";
import { appendToForest, type Forest, type ForestPayload, refreshForest } from "../../tasks/forest/forest.ts";
import { lockTask } from "../../tasks/lock.ts";
import { orUndefined } from "../../text/errors.ts";
import { readText, writeAtomically } from "../../workspace/files.ts";
import { reasonIn } from "../decide.ts";
import { notifyIfDone } from "../notify.ts";
import type { Project, TaskStore } from "../project.ts";
import { editedPlan, takeEdits } from "./forest-file.ts";

export function proposalOf({ id, proposal, cancelled }: Forest): NonNullable<Forest["proposal"]> {
  if (!proposal || cancelled)
    throw new Error(`No gate of forest ${id} is open. \`holdstrue gate list\` has those of its tasks.`);
  return proposal;
}

/** Makes what the file says the plan at the gate, unless a runner has the forest. Returns whether it could. */
export function rereadPlan(project: Project, forest: Forest): boolean {
  const release = lockTask(project.store, forest.id);
  try {
    refreshForest(project.database, forest);
    if (release) takeEdits(project, forest);
    return release !== undefined;
  } finally {
    release?.();
  }
}

/** Remembers on this machine which plan a person has been shown. */
export function notePlanShown({ store, worktree }: TaskStore, forest: Forest): void {
  if (callerIn(worktree).kind !== "person") return;

  const path = shownPath(store, forest.id);
  orUndefined(() => {
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    writeAtomically(path, String(forest.proposal?.number));
  });
}

/** The number of the plan that a person was last shown at a terminal, or 0 if they have approved one since. */
function lastShown({ store }: TaskStore, { id, events }: Forest): number {
  const seen = Number(readText(shownPath(store, id)) ?? 0);
  return events.slice(seen).some(({ payload }) => payload.type === "approved") ? 0 : seen;
}

/** Approves the plan only if it is still as the person saw it. Returns why nothing was approved, if so. */
export function approveAsSeen(project: Project, forest: Forest, seen = lastShown(project, forest)): string | undefined {
  const changed = `Nothing is approved: ${forest.file} has changed since it was shown. \`holdstrue gate show ${forest.id}\` has the plan as it is now.`;
  if (editedPlan(project.repo, forest)) return changed;

  const { number } = proposalOf(forest);
  if (seen > 0 && seen !== number) return changed;

  // A rejected plan stays at the gate, and is not proposed again unless it changes.
  const sinceProposed = forest.events.slice(number - 1);
  const asked = sinceProposed.findLast(({ payload }) => payload.type === "rejected") ?? sinceProposed[0];
  assertAskedEarlier(forest.id, asked);

  decide(project, forest, { type: "approved" });
  notifyIfDone(project, forest);
  return undefined;
}

export function rejectPlan(tasks: TaskStore, forest: Forest, reason: string): undefined {
  decide(tasks, forest, { type: "rejected", reason: reasonIn(reason) });
}

function decide({ database, worktree }: TaskStore, forest: Forest, payload: ForestPayload): void {
  const { number } = proposalOf(forest);
  appendToForest(database, forest, callerIn(worktree), () => {
    if (proposalOf(forest).number === number) return [payload];
    throw new Error(`The plan has changed. Look at it again: \`holdstrue gate show ${forest.id}\`.`);
  });
}
