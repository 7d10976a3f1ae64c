/** A result that may not leave the worker is dropped. Its task stops, or the agent would be paid for the same again. */

import type { Withheld } from "../runner/sync/allowed.ts";
import { DELIVERY } from "../tasks/contract.ts";
import type { Payload } from "../tasks/events.ts";
import { append, loadTask } from "../tasks/log.ts";
import { currentStage, isOver, type Task } from "../tasks/task.ts";
import { git } from "../workspace/git.ts";
import type { TaskClaim } from "./claim.ts";
import { takeTask } from "./intake.ts";
import { clearUnpushedWork, noteUnpushedWork } from "./unpushed.ts";
import type { WorkerClone } from "./worker-clone.ts";

export async function haltWithheld(clone: WorkerClone, claim: TaskClaim, id: string, why: Withheld): Promise<void> {
  const { database, store, remote } = clone;
  clone.say(why.message);
  takeTask(clone, await remote.fetch([id]), id);

  const task = loadTask(database, id);
  const tree = task.work ?? git(remote.root, ["rev-parse", `${task.base}^{tree}`]);
  noteUnpushedWork(store, id);
  append(database, task, { kind: "runner" }, () => (isOver(task) ? [] : halting(task, tree, why.message)));
  await claim.release(undefined);
  clearUnpushedWork(store, id);
}

function halting(task: Task, tree: string, reason: string): Payload[] {
  const { attempt, id } = task;
  const stage = currentStage(task)?.name ?? DELIVERY;
  const cause = `A worker could not push its result. ${reason}`;
  const failed: Payload = {
    type: "failed",
    failure: {
      type: "environment",
      cause,
      lasting: true,
      stage,
      route: stage,
      tree,
      impact: "The worker's last steps do not count.",
      next: `Amend the task, or mend the cause in the worker's clone. Then run ${id} again.`,
      halts: "waiting",
    },
  };
  return attempt ? [{ type: "interrupted", stage: attempt.stage, cause, time: 0, changed: [] }, failed] : [failed];
}
