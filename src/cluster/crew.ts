/**
 * A worker's jobs each run in a process of their own, a hand, which stays for the next job. The runner calls git
 * synchronously, and in the worker's own process a slow call would hold up every heartbeat.
 */
import { type ChildProcess, fork } from "node:child_process";
import { messageOf } from "../text/errors.ts";
import type { Ticket } from "./claim.ts";
import { Unwilling } from "./hindrance.ts";
import { runLap } from "./lap.ts";
import { type Sightings, sight } from "./lookout.ts";
import type { Hindered, LapEnd, LapOrder, Survey, SurveyOrder } from "./protocol.ts";
import { surveyForest } from "./survey.ts";
import type { Workshop } from "./workshop.ts";

interface Jobs {
  lap: { order: LapOrder & { ticket: Ticket }; result: LapEnd };
  survey: { order: SurveyOrder; result: Survey };
  sight: { order: Sightings; result: Sightings };
}

type Job<Kind extends keyof Jobs = keyof Jobs> = {
  [Each in Kind]: { readonly kind: Each; readonly order: Jobs[Each]["order"] };
}[Kind];

/** A hand that has failed has told the operator why. */
type Answer<Result> = { readonly result: Result } | { readonly result?: undefined };

export class Crew {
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
    const hand = this.#hire();
    return new Promise((resolve) => {
      const abort = () => hand.send("abort", () => undefined);
      const fail = (cause: Error | number | null, killer?: NodeJS.Signals | null) => {
        this.#say(`The process that had a ${kind} has ended: ${killer ?? messageOf(cause)}.`);
        end({});
      };
      const end = ({ result }: Answer<Jobs[Kind]["result"]>) => {
        signal.removeEventListener("abort", abort);
        hand.off("message", end).off("exit", fail).off("error", fail);
        this.#idle.push(hand);
        resolve(result);
      };
      hand.on("message", end).on("exit", fail).on("error", fail);
      hand.send({ kind, order });
      signal.addEventListener("abort", abort);
      if (signal.aborted) abort();
    });
  }

  dismiss(): void {
    for (const hand of this.#idle.splice(0)) if (hand.connected) hand.disconnect();
  }

  #hire(): ChildProcess {
    for (let hand = this.#idle.pop(); hand; hand = this.#idle.pop()) if (hand.connected) return hand;

    // In a group of its own, so that Ctrl-C reaches only the worker, which lets each job hand in what it has.
    return fork(this.#script, this.#args, { detached: true, stdio: ["ignore", "ignore", "inherit", "ipc"] });
  }
}

/** A hand's whole life, which ends with its worker's. `open` is called for each job, with the id that it is about. */
export function serveJobs(open: (id: string, signal: AbortSignal) => Workshop, say: (line: string) => void): void {
  let current = new AbortController();
  // A service manager may signal every process of the worker.
  process.on("SIGTERM", () => undefined);
  process.on("disconnect", () => process.exit());
  process.on("message", async (job: Job | "abort") => {
    if (job === "abort") return current.abort();

    current = new AbortController();
    const id = job.kind === "lap" ? job.order.task : job.kind === "survey" ? job.order.forest : "lookout";
    let result: Jobs[keyof Jobs]["result"] | undefined;
    try {
      result = await perform(open(id, current.signal), job);
    } catch (error) {
      say(`[${id}] ${messageOf(error)}`);
      if (error instanceof Unwilling) result = { kind: "hindered", ...error.hindrance } satisfies Hindered;
    }
    process.send?.({ result });
  });
}

function perform(shop: Workshop, job: Job): Promise<Jobs[keyof Jobs]["result"]> {
  if (job.kind === "lap") return runLap(shop, job.order, job.order.ticket);
  return job.kind === "survey" ? surveyForest(shop, job.order) : sight(shop.remote, job.order);
}
