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
import { hold } from "../tasks/hold.ts";
import { loadTask } from "../tasks/log.ts";
import { isOver, type Task } from "../tasks/task.ts";
import { messageOf, orUndefined } from "../text/errors.ts";
import type { Step } from "../workflow/next.ts";
import { Claim, type Join, Overtaken, type Ticket } from "./claim.ts";
import { orRefuse, Unwilling } from "./hindrance.ts";
import { HOLD_WAIT_MS, noteLoose, notePushed, takeForest, takeTask } from "./intake.ts";
import type { LapEnd, LapOrder } from "./protocol.ts";
import { assertConfigured, type Workshop } from "./workshop.ts";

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

export async function runLap(shop: Workshop, order: LapOrder, ticket: Ticket): Promise<LapEnd> {
  assertConfigured(shop.repo);
  const release = hold(shop.store, order.task, HOLD_WAIT_MS);
  if (!release) throw new Error("A runner in this clone has it.");

  try {
    const refs = await fetchTask(shop, order.task);
    const task = loadTask(shop.database, order.task);
    const forest = task.forest && loadForest(shop.database, task.forest.id);
    if (isOver(task) || forest?.cancelled) return { kind: "over" };
    if (task.halt && !task.attempt) return { kind: "rest" };

    const integration = forest && new SharedIntegration(shop.database, shop.repo, forest);
    integration?.assertMember(task);
    if (refs.get(FACTS)?.commit !== knownFacts) await tradeFacts(shop);
    knownFacts = refs.get(FACTS)?.commit;
    return await work(shop, task, integration, new Claim(shop, refs, task.id, ticket), order.hasTurn);
  } finally {
    release();
  }
}

/** The commit of the remote's facts when this process last took them in. */
let knownFacts: string | undefined;

async function tradeFacts(shop: Workshop): Promise<void> {
  for (const refusal of (await exchangeFacts(shop)).refusals) shop.say(`Some facts are refused. ${refusal}`);
}

async function fetchTask(shop: Workshop, id: string): Promise<Refs> {
  const { database, remote } = shop;
  const forestOf = () => (hasLog(database, id) ? loadTask(database, id).forest?.id : undefined);
  const known = forestOf();
  let refs: Refs = await remote.fetch([id, "facts", ...(known ? [known] : [])]);
  takeTask(shop, refs, id);

  const forest = forestOf();
  if (forest && !known) refs = new Map([...refs, ...(await remote.fetch([forest]))]);
  if (forest) await takeForest(shop, refs, forest);
  return refs;
}

async function work(
  shop: Workshop,
  task: Task,
  integration: SharedIntegration | undefined,
  claim: Claim,
  hasTurn: boolean,
): Promise<LapEnd> {
  const pinned = orRefuse("check", () => pinnedRepo(shop.repo, task));
  const cast = orRefuse("agent", () => castOf(task.contract, pinned.config, task.agents));
  await shop.consent(pinned, [...cast.values()]).catch((error) => {
    throw new Unwilling({ reason: "consent" }, messageOf(error));
  });

  const outset = { attempts: task.total.attempts, events: task.events.length };
  const ending = new AbortController();
  const interrupt = () => ending.abort();
  shop.signal.addEventListener("abort", interrupt);
  if (shop.signal.aborted) interrupt();

  let watch: Watch | undefined;
  let end: LapEnd | undefined;
  function endBefore(step: Step): LapEnd | undefined {
    if (watch?.hasNews) return { kind: "again" };
    if (step.kind === "wait") return { kind: "wait", ms: step.until - Date.now() + 1 };
    if (step.kind === "attempt" && (hasTurn || task.total.attempts > outset.attempts)) return { kind: "again" };
    return integration && !hasTurn && isJoining(step) ? { kind: "join" } : undefined;
  }
  async function admit(step: Step): Promise<boolean> {
    end = endBefore(step);
    if (end || watch) return !end;

    await claim.make();
    noteLoose(shop, task.id);
    watch = watchClaim(shop, task, claim, interrupt);
    return true;
  }

  try {
    await runTask({ ...shop, task, cast, integration, signal: ending.signal, admit });
  } finally {
    await watch?.stop();
  }
  end ??= { kind: isOver(task) ? "over" : ending.signal.aborted ? "again" : "rest" };
  if (!watch) return end;

  const outcome = await claim.settle(task.delivery && integration?.join);
  if (outcome === "dropped") {
    shop.say("Its result is dropped, as the task has gone on without it.");
    takeTask(shop, await shop.remote.fetch([task.id]), task.id);
    return { kind: "again" };
  }

  notePushed(shop, task.id);
  shop.notify(task.id, outset.events);
  const news = task.events.slice(outset.events);
  if (news.some(({ payload }) => payload.type === "returned" && payload.facts.length > 0))
    await tradeFacts(shop).catch((error) => shop.say(messageOf(error)));
  if (task.delivery && integration) {
    integration.moveRef();
    cleanUp(shop.database, shop.repo, task);
  }
  return outcome === "rebased" ? { kind: "again" } : end;
}

interface Watch {
  /** Whether the remote has something that the next step should know. */
  hasNews: boolean;
  stop(): Promise<void>;
}

/** Shares the lap's events as they come, so that a death loses few, and interrupts work that can no longer count. */
function watchClaim({ pollMs }: Workshop, task: Task, claim: Claim, interrupt: () => void): Watch {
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
