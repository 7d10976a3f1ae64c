/** The terminal as the person's side of a run. */

import { callerIn } from "../../hosts/caller.ts";
import { approveGate, type Deciding, lookAtGate, noteShown, rejectGate } from "../../runner/decide.ts";
import type { Frontend, GateAnswer } from "../../runner/frontend.ts";
import { approveAsSeen, rejectPlan } from "../../runner/planner/plan-gate.ts";
import type { Project } from "../../runner/project.ts";
import type { RunRequest, TaskRunOptions } from "../../runner/start.ts";
import { type FailureType, REJECTION_TYPES } from "../../tasks/contract.ts";
import { type Forest, refreshForest } from "../../tasks/forest/forest.ts";
import { gateLines } from "../../tasks/gate.ts";
import { refresh } from "../../tasks/log.ts";
import { messageOf } from "../../text/errors.ts";
import { ask, isAtTerminal } from "../terminal/ask.ts";
import { ForestProgress } from "../terminal/forest-progress.ts";
import { interruption } from "../terminal/invocation.ts";
import { Progress } from "../terminal/progress.ts";
import { say } from "../terminal/report.ts";
import { lapseOf } from "./gate.ts";
import { presentPlan } from "./plan-gate.ts";

export const TERMINAL: Frontend = {
  say,
  interruption,
  watchTask: (task) => new Progress(task),
  watchForest: () => new ForestProgress(),
  canAsk: isAtTerminal,
  confirm,
  askAtGate,
  askForPlan,
};

export function runRequestOf(project: Project, options: TaskRunOptions): RunRequest {
  return { ...project, caller: callerIn(project.worktree), frontend: TERMINAL, options };
}

const APPROVE = /^(a(pprove)?|y(es)?)$/i;
const REJECT = /^(r(eject)?|no?)$/i;
const LATER = /^l(ater)?$/i;

async function confirm(question: string): Promise<boolean> {
  const answer = await ask(`${question} [y/N] `);
  return /^y(es)?$/i.test(answer ?? "");
}

async function askAtGate(deciding: Deciding, isOvertaken = () => false): Promise<GateAnswer> {
  const { database, task } = deciding;
  const shown = await lookAtGate(deciding);
  const { gate } = shown;
  say("", ...gateLines(shown));
  noteShown(deciding, gate);

  const isOpen = () => task.gate?.number === gate.number;
  function isMoot(): boolean {
    refresh(database, task);
    return !isOpen() || isOvertaken();
  }

  const choices = gate.options.map(({ id }) => `${id}, `).join("");
  while (isOpen()) {
    const answer = await ask(`Answer ${choices}approve, reject or later: `, isMoot);
    if (answer === undefined) return "interrupted";
    if (isMoot() && (answer === "" || !isOpen())) return "elsewhere";

    const isOption = gate.options.some(({ id }) => id.toLowerCase() === answer.toLowerCase());
    if (!isOption && LATER.test(answer)) return "later";

    try {
      if (isOption || APPROVE.test(answer)) {
        const lapsed = await approveGate(deciding, gate, isOption ? answer : undefined);
        if (lapsed) say(lapseOf(task.id, lapsed));
        return "decided";
      }
      if (REJECT.test(answer)) {
        const rejection = await askForRejection();
        if (rejection) rejectGate(deciding, gate, rejection.reason, rejection.type);
      }
    } catch (error) {
      say(messageOf(error));
    }
  }
  return "decided";
}

/** Undefined if the person ends the input at the second question. */
async function askForRejection(): Promise<{ reason: string; type?: FailureType } | undefined> {
  const reason = (await ask("Why? ")) ?? "";
  const written = reason && (await ask(`What is at fault (${REJECTION_TYPES.join(", ")}; or just Enter)? `));
  if (written === undefined) return undefined;

  const type = REJECTION_TYPES.find((each) => each === written.toLowerCase());
  if (written && !type) throw new Error("That is not one of them, so nothing is rejected.");
  return { reason, type };
}

async function askForPlan(project: Project, forest: Forest): Promise<boolean> {
  say("", ...presentPlan(project, forest));
  const known = forest.events.length;
  function isMoot(): boolean {
    refreshForest(project.database, forest);
    return forest.events.length > known;
  }

  for (;;) {
    const answer = await ask("Answer approve, reject or later: ", isMoot);
    const isDecidedElsewhere = isMoot();
    if (answer === undefined || LATER.test(answer) || forest.cancelled) return false;
    if (isDecidedElsewhere) return true;

    if (APPROVE.test(answer)) {
      const refusal = approveAsSeen(project, forest);
      if (refusal) say(`Nothing is approved, since ${forest.file} has changed.`);
      return true;
    }

    const reason = REJECT.test(answer) && (await ask("Why? "));
    if (reason) {
      rejectPlan(project, forest, reason);
      return true;
    }
  }
}
