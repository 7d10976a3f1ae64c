/**
 * A worker's jobs each run in a process of their own, which stays for the next job. The runner calls git
 * synchronously, and in the worker's own process a slow call would hold up every heartbeat.
 */
import { type ChildProcess, fork } from "node:child_process";
import { messageOf } from "../text/errors.ts";
import type { Claimant } from "./claim.ts";
import { findDueTasks } from "./due-tasks.ts";
import { WorkerProblemError } from "./problem.ts";
import type { DueTasks, DueTasksOrder, ProblemResult, StepsOrder, StepsResult } from "./protocol.ts";
import { listRemoteLogs, type RemoteLogs } from "./remote-watch.ts";
import { runSteps } from "./run-steps.ts";
import type { WorkerClone } from "./worker-clone.ts";

interface Jobs {
  runSteps: { order: StepsOrder & { claimant: Claimant }; result: StepsResult };
  findDueTasks: { order: DueTasksOrder; result: DueTasks };
  listRemoteLogs: { order: RemoteLogs; result: RemoteLogs };
}

type Job<Kind extends keyof Jobs = keyof Jobs> = {
  [Each in Kind]: { readonly kind: Each; readonly order: Jobs[Each]["order"] };
}[Kind];

/** With no result the job has failed, and its process has told the operator why. */
type Answer<Result> = { readonly result: Result } | { readonly result?: undefined };

export class JobPool {
  readonly #script: string;
  readonly #args: readonly string[];
  readonly #say: (line: string) => void;
  readonly #idle: ChildProcess[] = [];

  /** The script, with these arguments, calls `serveJobs`. */
  constructor(script: string, args: readonly string[], say: (line: string) => void) {
    this.#script = script;
    this.#args = args;
    this.#say = say;
  }

  /** When `signal` aborts, the job ends as soon as it can do so in good order. Undefined if it has failed. */
  do<Kind extends keyof Jobs>(
    kind: Kind,
    order: Jobs[Kind]["order"],
    signal: AbortSignal,
  ): Promise<Jobs[Kind]["result"] | undefined> {
    const child = this.#take();
    return new Promise((resolve) => {
      const abort = () => child.send("abort", () => undefined);
      const fail = (cause: Error | number | null, killer?: NodeJS.Signals | null) => {
        this.#say(`The process that had the job ${kind} has ended: ${killer ?? messageOf(cause)}.`);
        end({});
      };
      const end = ({ result }: Answer<Jobs[Kind]["result"]>) => {
        signal.removeEventListener("abort", abort);
        child.off("message", end).off("exit", fail).off("error", fail);
        this.#idle.push(child);
        resolve(result);
      };
      child.on("message", end).on("exit", fail).on("error", fail);
      child.send({ kind, order });
      signal.addEventListener("abort", abort);
      if (signal.aborted) abort();
    });
  }

  dismiss(): void {
    for (const child of this.#idle.splice(0)) if (child.connected) child.disconnect();
  }

  #take(): ChildProcess {
    while (this.#idle.length > 0) {
      const child = this.#idle.pop();
      if (child?.connected) return child;
    }

    // In a group of its own, so that Ctrl-C reaches only the worker, which lets each job hand in what it has.
    return fork(this.#script, this.#args, { detached: true, stdio: ["ignore", "ignore", "inherit", "ipc"] });
  }
}

/** A job process's whole life, which ends with its worker's. `open` is called for each job, with the id that it is about. */
export function serveJobs(open: (id: string, signal: AbortSignal) => WorkerClone, say: (line: string) => void): void {
  let current = new AbortController();
  // A service manager may signal every process of the worker.
  process.on("SIGTERM", () => undefined);
  process.on("disconnect", () => process.exit());
  process.on("message", async (job: Job | "abort") => {
    if (job === "abort") return current.abort();

    current = new AbortController();
    const id = subjectOf(job);
    let result: Jobs[keyof Jobs]["result"] | undefined;
    try {
      result = await perform(open(id, current.signal), job);
    } catch (error) {
      say(`[${id}] ${messageOf(error)}`);
      if (error instanceof WorkerProblemError) result = { kind: "hindered", ...error.problem } satisfies ProblemResult;
    }
    process.send?.({ result });
  });
}

/** What the job's lines of output are labelled with. */
function subjectOf(job: Job): string {
  switch (job.kind) {
    case "runSteps":
      return job.order.task;
    case "findDueTasks":
      return job.order.forest;
    case "listRemoteLogs":
      return "watch";
  }
}

function perform(clone: WorkerClone, job: Job): Promise<Jobs[keyof Jobs]["result"]> {
  switch (job.kind) {
    case "runSteps":
      return runSteps(clone, job.order, job.order.claimant);
    case "findDueTasks":
      return findDueTasks(clone, job.order);
    case "listRemoteLogs":
      return listRemoteLogs(clone.remote, job.order);
  }
}
