/** Makes a task's worktree ready and vets it, and starts no agent. */

import { thisProgram } from "../../program.ts";
import type { StageFault } from "../../tasks/events.ts";
import { isOver, type Task } from "../../tasks/task.ts";
import { obtainConsent } from "../consent.ts";
import { setUpNext } from "../preparations.ts";
import { whileLocked } from "../project.ts";
import { enter, openRun } from "../run.ts";
import { assertMayRun, prepareRun, type RunRequest } from "../start.ts";
import { isVettingDue, vet } from "./vet.ts";

/** Gives what would keep the task from beginning, if anything would. */
export function dryRun(request: RunRequest, task: Task): Promise<StageFault | undefined> {
  const { database, repo, frontend } = request;
  if (isOver(task)) throw new Error(`Task ${task.id} is over, so there is nothing to try.`);

  return whileLocked(request, task.id, async () => {
    assertMayRun(request);
    const { cast, pinned } = prepareRun(request, task);
    await obtainConsent(request, pinned, [...cast.values()]);

    const watcher = frontend.watchTask(task);
    const running = { database, repo, task, cast, program: thisProgram(), signal: frontend.interruption(), watcher };
    try {
      const own = { ...running, repo: await enter(running, task) };
      const prepared = await setUpNext(openRun(own));
      if (typeof prepared === "object") return prepared;

      const run = openRun(own);
      const fault = isVettingDue(run) ? await vet(run) : undefined;
      return fault ?? (running.signal.aborted ? { type: "environment", cause: "it was interrupted" } : undefined);
    } finally {
      watcher.finish();
    }
  });
}
