/**
 * What Temporal runs. It only schedules: every decision about a task is made by `next`, from the log.
 *
 * A worker replays the history of a running workflow through this code. So the exported functions keep their names, and
 * a change to the order of activities and timers gets a new version, with the earlier code kept beside it.
 */
import {
  ActivityFailure,
  condition,
  continueAsNew,
  defineQuery,
  defineSignal,
  isCancellation,
  patched,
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

/** Version 2: a signal ends the wait of a forest's task. A history without a version's marker takes the earlier path. */
const isAtLeast = (version: 2) => patched(`version-${version}`);

/** How long a workflow rests before it looks by itself, in case no signal came. */
const FALLBACK = "12 hours";

/** A task's own limits end its steps, so only a missed heartbeat ends an activity. */
const UNBOUNDED = "365 days";

const RETRY = { initialInterval: "500 ms", maximumInterval: "1 minute", maximumAttempts: 10 } as const;

/** What the two kinds of workflow share: the input, the signal, and the activities. */
class WorkflowState {
  input: WorkflowInput;
  isWoken = false;
  #signals = 0;
  readonly problems = new Map<string, WorkerProblem>();
  #isResting = false;

  constructor(input: WorkflowInput) {
    this.input = input;
    setHandler(defineSignal<[WorkflowInput?]>(WAKE_SIGNAL), (renewed) => {
      this.input = renewed ?? this.input;
      this.isWoken = true;
      this.#signals++;
    });
    setHandler(
      defineQuery<WorkflowStatus>(STATUS_QUERY),
      (): WorkflowStatus => ({
        isResting: this.#isResting && !this.isWoken,
        hindrances: Object.fromEntries(this.problems),
      }),
    );
  }

  get isHistoryLong(): boolean {
    return workflowInfo().continueAsNewSuggested;
  }

  /** Runs an activity, and notes its problem for the person. To have used up its tries is a problem too. */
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
    if (isProblem(result)) this.problems.set(id, result);
    return result;
  }

  /** Call it before the remote is read, so that a signal from then on leads to another round. */
  beginRound(): void {
    this.isWoken = false;
    this.problems.clear();
  }

  /** A wait can last for hours, and a person may cancel or correct the task meanwhile. */
  async pause(ms: number): Promise<void> {
    const known = this.#signals;
    if (isAtLeast(2)) await condition(() => this.#signals > known, ms);
    else await sleep(ms);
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
  while (!state.isHistoryLong) {
    state.beginRound();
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
  let hasTaskEnded = false;
  let joins: Promise<unknown> = Promise.resolve();

  const runSteps = (task: string, hasTurn: boolean) =>
    state.call<StepsResult>(task, ({ lap }) => lap({ task, hasTurn }));

  /** Tasks join one at a time, in the order in which they ask. */
  function join(task: string): Promise<StepsResult> {
    const turn = joins.then(() => runSteps(task, true));
    joins = turn;
    return turn;
  }

  /** Runs a task until it is over, or needs a person. */
  async function advance(task: string): Promise<void> {
    let end: StepsResult = { kind: "again" };
    while (!state.isHistoryLong) {
      if (end.kind === "rest" || end.kind === "over" || end.kind === "hindered") break;
      if (end.kind === "wait") await state.pause(Math.max(1, end.ms));
      end = await (end.kind === "join" ? join(task) : runSteps(task, false));
    }
    running.delete(task);
    hasTaskEnded = true;
  }

  while (!state.isHistoryLong) {
    if (state.isWoken) state.beginRound();
    hasTaskEnded = false;
    const order = {
      forest: id,
      taken: [...running.keys(), ...state.problems.keys()],
      free: state.input.jobs - running.size,
    };
    const found = order.free > 0 ? await state.call(id, ({ survey }) => survey(order)) : undefined;
    if (found?.kind === "due") state.problems.delete(id);
    if (state.isHistoryLong) break;

    for (const task of found?.kind === "due" ? found.tasks : []) running.set(task, advance(task));
    if (running.size > 0) await condition(() => hasTaskEnded || state.isWoken);
    else if (hasTaskEnded || state.isWoken) continue;
    else if (found?.kind === "over") return;
    else await state.rest();
  }

  // An activity does not outlive its run, so the jobs that are under way end first.
  await Promise.all(running.values());
  await continueAsNew<typeof forest>(state.input);
}

/** Keeps the watch on the remote going, one for each queue. Temporal gives its activity to another worker whenever the one that has it goes. */
export async function lookout(heartbeatTimeout: number): Promise<void> {
  const { keepWatch } = proxyActivities<Activities>({
    taskQueue: watchQueueOf(workflowInfo().taskQueue),
    startToCloseTimeout: UNBOUNDED,
    heartbeatTimeout,
    retry: { backoffCoefficient: 1 },
  });
  await keepWatch();
}
