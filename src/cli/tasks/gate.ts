import { assertPerson, callerIn } from "../../hosts/caller.ts";
import {
  amendTask,
  approveGate,
  type Deciding,
  gateOf,
  hasMovedOn,
  lookAtGate,
  noteShown,
  rejectGate,
} from "../../runner/decide.ts";
import { loadForests, loadTasks } from "../../runner/load-all.ts";
import { repoOf } from "../../session/open-repo.ts";
import type { FailureType } from "../../tasks/contract.ts";
import { isAtGate, planOf } from "../../tasks/forest/forest.ts";
import { forestGateSummary, forestQuestion } from "../../tasks/forest/gate.ts";
import { gateData, gateLines, gateSummary } from "../../tasks/gate.ts";
import { findTask } from "../../tasks/log.ts";
import { describeEvent } from "../../tasks/trace.ts";
import type { Report } from "../terminal/report.ts";
import { reportCard } from "./cards.ts";
import { openTasks } from "./open.ts";

export function list(): Report {
  const opened = openTasks();
  const ofTasks = loadTasks(opened, "open");
  const gates = ofTasks.loaded.flatMap((task) => (task.gate ? { task, gate: task.gate } : []));

  const ofForests = loadForests(opened, "open");
  const forests = ofForests.loaded.filter(isAtGate);

  const lines = [
    ...gates.map(({ task, gate }) => `${task.id} "${task.request.title}", at ${gate.stage}: ${gate.question}`),
    ...forests.map((forest) => `${forest.id} "${planOf(forest).title}", at plan: ${forestQuestion(forest)}`),
  ];
  return {
    data: { gates: [...gates.map(({ task, gate }) => gateSummary(task, gate)), ...forests.map(forestGateSummary)] },
    lines: lines.length > 0 ? lines.toReversed() : ["No gate is open."],
    problem: ofTasks.problem ?? ofForests.problem,
  };
}

export async function show(id: string): Promise<Report> {
  const { database, worktree } = openTasks();
  const given = { database, task: findTask(database, id), repo: repoOf(worktree) };
  const shown = await lookAtGate(given);
  if (callerIn(worktree).kind === "person") noteShown(given, shown.gate);
  return { data: gateData(shown), lines: gateLines(shown) };
}

/** Lets a person, and nobody else, do `what`. `work` returns why it was not done, if it was not. */
async function deciding(
  id: string,
  what: string,
  work: (deciding: Deciding) => Promise<string | undefined> | undefined,
): Promise<Report> {
  const opened = openTasks();
  const { database, worktree } = opened;
  const by = callerIn(worktree);
  assertPerson(by, what);

  const task = findTask(database, id);
  const known = task.events.length;
  const refusal = await work({ database, task, repo: repoOf(worktree), by });
  const { data, lines } = reportCard(opened, task);
  if (refusal) return { data: { ...data, refusal }, lines: [refusal], exitCode: 1 };

  const done = task.events.slice(known).filter(({ actor }) => actor.kind === "person");
  return { data, lines: [...done.flatMap(describeEvent), "", ...lines] };
}

export const lapseOf = (id: string, cause: string) =>
  `Nothing is approved: ${cause} after the gate opened. \`holdstrue run ${id}\` verifies the work and asks again.`;

export function approve(id: string, { option }: { option?: string }): Promise<Report> {
  return deciding(id, "approve a gate", async (given) => {
    if (hasMovedOn(given))
      return `Nothing is approved: the work has changed since you looked at it. \`holdstrue gate show ${given.task.id}\` has it as it is now.`;

    const lapsed = await approveGate(given, gateOf(given.task), option);
    return lapsed && lapseOf(given.task.id, lapsed);
  });
}

export function reject(id: string, { reason, type }: { reason: string; type?: FailureType }): Promise<Report> {
  return deciding(id, "reject a gate", (given) => void rejectGate(given, gateOf(given.task), reason, type));
}

export function amend(id: string, text: string, { set = {} }: { set?: Record<string, string> }): Promise<Report> {
  return deciding(id, "amend a task", (given) => void amendTask(given, text, set));
}
