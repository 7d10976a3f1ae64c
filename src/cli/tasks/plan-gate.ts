/** The gate at which a person approves a forest's plan. */

import { mkdirSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { ask, assertPerson, callerIn } from "../../hosts/caller.ts";
import { reasonIn } from "../../runner/decide.ts";
import { notifyIfDone } from "../../runner/notify.ts";
import { editedPlan, findForest, takeEdits } from "../../runner/planner/forest-file.ts";
import { repoOf } from "../../session/open-repo.ts";
import { assertAskedEarlier } from "../../tasks/chain.ts";
import { shownPath } from "../../tasks/folder.ts";
import { describeForestEvent } from "../../tasks/forest/card.ts";
import { appendToForest, type Forest, type ForestPayload, refreshForest } from "../../tasks/forest/forest.ts";
import { forestGateData, forestGateLines } from "../../tasks/forest/gate.ts";
import { lockTask } from "../../tasks/lock.ts";
import { orUndefined } from "../../text/errors.ts";
import type { Repo } from "../../tree/repo.ts";
import { readText } from "../../workspace/files.ts";
import { type Report, say } from "../terminal/report.ts";
import { reportForest } from "./forest.ts";
import { type Opened, openTasks } from "./task.ts";

/** Remembers on this machine which plan a person has been shown. */
export function shownPlan(opened: Opened, forest: Forest): string[] {
  const path = shownPath(opened.store, forest.id);
  if (callerIn(opened.worktree).kind === "person")
    orUndefined(() => {
      mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
      writeFileSync(path, String(forest.proposal?.number));
    });
  return forestGateLines(forest);
}

function proposalOf({ id, proposal, cancelled }: Forest): NonNullable<Forest["proposal"]> {
  if (!proposal || cancelled)
    throw new Error(`No gate of forest ${id} is open. \`holdstrue gate list\` has those of its tasks.`);
  return proposal;
}

/** Makes what the file says the plan at the gate, unless a runner has the forest. Returns whether it could. */
export function rereadPlan(opened: Opened, forest: Forest): boolean {
  const release = lockTask(opened.store, forest.id);
  try {
    refreshForest(opened.database, forest);
    if (release) takeEdits(opened, repoOf(opened.worktree), forest);
    return release !== undefined;
  } finally {
    release?.();
  }
}

export function showPlan(written: string): Report {
  const opened = openTasks();
  const forest = findForest(opened, written);
  rereadPlan(opened, forest);
  proposalOf(forest);
  return { data: forestGateData(forest), lines: shownPlan(opened, forest) };
}

function decide(opened: Opened, forest: Forest, payload: ForestPayload): void {
  const { number } = proposalOf(forest);
  appendToForest(opened.database, forest, callerIn(opened.worktree), () => {
    if (proposalOf(forest).number === number) return [payload];
    throw new Error(`The plan has changed. Look at it again: \`holdstrue gate show ${forest.id}\`.`);
  });
}

/** The number of the plan that a person was last shown at a terminal, unless they have approved one since. */
function lastShown({ store }: Opened, { id, events }: Forest): number {
  const seen = Number(readText(shownPath(store, id)) ?? 0);
  return events.slice(seen).some(({ payload }) => payload.type === "approved") ? 0 : seen;
}

/** Returns why nothing was approved, if so. */
export function approveAsSeen(
  opened: Opened,
  repo: Repo,
  forest: Forest,
  seen = lastShown(opened, forest),
): string | undefined {
  const hasMovedOn = seen > 0 && seen !== forest.proposal?.number;
  if (editedPlan(repo, forest) || (proposalOf(forest) && hasMovedOn))
    return `Nothing is approved: ${forest.file} has changed since it was shown. \`holdstrue gate show ${forest.id}\` has the plan as it is now.`;

  // A rejected plan stays at the gate, and is not proposed again unless it changes.
  const sinceProposed = forest.events.slice(proposalOf(forest).number - 1);
  assertAskedEarlier(
    forest.id,
    sinceProposed.findLast(({ payload }) => payload.type === "rejected") ?? sinceProposed[0],
  );
  decide(opened, forest, { type: "approved" });
  notifyIfDone(opened.database, repo, forest);
  return undefined;
}

export function rejectWith(opened: Opened, forest: Forest, reason: string): undefined {
  decide(opened, forest, { type: "rejected", reason: reasonIn(reason) });
}

function deciding(written: string, what: string, work: (opened: Opened, forest: Forest) => string | undefined): Report {
  const opened = openTasks();
  assertPerson(callerIn(opened.worktree), what);

  const forest = findForest(opened, written);
  const refusal = work(opened, forest);
  const { data, lines } = reportForest(opened, forest);
  if (refusal) return { data: { ...data, refusal }, lines: [refusal], exitCode: 1 };
  return { data, lines: [...forest.events.slice(-1).flatMap(describeForestEvent), "", ...lines] };
}

export function approvePlan(written: string, { option }: { option?: string }): Report {
  if (option !== undefined) throw new Error("A forest's gate has no options. Edit its file instead.");
  return deciding(written, "approve a gate", (opened, forest) =>
    approveAsSeen(opened, repoOf(opened.worktree), forest),
  );
}

export function rejectPlan(written: string, { reason }: { reason: string }): Report {
  return deciding(written, "reject a gate", (opened, forest) => rejectWith(opened, forest, reason));
}

/** Asks at the terminal, while the caller holds the forest. Returns whether the person has decided. */
export async function askForPlan(opened: Opened, repo: Repo, forest: Forest): Promise<boolean> {
  say("", ...shownPlan(opened, forest));
  const known = forest.events.length;
  function isMoot(): boolean {
    refreshForest(opened.database, forest);
    return forest.events.length > known;
  }
  for (;;) {
    const answer = await ask("Answer approve, reject or later: ", isMoot);
    const isDecided = isMoot();
    if (answer === undefined || /^l(ater)?$/i.test(answer) || forest.cancelled) return false;
    if (isDecided) return true;

    const reason = /^(r(eject)?|no?)$/i.test(answer) && (await ask("Why? "));
    if (reason) rejectWith(opened, forest, reason);
    else if (!/^(a(pprove)?|y(es)?)$/i.test(answer)) continue;
    else if (approveAsSeen(opened, repo, forest)) say(`Nothing is approved, since ${forest.file} has changed.`);
    return true;
  }
}
