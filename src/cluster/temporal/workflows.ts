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
  type ProblemResult,
  STATUS_QUERY,
  type StepsResult,
  WAKE_SIGNAL,
  type WorkerProblem,
  type WorkflowInput,
  type WorkflowStatus,
  watchQueueOf,
} from "../protocol.ts";

/** How long a workflow rests before it looks by itself, in case no signal came. */
const FALLBACK = "12 hours";

/** A task's own limits end its steps, so only a missed heartbeat ends an activity. */
const UNBOUNDED = "365 days";

const RETRY = { initialInterval: "500 ms", maximumInterval: "1 minute", maximumAttempts: 10 } as const;

/** What the two kinds of workflow share: the person's wishes, the signal, and the activities. */
class WorkflowState {
  input: WorkflowInput;
  isWoken = false;
  readonly hindrances = new Map<string, WorkerProblem>();
  #isResting = false;

  constructor(input: WorkflowInput) {
    this.input = input;
    setHandler(defineSignal<[WorkflowInput?]>(WAKE_SIGNAL), (renewed) => {
      this.input = renewed ?? this.input;
      this.isWoken = true;
    });
    setHandler(
      defineQuery<WorkflowStatus>(STATUS_QUERY),
      (): WorkflowStatus => ({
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
    activity: (activities: Activities) => Promise<Result | ProblemResult>,
  ): Promise<Result | ProblemResult> {
    const heartbeatTimeout = this.input.heartbeatMs;
    const activities = proxyActivities<Activities>({
      startToCloseTimeout: UNBOUNDED,
      heartbeatTimeout,
      retry: RETRY,
      // Each goes through the queue, so that work spreads over the pool.
      allowEagerDispatch: false,
    });
    const result = await activity(activities).catch((error): ProblemResult => {
      if (isCancellation(error) || !(error instanceof ActivityFailure)) throw error;
      return { kind: "hindered", reason: "fault" };
    });
    if (isProblem(result)) this.hindrances.set(id, result);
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

const isProblem = (result: { kind: string }): result is ProblemResult => result.kind === "hindered";

export async function task(input: WorkflowInput): Promise<void> {
  const state = new WorkflowState(input);
  const { id } = input;
  while (!state.isLong) {
    state.beginLook();
    const end = await state.call<StepsResult>(id, ({ lap }) => lap({ task: id, hasTurn: false }));
    if (end.kind === "over" && !state.isWoken) return;
    if (end.kind === "wait") await condition(() => state.isWoken, Math.max(1, end.ms));
    if (end.kind === "rest" || end.kind === "hindered") await state.rest();
  }
  // The logs hold all else, and a new run begins with a look at them.
  await continueAsNew<typeof task>(state.input);
}

export async function forest(input: WorkflowInput): Promise<void> {
  const state = new WorkflowState(input);
  const { id } = input;
  const running = new Map<string, Promise<void>>();
  let hasEnded = false;
  let joins: Promise<unknown> = Promise.resolve();

  const lap = (task: string, hasTurn: boolean) => state.call<StepsResult>(task, ({ lap }) => lap({ task, hasTurn }));
  function join(task: string): Promise<StepsResult> {
    const turn = joins.then(() => lap(task, true));
    joins = turn;
    return turn;
  }
  async function carry(task: string): Promise<void> {
    for (let end: StepsResult = { kind: "again" }; !state.isLong; ) {
      if (end.kind === "wait") await sleep(Math.max(1, end.ms));
      else if (end.kind !== "again" && end.kind !== "join") break;
      end = await (end.kind === "join" ? join(task) : lap(task, false));
    }
    running.delete(task);
    hasEnded = true;
  }

  while (!state.isLong) {
    if (state.isWoken) state.beginLook();
    hasEnded = false;
    const order = {
      forest: id,
      taken: [...running.keys(), ...state.hindrances.keys()],
      free: state.input.jobs - running.size,
    };
    const found = order.free > 0 ? await state.call(id, ({ survey }) => survey(order)) : undefined;
    if (found?.kind === "due") state.hindrances.delete(id);
    if (state.isLong) break;

    for (const task of found?.kind === "due" ? found.tasks : []) running.set(task, carry(task));
    if (running.size > 0) await condition(() => hasEnded || state.isWoken);
    else if (hasEnded || state.isWoken) continue;
    else if (found?.kind === "over") return;
    else await state.rest();
  }

  // An activity does not outlive its run, so the laps that are under way end first.
  await Promise.all(running.values());
  await continueAsNew<typeof forest>(state.input);
}

/** One for each queue. Temporal gives its activity to another worker whenever the one that has it goes. */
export async function lookout(heartbeatTimeout: number): Promise<void> {
  const { keepWatch } = proxyActivities<Activities>({
    taskQueue: watchQueueOf(workflowInfo().taskQueue),
    startToCloseTimeout: UNBOUNDED,
    heartbeatTimeout,
    retry: { backoffCoefficient: 1 },
  });
  await keepWatch();
}
