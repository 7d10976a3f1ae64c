/**
 * A worker's job on one task. It claims the task, runs its steps and pushes the result. A job has at most one attempt,
 * or else one whole join, so that the next can go to another worker.
 */

import { setTimeout as sleep } from "node:timers/promises";
import { castOf } from "../runner/agents.ts";
import { cleanUp } from "../runner/clean.ts";
import { Integration } from "../runner/forest/integration.ts";
import { pinnedRepo } from "../runner/pins.ts";
import { isJoining, runTask } from "../runner/run.ts";
import { Withheld } from "../runner/sync/allowed.ts";
import { exchangeFacts } from "../runner/sync/facts.ts";
import { FACTS, FACTS_ID, type Refs } from "../runner/sync/remote.ts";
import { hasLog } from "../tasks/chain.ts";
import { loadForest } from "../tasks/forest/forest.ts";
import { lockTask } from "../tasks/lock.ts";
import { loadTask } from "../tasks/log.ts";
import { isOver, type Task } from "../tasks/task.ts";
import { messageOf, orUndefined } from "../text/errors.ts";
import type { Step } from "../workflow/next.ts";
import { type Claimant, type Join, Overtaken, TaskClaim } from "./claim.ts";
import { isRunElsewhere, LOCK_WAIT_MS, takeForest, takeTask } from "./intake.ts";
import { orRefuse, WorkerProblemError } from "./problem.ts";
import type { StepsOrder, StepsResult } from "./protocol.ts";
import { clearUnpushedWork, noteUnpushedWork } from "./unpushed.ts";
import { haltWithheld } from "./withheld.ts";
import { assertConfigured, type WorkerClone } from "./worker-clone.ts";

/** A task has joined only once the remote has taken that, so the join is kept for the push. */
class SharedIntegration extends Integration {
  join?: Join;

  override prepareJoin(task: Task, delivered: string): () => void {
    const log = super.prepareJoin(task, delivered);
    const write = () => {
      if (this.tip !== task.base || this.forest.cancelled) throw new Overtaken();
      log();
    };
    return () => {
      this.join = { forest: this.forest.id, write };
    };
  }

  /** Another job in this clone may be moving the integration branch too. */
  override moveRef(): void {
    orUndefined(() => super.moveRef());
  }
}

/** How soon a worker looks again at a task that a person runs. */
const CLAIM_WAIT_MS = 60_000;

export async function runSteps(clone: WorkerClone, order: StepsOrder, claimant: Claimant): Promise<StepsResult> {
  assertConfigured(clone.repo);
  const release = lockTask(clone.store, order.task, LOCK_WAIT_MS);
  if (!release) throw new Error("A runner in this clone has it.");

  try {
    const refs = await fetchTask(clone, order.task);
    const task = loadTask(clone.database, order.task);
    const forest = task.forest && loadForest(clone.database, task.forest.id);
    if (isOver(task) || forest?.cancelled) return { kind: "over" };
    if (task.halt && !task.attempt) return { kind: "rest" };
    if (isRunElsewhere(clone, refs, task.id)) return { kind: "wait", ms: CLAIM_WAIT_MS };

    const integration = forest && new SharedIntegration(clone.database, clone.repo, forest);
    integration?.assertMember(task);

    const factsCommit = refs.get(FACTS)?.commit;
    if (factsCommit !== knownFacts) await syncFacts(clone);
    knownFacts = factsCommit;

    const job = {
      clone,
      task,
      integration,
      claim: new TaskClaim(clone, refs, task.id, claimant),
      hasTurn: order.hasTurn,
    };
    return await runJob(job);
  } finally {
    release();
  }
}

/** The commit of the remote's facts when this process last took them in. */
let knownFacts: string | undefined;

async function syncFacts(clone: WorkerClone): Promise<void> {
  for (const refusal of (await exchangeFacts(clone)).refusals) clone.say(`Some facts are refused. ${refusal}`);
}

/** Takes in the task's log, and its forest's if it has one. */
async function fetchTask(clone: WorkerClone, id: string): Promise<Refs> {
  const { database, remote } = clone;
  const forestOf = () => (hasLog(database, id) ? loadTask(database, id).forest?.id : undefined);
  const known = forestOf();
  let refs: Refs = await remote.fetch([id, FACTS_ID, ...(known ? [known] : [])]);
  takeTask(clone, refs, id);

  const forest = forestOf();
  if (forest && !known) refs = new Map([...refs, ...(await remote.fetch([forest]))]);
  if (forest) await takeForest(clone, refs, forest);
  return refs;
}

interface Job {
  readonly clone: WorkerClone;
  readonly task: Task;
  readonly integration: SharedIntegration | undefined;
  readonly claim: TaskClaim;
  /** Whether it may join the task to its forest. */
  readonly hasTurn: boolean;
}

