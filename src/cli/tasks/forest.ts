/** What `task show` and `task cancel` do with a forest. */

import { cancelForest } from "../../runner/cancel.ts";
import { findForest } from "../../runner/planner/forest-file.ts";
import {
  describeForestEvent,
  forestCardData,
  forestCardLines,
  forestCardOf,
  graphOf,
} from "../../tasks/forest/card.ts";
import { evidenceReport } from "../../tasks/pages.ts";
import { secretsAround } from "../../tasks/secrets/events.ts";
import { traceData, traceLines } from "../../tasks/trace.ts";
import type { Report } from "../terminal/report.ts";
import { reportForest, reportPage } from "./cards.ts";
import { openTasks } from "./open.ts";
import type { ShowOptions } from "./task.ts";

export function show(written: string, options: ShowOptions): Report {
  const opened = openTasks();
  const forest = findForest(opened, written);
  const card = forestCardOf(opened.database, opened.store, forest);
  const data = forestCardData(card);
  const lines = forestCardLines(card);
  if (options.trace)
    return {
      data: { ...data, trace: traceData(forest) },
      lines: [...lines, "", ...traceLines(forest, describeForestEvent)],
    };
  if (!options.plan && !options.report) return { data, lines };

  const graph = `${["```mermaid", ...graphOf(card), "```"].join("\n")}\n`;
  const reports = options.report ? card.members.flatMap(({ task }) => (task ? evidenceReport(task) : [])) : [];
  return reportPage(data, [graph, ...reports].join("\n"), secretsAround(opened.database));
}

export function cancel(written: string, { reason }: { reason?: string }): Report {
  const opened = openTasks();
  const forest = findForest(opened, written);
  cancelForest(opened, forest, reason);
  return reportForest(opened, forest);
}
