/** What `task show` and `task cancel` do with a forest. */

import { notify } from "../../runner/notify.ts";
import { findForest } from "../../runner/planner/forest-file.ts";
import { repoOf } from "../../session/open-repo.ts";
import {
  describeForestEvent,
  forestCardData,
  forestCardLines,
  forestCardOf,
  graphOf,
} from "../../tasks/forest/card.ts";
import { appendToForest, type Forest } from "../../tasks/forest/forest.ts";
import { loadMembers } from "../../tasks/forest/members.ts";
import { evidenceReport } from "../../tasks/pages.ts";
import { isOver } from "../../tasks/task.ts";
import { traceData, traceLines } from "../../tasks/trace.ts";
import type { Report } from "../terminal/report.ts";
import { cancellation, cancelTask, type Opened, openTasks, type ShowOptions } from "./task.ts";

export function reportForest({ database, store }: Opened, forest: Forest): Report {
  const card = forestCardOf(database, store, forest);
  return { data: forestCardData(card), lines: forestCardLines(card) };
}

export function showForest(written: string, options: ShowOptions): Report {
  const opened = openTasks();
  const forest = findForest(opened, written);
  const card = forestCardOf(opened.database, opened.store, forest);
  const [data, lines] = [forestCardData(card), forestCardLines(card)];
  if (options.trace)
    return {
      data: { ...data, trace: traceData(forest) },
      lines: [...lines, "", ...traceLines(forest, describeForestEvent)],
    };
  if (!options.plan && !options.report) return { data, lines };

  const graph = `${["```mermaid", ...graphOf(card), "```"].join("\n")}\n`;
  const reports = options.report ? card.members.flatMap(({ task }) => (task ? evidenceReport(task) : [])) : [];
  const markdown = [graph, ...reports].join("\n");
  return { data: { ...data, markdown }, lines: markdown.trimEnd().split("\n") };
}

/** What has joined stays on the integration branch. */
export function cancelForest(written: string, { reason }: { reason?: string }): Report {
  const opened = openTasks();
  const { database, store, worktree } = opened;
  const forest = findForest(opened, written);
  if (forestCardOf(database, store, forest).status === "done") throw new Error(`Forest ${forest.id} is done.`);

  const { by, payload } = cancellation(worktree, forest.id, reason);
  const wasCancelled = forest.cancelled;
  appendToForest(database, forest, by, () => (forest.cancelled ? [] : [payload]));
  for (const task of loadMembers(database, forest).values()) if (!isOver(task)) cancelTask(opened, task, reason);
  if (!wasCancelled) notify(database, repoOf(worktree), forest.id, "ended");
  return reportForest(opened, forest);
}
