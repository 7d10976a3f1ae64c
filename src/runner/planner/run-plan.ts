/** Takes a forest from its file to an approved plan, and then runs that plan's tasks in this process. */

import { thisProgram } from "../../program.ts";
import { forkIn } from "../../tasks/forest/card.ts";
import { appendToForest, type Forest, isAtGate, isSame, refreshForest } from "../../tasks/forest/forest.ts";
import { loadMembers } from "../../tasks/forest/members.ts";
import type { ForestPlan } from "../../tasks/forest/plan.ts";
import { headOf } from "../../tasks/signed.ts";
import { isOver, type Task } from "../../tasks/task.ts";
import { assertParts, castOf } from "../agents.ts";
import { cleanUp } from "../clean.ts";
import { obtainConsent } from "../consent.ts";
import { baseOf } from "../definition.ts";
import { vetUseCases } from "../forest/definitions.ts";
import { Integration } from "../forest/integration.ts";
import { runForest } from "../forest/run.ts";
import type { ForestWatcher } from "../frontend.ts";
import { notifyOfRun } from "../notify.ts";
import { catalogueOf, whileLocked } from "../project.ts";
import { runTask } from "../run.ts";
import type { TaskRun } from "../run-alone.ts";
import { assertMayRun, hasStep, logStart, prepareRun, type RunRequest } from "../start.ts";
import { assertUnclaimed } from "../sync/claims.ts";
import { takeEdits } from "./forest-file.ts";
import { redraft } from "./planner.ts";

export const DEFAULT_JOBS = 2;

export interface ForestRun {
  /** The planner's run, if that has stopped short of a plan. */
  readonly planner?: TaskRun;
  /** The reason of the frontend's signal, if that ended the run. */
  readonly interrupted?: number;
  /** Why some of the tasks could not run. */
  readonly problem?: string;
}

export function runPlan(request: RunRequest, forest: Forest): Promise<ForestRun> {
  return whileLocked(request, forest.id, async () => {
    refreshForest(request.database, forest);
    if (forkIn(request.store, forest) !== undefined) return {};

    const planner = await settlePlan(request, forest);
    if (planner) return { planner };

    const plan = planInForce(forest);
    return plan ? runApproved(request, forest, plan) : {};
  });
}

/** Goes as far as it can towards an approved plan. Returns the planner's run if that has stopped short. */
export async function settlePlan(request: RunRequest, forest: Forest): Promise<TaskRun | undefined> {
  const { caller, frontend } = request;
  do {
    takeEdits(request, forest);
    const stopped = await redraft(request, forest);
    if (stopped) return stopped;
  } while (isAtGate(forest) && frontend.canAsk(caller) && (await frontend.askForPlan(request, forest)));
  return undefined;
}

/** The approved plan, unless another is proposed or the forest is cancelled. */
export function planInForce({ proposal, cancelled, approved }: Forest): ForestPlan | undefined {
  return proposal || cancelled ? undefined : approved;
}

/** Logs the forest's base and its agents, if either is new. */
export function logForestStart(
  { database, repo, caller, options }: RunRequest,
  forest: Forest,
  plan: ForestPlan,
): void {
  const agents = { ...forest.agents, ...options.agent };
  if (forest.base !== undefined && isSame(agents, forest.agents)) return;

  const base = forest.base ?? baseOf(repo, plan.base, `${forest.file}: the base`);
  appendToForest(database, forest, caller, () => [{ type: "started", base, agents }]);
}

async function runApproved(request: RunRequest, forest: Forest, plan: ForestPlan): Promise<ForestRun> {
  const { database, repo, caller, frontend, options } = request;
  const catalogue = catalogueOf(repo.worktree, repo.config);
  const integration = new Integration(database, repo, forest);
  const remaining = plan.tasks.filter(({ name }) => !forest.joined.has(name));
  if (forest.base !== undefined) integration.moveRef();
  if (remaining.length === 0) return {};

  const open = [...loadMembers(database, forest).values()].filter((task) => !isOver(task));
  assertUnclaimed(request, [forest.id, ...open.map(({ id }) => id)]);
  assertMayRun(request);
  const agents = { ...forest.agents, ...options.agent };
  const contracts = vetUseCases(repo, catalogue, plan, forest.file, remaining);
  assertParts(contracts, options.agent ?? {});
  const players = contracts.flatMap((contract) => [...castOf(contract, repo.config, agents).values()]);
  await obtainConsent(request, repo, players);

  logForestStart(request, forest, plan);
  integration.moveRef();

  const signal = frontend.interruption();
  const shared = {
    database,
    repo,
    integration,
    catalogue,
    plan,
    by: caller,
    jobs: options.jobs ?? DEFAULT_JOBS,
    signal,
  };

  /** Runs until no task can go on. --retry and --repin apply only to a task's first go of the first round. */
  async function runRound(isFirstRound: boolean): Promise<Map<string, string>> {
    const progress = frontend.watchForest();
    function carry(task: Task, isFirstGo: boolean): Promise<void> {
      const { retry, repin } = isFirstRound && isFirstGo ? options : {};
      const own = {
        retry: retry && task.halt !== undefined,
        repin: repin && task.total.attempts > 0,
        agent: { ...agents, ...task.agents, ...options.agent },
      };
      return runMember({ ...request, options: own }, task, { integration, signal, progress });
    }

    try {
      return await runForest({ ...shared, carry, onChange: (members) => progress.onChange(members) });
    } finally {
      progress.finish();
    }
  }

  let problems = await runRound(true);
  while (!signal.aborted && (await askAtGates(request, forest))) problems = await runRound(false);

  return {
    interrupted: signal.aborted ? signal.reason : undefined,
    problem: [...problems].map(([name, problem]) => `${name}: ${problem}`).join(" ") || undefined,
  };
}

interface Round {
  readonly integration: Integration;
  readonly signal: AbortSignal;
  readonly progress: ForestWatcher;
}

async function runMember(request: RunRequest, task: Task, { integration, signal, progress }: Round): Promise<void> {
  const { database, repo } = request;
  if (!(await hasStep(request, task, integration))) return;

  const { cast } = prepareRun(request, task);
  logStart(request, task);

  const watcher = progress.watcherFor(task.forest?.name ?? task.id);
  const known = task.events.length;
  await runTask({ database, repo, integration, task, cast, program: thisProgram(), signal, watcher });
  if (task.delivery) cleanUp(database, repo, task);
  notifyOfRun(request, task.id, known);
}

/** Returns whether some task can go on. */
async function askAtGates({ database, repo, caller, frontend }: RunRequest, forest: Forest): Promise<boolean> {
  if (!frontend.canAsk(caller)) return false;

  const tasks = [...loadMembers(database, forest).values()].filter((task) => !isOver(task));
  const isOvertaken = () => tasks.some(({ id, events }) => headOf(database, id).number !== events.length);
  let isDecided = false;
  for (const task of tasks.filter(({ gate }) => gate)) {
    const answer = await frontend.askAtGate({ database, task, repo, by: caller }, isOvertaken);
    if (answer === "interrupted") return false;
    if (answer === "elsewhere") return true;
    isDecided ||= answer === "decided";
  }
  return isDecided;
}
