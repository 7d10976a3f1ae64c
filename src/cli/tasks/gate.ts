import { ask, assertPerson, callerIn } from "../../hosts/caller.ts";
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
import { repoOf } from "../../session/open-repo.ts";
import { type FailureType, REJECTION_TYPES } from "../../tasks/contract.ts";
import { isAtGate, planOf } from "../../tasks/forest/forest.ts";
import { forestGateSummary, forestQuestion } from "../../tasks/forest/gate.ts";
import { gateData, gateLines, gateSummary } from "../../tasks/gate.ts";
import { findTask, refresh } from "../../tasks/log.ts";
import { describeEvent } from "../../tasks/trace.ts";
import { messageOf } from "../../text/errors.ts";
import { type Report, say } from "../terminal/report.ts";
import { loadForests, loadTasks, openTasks, reportCard } from "./task.ts";

export function list(): Report {
  const opened = openTasks();
  const [{ tasks, problem }, loaded] = [loadTasks(opened, "open"), loadForests(opened, "open")];
  const gates = tasks.flatMap((task) => (task.gate ? { task, gate: task.gate } : []));
  const forests = loaded.forests.filter(isAtGate);
  const lines = [
    ...gates.map(({ task, gate }) => `${task.id} "${task.request.title}", at ${gate.stage}: ${gate.question}`),
    ...forests.map((forest) => `${forest.id} "${planOf(forest).title}", at plan: ${forestQuestion(forest)}`),
  ];
  return {
    data: { gates: [...gates.map(({ task, gate }) => gateSummary(task, gate)), ...forests.map(forestGateSummary)] },
    lines: lines.length > 0 ? lines.toReversed() : ["No gate is open."],
    problem: problem ?? loaded.problem,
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

const lapseOf = (id: string, cause: string) =>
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

/**
 * Asks at the terminal, until the person answers there or the gate is decided `elsewhere`, as in the dashboard.
 * `isOvertaken` can end the question for another cause.
 */
export async function askInPlace(
  given: Deciding,
  isOvertaken = () => false,
): Promise<"decided" | "elsewhere" | "later" | "interrupted"> {
  const shown = await lookAtGate(given);
  const { gate } = shown;
  say("", ...gateLines(shown));
  noteShown(given, gate);

  const choices = gate.options.length > 0 ? `${gate.options.map(({ id }) => id).join(", ")}, ` : "";
  while (given.task.gate?.number === gate.number) {
    const answer = await ask(`Answer ${choices}approve, reject or later: `, isMoot);
    if (answer === undefined) return "interrupted";
    if (isMoot() && (answer === "" || given.task.gate?.number !== gate.number)) return "elsewhere";
    if (/^l(ater)?$/i.test(answer) && !isOption(answer)) return "later";

    try {
      if (!isOption(answer) && /^(r(eject)?|no?)$/i.test(answer)) await rejectInPlace();
      else if (isOption(answer) || /^(a(pprove)?|y(es)?)$/i.test(answer)) {
        const lapsed = await approveGate(given, gate, isOption(answer) ? answer : undefined);
        if (lapsed) say(lapseOf(given.task.id, lapsed));
        return "decided";
      }
    } catch (error) {
      say(messageOf(error));
    }
  }
  return "decided";

  function isMoot(): boolean {
    refresh(given.database, given.task);
    return given.task.gate?.number !== gate.number || isOvertaken();
  }

  function isOption(answer: string): boolean {
    return gate.options.some(({ id }) => id.toLowerCase() === answer.toLowerCase());
  }

  async function rejectInPlace(): Promise<void> {
    const reason = (await ask("Why? ")) ?? "";
    const written = reason && (await ask(`What is at fault (${REJECTION_TYPES.join(", ")}; or just Enter)? `));
    const type = REJECTION_TYPES.find((each) => each === written?.toLowerCase());
    if (written && !type) throw new Error("That is not one of them, so nothing is rejected.");
    if (written !== undefined) rejectGate(given, gate, reason, type);
  }
}
