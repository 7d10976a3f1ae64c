/** A gate for the page, and the decisions on it. */

import { existsSync } from "node:fs";
import { createTwoFilesPatch } from "diff";
import { branchEdits } from "../runner/branch-edits.ts";
import { approveGate, type Deciding, gateOf, lookAtGate, rejectGate } from "../runner/decide.ts";
import { editedPlan } from "../runner/planner/forest-file.ts";
import { approveAsSeen, rejectPlan, rereadPlan } from "../runner/planner/plan-gate.ts";
import type { Project } from "../runner/project.ts";
import { nounOf } from "../tasks/chain.ts";
import type { FailureType } from "../tasks/contract.ts";
import type { Gate } from "../tasks/events.ts";
import { type Forest, isAtGate, loadForest, planOf } from "../tasks/forest/forest.ts";
import { forestGateData, planLines } from "../tasks/forest/gate.ts";
import type { ForestPlan } from "../tasks/forest/plan.ts";
import { gateData } from "../tasks/gate.ts";
import { behindOf, loadTask, worktreePath } from "../tasks/log.ts";
import type { Task } from "../tasks/task.ts";
import { messageOf, orUndefined } from "../text/errors.ts";
import { worktreeAt } from "../workspace/repository.ts";
import type { Backend } from "./backend.ts";
import { type FileDiff, filesIn } from "./diff.ts";

export interface GateView extends Omit<ReturnType<typeof gateData>, "diff"> {
  readonly number: number;
  /** The files that `diff` shows. */
  readonly tree?: string;
  readonly diff: readonly FileDiff[];
  /** What differs from the gate that was seen, if that has lapsed or given way to this one. */
  readonly change: readonly FileDiff[];
  /** For a forest, with how it differs from the plan that was approved. */
  readonly plan?: ForestPlan;
  readonly changes?: readonly string[];
}

/** The gate on the screen: the number of the event that opened it, and its `tree`. */
interface Seen {
  readonly seen?: number;
  readonly tree?: string;
}

/** With neither, no gate is open. */
export interface GateLook {
  readonly gate?: GateView;
  readonly needsWorktree?: true;
}

/** It changes no worktree and no log. */
export async function lookFor(project: Project, id: string, { seen, tree: shownTree }: Seen): Promise<GateLook> {
  const { database, repo } = project;
  if (nounOf(id) === "forest") return { gate: planView(project, loadForest(database, id), seen) };

  const task = loadTask(database, id);
  if (!task.gate) return {};

  const root = worktreePath(database, id);
  const worktree = root !== undefined && existsSync(root) ? worktreeAt(root) : null;
  if (worktree === null || behindOf(database, id) !== undefined || (worktree && branchEdits(worktree, task)))
    return { needsWorktree: true };

  const { files, ...shown } = await lookAtGate({ database, task, repo });
  const { tree } = files.latest;
  const { number } = shown.gate;
  const since = shownTree && shownTree !== tree ? shownTree : shown.lapsed && shown.gate.tree;
  // Git may have collected the earlier tree.
  const change = since && orUndefined(() => files.diffFrom(since));
  const changes = [...wordingDiff(task, shown.gate, seen), ...filesIn(change ?? "")];
  return { gate: { ...gateData(shown), number, tree, diff: filesIn(shown.diff), change: changes } };
}

/** A design is in no file, so a gate that is asked anew can differ in its words alone. */
function wordingDiff({ events }: Task, gate: Gate, seen = 0): FileDiff[] {
  const earlier = events[seen - 1]?.payload;
  const linesOf = ({ question, background, recommendation, options, risks }: Gate) => [
    ...[question, background, recommendation],
    ...options.map(({ id, label }) => `Option ${id}: ${label}`),
    ...risks.map((risk) => `Risk: ${risk}`),
  ];
  const isSameStage = earlier?.type === "asked" && earlier.gate.stage === gate.stage;
  return isSameStage ? linesDiff("What the gate says", linesOf(earlier.gate), linesOf(gate)) : [];
}

/** Does what `gate show` does before it shows. Returns why it could not, if so. */
export async function prepare(project: Project, id: string): Promise<string | undefined> {
  const { database, repo } = project;
  if (nounOf(id) !== "forest") return void (await lookAtGate({ database, repo, task: loadTask(database, id) }));
  return rereadPlan(project, loadForest(database, id))
    ? undefined
    : "A runner has this forest. Answer it there, or end it and try again.";
}

function planView({ repo }: Project, forest: Forest, seen: number | undefined): GateView | undefined {
  const { proposal, events, file } = forest;
  if (!proposal || !isAtGate(forest)) return undefined;

  const view = { ...forestGateData(forest), number: proposal.number, diff: [], change: [] };
  const earlier = events[(seen ?? proposal.number) - 1]?.payload;
  try {
    const edited = editedPlan(repo, forest);
    const change = earlier?.type === "planned" ? planDiff(file, earlier.plan, edited ?? planOf(forest)) : [];
    return { ...view, change, lapsed: edited ? `${file} changed` : null };
  } catch (error) {
    return { ...view, lapsed: `${file} changed, and has a mistake (${messageOf(error).replace(/\.$/, "")})` };
  }
}

function planDiff(file: string, before: ForestPlan, after: ForestPlan): FileDiff[] {
  const linesOf = (plan: ForestPlan) => [plan.title, ...planLines(plan)];
  return linesDiff(`The plan in ${file}`, linesOf(before), linesOf(after));
}

function linesDiff(path: string, before: readonly string[], after: readonly string[]): FileDiff[] {
  const files = filesIn(createTwoFilesPatch("text", "text", `${before.join("\n")}\n`, `${after.join("\n")}\n`));
  return files.filter(({ hunks }) => hunks.length > 0).map((each) => ({ ...each, path }));
}

const ASKED_ANEW = "the gate was asked anew after you opened it.";

export function decidingOn({ by }: Backend, { database, repo }: Project, id: string): Deciding {
  return { database, repo, by, task: loadTask(database, id) };
}

/** Returns why nothing was approved, if so. */
export async function approve(
  backend: Backend,
  id: string,
  { seen, tree, option }: Seen & { seen: number; option?: string },
): Promise<string | undefined> {
  const project = backend.open();
  if (nounOf(id) === "forest") {
    const forest = loadForest(project.database, id);
    // A command can approve a rejected plan. The page has not shown the rejection.
    if (forest.proposal?.rejection !== undefined)
      return "Nothing is approved: the plan was rejected after you opened it.";
    return approveAsSeen(project, forest, seen) && `Nothing is approved: ${forest.file} changed after you opened it.`;
  }

  const deciding = decidingOn(backend, project, id);
  const gate = gateOf(deciding.task);
  if (gate.number !== seen) return `Nothing is approved: ${ASKED_ANEW}`;

  const lapsed = await approveGate(deciding, gate, option, tree);
  return lapsed && `Nothing is approved: ${lapsed} after the gate opened.`;
}

/** Returns why nothing was rejected, if so. */
export function reject(
  backend: Backend,
  id: string,
  { seen, reason, type }: { seen: number; reason: string; type?: FailureType },
): string | undefined {
  const project = backend.open();
  if (nounOf(id) === "forest") {
    const forest = loadForest(project.database, id);
    if (forest.proposal && forest.proposal.number !== seen) return `Nothing is rejected: ${ASKED_ANEW}`;
    return rejectPlan(project, forest, reason);
  }

  const deciding = decidingOn(backend, project, id);
  const gate = gateOf(deciding.task);
  if (gate.number !== seen) return `Nothing is rejected: ${ASKED_ANEW}`;
  return void rejectGate(deciding, gate, reason, type);
}
