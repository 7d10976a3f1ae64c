/** The board, sorted for the inbox and for the page of tasks. */
import { STATUSES } from "../tasks/task.ts";
import type { CardSummary } from "./board.ts";

/** Gates come the oldest first, so that a new one moves none of the others. */
export function inboxOf(summaries: readonly CardSummary[]) {
  const standingAlone = summaries.filter(({ forest }) => !forest);
  return {
    gates: summaries.filter(({ gate, stopped }) => gate && !stopped).reverse(),
    stopped: summaries.filter(({ stopped }) => stopped),
    ready: standingAlone.filter(({ status }) => status === "ready"),
    running: standingAlone.filter(({ status }) => status === "running"),
    total: summaries.length,
  };
}

/** Of each status, the latest `limit` that have each of `words` in their id or title, or in their forest's id. */
export function columnsOf(summaries: readonly CardSummary[], words: string, limit: number) {
  const wanted = words.toLowerCase().split(/\s+/);
  const found = summaries.filter(({ id, title, forest }) => {
    const text = `${id} ${title} ${forest?.id ?? ""} ${forest?.name ?? ""}`.toLowerCase();
    return wanted.every((word) => text.includes(word));
  });
  const columns = STATUSES.map((status) => {
    const all = found.filter((summary) => summary.status === status);
    return { status, count: all.length, summaries: all.slice(0, limit) };
  });
  return { columns, total: summaries.length };
}
