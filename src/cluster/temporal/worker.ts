/** The side of `holdstrue worker`. */
import { setTimeout as sleep } from "node:timers/promises";
import { Context } from "@temporalio/activity";
import { ApplicationFailure, Client, WorkflowNotFoundError } from "@temporalio/client";
import { DefaultLogger, makeTelemetryFilterString, NativeConnection, Runtime, Worker } from "@temporalio/worker";
import { type Activities, WAKE_SIGNAL, watchQueueOf, workflowIdOf } from "../protocol.ts";
import type { Bundles, WorkerService } from "../sdk.ts";
import { workflowCode } from "./bundle.ts";
import { connectTo, troubleAt } from "./settings.ts";

/** How long a workflow waits for the worker that has it in memory, before any other may take it. */
const STICKY_MS = 2000;
const MIN_WATCH_HEARTBEAT_MS = 5000;
const MAX_THROTTLE_MS = 10_000;

export const serve: Bundles["worker"]["serve"] = async (target, service) => {
  const { identity, jobs, pollMs, signal, say } = service;
  Runtime.install({
    logger: new DefaultLogger("ERROR", ({ message }) => say(`Temporal: ${message}`)),
    telemetryOptions: {
      logging: { filter: makeTelemetryFilterString({ core: "ERROR", other: "ERROR" }), forward: {} },
    },
    shutdownSignals: [],
  });
  const { connection, namespace } = await connectTo(target, (options) => NativeConnection.connect(options));
  const client = new Client({ connection, namespace, identity });
  const { keepWatch, ...activities } = activitiesOf(service, client, target.address);

  await client.workflow
    .start("lookout", {
      workflowId: workflowIdOf(`lookout/${target.queue}`),
      workflowIdConflictPolicy: "USE_EXISTING",
      taskQueue: target.queue,
      args: [Math.max(3 * pollMs, MIN_WATCH_HEARTBEAT_MS)],
    })
    .catch(async (error) => {
      await connection.close();
      throw troubleAt(target.address, error);
    });

  // By default the SDK sends a heartbeat only when four fifths of the timeout have passed.
  const common = { connection, namespace, identity, maxHeartbeatThrottleInterval: Math.min(pollMs, MAX_THROTTLE_MS) };
  const workers = [
    await Worker.create({
      ...common,
      taskQueue: target.queue,
      workflowBundle: { code: await workflowCode(service) },
      activities,
      maxConcurrentActivityTaskExecutions: jobs,
      stickyQueueScheduleToStartTimeout: STICKY_MS,
      // The server hands work to the open polls of a worker that has fallen asleep. Each costs a timeout and a retry.
      maxConcurrentActivityTaskPolls: 1,
      maxConcurrentWorkflowTaskPolls: 2,
    }),
    await Worker.create({
      ...common,
      taskQueue: watchQueueOf(target.queue),
      activities: { keepWatch },
      maxConcurrentActivityTaskExecutions: 1,
    }),
  ];

  const runs = workers.map((worker) => worker.run());
  const stop = () => {
    for (const worker of workers) if (worker.getState() === "RUNNING") worker.shutdown();
  };
  signal.addEventListener("abort", stop);
  if (signal.aborted) stop();
  say(`${identity} takes work from the queue ${target.queue}.`);

  await Promise.race(runs).catch(() => undefined);
  stop();
  await Promise.allSettled(runs);
  await connection.close();
  await Promise.all(runs).catch((error) => Promise.reject(troubleAt(target.address, error)));
};

function activitiesOf(service: WorkerService, client: Client, address: string): Activities {
  const { identity: worker, pollMs } = service;
  const withWorker = <Result extends { kind: string }>(result: Result) =>
    result.kind === "hindered" ? { ...result, worker } : result;
  async function wake(id: string): Promise<void> {
    try {
      await client.workflow.getHandle(workflowIdOf(id)).signal(WAKE_SIGNAL);
    } catch (error) {
      if (error instanceof WorkflowNotFoundError) return;

      service.say(`[watch] Could not wake ${id}. ${troubleAt(address, error).message}`);
      throw error;
    }
  }

  return {
    lap: (order) =>
      withHeartbeats(({ info, cancellationSignal }) =>
        service.runSteps(order, { worker, at: info.currentAttemptScheduledTimestampMs }, cancellationSignal),
      ).then(withWorker),
    survey: (order) =>
      withHeartbeats(({ cancellationSignal }) => service.findDueTasks(order, cancellationSignal)).then(withWorker),
    keepWatch: () =>
      withHeartbeats<void>(async ({ cancellationSignal: signal }) => {
        const look = service.watch(signal);
        const pause = () => sleep(pollMs, true, { signal }).catch(() => false);
        do {
          for (const id of await look()) await wake(id);
        } while (await pause());
      }),
  };
}

/** Heartbeats while `work` runs. A failure says no more than that it is one, since Temporal keeps what it is told. */
async function withHeartbeats<Result>(work: (context: Context) => Promise<Result | undefined>): Promise<Result> {
  const context = Context.current();
  context.heartbeat();
  const timer = setInterval(() => context.heartbeat(), (context.info.heartbeatTimeoutMs ?? 60_000) / 5);
  const result = await work(context).catch(() => undefined);
  clearInterval(timer);
  if (result !== undefined) return result;

  throw Object.assign(ApplicationFailure.retryable("It has stopped. The worker's output says why."), { stack: "" });
}
