/** Temporal's SDK is an optional peer. Only the bundles made from `temporal/` use it, and this is the way to them. */
import { createRequire } from "node:module";
import { join } from "node:path";
import { orUndefined } from "../text/errors.ts";
import { listOf } from "../text/plain.ts";
import { git } from "../workspace/git.ts";
import type { Claimant } from "./claim.ts";
import type { DueTasks, DueTasksOrder, StepsOrder, StepsResult, WorkflowInput, WorkflowStatus } from "./protocol.ts";

/** What is not given here comes from Temporal's own variables and config file. */
export interface TemporalTarget {
  readonly address: string;
  readonly namespace?: string;
  readonly queue: string;
}

export type WorkflowReport =
  /** `failures`: the most that a step under way has had. */
  | ({ readonly kind: "open"; readonly failures: number } & WorkflowStatus)
  | { readonly kind: "ended"; readonly status: string }
  | { readonly kind: "silent"; readonly who: "server" | "workers" };

export interface TemporalClient {
  /** Starts the workflow, or wakes it. Returns the queue that it is on, and whether a worker has lately polled that queue. */
  startWorkflow(input: WorkflowInput): Promise<{ queue: string; isServed: boolean }>;
  reportOn(id: string): Promise<WorkflowReport>;
  close(): Promise<void>;
}

/** What a worker does for Temporal. `runSteps` and `findDueTasks` give undefined if they fail, and are then tried again. */
export interface WorkerService {
  readonly identity: string;
  readonly jobs: number;
  readonly pollMs: number;
  /** Where the workflows' code is, and a folder for the bundle that the SDK makes of it. */
  readonly workflows: string;
  readonly cache: string;
  /** The worker shuts down when it aborts. */
  readonly signal: AbortSignal;
  runSteps(order: StepsOrder, claimant: Claimant, signal: AbortSignal): Promise<StepsResult | undefined>;
  findDueTasks(order: DueTasksOrder, signal: AbortSignal): Promise<DueTasks | undefined>;
  /** Returns a function that tells, at each call, the tasks and forests whose logs have grown. */
  watch(signal: AbortSignal): () => Promise<Iterable<string>>;
  say(line: string): void;
}

export interface Bundles {
  client: { connectClient(target: TemporalTarget): Promise<TemporalClient> };
  worker: { serve(target: TemporalTarget, service: WorkerService): Promise<void> };
}

const PEERS = ["@temporalio/client", "@temporalio/worker", "@temporalio/envconfig"];

/** The SDK is looked for beside holdstrue, and then in the project. `dist` is the folder of our bundles. */
export function loadBundle<Name extends keyof Bundles>(name: Name, dist: string, project: string): Bundles[Name] {
  const needed = PEERS.filter((peer) => name === "worker" || peer !== "@temporalio/worker");
  const own = createRequire(join(dist, "holdstrue.cjs"));
  const projects = createRequire(join(project, "package.json"));
  const found = [own, projects].find((from) => needed.every((peer) => orUndefined(() => from.resolve(peer))));
  if (!found)
    throw new Error(
      `--temporal needs Temporal's SDK, and ${listOf(needed)} are not all installed. Run \`npm install ${needed.join(" ")}\` in the project, or with -g beside a global holdstrue.`,
    );

  const bundle: (from: NodeJS.Require) => Bundles[Name] = own(`./temporal-${name}.cjs`);
  return bundle(found);
}

/** All clones of a project have the same first commit, whatever they call their remote. */
export function defaultQueue(root: string): string {
  const isShallow = git(root, ["rev-parse", "--is-shallow-repository"]) === "true";
  const first = orUndefined(() => git(root, ["rev-list", "--max-parents=0", "--first-parent", "HEAD"]));
  if (isShallow || !first)
    throw new Error("The task queue is named after the first commit, which this clone lacks. Give --task-queue.");
  return `holdstrue-${first.slice(0, 12)}`;
}
