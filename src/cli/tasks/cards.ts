/** The card of a task or a forest as a report, and the exit code of a run. */

import type { TaskStore } from "../../runner/project.ts";
import type { TaskRun } from "../../runner/run-alone.ts";
import { cardData, cardLines, cardOf } from "../../tasks/card.ts";
import type { StageFault } from "../../tasks/events.ts";
import { forestCardData, forestCardLines, forestCardOf } from "../../tasks/forest/card.ts";
import type { Forest } from "../../tasks/forest/forest.ts";
import { redactTexts } from "../../tasks/secrets/scan.ts";
import { type Status, statusOf, type Task } from "../../tasks/task.ts";
import type { SecretValue } from "../../text/secret-values.ts";
import type { Report } from "../terminal/report.ts";

export const EXIT_CODES: Readonly<Record<Status, number>> = {
  done: 0,
  failed: 1,
  cancelled: 1,
  ready: 1,
  running: 1,
  waiting: 3,
};

export function reportCard({ database, store }: TaskStore, task: Task): Report {
  const card = cardOf(database, store, task);
  return { data: cardData(card), lines: cardLines(card) };
}

export function reportForest({ database, store }: TaskStore, forest: Forest): Report {
  const card = forestCardOf(database, store, forest);
  return { data: forestCardData(card), lines: forestCardLines(card) };
}

export function reportTaskRun(tasks: TaskStore, { task, forked, interrupted }: TaskRun): Report {
  const status = forked ? "waiting" : statusOf(task, false);
  return { ...reportCard(tasks, task), exitCode: interrupted ?? EXIT_CODES[status] };
}

export function reportDryRun(tasks: TaskStore, task: Task, fault: StageFault | undefined): Report {
  const { data, lines } = reportCard(tasks, task);
  return {
    data: { ...data, ready: !fault, obstacle: fault?.cause ?? null },
    lines: [...lines, fault ? `It could not begin: ${fault.cause}` : "It is ready to run. No agent was started."],
    exitCode: fault ? EXIT_CODES.waiting : 0,
  };
}

export function reportForestRun({ database, store }: TaskStore, forest: Forest): Report {
  const card = forestCardOf(database, store, forest);
  return { data: forestCardData(card), lines: forestCardLines(card), exitCode: EXIT_CODES[card.status] };
}

/** A page is meant to be passed on, and its log may be older than the knowledge of a secret. */
export function reportPage(card: object, markdown: string, known: readonly SecretValue[]): Report {
  const data = redactTexts({ ...card, markdown }, known);
  return { data, lines: data.markdown.trimEnd().split("\n") };
}
