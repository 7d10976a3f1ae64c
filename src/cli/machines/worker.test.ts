import { expect, test } from "vitest";
import { taskProject } from "../../../test/kit/tasks.ts";

test("what cannot run on Temporal is refused in one line, before anything is reached or logged", () => {
  const repo = taskProject();
  const task = repo.task();
  const at = ["--temporal", "127.0.0.1:7233"];
  const refusals = [
    [["worker", ...at], "npm install @temporalio/client @temporalio/worker @temporalio/envconfig"],
    [["run", task.id, ...at], "npm install @temporalio/client @temporalio/envconfig"],
    [["worker", "--temporal", "http://127.0.0.1:7233"], "takes a host and a port"],
    [["worker", ...at, "--poll", "0"], "number of seconds"],
    [["run", task.id, "--task-queue", "ours"], "only for --temporal"],
    [["run", task.id, ...at, "--unsandboxed-checks"], "Add it to `holdstrue worker`"],
  ];

  for (const [args, cause] of refusals) {
    const { status, stderr } = repo.holdstrue(args);
    expect({ status, lines: stderr.trim().split("\n") }).toEqual({
      status: 2,
      lines: [expect.stringContaining(cause)],
    });
  }
  expect(task.events("started")).toEqual([]);
});
