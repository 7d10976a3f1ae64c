/** What Temporal runs. It only schedules: every decision about a task is made by `next`, from the log. */
import {
  ActivityFailure,
  condition,
  continueAsNew,
  defineQuery,
  defineSignal,
  isCancellation,
  proxyActivities,
  setHandler,
  sleep,
  workflowInfo,
} from "@temporalio/workflow";
import {
  type Activities,
  type Commission,
  type Hindered,
  type Hindrance,
  type LapEnd,
  lookoutQueueOf,
  STANDING,
  type Standing,
  WAKE,
} from "../protocol.ts";

/** How long a workflow rests before it looks by itself, in case no signal came. */
const FALLBACK = "12 hours";

/** A task's own limits end its steps, so only a missed heartbeat ends an activity. */
const UNBOUNDED = "365 days";

const RETRY = { initialInterval: "500 ms", maximumInterval: "1 minute", maximumAttempts: 10 } as const;

/** What the two kinds of workflow share: the person's wishes, the signal, and the activities. */
class Errand {
  commission: Commission;
  isWoken = false;
  readonly hindrances = new Map<string, Hindrance>();
  #isResting = false;

  constructor(commission: Commission) {
    this.commission = commission;
    setHandler(defineSignal<[Commission?]>(WAKE), (renewed) => {
      this.commission = renewed ?? this.commission;
      this.isWoken = true;
    });
    setHandler(
      defineQuery<Standing>(STANDING),
      (): Standing => ({
        isResting: this.#isResting && !this.isWoken,
        hindrances: Object.fromEntries(this.hindrances),
      }),
    );
  }

  get isLong(): boolean {
    return workflowInfo().continueAsNewSuggested;
  }

  /** A hindrance is noted for the person. An activity that has used up its tries is one too. */
  async call<Result extends { kind: string }>(
    id: string,
    activity: (activities: Activities) => Promise<Result | Hindered>,
  ): Promise<Result | Hindered> {
    const heartbeatTimeout = this.commission.heartbeatMs;
    const activities = proxyActivities<Activities>({
      startToCloseTimeout: UNBOUNDED,
      heartbeatTimeout,
      retry: RETRY,
      // Each goes through the queue, so that work spreads over the pool.
      allowEagerDispatch: false,
    });
    const result = await activity(activities).catch((error): Hindered => {
      if (isCancellation(error) || !(error instanceof ActivityFailure)) throw error;
      return { kind: "hindered", reason: "fault" };
    });
    if (isHindered(result)) this.hindrances.set(id, result);
    return result;
  }

  /** Call it before the remote is read, so that a signal from then on leads to another look. */
  beginLook(): void {
    this.isWoken = false;
    this.hindrances.clear();
  }

  async rest(): Promise<void> {
    this.#isResting = true;
    await condition(() => this.isWoken, FALLBACK);
    this.#isResting = false;
    this.isWoken = true;
  }
}

const isHindered = (result: { kind: string }): result is Hindered => result.kind === "hindered";

export async function task(commission: Commission): Promise<void> {
  const errand = new Errand(commission);
  const { id } = commission;
  while (!errand.isLong) {
    errand.beginLook();
    const end = await errand.call<LapEnd>(id, ({ lap }) => lap({ task: id, hasTurn: false }));
    if (end.kind === "over" && !errand.isWoken) return;
    if (end.kind === "wait") await condition(() => errand.isWoken, Math.max(1, end.ms));
    if (end.kind === "rest" || end.kind === "hindered") await errand.rest();
  }
  // The logs hold all else, and a new run begins with a look at them.
  await continueAsNew<typeof task>(errand.commission);
}

export async function forest(commission: Commission): Promise<void> {
  const errand = new Errand(commission);
  const { id } = commission;
  const running = new Map<string, Promise<void>>();
  let hasEnded = false;
  let joins: Promise<unknown> = Promise.resolve();

  const lap = (task: string, hasTurn: boolean) => errand.call<LapEnd>(task, ({ lap }) => lap({ task, hasTurn }));
  function join(task: string): Promise<LapEnd> {
    const turn = joins.then(() => lap(task, true));
    joins = turn;
    return turn;
  }
  async function carry(task: string): Promise<void> {
    for (let end: LapEnd = { kind: "again" }; !errand.isLong; ) {
      if (end.kind === "wait") await sleep(Math.max(1, end.ms));
      else if (end.kind !== "again" && end.kind !== "join") break;
      end = await (end.kind === "join" ? join(task) : lap(task, false));
    }
    running.delete(task);
    hasEnded = true;
  }

  while (!errand.isLong) {
    if (errand.isWoken) errand.beginLook();
    hasEnded = false;
    const order = {
      forest: id,
      taken: [...running.keys(), ...errand.hindrances.keys()],
      free: errand.commission.jobs - running.size,
    };
    const found = order.free > 0 ? await errand.call(id, ({ survey }) => survey(order)) : undefined;
    if (found?.kind === "due") errand.hindrances.delete(id);
    if (errand.isLong) break;

    for (const task of found?.kind === "due" ? found.tasks : []) running.set(task, carry(task));
    if (running.size > 0) await condition(() => hasEnded || errand.isWoken);
    else if (hasEnded || errand.isWoken) continue;
    else if (found?.kind === "over") return;
    else await errand.rest();
  }

  // An activity does not outlive its run, so the laps that are under way end first.
  await Promise.all(running.values());
  await continueAsNew<typeof forest>(errand.commission);
}

/** One for each queue. Temporal gives its activity to another worker whenever the one that has it goes. */
export async function lookout(heartbeatTimeout: number): Promise<void> {
  const { keepWatch } = proxyActivities<Activities>({
    taskQueue: lookoutQueueOf(workflowInfo().taskQueue),
    startToCloseTimeout: UNBOUNDED,
    heartbeatTimeout,
    retry: { backoffCoefficient: 1 },
  });
  await keepWatch();
}