async function runJob(job: Job): Promise<StepsResult> {
  const { clone, task, integration, claim, hasTurn } = job;
  const cast = await permittedCast(clone, task);
  const before = { attempts: task.total.attempts, events: task.events.length };

  const interruption = new AbortController();
  const interrupt = () => interruption.abort();
  clone.signal.addEventListener("abort", interrupt);
  if (clone.signal.aborted) interrupt();

  // The claim is made before the first step, so a job that finds nothing to do pushes nothing.
  let watch: ClaimWatch | undefined;
  let result: StepsResult | undefined;

  /** The job's result, if it must end before this step. */
  function resultBefore(step: Step): StepsResult | undefined {
    if (watch?.hasNews) return { kind: "again" };
    if (step.kind === "wait") return { kind: "wait", ms: step.until - Date.now() + 1 };

    const mayAttempt = !hasTurn && task.total.attempts <= before.attempts;
    if (step.kind === "attempt" && !mayAttempt) return { kind: "again" };
    if (integration && !hasTurn && isJoining(step)) return { kind: "join" };
    return undefined;
  }

  async function admit(step: Step): Promise<boolean> {
    result = resultBefore(step);
    if (result) return false;

    if (!watch) {
      await claim.make();
      noteUnpushedWork(clone.store, task.id);
      watch = watchClaim(job, interrupt);
    }
    return true;
  }

  try {
    await runTask({ ...clone, task, cast, integration, signal: interruption.signal, admit });
  } finally {
    await watch?.stop();
  }

  result ??= resultAtStop(task, interruption.signal);
  return watch ? pushResult(job, result, before.events) : result;
}

/** The task's agents. Throws unless this worker may run them, and the checks of their work. */
async function permittedCast(clone: WorkerClone, task: Task): Promise<ReturnType<typeof castOf>> {
  const pinned = orRefuse("check", () => pinnedRepo(clone.repo, task));
  const cast = orRefuse("agent", () => castOf(task.contract, pinned.config, task.agents));
  await clone.consent(pinned, [...cast.values()]).catch((error) => {
    throw new WorkerProblemError({ reason: "consent" }, messageOf(error));
  });
  return cast;
}

function resultAtStop(task: Task, interruption: AbortSignal): StepsResult {
  if (isOver(task)) return { kind: "over" };
  return { kind: interruption.aborted ? "again" : "rest" };
}

/** Releases the claim. The job began with the task's first `known` events. */
async function pushResult(
  { clone, task, integration, claim }: Job,
  result: StepsResult,
  known: number,
): Promise<StepsResult> {
  const release = await claim.release(task.delivery && integration?.join).catch(async (error) => {
    if (!(error instanceof Withheld)) throw error;

    await haltWithheld(clone, claim, task.id, error);
    return "withheld";
  });
  if (release === "withheld") {
    clone.notify(task.id, known);
    return { kind: "rest" };
  }
  if (release === "dropped") {
    clone.say("Its result is dropped, as the task has gone on without it.");
    takeTask(clone, await clone.remote.fetch([task.id]), task.id);
    return { kind: "again" };
  }

  clearUnpushedWork(clone.store, task.id);
  clone.notify(task.id, known);

  const added = task.events.slice(known);
  const hasNewFacts = added.some(({ payload }) => payload.type === "returned" && payload.facts.length > 0);
  if (hasNewFacts) await syncFacts(clone).catch((error) => clone.say(messageOf(error)));

  if (task.delivery && integration) {
    integration.moveRef();
    cleanUp(clone.database, clone.repo, task);
  }
  return release === "rebased" ? { kind: "again" } : result;
}

interface ClaimWatch {
  /** Whether the remote has something that the next step should know. */
  hasNews: boolean;
  stop(): Promise<void>;
}

/** Shares the job's events as they come, so that a death loses few, and interrupts work that can no longer count. */
function watchClaim({ clone, task, claim }: Job, interrupt: () => void): ClaimWatch {
  const stopping = new AbortController();

  async function poll(): Promise<void> {
    const change = await claim.poll();
    if (change === "lost" || change === "cancelled") interrupt();
    if (change !== "nothing") {
      watch.hasNews = true;
      return;
    }

    // A delivery is pushed only with its join, and half a merge is of no use elsewhere.
    if (!task.delivery && !task.merging) await claim.share();
  }

  async function keepPolling(): Promise<void> {
    const pause = () => sleep(clone.pollMs, true, { signal: stopping.signal }).catch(() => false);
    while (await pause()) await poll().catch(() => undefined);
  }

  const polling = keepPolling();
  const watch: ClaimWatch = {
    hasNews: false,
    stop() {
      stopping.abort();
      return polling;
    },
  };
  return watch;
}
