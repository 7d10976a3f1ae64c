import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { isRunning } from "../../../test/kit/project.ts";
import { repository } from "../../../test/kit/repository.ts";
import { endAttempt, endOrphans } from "./orphans.ts";

async function start(cwd, id, first = ":") {
  mkdirSync(cwd, { recursive: true });
  const env = { PATH: "/usr/bin:/bin", HOLDSTRUE_ATTEMPT: id };
  const child = spawn("sh", ["-c", `${first}; echo; exec sleep 60`], { cwd, env, detached: true });
  onTestFinished(() => child.kill("SIGKILL"));
  await once(child.stdout, "data");
  return child.pid;
}

test.runIf(process.platform === "linux")("ends an attempt's processes in the worktree, and no others", async () => {
  const { root } = repository();
  const orphans = [await start(root, "task-1"), await start(`${root}/deep`, "task-2", "trap '' TERM")];
  const bystanders = [await start(root, undefined), await start(root, "other-1"), await start(`${root}-2`, "task-1")];

  expect(await endOrphans(root, "task-")).toBe(2);
  expect(orphans.filter(isRunning)).toEqual([]);
  expect(bystanders.filter(isRunning)).toEqual(bystanders);
  expect(await endOrphans(root, "task-")).toBe(0);
});

test.runIf(process.platform === "linux")("the end of one attempt spares another whose id starts alike", async () => {
  const { root } = repository();
  const pids = [await start(root, "task-1"), await start(root, "task-10")];

  await endAttempt(root, "task-1");
  expect(pids.map(isRunning)).toEqual([false, true]);
});
