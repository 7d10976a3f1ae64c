/** What the `gate` commands do with a forest. */

import { assertPerson, callerIn } from "../../hosts/caller.ts";
import { findForest } from "../../runner/planner/forest-file.ts";
import { approveAsSeen, notePlanShown, proposalOf, rejectPlan, rereadPlan } from "../../runner/planner/plan-gate.ts";
import { projectOf, type TaskStore } from "../../runner/project.ts";
import { describeForestEvent } from "../../tasks/forest/card.ts";
import type { Forest } from "../../tasks/forest/forest.ts";
import { forestGateData, forestGateLines } from "../../tasks/forest/gate.ts";
import type { Report } from "../terminal/report.ts";
import { reportForest } from "./cards.ts";
import { openTasks } from "./open.ts";

/** The lines of the plan at the gate, which from now on counts as seen. */
export function presentPlan(opened: TaskStore, forest: Forest): string[] {
  notePlanShown(opened, forest);
  return forestGateLines(forest);
}

export function show(written: string): Report {
  const opened = openTasks();
  const forest = findForest(opened, written);
  rereadPlan(projectOf(opened), forest);
  // This throws if no plan is at the gate.
  proposalOf(forest);
  return { data: forestGateData(forest), lines: presentPlan(opened, forest) };
}

export function approve(written: string, { option }: { option?: string }): Report {
  if (option !== undefined) throw new Error("A forest's gate has no options. Edit its file instead.");
  return deciding(written, "approve a gate", (opened, forest) => approveAsSeen(projectOf(opened), forest));
}

export function reject(written: string, { reason }: { reason: string }): Report {
  return deciding(written, "reject a gate", (opened, forest) => rejectPlan(opened, forest, reason));
}

/** Lets a person, and nobody else, do `what`. `work` returns why it was not done, if it was not. */
function deciding(
  written: string,
  what: string,
  work: (opened: TaskStore, forest: Forest) => string | undefined,
): Report {
  const opened = openTasks();
  assertPerson(callerIn(opened.worktree), what);

  const forest = findForest(opened, written);
  const refusal = work(opened, forest);
  const { data, lines } = reportForest(opened, forest);
  if (refusal) return { data: { ...data, refusal }, lines: [refusal], exitCode: 1 };
  return { data, lines: [...forest.events.slice(-1).flatMap(describeForestEvent), "", ...lines] };
}
