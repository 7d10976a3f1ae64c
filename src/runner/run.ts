/** The embedded runner: a loop over `next`. */
import { attempt } from "../basis/attempt.ts";
import type { Site } from "../evidence/site.ts";
import { endOrphans } from "../hosts/orphans.ts";
import { Shelf } from "../store/shelf.ts";
import type { Task } from "../tasks/task.ts";
import { next } from "../workflow/next.ts";
import { attemptPrefix } from "./attempt.ts";
import { writePage } from "./commit.ts";
import { catchUp, type Run } from "./context.ts";
import { TaskFiles } from "./files.ts";
import { takeStep } from "./steps.ts";
import { clearStaleLocks, openWorktree } from "./worktree.ts";

/** `site` is the user's own, with the task's checks. The caller holds the task. */
export type Running = Omit<Run, "files" | "decidedAt">;

/** How soon a word from another process is heard. */
const POLL_MS = 250;

/** Goes on until the task is over, must wait for a person, or `signal` aborts. */
export async function runTask(running: Running): Promise<void> {
  const { task } = running;
  const site = await enter(running, task);
  const files = new TaskFiles(site, task.base);
  const ending = new AbortController();
  const interrupt = () => ending.abort("the run was interrupted");
  if (running.signal.aborted) interrupt();
  running.signal.addEventListener("abort", interrupt);
  const poll = setInterval(() => {
    attempt(() => catchUp(running));
    if (task.cancelled) ending.abort("the task was cancelled");
  }, POLL_MS);

  try {
    while (!ending.signal.aborted) {
      catchUp(running);
      const step = next(task, { now: Date.now(), tree: files.latest.tree, changeTo: (basis) => files.changeTo(basis) });
      if (step.kind === "stop") break;

      await takeStep({ ...running, site, files, signal: ending.signal, decidedAt: task.events.length }, step);
      // Most steps never wait, and a signal is heard only between two turns of the event loop.
      await new Promise(setImmediate);
    }
    if (!task.delivery) writePage(site.worktree.root, task);
  } finally {
    clearInterval(poll);
    running.signal.removeEventListener("abort", interrupt);
  }
}

async function enter({ database, site }: Running, task: Task): Promise<Site> {
  const worktree = await openWorktree(database, task, site.worktree, site.home);
  await endOrphans(worktree.root, attemptPrefix(task));
  await clearStaleLocks(worktree, task);
  return { ...site, worktree, shelf: new Shelf(worktree) };
}
