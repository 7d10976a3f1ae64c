/** A lap is what one claim covers: the steps up to the next attempt but one, or a whole join. */
import { setTimeout as sleep } from "node:timers/promises";
import { castOf } from "../runner/agents.ts";
import { cleanUp } from "../runner/clean.ts";
import { Integration } from "../runner/forest/integration.ts";
import { pinnedRepo } from "../runner/pins.ts";
import { isJoining, runTask } from "../runner/run.ts";
import { exchangeFacts } from "../runner/sync/facts.ts";
import { FACTS, type Refs } from "../runner/sync/remote.ts";
import { hasLog } from "../tasks/chain.ts";
import { loadForest } from "../tasks/forest/forest.ts";
import { lockTask } from "../tasks/lock.ts";
import { loadTask } from "../tasks/log.ts";
import { isOver, type Task } from "../tasks/task.ts";
import { messageOf, orUndefined } from "../text/errors.ts";
import type { Step } from "../workflow/next.ts";
import { Claim, type Claimant, type Join, Overtaken } from "./claim.ts";
import { LOCK_WAIT_MS, notePushed, noteUnpushedWork, takeForest, takeTask } from "./intake.ts";
import { orRefuse, WorkerProblemError } from "./problem.ts";
import type { StepsOrder, StepsResult } from "./protocol.ts";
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

  /** Another job in this clone may be moving it too. */
  override moveRef(): void {
    orUndefined(() => super.moveRef());
  }
}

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

    const integration = forest && new SharedIntegration(clone.database, clone.repo, forest);
    integration?.assertMember(task);
    if (refs.get(FACTS)?.commit !== knownFacts) await syncFacts(clone);
    knownFacts = refs.get(FACTS)?.commit;
    return await work(clone, task, integration, new Claim(clone, refs, task.id, claimant), order.hasTurn);
  } finally {
    release();
  }
}

/** The commit of the remote's facts when this process last took them in. */
let knownFacts: string | undefined;

async function syncFacts(clone: WorkerClone): Promise<void> {
  for (const refusal of (await exchangeFacts(clone)).refusals) clone.say(`Some facts are refused. ${refusal}`);
}

async function fetchTask(clone: WorkerClone, id: string): Promise<Refs> {
  const { database, remote } = clone;
  const forestOf = () => (hasLog(database, id) ? loadTask(database, id).forest?.id : undefined);
  const known = forestOf();
  let refs: Refs = await remote.fetch([id, "facts", ...(known ? [known] : [])]);
  takeTask(clone, refs, id);

  const forest = forestOf();
  if (forest && !known) refs = new Map([...refs, ...(await remote.fetch([forest]))]);
  if (forest) await takeForest(clone, refs, forest);
  return refs;
}

async function work(
  clone: WorkerClone,
  task: Task,
  integration: SharedIntegration | undefined,
  claim: Claim,
  hasTurn: boolean,
): Promise<StepsResult> {
  const pinned = orRefuse("check", () => pinnedRepo(clone.repo, task));
  const cast = orRefuse("agent", () => castOf(task.contract, pinned.config, task.agents));
  await clone.consent(pinned, [...cast.values()]).catch((error) => {
    throw new WorkerProblemError({ reason: "consent" }, messageOf(error));
  });

  const before = { attempts: task.total.attempts, events: task.events.length };
  const ending = new AbortController();
  const interrupt = () => ending.abort();
  clone.signal.addEventListener("abort", interrupt);
  if (clone.signal.aborted) interrupt();

  let watch: Watch | undefined;
  let end: StepsResult | undefined;
  function endBefore(step: Step): StepsResult | undefined {
    if (watch?.hasNews) return { kind: "again" };
    if (step.kind === "wait") return { kind: "wait", ms: step.until - Date.now() + 1 };
    if (step.kind === "attempt" && (hasTurn || task.total.attempts > before.attempts)) return { kind: "again" };
    return integration && !hasTurn && isJoining(step) ? { kind: "join" } : undefined;
  }
  async function admit(step: Step): Promise<boolean> {
    end = endBefore(step);
    if (end || watch) return !end;

    await claim.make();
    noteUnpushedWork(clone, task.id);
    watch = watchClaim(clone, task, claim, interrupt);
    return true;
  }

  try {
    await runTask({ ...clone, task, cast, integration, signal: ending.signal, admit });
  } finally {
    await watch?.stop();
  }
  end ??= { kind: isOver(task) ? "over" : ending.signal.aborted ? "again" : "rest" };
  if (!watch) return end;

  const outcome = await claim.settle(task.delivery && integration?.join);
  if (outcome === "dropped") {
    clone.say("Its result is dropped, as the task has gone on without it.");
    takeTask(clone, await clone.remote.fetch([task.id]), task.id);
    return { kind: "again" };
  }

  notePushed(clone, task.id);
  clone.notify(task.id, before.events);
  const news = task.events.slice(before.events);
  if (news.some(({ payload }) => payload.type === "returned" && payload.facts.length > 0))
    await syncFacts(clone).catch((error) => clone.say(messageOf(error)));
  if (task.delivery && integration) {
    integration.moveRef();
    cleanUp(clone.database, clone.repo, task);
  }
  return outcome === "rebased" ? { kind: "again" } : end;
}

interface Watch {
  /** Whether the remote has something that the next step should know. */
  hasNews: boolean;
  stop(): Promise<void>;
}

/** Shares the lap's events as they come, so that a death loses few, and interrupts work that can no longer count. */
function watchClaim({ pollMs }: WorkerClone, task: Task, claim: Claim, interrupt: () => void): Watch {
  const stopping = new AbortController();
  async function look(): Promise<void> {
    const news = await claim.look();
    if (news === "lost" || news === "cancelled") interrupt();
    if (news !== "nothing") watch.hasNews = true;
    // A delivery goes only with its join, and half a merge is of no use elsewhere.
    else if (!task.delivery && !task.merging) await claim.share();
  }
  async function keepLooking(): Promise<void> {
    while (await sleep(pollMs, true, { signal: stopping.signal }).catch(() => false))
      await look().catch(() => undefined);
  }

  const looking = keepLooking();
  const watch: Watch = {
    hasNews: false,
    stop() {
      stopping.abort();
      return looking;
    },
  };
  return watch;
}
