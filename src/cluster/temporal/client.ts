/** The side of `holdstrue run`. */
import { Client, Connection, WorkflowNotFoundError } from "@temporalio/client";
import { STANDING, type Standing, WAKE, workflowIdOf } from "../protocol.ts";
import type { Bundles } from "../sdk.ts";
import { connectTo, troubleAt } from "./settings.ts";

/** A query waits for a worker, and there may be none. */
const ANSWER_MS = 5000;
const MAX_WORKFLOW_TASK_MS = 10_000;

export const dispatcherAt: Bundles["client"]["dispatcherAt"] = async (venue) => {
  const { connection, namespace } = await connectTo(venue, (options) => Connection.connect(options));
  const client = new Client({ connection, namespace });
  const handleOf = (id: string) => client.workflow.getHandle(workflowIdOf(id));
  const soon = <Result>(call: () => Promise<Result>) => client.withDeadline(Date.now() + ANSWER_MS, call);

  return {
    async commission(commission) {
      const { id, heartbeatMs } = commission;
      try {
        await client.workflow.signalWithStart(id.startsWith("f") ? "forest" : "task", {
          workflowId: workflowIdOf(id),
          taskQueue: venue.queue,
          workflowTaskTimeout: Math.min(heartbeatMs, MAX_WORKFLOW_TASK_MS),
          args: [commission],
          signal: WAKE,
          signalArgs: [commission],
        });
        const { taskQueue: name } = await handleOf(id).describe();
        const { pollers } = await connection.workflowService.describeTaskQueue({ namespace, taskQueue: { name } });
        return { queue: name, isServed: pollers.length > 0 };
      } catch (error) {
        throw troubleAt(venue.address, error);
      }
    },

    async standingOf(id) {
      const described = await soon(() => handleOf(id).describe()).catch((error) =>
        error instanceof WorkflowNotFoundError ? "lost" : undefined,
      );
      if (!described) return { kind: "silent", who: "server" };
      if (typeof described === "string") return { kind: "ended", status: "NOT_FOUND" };

      const { name: status } = described.status;
      if (status !== "RUNNING" && status !== "CONTINUED_AS_NEW") return { kind: "ended", status };

      const tries = described.raw.pendingActivities?.map(({ attempt }) => attempt ?? 1) ?? [];
      const standing = await soon(() => handleOf(id).query<Standing>(STANDING)).catch(() => undefined);
      return standing
        ? { kind: "open", failures: Math.max(1, ...tries) - 1, ...standing }
        : { kind: "silent", who: "workers" };
    },

    close: () => connection.close(),
  };
};
