/** `run --temporal`: hands a task or a forest to the workers, and follows it. */

import { loadBundle } from "../../cluster/sdk.ts";
import { callerIn } from "../../hosts/caller.ts";
import { packagePath } from "../../program.ts";
import { assertParts } from "../../runner/agents.ts";
import { baseOf } from "../../runner/definition.ts";
import { vetUseCases } from "../../runner/forest/definitions.ts";
import { pinChecks } from "../../runner/pins.ts";
import { forestFor, namesForest } from "../../runner/planner/forest-file.ts";
import { DEFAULT_JOBS, settlePlan } from "../../runner/planner/run-plan.ts";
import { assertMayRun, EXIT_CODES, holding, type RunOptions } from "../../runner/start.ts";
import { type Clone, exchange, takeIn } from "../../runner/sync/exchange.ts";
import { exchangeFacts } from "../../runner/sync/facts.ts";
import { catalogueOf } from "../../session/open-repo.ts";
import { nounOf } from "../../tasks/chain.ts";
import type { Payload } from "../../tasks/events.ts";
import { forestCardOf } from "../../tasks/forest/card.ts";
import { appendToForest, isSame, loadForest } from "../../tasks/forest/forest.ts";
import { loadMembers } from "../../tasks/forest/members.ts";
import { append, findTask, loadTask } from "../../tasks/log.ts";
import { isOver, requiredChecks, statusOf, type Task } from "../../tasks/task.ts";
import { reportForest } from "../tasks/forest.ts";
import { type Opened, openTasks, reportCard } from "../tasks/task.ts";
import { type Report, say } from "../terminal/report.ts";
import { follow, logsOf } from "./follow.ts";
import { cloneOf, describeExchange } from "./sync.ts";
import { targetOf } from "./worker.ts";

const DEFAULT_HEARTBEAT_SECONDS = 60;

export async function runOnTemporal(written: string, options: RunOptions & { temporal: string }): Promise<Report> {
  if (options.unsandboxedChecks)
    throw new Error("--unsandboxed-checks is for a worker's operator to give. Add it to `holdstrue worker`.");

  const opened = openTasks(true);
  const { root } = opened.worktree;
  const target = targetOf(root, options);
  const { connectClient } = loadBundle("client", packagePath("dist"), root);
  const clone = cloneOf(opened, options.remote);
  assertMayRun(clone.repo, callerIn(opened.worktree), options);

  const client = await connectClient(target);
  try {
    await exchangeFacts(clone);
    await takeIn(clone);
    const id = namesForest(written) ? forestFor(opened, clone.repo, written).id : loneTask(opened, written).id;
    const planner = nounOf(id) === "forest" ? await startForest(opened, clone, id, options) : undefined;
    if (planner) return planner;
    if (nounOf(id) === "task") start(clone, loadTask(opened.database, id), options);

    const stuck = (await exchange(clone, logsOf(clone, id))).logs.filter(({ received }) =>
      /^(fork|refused|busy)$/.test(received ?? ""),
    );
    if (stuck.some(({ received }) => received === "fork")) return { ...reportOn(opened, id), exitCode: 3 };
    if (stuck.length > 0) throw new Error(stuck.map(describeExchange).join(" "));
    if (reportOn(opened, id).exitCode === EXIT_CODES.done) return reportOn(opened, id);

    const heartbeatMs = Math.max(1, options.heartbeat ?? DEFAULT_HEARTBEAT_SECONDS) * 1000;
    const { queue, isServed } = await client.startWorkflow({ id, jobs: options.jobs ?? DEFAULT_JOBS, heartbeatMs });
    say(`${id} is on the queue ${queue}${isServed ? "" : ", which has no worker yet"}. Ctrl-C leaves it there.`);
    const { interrupted, problem } = await follow(clone, client, id);
    const report = reportOn(opened, id);
    return { ...report, exitCode: interrupted ?? report.exitCode, problem };
  } finally {
    await client.close();
  }
}

function loneTask({ database }: Opened, written: string): Task {
  const task = findTask(database, written);
  if (task.forest) throw new Error(`Task ${task.id} is part of a forest. Run ${task.forest.id} on Temporal instead.`);
  if (task.drafts) throw new Error(`Task ${task.id} is a planner, which writes its draft here. Leave out --temporal.`);
  return task;
}

/** The agents are the workers' to find, so they need not be on this machine. A run that changes nothing logs nothing. */
function start({ database, repo }: Clone, task: Task, { retry = false, repin, agent }: RunOptions): void {
  if (!task.forest) assertParts([task.contract], agent ?? {});

  const agents = { ...task.agents, ...agent };
  const isNew = !task.events.some(({ payload }) => payload.type === "started");
  if (!(isNew || retry || repin || task.halt?.type === "environment" || !isSame(agents, task.agents))) return;

  const payloads: Payload[] = [{ type: "started", agents, retry }];
  if (repin) payloads.unshift({ type: "repinned", checks: pinChecks(repo.config, task, requiredChecks(task)) });
  append(database, task, callerIn(repo.worktree), () => (isOver(task) ? [] : payloads));
}

/** Returns the planner's report if that has stopped short. */
function startForest(opened: Opened, clone: Clone, id: string, options: RunOptions): Promise<Report | undefined> {
  const { database, repo } = clone;
  return holding(opened, id, async () => {
    const forest = loadForest(database, id);
    const planner = await settlePlan(opened, repo, forest, options);
    const plan = forest.proposal || forest.cancelled ? undefined : forest.approved;
    if (planner || !plan) return planner ?? (forest.base === undefined ? reportOn(opened, id) : undefined);

    const remaining = plan.tasks.filter(({ name }) => !forest.joined.has(name));
    const contracts = vetUseCases(repo, catalogueOf(repo.worktree, repo.config), plan, forest.file, remaining);
    if (remaining.length > 0) assertParts(contracts, options.agent ?? {});

    const agents = { ...forest.agents, ...options.agent };
    const base = forest.base ?? baseOf(repo, plan.base, `${forest.file}: the base`);
    if (forest.base === undefined || !isSame(agents, forest.agents))
      appendToForest(database, forest, callerIn(repo.worktree), () => [{ type: "started", base, agents }]);
    for (const task of loadMembers(database, forest).values())
      start(clone, task, { ...options, retry: options.retry && task.halt !== undefined });
    return undefined;
  });
}

function reportOn(opened: Opened, id: string): Report {
  const { database, store } = opened;
  if (nounOf(id) === "task") {
    const task = loadTask(database, id);
    return { ...reportCard(opened, task), exitCode: EXIT_CODES[statusOf(task, false)] };
  }
  const forest = loadForest(database, id);
  return { ...reportForest(opened, forest), exitCode: EXIT_CODES[forestCardOf(database, store, forest).status] };
}
