/** Runs one task in this process, until it is over or needs a person who is not there. */

import { thisProgram } from "../program.ts";
import { loadForest } from "../tasks/forest/forest.ts";
import { isForked } from "../tasks/forks.ts";
import type { Task } from "../tasks/task.ts";
import { assertParts } from "./agents.ts";
import { obtainConsent } from "./consent.ts";
import { Integration } from "./forest/integration.ts";
import { notifyOfRun } from "./notify.ts";
import { whileLocked } from "./project.ts";
import { runTask } from "./run.ts";
import { assertMayRun, hasStep, logStart, prepareRun, type RunRequest } from "./start.ts";
import { assertUnclaimed } from "./sync/claims.ts";

export interface TaskRun {
  readonly task: Task;
  /** Whether it did not run because its log has a fork. */
  readonly forked?: boolean;
  /** The reason of the frontend's signal, if that ended the run. */
  readonly interrupted?: number;
}

export function runAlone(request: RunRequest, task: Task): Promise<TaskRun> {
  const { database, store, repo, caller, frontend, options } = request;
  const integration = task.forest && new Integration(database, repo, loadForest(database, task.forest.id));

  return whileLocked(request, task.id, async () => {
    if (isForked(store, task.id)) return { task, forked: true };
    integration?.assertMember(task);

    const hasBusinessAtGate = task.gate && (options.agent || frontend.canAsk(caller));
    const canGoOn = await hasStep(request, task, integration);
    if (!canGoOn && !(hasBusinessAtGate && task.gate)) return { task };

    assertUnclaimed(request, task.forest ? [task.id, task.forest.id] : [task.id]);
    assertMayRun(request);
    assertParts([task.contract], options.agent ?? {});
    const { cast, pinned } = prepareRun(request, task);
    await obtainConsent(request, pinned, [...cast.values()]);
    logStart(request, task);

    const signal = frontend.interruption();
    do {
      const watcher = frontend.watchTask(task);
      const known = task.events.length;
      const run = { database, repo, integration, task, cast, program: thisProgram(), signal, watcher };
      await runTask(run).finally(() => watcher.finish());
      notifyOfRun(request, task.id, known);
    } while (!signal.aborted && (await isGateAnswered(request, task)));

    if (hasIdleCostLimit(task))
      frontend.say('No agent has reported a cost, so the limit "cost" bounds nothing. Set "tokens" too.');
    return { task, interrupted: signal.aborted ? signal.reason : undefined };
  });
}

async function isGateAnswered({ database, repo, caller, frontend }: RunRequest, task: Task): Promise<boolean> {
  if (!task.gate || !frontend.canAsk(caller)) return false;

  const answer = await frontend.askAtGate({ database, task, repo, by: caller });
  return answer === "decided" || answer === "elsewhere";
}

function hasIdleCostLimit({ limits, total }: Task): boolean {
  return Boolean(limits.cost) && !limits.tokens && total.attempts > 0 && total.cost === 0;
}
