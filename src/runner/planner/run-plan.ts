import { cleanTasks, describeCleaning } from "../../cli/tasks/clean.ts";
import { reportForest } from "../../cli/tasks/forest.ts";
import { askInPlace } from "../../cli/tasks/gate.ts";
import { askForPlan } from "../../cli/tasks/plan-gate.ts";
import { assertTrusted, type Opened, openTasks } from "../../cli/tasks/task.ts";
import { obtainConsent } from "../../cli/terminal/consent.ts";
import { ForestProgress } from "../../cli/terminal/forest-progress.ts";
import { interruption } from "../../cli/terminal/invocation.ts";
import { currentWorktree, type Report } from "../../cli/terminal/report.ts";
import { callerIn, isAtTerminal } from "../../hosts/caller.ts";
import { thisProgram } from "../../program.ts";
import { catalogueOf, repoOf } from "../../session/open-repo.ts";
import { forestCardOf, forkIn } from "../../tasks/forest/card.ts";
import { appendToForest, type Forest, isAtGate, isSame, refreshForest } from "../../tasks/forest/forest.ts";
import { loadMembers } from "../../tasks/forest/members.ts";
import type { Plan } from "../../tasks/forest/plan.ts";
import { headOf } from "../../tasks/signed.ts";
import { isOver, type Task } from "../../tasks/task.ts";
import { orUndefined } from "../../text/errors.ts";
import type { Repo } from "../../tree/repo.ts";
import { assertParts, castOf } from "../agents.ts";
import { cleanUp } from "../clean.ts";
import { baseOf } from "../definition.ts";
import { vetUseCases } from "../forest/definitions.ts";
import { Integration } from "../forest/integration.ts";
import { assertCanMerge } from "../forest/merge.ts";
import { runForest } from "../forest/run.ts";
import { notifyOfRun } from "../notify.ts";
import { runTask } from "../run.ts";
import { assertMayRun, EXIT_CODES, hasStep, holding, prepare, type RunOptions } from "../start.ts";
import { editedPlan, forestFor, takeEdits } from "./forest-file.ts";
import { redraft } from "./planner.ts";

export const DEFAULT_JOBS = 2;

interface Outcome {
  /** The exit code that is due, if the run was interrupted. */
  readonly interrupted?: number;
  readonly problem?: string;
}

export async function runForestNamed(written: string, options: RunOptions): Promise<Report> {
  const repo = repoOf(currentWorktree());
  assertTrusted(repo);
  assertCanMerge(repo.worktree.root);

  const opened = openTasks(true);
  const { database, store } = opened;
  const forest = forestFor(opened, repo, written);
  const ended = await holding(opened, forest.id, async () => {
    refreshForest(database, forest);
    if (forkIn(store, forest) !== undefined) return {};

    const planner = await settlePlan(opened, repo, forest, options);
    const plan = forest.proposal || forest.cancelled ? undefined : forest.approved;
    return planner ? { planner } : { outcome: plan && (await grow(opened, repo, forest, plan, options)) };
  });
  if (ended.planner) return ended.planner;

  const cleanings = cleanTasks(opened, repo, [...loadMembers(database, forest).values()].filter(isOver));
  const kept = cleanings.filter((cleaning) => cleaning.kept);
  const isEdited = orUndefined(() => editedPlan(repo, forest) === undefined) !== true;
  const { data, lines } = reportForest(opened, forest);
  return {
    data: { ...data, kept },
    lines: [
      ...lines,
      ...kept.map(describeCleaning),
      ...(isEdited ? [`${forest.file} was edited during this run, which did not take that in.`] : []),
    ],
    exitCode: ended.outcome?.interrupted ?? EXIT_CODES[forestCardOf(database, store, forest).status],
    problem: ended.outcome?.problem,
  };
}

/** Goes as far as it can towards an approved plan. Returns the planner's report if that has stopped short. */
export async function settlePlan(
  opened: Opened,
  repo: Repo,
  forest: Forest,
  options: RunOptions,
): Promise<Report | undefined> {
  do {
    takeEdits(opened, repo, forest);
    const stopped = await redraft(opened, repo, forest, options);
    if (stopped) return stopped;
  } while (isAtGate(forest) && isAtTerminal(callerIn(repo.worktree)) && (await askForPlan(opened, repo, forest)));
  return undefined;
}

async function grow(opened: Opened, repo: Repo, forest: Forest, plan: Plan, options: RunOptions): Promise<Outcome> {
  const { database } = opened;
  const [caller, catalogue] = [callerIn(repo.worktree), catalogueOf(repo.worktree, repo.config)];
  const integration = new Integration(database, repo, forest);
  const remaining = plan.tasks.filter(({ name }) => !forest.joined.has(name));
  if (forest.base !== undefined) integration.moveRef();
  if (remaining.length === 0) return {};

  assertMayRun(repo, caller, options);
  const agents = { ...forest.agents, ...options.agent };
  const contracts = vetUseCases(repo, catalogue, plan, forest.file, remaining);
  assertParts(contracts, options.agent ?? {});
  const players = contracts.flatMap((contract) => [...castOf(contract, repo.config, agents).values()]);
  await obtainConsent(repo, players, caller, options.unsandboxedChecks);

  const base = forest.base ?? baseOf(repo, plan.base, `${forest.file}: the base`);
  if (forest.base === undefined || !isSame(agents, forest.agents))
    appendToForest(database, forest, caller, () => [{ type: "started", base, agents }]);
  integration.moveRef();

  const signal = interruption();
  const setting = { database, repo, caller, integration };
  let problems: Map<string, string>;
  let given = options;
  do {
    const progress = new ForestProgress();
    async function carry(task: Task, isFirst: boolean): Promise<void> {
      const { retry, repin } = isFirst ? given : {};
      const own = {
        retry: retry && task.halt !== undefined,
        repin: repin && task.total.attempts > 0,
        agent: { ...agents, ...task.agents, ...options.agent },
      };
      if (!(await hasStep(setting, task, own))) return;

      const { cast, start } = prepare(setting, task, own);
      start();
      const [watcher, known] = [progress.watcherFor(task.forest?.name ?? task.id), task.events.length];
      await runTask({ ...setting, task, cast, program: thisProgram(), signal, watcher });
      if (task.delivery) cleanUp(database, repo, task);
      notifyOfRun(database, repo, task.id, known);
    }

    const onChange = progress.onChange.bind(progress);
    const jobs = options.jobs ?? DEFAULT_JOBS;
    problems = await runForest({ ...setting, catalogue, plan, by: caller, jobs, signal, carry, onChange }).finally(() =>
      progress.finish(),
    );
    given = {};
  } while (!signal.aborted && isAtTerminal(caller) && (await askAtGates(opened, repo, forest)));

  return {
    interrupted: signal.aborted ? signal.reason : undefined,
    problem: [...problems].map(([name, problem]) => `${name}: ${problem}`).join(" ") || undefined,
  };
}

/** Returns whether some task can go on. */
async function askAtGates({ database }: Opened, repo: Repo, forest: Forest): Promise<boolean> {
  const tasks = [...loadMembers(database, forest).values()].filter((task) => !isOver(task));
  const isOvertaken = () => tasks.some(({ id, events }) => headOf(database, id).number !== events.length);
  let isDecided = false;
  for (const task of tasks.filter(({ gate }) => gate)) {
    const answer = await askInPlace({ database, task, repo, by: callerIn(repo.worktree) }, isOvertaken);
    if (answer === "interrupted" || answer === "elsewhere") return answer === "elsewhere";
    isDecided ||= answer === "decided";
  }
  return isDecided;
}
