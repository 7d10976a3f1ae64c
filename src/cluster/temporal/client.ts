/** The side of `holdstrue run`. */
import { Client, Connection, WorkflowNotFoundError } from "@temporalio/client";
import { STATUS_QUERY, WAKE_SIGNAL, type WorkflowStatus, workflowIdOf } from "../protocol.ts";
import type { Bundles } from "../sdk.ts";
import { connectTo, troubleAt } from "./settings.ts";

/** A query waits for a worker, and there may be none. */
const ANSWER_MS = 5000;
const MAX_WORKFLOW_TASK_MS = 10_000;

export const connectClient: Bundles["client"]["connectClient"] = async (target) => {
  const { connection, namespace } = await connectTo(target, (options) => Connection.connect(options));
  const client = new Client({ connection, namespace });
  const handleOf = (id: string) => client.workflow.getHandle(workflowIdOf(id));
  const inTime = <Result>(call: () => Promise<Result>) => client.withDeadline(Date.now() + ANSWER_MS, call);

  return {
    async startWorkflow(input) {
      const { id, heartbeatMs } = input;
      try {
        await client.workflow.signalWithStart(id.startsWith("f") ? "forest" : "task", {
          workflowId: workflowIdOf(id),
          taskQueue: target.queue,
          workflowTaskTimeout: Math.min(heartbeatMs, MAX_WORKFLOW_TASK_MS),
          args: [input],
          signal: WAKE_SIGNAL,
          signalArgs: [input],
        });
        const { taskQueue: name } = await handleOf(id).describe();
        const { pollers } = await connection.workflowService.describeTaskQueue({ namespace, taskQueue: { name } });
        return { queue: name, isServed: pollers.length > 0 };
      } catch (error) {
        throw troubleAt(target.address, error);
      }
    },

    async reportOn(id) {
      const described = await inTime(() => handleOf(id).describe()).catch((error) =>
        error instanceof WorkflowNotFoundError ? "lost" : undefined,
      );
      if (!described) return { kind: "silent", who: "server" };
      if (typeof described === "string") return { kind: "ended", status: "NOT_FOUND" };

      const { name: status } = described.status;
      if (status !== "RUNNING" && status !== "CONTINUED_AS_NEW") return { kind: "ended", status };

      const tries = described.raw.pendingActivities?.map(({ attempt }) => attempt ?? 1) ?? [];
      const state = await inTime(() => handleOf(id).query<WorkflowStatus>(STATUS_QUERY)).catch(() => undefined);
      return state
        ? { kind: "open", failures: Math.max(1, ...tries) - 1, ...state }
        : { kind: "silent", who: "workers" };
    },

    close: () => connection.close(),
  };
};
