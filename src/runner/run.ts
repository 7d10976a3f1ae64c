/** The embedded runner: a loop over `next`. */

import { endOrphans } from "../hosts/drivers/orphans.ts";
import type { Task } from "../tasks/task.ts";
import { orUndefined } from "../text/errors.ts";
import type { Repo } from "../tree/repo.ts";
import { next, type Step } from "../workflow/next.ts";
import { assertBranchIsFree, enterWorktree } from "./arrival.ts";
import { attemptPrefix } from "./attempt.ts";
import { followBase } from "./base.ts";
import { writePage } from "./commit.ts";
import { catchUp, type Run } from "./context.ts";
import { TaskFiles } from "./files.ts";
import { assertGitIsAtRest } from "./git.ts";
import { noteFirstBase } from "./kept-off.ts";
import { pinnedRepo } from "./pins.ts";
import { variablesFor } from "./preflight/variables.ts";
import { takeStep } from "./steps.ts";
import { clearStaleLocks, findWorktreeOf } from "./worktree.ts";

/** `repo` is the user's own. The caller has the task's lock. */
export interface RunInput extends Omit<Run, "files" | "decidedAt"> {
  /** It is asked before each step, and may be asked twice. The run ends at the first that it does not admit. */
  admit?(step: Step): Promise<boolean>;
}

/** How soon a word from another process is heard. */
const POLL_MS = 250;

/** Goes on until the task is over, must wait for a person, or `signal` aborts. */
export async function runTask(running: RunInput): Promise<void> {
  const { task } = running;
  const repo = await enter(running, task);
  const ending = new AbortController();
  const interrupt = () => ending.abort("the run was interrupted");
  if (running.signal.aborted) interrupt();
  running.signal.addEventListener("abort", interrupt);
  const poll = setInterval(() => {
    orUndefined(() => catchUp(running));
    if (task.cancelled) ending.abort("the task was cancelled");
  }, POLL_MS);

  try {
    await takeSteps({ ...running, repo, signal: ending.signal });
    if (!task.delivery) writePage(repo.worktree.root, task);
  } finally {
    clearInterval(poll);
    running.signal.removeEventListener("abort", interrupt);
  }
}

async function takeSteps(running: RunInput): Promise<void> {
  const { task, integration, signal, watcher, admit } = running;
  let { base } = task;
  let { repo, files } = openRun(running);
  let mayHaveMoved = true;
  let endTurn: (() => void) | undefined;
  try {
    while (!signal.aborted) {
      catchUp(running);
      if (mayHaveMoved && !task.attempt) followBase({ ...running, repo, files, decidedAt: task.events.length });
      if (task.base !== base) {
        base = task.base;
        ({ repo, files } = openRun(running));
      }

      const step = next(task, {
        now: Date.now(),
        tree: files.latest.tree,
        changeTo: (basis) => files.changeTo(basis),
        arrivals: integration?.arrivalsFor(task),
      });
      const decidedAt = task.events.length;
      if (step.kind === "stop" || (admit && !(await admit(step)))) break;

      if (integration && !endTurn && isJoining(step)) {
        watcher.onProgress("waiting for its turn to join");
        endTurn = await integration.takeTurn(signal);
        files.look();
        continue;
      }
      // From the merge to the delivery nothing else joins, so the checks pass on the very tree that the branch gets.
      if (step.kind === "attempt" || step.kind === "wait") {
        endTurn?.();
        endTurn = undefined;
      }

      const variables = variablesFor(repo, task, files.latest.present);
      await takeStep({ ...running, repo: { ...repo, variables }, files, decidedAt }, step);
      mayHaveMoved = /^(attempt|recover|wait)$/.test(step.kind);
      // Most steps never wait, and a signal is heard only between two turns of the event loop.
      await new Promise(setImmediate);
    }
  } finally {
    endTurn?.();
  }
}

/** `running` has the task's own worktree. */
export function openRun(running: RunInput): Run {
  const { task } = running;
  const repo = pinnedRepo(running.repo, task);
  return { ...running, repo, files: new TaskFiles(repo, task.base), decidedAt: task.events.length };
}

export const isJoining = (step: Step) => step.kind === "deliver" || (step.kind === "merge" && step.joins);

export async function enter({ database, repo: user }: RunInput, task: Task): Promise<Repo> {
  const known = findWorktreeOf(database, task, user.worktree);
  if (known) {
    await endOrphans(known.root, attemptPrefix(task));
    await clearStaleLocks(known, task);
  }
  const repo = await enterWorktree(database, user, task);
  assertBranchIsFree(repo.worktree, task);
  noteFirstBase(repo, task.base);
  if (!task.attempt) assertGitIsAtRest(repo.worktree);
  return repo;
}
