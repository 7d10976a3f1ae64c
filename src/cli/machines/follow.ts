/** Follows a task or a forest that the workers have. */
import { setTimeout as sleep } from "node:timers/promises";
import { describeProblem } from "../../cluster/problem.ts";
import type { TemporalClient, WorkflowReport } from "../../cluster/sdk.ts";
import { type Clone, groupOf, takeIn } from "../../runner/sync/exchange.ts";
import { hasLog, nounOf } from "../../tasks/chain.ts";
import { loadTask } from "../../tasks/log.ts";
import { headOf } from "../../tasks/signed.ts";
import { messageOf } from "../../text/errors.ts";
import { ForestProgress } from "../terminal/forest-progress.ts";
import { say } from "../terminal/report.ts";
import { describeExchange } from "./sync.ts";

const ASK_MS = 400;
const FETCH_MS = 3000;
/** One or two are what a worker's death costs. */
const TELLING_FAILURES = 3;

export const logsOf = (clone: Clone, id: string) => (nounOf(id) === "forest" ? groupOf(clone, id) : [id]);

/** Tells of each event until only a person can make it go on. It pushes nothing, and outlasts an absent server or remote. */
export async function follow(
  clone: Clone,
  client: TemporalClient,
  id: string,
  signal: AbortSignal,
): Promise<{ interrupted?: number; problem?: string }> {
  const { database } = clone;
  const progress = new ForestProgress();
  // Only its lines are wanted, and no status.
  progress.finish();

  const told = new Map(logsOf(clone, id).map((each) => [each, headOf(database, each).number]));
  async function catchUp(): Promise<string[]> {
    const logs = await takeIn(clone);
    const ours = logsOf(clone, id).filter((each) => nounOf(each) === "task" && hasLog(database, each));
    for (const each of ours.filter((one) => headOf(database, one).number !== told.get(one))) {
      const task = loadTask(database, each);
      const watcher = progress.watcherFor(task.forest?.name ?? each);
      for (const event of task.events.slice(told.get(each) ?? 1)) watcher.onEvent(event, task);
      told.set(each, task.events.length);
    }
    const refused = logs.filter((log) => log.received === "refused" && (log.id === id || ours.includes(log.id)));
    // A forest is refused for want of a task, whose own refusal names the cause.
    const causes = logs.filter((log) => log.received === "refused" && !hasLog(database, log.id));
    return refused.length > 0 ? [...new Set([...causes.slice(0, 1), ...refused])].map(describeExchange) : [];
  }

  const temporal = new Notice();
  const remote = new Notice();
  for (let fetchedAt = Date.now(); !signal.aborted; await sleep(ASK_MS)) {
    const report = await client.reportOn(id);
    const problems = problemsAtEnd(report);
    if (problems) return { problem: [...problems, ...(await catchUp())].join(" ") || undefined };

    temporal.set(delayIn(report));
    if (Date.now() - fetchedAt < FETCH_MS) continue;

    remote.set(await catchUp().then((refusals) => refusals.join(" "), messageOf));
    fetchedAt = Date.now();
  }
  return { interrupted: signal.reason };
}

/** Undefined while the work goes on. */
function problemsAtEnd(report: WorkflowReport): string[] | undefined {
  if (report.kind === "ended")
    return report.status === "COMPLETED" ? [] : [`Its workflow is ${report.status}. Run it again, and it goes on.`];
  if (report.kind === "silent" || !report.isResting) return undefined;
  return Object.entries(report.hindrances).map(([id, problem]) => describeProblem(id, problem));
}

function delayIn(report: WorkflowReport): string {
  if (report.kind === "silent")
    return `${report.who === "server" ? "Temporal does not answer" : "No worker answers"}. Still waiting.`;
  return report.kind === "open" && report.failures >= TELLING_FAILURES
    ? "A step keeps failing, and is tried again. The workers' output says why."
    : "";
}

/** Says why nothing happens, once, when it has been so twice in a row. */
class Notice {
  #text = "";
  #count = 0;

  set(text: string): void {
    this.#count = text === this.#text ? this.#count + 1 : 1;
    this.#text = text;
    if (text && this.#count === 2) say(text);
  }
}
